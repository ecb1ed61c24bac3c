"""What Ctrl-C and `kill` do to an import."""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import click

from gated.project import Project


@contextmanager
def all_or_none(project: Project) -> Iterator[None]:
    """Let Ctrl-C or `kill` end an import until its first commit. After that, the import runs to its end.

    Workers are served between commits, so what is stored cannot be taken back.
    """
    commits = project.database.commits

    def interrupted(*_: object) -> None:
        if project.database.commits == commits:
            raise KeyboardInterrupt
        click.echo("Part is stored already, so the import will finish.", err=True)

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, interrupted))
        try:
            yield
        except KeyboardInterrupt as error:
            raise click.ClickException("Interrupted. Nothing was imported.") from error
