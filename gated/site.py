"""What one server holds: the project in its folder, and those in the folders directly inside."""

from __future__ import annotations

import logging
import threading
import time
from pathlib import Path
from typing import Final

from gated.config import PROJECT_FILE
from gated.errors import GatedError
from gated.folder import STORE_FOLDER
from gated.project import Project

RESCAN_SECONDS: Final = 1.0

log = logging.getLogger(__name__)


class Site:
    """Open projects by id. `main` is the one in the folder itself, whose secret signs for the whole server."""

    def __init__(self, root: Path) -> None:
        self.root: Final = root
        self.main: Final = Project.open(root)
        self.state: Final = root / STORE_FOLDER
        self._projects = {self.main.id: self.main}
        self._faults: dict[Path, str] = {}
        self._lock = threading.Lock()
        self._scanned = -RESCAN_SECONDS

    def get(self, number: int) -> Project | None:
        """Find a project by its id."""
        if number not in self._projects and time.monotonic() - self._scanned >= RESCAN_SECONDS:
            self.projects()
        return self._projects.get(number)

    def projects(self) -> list[Project]:
        """List the projects, opening any that are new. One that cannot be opened is logged and left out."""
        with self._lock:
            self._scanned = time.monotonic()
            known = {project.path for project in self._projects.values()}
            for folder in sorted({file.parent for file in self.root.glob(f"[!.]*/{PROJECT_FILE}")} - known):
                try:
                    project = Project.open(folder)
                    if self._projects.setdefault(project.id, project) is not project:
                        project.close()
                        raise GatedError("It is a copy of another project on this server. Move it elsewhere.")
                except GatedError as error:
                    if self._faults.get(folder) != str(error):
                        log.warning("%s is not served. %s", folder, error)
                    self._faults[folder] = str(error)
            return list(self._projects.values())

    def close(self) -> None:
        """Close every project."""
        for project in self._projects.values():
            project.close()
