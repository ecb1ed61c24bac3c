"""Opens the file that an item names: on this machine, in the attached Label Studio, or at a URL."""

from __future__ import annotations

import ipaddress
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Final

import httpx

from gated import limits

STUDIO_PATHS: Final = ("/data/upload/", "/data/local-files/", "/storage-data/uploaded/", "/static/samples/")
TEXT_SUFFIXES: Final = (".txt", ".csv", ".tsv", ".json", ".html", ".htm", ".md")
WAIT_SECONDS: Final = 30


class Sources:
    """Threads may share one. Only the attached Label Studio is sent its token, and only for its files."""

    def __init__(self, studio_url: str | None, studio_token: str | None) -> None:
        self._studio_url, self._token = (studio_url or "").rstrip("/"), (studio_token or "").strip()
        self._clients: dict[bool, httpx.Client] = {}
        self._lock, self._stack = threading.Lock(), ExitStack()

    def is_remote(self, reference: str) -> bool:
        """Say whether a reference names a file on a server."""
        return "://" in reference or (reference.startswith(STUDIO_PATHS) and not Path(reference).exists())

    def is_public(self, reference: str) -> bool:
        """Say whether a reference is a URL that is fetched without this machine's files or Label Studio's token."""
        is_studios = reference.removeprefix(self._studio_url).startswith(STUDIO_PATHS)
        return reference.lower().startswith(("http://", "https://")) and not is_studios

    def local_path(self, reference: str, kind: str, folder: Path) -> Path:
        """Find a file from the folder of the file that names it, or raise ValueError."""
        path = (folder / reference.replace("\\", "/")).resolve()
        if not path.is_file():
            raise ValueError(f"is missing: there is no file {path}")
        # Any file passes for text, so an item from elsewhere could otherwise show workers a private one.
        if kind == "text" and not (path.is_relative_to(folder.resolve()) and path.suffix.lower() in TEXT_SUFFIXES):
            raise ValueError(f"must be inside {folder.resolve()}, and end in one of {', '.join(TEXT_SUFFIXES)}")
        _require_size(path.stat().st_size)
        return path

    @contextmanager
    def download(self, reference: str) -> Iterator[IO[bytes]]:
        """Fetch a remote file into a temporary one, or raise ValueError."""
        with tempfile.TemporaryFile() as file:
            try:
                url, headers = self._request(reference)
                with self._client(url).stream("GET", url, headers=headers) as reply:
                    if reply.status_code != httpx.codes.OK:
                        raise ValueError(f"cannot be fetched: its server answered {reply.status_code}")
                    for part in reply.iter_bytes():
                        file.write(part)
                        _require_size(file.tell())
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                raise ValueError(f"cannot be fetched: {error or type(error).__name__}") from error
            yield file

    def close(self) -> None:
        self._stack.close()

    def _request(self, reference: str) -> tuple[str, dict[str, str]]:
        path = reference.removeprefix(self._studio_url)
        if not path.startswith(STUDIO_PATHS):
            if not reference.lower().startswith(("http://", "https://")):
                raise ValueError("is not an http or https URL. Give a signed https URL, or a copy on this machine")
            return reference, {}
        if not (self._studio_url and self._token):
            raise ValueError("is a file in Label Studio. Name that with GATED_STUDIO_URL and GATED_STUDIO_TOKEN")
        url = self._studio_url + path
        if not str(httpx.URL(url)).removeprefix(str(httpx.URL(self._studio_url))).startswith(STUDIO_PATHS):
            raise ValueError("leads out of Label Studio's files")
        if self._token.count(".") != 2:
            return url, {"Authorization": f"Token {self._token}"}
        reply = self._client(url).post(f"{self._studio_url}/api/token/refresh/", json={"refresh": self._token})
        return url, {"Authorization": f"Bearer {reply.raise_for_status().json()['access']}"}

    def _client(self, url: str) -> httpx.Client:
        with self._lock:
            if (is_local := _is_local(url)) not in self._clients:
                client = outbound_client(url, WAIT_SECONDS, follow_redirects=True)
                self._clients[is_local] = self._stack.enter_context(client)
            return self._clients[is_local]


def outbound_client(url: str, seconds: float, *, follow_redirects: bool) -> httpx.Client:
    """Open a client for an address that a user gave. It goes by any proxy, unless the address is this machine's."""
    hooks = {"request": [_refuse_link_local]}
    return httpx.Client(
        timeout=seconds, follow_redirects=follow_redirects, trust_env=not _is_local(url), event_hooks=hooks
    )


def _is_local(url: str) -> bool:
    return httpx.URL(url).host in ("127.0.0.1", "::1", "localhost")


def _refuse_link_local(request: httpx.Request) -> None:
    """Keep a URL, and each redirect, away from the addresses at which clouds serve a machine's credentials."""
    with suppress(socket.gaierror):  # the request itself will say so, unless a proxy knows the name
        if any(ipaddress.ip_address(found[4][0]).is_link_local for found in socket.getaddrinfo(request.url.host, None)):
            raise ValueError("leads to a link-local address")


def _require_size(size: int) -> None:
    if size > limits.MEDIA_BYTES:
        raise ValueError(f"is larger than {limits.MEDIA_BYTES // 10**6:,} MB. Cut it into parts")
