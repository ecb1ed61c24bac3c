"""Checks the media that items name and copies it into the store, so that no worker meets a missing or broken file."""

from __future__ import annotations

import hashlib
import itertools
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Final, Self

from gated.config.folder import GOLD_FILE, Folder
from gated.config.settings import Deployment
from gated.config.version import Config
from gated.errors import AnswerError, InputError
from gated.files.media_sources import Sources
from gated.files.media_types import content_type
from gated.files.rows import Row
from gated.files.standard_input import folder_of
from gated.models import Record
from gated.store import media
from gated.store.database import Database
from gated.store.link import STORE_FOLDER
from gated.store.media import MediaFile
from gated.template import Template
from gated.template.media import KEYS_FIELD, key_of

THREADS: Final = 4
ROWS_AT_ONCE: Final = 32
BYTES_PER_WRITE: Final = 4_000_000
"""Annotators wait for each write."""


class MediaIntake:
    """One import's media. A URL is fetched only once for a project, so an import that failed resumes quickly.

    :param folder: the project's folder, if this machine has it.
    :param dry_run: check local files, but fetch and store nothing.
    """

    def __init__(
        self, database: Database, deployment: Deployment, template: Template, folder: Path | None, dry_run: bool
    ) -> None:
        self._database, self._template, self._dry_run = database, template, dry_run
        self._folder = folder.resolve() if folder else None
        self._sources = Sources(deployment.studio_url, deployment.studio_token)
        self._lock = threading.Lock()
        self._chunks: dict[tuple[str, int], bytes] = {}
        self._entries: dict[str, MediaFile] = {}
        self._waiting_bytes = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._sources.close()

    def rows(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Take in each row's media and note its keys in the row. One whose media is at fault gets that error."""
        if not self._template.media:
            yield from rows
            return
        rest = iter(rows)
        with ThreadPoolExecutor(THREADS) as pool:
            while some := list(itertools.islice(rest, ROWS_AT_ONCE)):
                done = list(pool.map(self._row, some))
                self._flush()
                yield from done

    def own_items(self, records: Iterable[Record], where: str) -> None:
        """Take in the media of items in the project's own files, which stay as they are, or raise InputError."""
        for record in records:
            for reference, kind in self._template.media.references(record).items():
                key = key_of(reference, record)
                known = self._find(key)
                try:
                    if not known or (known.digest != key and self._is_local_file(reference)):
                        self._add(key, self._take(reference, kind, self._folder or Path()))
                except ValueError as error:
                    raise InputError(f"{where}: {error}.") from error
        self._flush()

    def _is_local_file(self, reference: str) -> bool:
        return not self._sources.is_remote(reference) and Path(self._folder or "", reference).is_file()

    def _row(self, row: Row) -> Row:
        if not isinstance(row.fields, dict):
            return row
        try:
            record = self._template.parse(row.fields)
        except (ValueError, AnswerError):  # the caller parses it too, and names the fault
            return row
        folder = folder_of(row.path)
        if self._folder and folder.is_relative_to(self._folder / STORE_FOLDER):  # uploaded through the console
            folder = self._folder
        keys = {}
        try:
            for reference, kind in self._template.media.references(record).items():
                known = self._find(key := key_of(reference, record))
                is_settled = known and (known.digest == key or self._sources.is_remote(reference))
                if file := known if is_settled else self._take(reference, kind, folder):
                    keys[reference] = file.digest
        except ValueError as error:
            return row._replace(fields=error)
        return row._replace(fields=record | {KEYS_FIELD: keys}) if keys else row

    def _take(self, reference: str, kind: str, folder: Path) -> MediaFile | None:
        """Check a file and store it. Give None for a URL in a dry run."""
        if not reference.strip():
            raise ValueError(f"it names no {kind} file")
        try:
            with ExitStack() as stack:
                if not self._sources.is_remote(reference):
                    path = self._sources.local_path(reference, kind, folder)
                    if self._folder and path.is_relative_to(self._folder / STORE_FOLDER):
                        raise ValueError("is one of the store's own files")
                    return self._keep(stack.enter_context(path.open("rb")), kind)
                if self._dry_run:
                    return None
                file = self._keep(stack.enter_context(self._sources.download(reference)), kind)
                self._add(key_of(reference, {}), file)
                return file
        except (ValueError, OSError) as error:
            cause = f"cannot be read: {error.strerror}" if isinstance(error, OSError) else error
            raise ValueError(f"the {kind} {reference[:200]!r} {cause}") from error

    def _keep(self, source: IO[bytes], kind: str) -> MediaFile:
        hashed = hashlib.sha256()
        for chunk in _chunks(source):
            hashed.update(chunk)
        digest, size = hashed.hexdigest()[:32], source.tell()
        known = self._find(digest)
        if known and known.kind == kind:
            return known
        file = MediaFile(digest, content_type(source, kind), size, kind)
        if not (known or self._dry_run):
            for number, chunk in enumerate(_chunks(source)):
                with self._lock:
                    self._chunks[digest, number] = chunk
                    self._waiting_bytes += len(chunk)
                if self._waiting_bytes > BYTES_PER_WRITE:
                    self._flush()
            self._add(digest, file)
        return file

    def _find(self, key: str) -> MediaFile | None:
        return self._entries.get(key) or media.find(self._database, key)

    def _add(self, key: str, file: MediaFile | None) -> None:
        if file and not self._dry_run:
            with self._lock:
                self._entries[key] = file

    def _flush(self) -> None:
        with self._lock:
            media.save(self._database, self._chunks, self._entries)
            self._chunks, self._entries, self._waiting_bytes = {}, {}, 0


def take_in_own_media(database: Database, folder: Folder, config: Config, gold: Iterable[Record]) -> None:
    """Store the media that a folder's gold and practice name, relative to the folder, or raise InputError."""
    if config.template.media:
        with MediaIntake(database, folder.deployment, config.template, folder.path, dry_run=False) as intake:
            intake.own_items(gold, GOLD_FILE)
            intake.own_items(itertools.chain(*config.hook.own_items(config=config)), "A practice item")


def _chunks(source: IO[bytes]) -> Iterator[bytes]:
    source.seek(0)
    while chunk := source.read(media.CHUNK_BYTES):
        yield chunk
