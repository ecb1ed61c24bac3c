"""The manager's walk through a project as a worker, in a scratch copy that shares nothing with its store."""

from __future__ import annotations

import itertools
import threading
from contextlib import ExitStack
from typing import Final, Literal

from gated.config.folder import Folder
from gated.errors import InputError
from gated.models import Stop
from gated.project import Project
from gated.services.site import Site
from gated.simulation.scratch import Source, sample
from gated.store.corpus import CorpusQueries

ITEMS: Final = 300
WORKER: Final = "you"
STARTS: Final = {
    "start": "From the start",
    "work": "Straight to the work",
    "finished": "Finished",
    "screened_out": "Screened out",
    "stopped": "Stopped",
    "no_work": "No work left",
}
STOPS: Final[dict[str, Literal["stopped", "screened_out"]]] = {"stopped": "stopped", "screened_out": "screened_out"}

_lock: Final = threading.Lock()
_open: Final[dict[int, ExitStack]] = {}


def begin(site: Site, project: Project, start: str) -> tuple[Project, int]:
    """Serve a new copy in the place of the project's last one, and give it with its one worker."""
    if start not in STARTS:
        raise InputError(f"A walk-through starts at one of: {', '.join(STARTS)}.")
    folder = Folder.read(project.folder)
    with project.read() as tx:
        config, items = tx.config, [record for _, record in CorpusQueries(tx).after(0, ITEMS)]
    items = [] if start == "no_work" else items or list(itertools.islice(sample(config.template), ITEMS))
    source = Source(folder.files, folder.gold, items, len(items)).meant_for("walk-through")
    if start != "start":
        source = source.meant_for("shortcut")
    source = source.amended({"title": f"Walk-through: {config.project.title}"[:200]})

    with _lock:
        stack = _open.setdefault(project.id, ExitStack())
        stack.close()
        copy = stack.enter_context(source.opened(project.clock))
        copy.media_store = project.database
        site.scratch[copy.id] = copy
        stack.callback(site.scratch.pop, copy.id)
    with copy.turn(WORKER) as turn:
        if start == "finished":
            turn.tx.hook.fast_forward(turn=turn)
        if start in STOPS:
            turn.tx.workers.stop(turn.worker, Stop("manager", "To show the exit page.", STOPS[start]))
        return copy, turn.worker.id
