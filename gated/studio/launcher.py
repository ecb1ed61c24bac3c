"""Starts a private Label Studio: on loopback, with sign-up closed, phone-home off and secrets of its own."""

from __future__ import annotations

import contextlib
import importlib.metadata
import importlib.util
import json
import logging
import secrets
import shutil
import socket
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Final

import httpx

from gated.errors import GatedError, StudioError
from gated.files.text import replacing
from gated.models import Service
from gated.processes.children import Child, Children, gunicorn, listen
from gated.studio.address import Studio, answers

EMAIL: Final = "manager@example.org"
START_SECONDS: Final = 300
SETTINGS: Final = {
    "COLLECT_ANALYTICS": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "DISABLE_SIGNUP_WITHOUT_LINK": "true",
    "ENABLE_LEGACY_API_TOKEN": "true",
    "DJANGO_DB": "sqlite",
    "DEBUG": "false",
    "HOST": "",
    "USERNAME": EMAIL,
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Login:
    """How the manager signs in to the private Label Studio. `file` holds the password."""

    email: str
    file: Path


def launch(children: Children, folder: Path, stack: contextlib.ExitStack, workers: int = 1) -> tuple[Studio, Login]:
    """Start Label Studio with its data in `folder`, setting it up on first use, and wait until it answers."""
    spec = importlib.util.find_spec("label_studio")
    if not (spec and spec.submodule_search_locations):
        raise StudioError(
            "Label Studio is not installed. Install gated-instruction[studio], or attach to one with "
            "GATED_STUDIO_URL and GATED_STUDIO_TOKEN."
        )
    folder = folder.resolve()
    file, output = folder / "login.json", folder / "log.txt"
    if not file.exists():
        shutil.rmtree(folder, ignore_errors=True)  # a first set-up that was cut short
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    fresh = {"email": EMAIL, "password": secrets.token_urlsafe(16), "token": secrets.token_hex(20), "port": 0}
    saved: dict[str, Any] = json.loads(file.read_text()) if file.exists() else fresh
    settings = SETTINGS | {"BASE_DATA_DIR": str(folder), "DATABASE_NAME": str(folder / "label_studio.sqlite3")}
    environment = {f"LABEL_STUDIO_{name}": value for name, value in settings.items()}
    environment["DJANGO_SETTINGS_MODULE"] = "label_studio.core.settings.label_studio"

    if saved.get("version") != (version := importlib.metadata.version("label-studio")):
        log.info("Setting up Label Studio. This takes about half a minute, once.")
        account = {"LABEL_STUDIO_PASSWORD": saved["password"], "LABEL_STUDIO_USER_TOKEN": saved["token"]}
        command = [sys.executable, "-P", "-c", "from label_studio.server import main; main()", "init", "--quiet"]
        children.run(Child(Service("Label Studio's set-up", command, environment | account), output=output))

    listener = stack.enter_context(_listen(saved["port"]))
    port = listener.getsockname()[1]
    saved |= {"version": version, "port": port}
    _save(file, saved)
    options = ["--pythonpath", spec.submodule_search_locations[0], "--timeout", "300"]
    options += ["--workers", str(workers), "--threads", "4"]
    command = gunicorn(listener, "gated.studio.private:application()", *options)
    children.start(Child(Service("Label Studio", command, environment), [listener], output, background=True))
    studio = Studio(f"http://127.0.0.1:{port}", saved["token"], (EMAIL, saved["password"]))
    children.wait_until(lambda: answers(f"{studio.url}/health/"), "Label Studio", START_SECONDS)
    if (token := _current_token(studio)) != studio.token:
        _save(file, saved | {"token": token})
    return replace(studio, token=token), Login(EMAIL, file)


def _current_token(studio: Studio) -> str:
    """Ask for the account's legacy token, which the manager can reset in Label Studio."""
    with contextlib.suppress(httpx.HTTPError), studio.client() as client:
        if client.get("/api/current-user/whoami", headers={"Authorization": f"Token {studio.token}"}).is_success:
            return studio.token
        if studio.sign_in(client):
            return str(client.get("/api/current-user/token").raise_for_status().json()["token"])
    return studio.token


def _save(file: Path, login: dict[str, Any]) -> None:
    with replacing(file, 0o600) as text:
        json.dump(login, text, indent=2)


def _listen(port: int) -> socket.socket:
    """Keep the last port if it is free, so that the manager's bookmark works."""
    try:
        return listen("127.0.0.1", port)
    except GatedError:
        return listen("127.0.0.1", 0)
