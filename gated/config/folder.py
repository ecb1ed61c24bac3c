"""A project's folder: its TOML files, any labelling config, its gold file and its store."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final

import orjson
import sqlalchemy
import tomlkit

from gated.config.label_intent import split_intent
from gated.config.settings import Deployment
from gated.config.starters import LABELS_FILE
from gated.config.version import PROJECT_FILE
from gated.errors import InputError, StoreError, advice
from gated.files.text import read_text, replacing
from gated.plugins.settings import parse_toml, validate
from gated.store import configs, marker
from gated.store.database import Database, fingerprint, sqlite_url
from gated.store.link import SQLITE_FILE, Link, may_change, occupied, shared_url
from gated.store.link import STORE_FOLDER as STORE_FOLDER
from gated.store.locks import folder_lock
from gated.store.session import Session
from gated.store.versions import upgrade
from gated.template import LabelIntent

GOLD_FILE: Final = "gold.jsonl"
CONFIG_FILE: Final = "config.xml"
DEPLOYMENT_FILE: Final = Path(STORE_FOLDER, "deployment.json")


@dataclass(frozen=True)
class Folder:
    """The folder as it was when it was read. `files` lacks `table`, which is `[deployment]` and may hold secrets.

    They also lack `intent`, the `[changes]` table of labels.toml, which holds for one edit only.
    """

    path: Path
    files: dict[str, str]
    gold: str
    table: dict[str, Any]
    deployment: Deployment
    link: Link | None
    intent: LabelIntent | None = None

    @classmethod
    def read(cls, path: Path, changes: Mapping[str, str] | None = None) -> Folder:
        """Read a project's files, or raise InputError. `changes` has texts, by file name, to take in their place."""
        if not (path / PROJECT_FILE).is_file():
            mend = advice(command="Make one with `gated init`.", console="Put that file back.")
            raise InputError(f"{path} is not a project: it has no {PROJECT_FILE}. {mend}")
        link = Link.read(path)  # before the files, so that it never vouches for older ones
        texts = {file.name: read_text(file) for file in path.iterdir() if is_own_file(Path(file.name))}
        files = dict(sorted({**texts, **(changes or {})}.items()))
        gold = files.pop(GOLD_FILE, "")
        values = parse_toml(files[PROJECT_FILE], PROJECT_FILE)
        if not values:
            raise InputError(f"{path / PROJECT_FILE} is empty. It must at least name its template.")
        table = values.pop("deployment", {})
        files[PROJECT_FILE] = tomlkit.dumps(values)
        intent = None
        if LABELS_FILE in files:
            files[LABELS_FILE], intent = split_intent(files[LABELS_FILE])
        return cls(path, files, gold, table, read_deployment(table), link, intent)

    @property
    def digest(self) -> str:
        return str(fingerprint([self.files, self.gold]))

    def database_url(self) -> sqlalchemy.URL:
        """Locate the store, making its private folder if need be."""
        return locate_store(self.path, self.deployment)

    def is_news(self, db: Session) -> bool:
        """Say whether the store should take these files in, or raise GatedError if it must not."""
        if db.database.postgres:
            news = may_change(db, self.path, self.link, self.digest)
        else:
            digest = configs.digest(db)
            if digest is None and marker.read(self.path) is not None:
                raise marker.lost(self.path)
            news = digest != self.digest
        if not news:
            _keep_table(self.path, self.table)
        return news

    def taken_in(self, db: Session) -> None:
        """Note that the transaction has made these files the current ones."""
        _keep_table(self.path, self.table)
        if db.database.postgres:
            Link.to(db).save(self.path)

    def require_vacant_store(self) -> None:
        """Raise StoreError if a new folder names a store that has a project, even one with the same files."""
        with closing(Database(self.database_url())) as database:
            upgrade(database)
            with database.read() as db:
                if Link.to(db).version:
                    raise occupied(db)


def read_deployment(table: object) -> Deployment:
    """Check a `[deployment]` table, with the environment laid over it."""
    given = validate(Deployment, table, PROJECT_FILE, "deployment").model_dump(exclude_unset=True)
    environment = {key: value for key in Deployment.model_fields if (value := os.environ.get(f"GATED_{key.upper()}"))}
    return validate(Deployment, given | environment, "A GATED_ variable of the environment")


def last_table(path: Path) -> dict[str, Any]:
    """Give the `[deployment]` table that a folder had when its files were last sound."""
    file = path / DEPLOYMENT_FILE
    table: dict[str, Any] = orjson.loads(file.read_bytes()) if file.exists() else {}
    return table


def amend_deployment(path: Path, changes: Mapping[str, Any]) -> None:
    """Set keys of `[deployment]` in project.toml, keeping its comments. None removes a key."""
    with folder_lock(path):
        _amend_deployment(path, changes)


def _amend_deployment(path: Path, changes: Mapping[str, Any]) -> None:
    document: Any = tomlkit.parse(read_text(path / PROJECT_FILE))
    before = document.unwrap().get("deployment", {})
    for key, value in changes.items():
        if value is None and key in before:
            del document["deployment"][key]
        elif value is not None and "deployment" in document:
            document["deployment"][key] = value
        elif value is not None:
            document.add(tomlkit.key(["deployment", key]), value)
    after = document.unwrap().get("deployment", {})
    with replacing(path / PROJECT_FILE, mode=0o600 if after.keys() - before.keys() else None) as file:
        file.write(document.as_string())
    _keep_table(path, after)


def is_own_file(name: Path) -> bool:
    """Say whether a project reads the file that has this path within its folder."""
    return len(name.parts) == 1 and (name.match("[!.]*.toml") or name.name in (GOLD_FILE, CONFIG_FILE))


def inner_folders(root: Path) -> list[Path]:
    """List the projects directly inside a folder."""
    return sorted(file.parent for file in root.glob(f"[!.]*/{PROJECT_FILE}"))


def locate_store(path: Path, deployment: Deployment) -> sqlalchemy.URL:
    """Find a folder's store. One that has none yet follows the project that its folder is in.

    :raises StoreError: if following the settings would leave its data behind.
    """
    link, file = Link.read(path), path / SQLITE_FILE
    url = deployment.database_url or (None if file.exists() else last_table(path.resolve().parent).get("database_url"))
    if not (url or link):
        marker.require_store(path)
    (path / STORE_FOLDER).mkdir(mode=0o700, exist_ok=True)
    if not url:
        if link:
            raise StoreError(
                f"The store of {path} is in PostgreSQL at {link.address}. "
                "Set GATED_DATABASE_URL, or deployment.database_url."
            )
        return sqlite_url(file)
    if not link and file.exists() and _is_used(file):
        raise StoreError(
            f"{path} keeps its data in SQLite, and database_url is set. "
            + advice(
                command=f"Move the data with `gated move {shlex.quote(str(path))} URL`.",
                console="Ask whoever runs the server to move the data.",
            )
        )
    return shared_url(path, url)


def _is_used(file: Path) -> bool:
    with closing(Database(sqlite_url(file))) as database:
        upgrade(database)
        with database.read() as db:
            return configs.has_data(db)


def _is_read_only(folder: Path) -> bool:
    return folder.exists() and not os.access(folder, os.W_OK)


def _keep_table(path: Path, table: dict[str, Any]) -> None:
    if table != last_table(path) and not _is_read_only(path / STORE_FOLDER):
        with replacing(path / DEPLOYMENT_FILE, mode=0o600) as file:
            file.buffer.write(orjson.dumps(table))
