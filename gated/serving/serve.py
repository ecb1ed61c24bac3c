"""`gated serve`: starts Label Studio, the gateway, the job runner and plugins' services, and watches over them."""

from __future__ import annotations

import contextlib
import fcntl
import logging
import socket
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from gated.checks import require_sound
from gated.errors import GatedError
from gated.models import Service
from gated.serving.children import Child, Children, gunicorn, listen
from gated.site import Site
from gated.studio import launcher
from gated.studio.address import Studio, answers
from gated.studio.editor import Editor

GATEWAY_THREADS: Final = 8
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
        login = f" (sign in as {self.login.email}; the password is in {self.login.file})" if self.login else ""
        return (
            f"Serving {self.site.root} at {self.url}. Make links with `gated invite {self.site.root} WORKER`.\n"
            f"Label Studio: {self.studio.url}{login}\n"
            "Ctrl-C stops everything."
        )


def serve(root: Path, host: str, port: int, ready: Callable[[Running], None]) -> None:
    """Serve until Ctrl-C or SIGTERM, calling `ready` once annotators can work."""
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        site = stack.enter_context(contextlib.closing(Site(root)))
        for warning in require_sound(site.main):
            log.warning("%s", warning)
        stack.enter_context(_only_server(site))
        listener = stack.enter_context(listen(host, port))
        children = stack.enter_context(Children())

        studio, login = Studio.of(site.main.deployment), None
        if studio is None:
            studio, login = launcher.launch(children, site.state / "label-studio", stack)
        Editor(site.state, studio).borrow()

        url = _local_url(listener)
        environment = {"GATED_FOLDER": str(root), **studio.environment()}
        options = ("--threads", str(GATEWAY_THREADS), "--keep-alive", "75")
        command = gunicorn(listener, "gated.gateway.app:from_environment()", *options)
        children.start(Child(Service("The gateway", command, environment), [listener]))
        _note_address(site, url)
        children.wait_until(lambda: answers(f"{url}/healthz"), "The gateway", START_SECONDS)
        ready(Running(site, url, studio, login))

        command = [sys.executable, "-P", "-m", "gated", "worker", str(root)]
        children.start(Child(Service("The job runner", command, environment), background=True))
        while True:
            with contextlib.suppress(GatedError):  # the store may be down for a while
                _note_address(site, url)
                _start_services(site, children)
            children.revive()
            time.sleep(1)


@contextlib.contextmanager
def _only_server(site: Site) -> Iterator[None]:
    with (site.state / "serve-lock").open("ab") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise GatedError(f"{site.root} is being served already. Stop that server first.") from error
        yield


def _local_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _note_address(site: Site, url: str) -> None:
    for project in site.projects():
        with project.read() as tx:
            known = tx.notes.get("serve", "url")
        if known != url:
            with project.write() as tx:
                tx.notes.set("serve", "url", url)


def _start_services(site: Site, children: Children) -> None:
    for project in site.projects():
        for added in project.config.hook.services(project=project):
            for service in added:
                name = f"{service.name} of project {project.id}"
                if name not in children.running:
                    children.start(Child(Service(name, service.command, service.environment), background=True))
