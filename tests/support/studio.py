"""A real Label Studio, started by our own launcher."""

import contextlib

from gated.serving.children import Children
from gated.studio.launcher import launch


@contextlib.contextmanager
def running_studio(folder, workers=1):
    """Run Label Studio with its data in `folder`, and give its address. The same folder keeps the same port."""
    with contextlib.ExitStack() as stack, Children() as children:
        yield launch(children, folder, stack, workers)[0]
