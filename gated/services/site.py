"""What one server holds: the project in its folder, and those in the folders directly inside."""

from __future__ import annotations

import logging
import os
import threading
import time
from functools import cached_property
from pathlib import Path
from typing import Final

from gated.config.folder import STORE_FOLDER, inner_folders, last_table, locate_store, read_deployment
from gated.errors import GatedError, InputError, PluginError, StoreError
from gated.project import Project
from gated.store import marker
from gated.store.database import Database
from gated.store.link import SQLITE_FILE, Link
from gated.store.maintenance import inner_urls
from gated.store.read_only import open_for_reading

RETRY_SECONDS: Final = 1.0

log = logging.getLogger(__name__)


class Site:
    """Open projects by id. `main` is the one in the folder itself, whose secret signs for the whole server.

    A project whose files are refused goes on with the version in its store. `scratch` holds throwaway projects,
    which the gateway serves and which jobs and listings never see. `faults` says why each
    project that is left out cannot be opened.

    :param where: the folder or, on a machine without it, the database URL.
    :param reading: as for `Project.open`.
    """

    def __init__(self, where: str | os.PathLike[str], *, reading: bool = False) -> None:
        self.where: Final = where if "://" in str(where) else Path(where)
        self._reading = reading
        self.main: Final = _open(self.where, reading)
        self.scratch: Final[dict[int, Project]] = {}
        self._projects = {self.main.id: self.main}
        self._opened: set[Path | str] = set()
        self.faults: dict[Path | str, str] = {}
        self._lock = threading.Lock()
        self._failed: dict[Path | str, float] = {}

    @property
    def root(self) -> Path:
        """The site's folder, for work that needs its files."""
        return self.main.folder

    @cached_property
    def state(self) -> Path:
        """A private folder for what this machine can fetch or make again."""
        if self.main.path:
            return self.main.path / STORE_FOLDER
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "gated", str(self.main.id))
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    def get(self, number: int) -> Project | None:
        """Find a project by its id, waiting for any that are being opened.

        :raises StoreError: if it is here but cannot be opened, so that its workers wait and are not sent away.
        """
        if project := self._projects.get(number) or self.scratch.get(number):
            return project
        with self._lock:
            self._scan(RETRY_SECONDS)
            if number not in self._projects:
                for place, fault in self.faults.items():
                    if isinstance(place, Path) and marker.read(place) == number:
                        raise StoreError(fault)
            return self._projects.get(number)

    def opened(self, number: int) -> Project | None:
        """Find a project among those that are open already, without waiting."""
        return self._projects.get(number)

    def projects(self) -> list[Project]:
        """List the projects, opening any that are new. One that cannot be opened is logged and left out."""
        with self._lock:
            self._scan(0)
            return list(self._projects.values())

    def check(self) -> None:
        """Raise GatedError unless the store of every open project can be read, and is where it was."""
        for project in self.projects():
            with project.read():
                pass

    def close(self) -> None:
        """Close every project."""
        for project in self._projects.values():
            project.close()

    def _scan(self, retry_seconds: float) -> None:
        """Open the new projects, but for those that failed in the last `retry_seconds`."""
        places = self._places()
        self._forget_deleted(places)
        for place in sorted(places - self._opened, key=str):
            if place in self.faults and time.monotonic() - self._failed[place] < retry_seconds:
                continue
            try:
                project = _open(place, self._reading)
                if self._projects.setdefault(project.id, project) is not project:
                    project.close()
                    raise GatedError("It is a copy of another project on this server. Move it elsewhere.")
                self._opened.add(place)
                self.faults.pop(place, None)
            except GatedError as error:
                if self.faults.get(place) != str(error):
                    log.warning("%s is not served. %s", place if self.main.path else "A project", error)
                self.faults[place], self._failed[place] = str(error), time.monotonic()

    def _forget_deleted(self, places: set[Path | str]) -> None:
        """Drop the projects that have left the site. One that was renamed or replaced fails until a restart."""
        for place in self.faults.keys() - places:
            del self.faults[place]
        for project in list(self._projects.values()):
            if project is self.main or not project.path or project.database.is_in_place():
                continue
            if not any(isinstance(place, Path) and marker.read(place) == project.id for place in places):
                del self._projects[project.id]
                self._opened.discard(project.path)

    def _places(self) -> set[Path | str]:
        return set(inner_folders(self.main.path) if self.main.path else inner_urls(self.main.database))


def open_stored(folder: Path, reading: bool = False) -> Project:
    """Open a folder's project without reading its files."""
    deployment = read_deployment(last_table(folder))
    connect = open_for_reading if reading else Database
    return _checked(Project(connect(locate_store(folder, deployment)), folder, deployment, time.time, None))


def _open(where: str | os.PathLike[str], reading: bool) -> Project:
    try:
        return _checked(Project.open(where, reading=reading))
    except (InputError, PluginError) as error:
        if not isinstance(where, Path) or not (Link.read(where) or (where / SQLITE_FILE).exists()):
            raise
        project = open_stored(where, reading)
        log.warning("Going on with the last sound version of the files in %s. %s", where, error)
        return project


def _checked(project: Project) -> Project:
    try:
        with project.read():
            return project
    except BaseException:
        project.close()
        raise
