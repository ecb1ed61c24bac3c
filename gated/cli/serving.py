"""`gated serve`: starts Label Studio, the gateway, the job runner and plugins' services, and watches over them."""

from __future__ import annotations

import contextlib
import json
import logging
import os
import socket
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Final

from gated.errors import GatedError
from gated.models import Service
from gated.processes import logs
from gated.processes.children import Child, Children, listen
from gated.project import Project
from gated.services.actors import at_the_keyboard
from gated.services.checks import require_servable
from gated.services.links import SERVED_AT
from gated.services.site import Site
from gated.store import locks
from gated.store.database import Database
from gated.studio import launcher
from gated.studio.address import Studio, answers
from gated.studio.editor import Editor
from gated.web.console.access import sign_in_link

START_SECONDS: Final = 120

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Running:
    """A server that annotators can reach. `login` is the private Label Studio's e-mail and password file."""

    site: Site
    url: str
    studio: Studio
    login: launcher.Login | None

    def describe(self) -> str:
        """Tell the manager where things are."""
        main = self.site.main
        login = f" (sign in as {self.login.email}; the password is in {self.login.file})" if self.login else ""
        return (
            f"Serving {main.path or main.database} at {self.url}. "
            f"Make links with `gated invite {main.path or 'DIR'} WORKER`.\n"
            f"Console: {sign_in_link(main, at_the_keyboard())}\n"
            f"Label Studio: {self.studio.url}{login}\n"
            "Ctrl-C stops everything."
        )


def serve(
    where: str | os.PathLike[str], host: str, port: int, ready: Callable[[Running], None], jobs: bool = True
) -> None:
    """Serve a folder or a database URL until Ctrl-C or SIGTERM, calling `ready` once annotators can work.

    :param jobs: false leaves jobs and plugins' services to other machines.
    """
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        with Project.open(where) as project:
            logs.configure(project.deployment)
            for warning in require_servable(project):
                log.warning("%s", warning)
        site = stack.enter_context(contextlib.closing(Site(where)))
        first_here = locks.hold(stack, site.state / "serve-lock")
        if not (first_here or site.main.database.postgres):
            raise GatedError(f"{where} is being served already. Stop that server first.")
        listener = stack.enter_context(listen(host, port))
        children = stack.enter_context(Children())

        studio, login, mirrors = Studio.of(site.main.deployment), None, True
        if studio is None and first_here:
            mirrors = _first_private_studio(site, stack)
            studio, login = launcher.launch(children, site.state / "label-studio", stack)
        elif studio is None:
            studio, mirrors = _neighbours_studio(site, children), False
        with site.main.database.claim("the editor", wait=True):  # Label Studio lends an account one token at a time
            Editor(site.state, studio).borrow()

        url, addressed = _local_url(listener), set[int]()
        command = [sys.executable, "-P", "-m", "gated.web", str(listener.fileno())]
        environment = {"GATED_FOLDER": str(where), **studio.environment()}
        children.start(Child(Service("The gateway", command, environment), [listener], pays=True))
        _note_address(site, url, addressed)
        children.wait_until(lambda: answers(f"{url}/healthz"), "The gateway", START_SECONDS)
        ready(Running(site, url, studio, login))

        if jobs or site.main.path:
            children.start(Child(_job_runner(site, studio if mirrors else None, jobs), background=True, pays=True))
        while True:
            with logs.outlasting("The search for new projects and services"):
                _note_address(site, url, addressed)
                if jobs and first_here and site.main.path:
                    _start_services(site, children)
            with logs.outlasting("A restart"):
                children.revive()
            time.sleep(1)


def _first_private_studio(site: Site, stack: contextlib.ExitStack) -> bool:
    """Claim the mirror for this server's Label Studio, since it can follow only one."""
    database = stack.enter_context(contextlib.closing(Database(site.main.database.url)))
    if not (held := stack.enter_context(database.claim("private Label Studio"))):
        log.warning("Another server's Label Studio has the mirror. To share one, give every server its studio_url.")
    return held


def _neighbours_studio(site: Site, children: Children) -> Studio:
    """Find the private Label Studio of the server that was started first from the same folder."""
    file = site.state / "label-studio" / "login.json"

    def find() -> Studio:
        saved = json.loads(file.read_text())
        return Studio(f"http://127.0.0.1:{saved['port']}", saved["token"], (saved["email"], saved["password"]))

    seconds = launcher.START_SECONDS
    children.wait_until(lambda: file.exists() and answers(f"{find().url}/health/"), "Label Studio", seconds)
    return find()


def _job_runner(site: Site, studio: Studio | None, jobs: bool) -> Service:
    command = [sys.executable, "-P", "-m", "gated", "worker", *([] if jobs else ["--only", "files"])]
    environment = studio.environment() if studio else {}
    if site.main.path:
        return Service("The job runner", [*command, "--", str(site.where)], environment)
    return Service("The job runner", command, environment | {"GATED_DATABASE_URL": str(site.where)})  # not in `ps`


def _local_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _note_address(site: Site, url: str, addressed: set[int]) -> None:
    for project in site.projects():
        if project.id not in addressed:
            with project.write() as tx:
                SERVED_AT.set(tx, url)
            addressed.add(project.id)


def _start_services(site: Site, children: Children) -> None:
    for project in site.projects():
        with project.read() as tx:
            services = [service for added in tx.hook.services(project=project) for service in added]
        for service in services:
            name = f"{service.name} of project {project.id}"
            if name not in children.running:
                children.start(Child(Service(name, service.command, service.environment), background=True))
