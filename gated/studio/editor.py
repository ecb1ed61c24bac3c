"""Borrows the editor from Label Studio: the scripts that its page loads, and the flags that they need.

Nothing else of that page is kept, since it names the account that fetched it. Files are cached on disk,
so annotators can go on while Label Studio is down.
"""

from __future__ import annotations

import contextlib
import gzip
import hashlib
import json
import logging
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Final

import brotli
import httpx

from gated.errors import StudioError
from gated.files.text import replacing
from gated.studio.address import Studio

TESTED_VERSIONS: Final = ("1.23.2",)
ASSET: Final = re.compile(
    r"(?:react-app|static)(?:/\w[\w.@~-]*)+\.(?:js|css|ttf|woff2?|svg|png|jpg|ico|wasm|wav|mp4)", re.ASCII
)
AUDIO_DECODER: Final = "react-app/decode-audio.wasm"
CHUNK: Final = re.compile(r"\.e\((\d+)\)")
ENCODERS: Final[Mapping[str, Callable[[bytes], bytes]]] = {
    "br": lambda plain: brotli.compress(plain, quality=9),  # higher ones take many seconds
    "identity": lambda plain: plain,
}
"""The encodings that are made from the gzipped copy of a file."""

log = logging.getLogger(__name__)


class _TokenTakenError(StudioError):
    """Label Studio allows an account one personal access token, and this account has one."""


class Editor:
    """The borrowed editor, kept under `state`."""

    def __init__(self, state: Path, studio: Studio) -> None:
        self.folder: Final = state.resolve() / "editor"
        self.studio: Final = studio

    @cached_property
    def page(self) -> dict[str, Any]:
        """The `scripts`, `styles`, `flags` and `version` of Label Studio's page, and the `chunks` that those load."""
        page: dict[str, Any] = json.loads((self.folder / "page.json").read_text())
        return page

    def gallery(self) -> list[dict[str, str]]:
        """List Label Studio's Community templates by group, with each one's `title`, `group`, `image` and `config`."""
        path = self.folder / "gallery.json"
        templates: list[dict[str, str]] = json.loads(path.read_text()) if path.exists() else []
        return templates

    def borrow(self) -> None:
        """Fetch the editor. If Label Studio is down or has no token to lend, an earlier copy will do."""
        try:
            with self.studio.client() as client, _signed_in(client, self.studio) as headers:
                reply = client.get("/projects/1/data", headers=headers)
                if reply.status_code != httpx.codes.OK:
                    raise _refusal(reply)
                listed = client.get("/api/templates/", headers=headers)
        except httpx.HTTPError as error:
            self._keep(StudioError(f"Label Studio at {self.studio.url} cannot be reached: {error}."))
            return
        except _TokenTakenError as error:
            self._keep(error)
            return
        self.page = _editor_parts(reply.text)
        if self.page["version"] not in TESTED_VERSIONS:
            log.warning(
                "Label Studio %s is untested: gated is tested with %s. Walk through a task before inviting anyone.",
                self.page["version"],
                ", ".join(TESTED_VERSIONS),
            )
        paths, chunks = [*self.page["scripts"], *self.page["styles"], AUDIO_DECODER], set[str]()
        for path in paths:  # grows by the chunks that each script loads on demand
            if self.file(path, "br"):
                chunks |= (named := self._chunks(path))
                paths += named.difference(paths)
        self.page["chunks"] = sorted(chunk for chunk in chunks if self._cached(chunk).exists())
        if listed.is_success:
            with replacing(self.folder / "gallery.json") as file:
                json.dump(_community_templates(listed.json()), file)
        with replacing(self.folder / "page.json") as file:
            json.dump(self.page, file)

    def file(self, path: str, encoding: str = "gzip") -> Path | None:
        """Give a static file of Label Studio's in `gzip` or one of `ENCODERS`, or None if it has no such file."""
        if not ASSET.fullmatch(path):
            return None
        cached = self._cached(path)
        if not cached.exists():
            try:
                with self.studio.client(10) as client:
                    reply = client.get(path)
            except httpx.HTTPError as error:
                raise StudioError(f"Label Studio at {self.studio.url} did not send {path}: {error}.") from error
            if reply.status_code != httpx.codes.OK:
                return None
            cached.parent.mkdir(parents=True, exist_ok=True)
            with replacing(cached) as file:
                file.buffer.write(gzip.compress(reply.content, 6))
        if encoding == "gzip":
            return cached
        if not (encoded := cached.with_suffix(f".{encoding}")).exists():
            with replacing(encoded) as file:
                file.buffer.write(ENCODERS[encoding](gzip.decompress(cached.read_bytes())))
        return encoded

    def _chunks(self, path: str) -> set[str]:
        """Name the files that a script may load on demand. Only some of the styles exist."""
        found = self.file(path) if path.endswith(".js") else None
        numbers = CHUNK.findall(gzip.decompress(found.read_bytes()).decode()) if found else []
        return {f"react-app/{number}.{kind}" for number in numbers for kind in ("js", "css")}

    def _keep(self, error: StudioError) -> None:
        if not (self.folder / "page.json").exists():
            raise error
        log.warning("%s Using the editor from last time.", error)

    def _cached(self, path: str) -> Path:
        return self.folder / hashlib.sha256(f"{self.page['version']}/{path}".encode()).hexdigest()


@contextlib.contextmanager
def _signed_in(client: httpx.Client, studio: Studio) -> Iterator[dict[str, str]]:
    """Give headers that open pages: a session's if we have the password, or else a personal access token's.

    A legacy token opens no page, so it takes out a personal token for a moment.
    """
    if studio.sign_in(client):
        yield {}
        return
    token = studio.token
    legacy = {"Authorization": f"Token {token}"} if token.count(".") != 2 else None
    if legacy:
        reply = client.post("/api/token/", headers=legacy)
        if reply.status_code == httpx.codes.CONFLICT:
            raise _TokenTakenError(
                "The Label Studio account has a personal access token. Give that as deployment.studio_token, "
                "in place of its legacy token."
            )
        if not reply.is_success:
            raise _refusal(reply)
        token = reply.json()["token"]
    try:
        reply = client.post("/api/token/refresh/", json={"refresh": token})
        if not reply.is_success:
            raise _refusal(reply)
        yield {"Authorization": f"Bearer {reply.json()['access']}"}
    finally:
        if legacy:
            client.post("/api/token/blacklist/", json={"refresh": token}, headers=legacy)


def _refusal(reply: httpx.Response) -> Exception:
    if reply.is_server_error:
        return httpx.HTTPStatusError(f"it answered {reply.status_code}", request=reply.request, response=reply)
    return StudioError(
        f"Label Studio answered {reply.status_code} at {reply.url}. "
        "Check the URL, and copy the token from its Account & Settings page."
    )


def _editor_parts(html: str) -> dict[str, Any]:
    def setting(name: str) -> Any:
        found = re.search(rf"^\s*{name}: (.+),$", html, re.MULTILINE)
        if not found:
            raise _unknown_page(f"the setting {name}")
        return json.loads(found[1])

    scripts = re.findall(r'<script src="[^"]*/(react-app/[^"?]+)', html)
    styles = re.findall(r'<link href="[^"]*/(react-app/[^"?]+\.css)', html)
    if "react-app/runtime.js" not in scripts or not styles:
        raise _unknown_page("the editor's scripts")
    return {
        "scripts": scripts,
        "styles": styles,
        "flags": setting("feature_flags"),
        "flags_default": setting("feature_flags_default_value"),
        "version": setting("version")["label-studio-os-package"]["version"],
    }


def _community_templates(listed: dict[str, Any]) -> list[dict[str, str]]:
    places = {group: place for place, group in enumerate(listed["groups"])}
    templates = [
        {name: one[name] for name in ("title", "group", "config")}
        | {"image": found[0] if (found := ASSET.search(one.get("image", ""))) else ""}
        for one in listed["templates"]
        if one.get("type") == "community"
    ]
    return sorted(templates, key=lambda one: (places.get(one["group"], len(places)), one["group"], one["title"]))


def _unknown_page(what: str) -> StudioError:
    return StudioError(f"Label Studio's page lacks {what}, so gated cannot use it. Use version {TESTED_VERSIONS[-1]}.")
