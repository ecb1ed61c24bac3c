"""A real Label Studio, started by our own launcher."""

import contextlib
import importlib.metadata
import json
import shutil
import tempfile
from pathlib import Path

import pytest

from gated.processes.children import Children
from gated.studio.launcher import launch

CACHE = Path(__file__).parents[2] / ".pytest_cache"


@contextlib.contextmanager
def running_studio(folder, workers=1):
    """Run Label Studio with its data in `folder`, and give its address. The same folder keeps the same port."""
    if not (folder / "login.json").exists():
        shutil.copytree(_set_up(), folder, dirs_exist_ok=True)
    with _launched(folder, workers) as studio:
        yield studio


@contextlib.contextmanager
def crashing_after(client, call):
    """Expect the block to die just after Label Studio has carried out one call of the SDK."""
    real = getattr(client, call)

    def then_crash(*arguments, **options):
        real(*arguments, **options)
        raise SystemExit

    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(client, call, then_crash)
        yield


def _set_up():
    """Give an empty Label Studio's data. Its migrations take half a minute, so it is kept between runs."""
    kept = CACHE / f"label-studio-{importlib.metadata.version('label-studio')}"
    if not kept.exists():
        CACHE.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            with _launched(Path(scratch, "data"), 1):
                pass
            login = Path(scratch, "data/login.json")
            login.write_text(json.dumps(json.loads(login.read_text()) | {"port": 0}))
            with contextlib.suppress(OSError):  # another run was first
                login.parent.rename(kept)
    return kept


@contextlib.contextmanager
def _launched(folder, workers):
    with contextlib.ExitStack() as stack, Children() as children:
        yield launch(children, folder, stack, workers)[0]
