"""Ties a project's folder to its store in PostgreSQL, so that neither is paired with a stranger.

A SQLite store lies in its folder and needs no tie. A shared one can be named by several folders: copies of
one project on several machines, or other projects by mistake. Each copy notes which project it belongs to,
and the last version of the files that it agreed with.
"""

from __future__ import annotations

import dataclasses
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Final

import sqlalchemy

from gated.errors import InputError, StoreError
from gated.files.text import replacing
from gated.store.database import INNER_SCHEMA, parse_url
from gated.store.session import Session

STORE_FOLDER: Final = "store"
SQLITE_FILE: Final = Path(STORE_FOLDER, "gated.db")
LINK_FILE: Final = Path(STORE_FOLDER, "link.json")


@dataclass(frozen=True)
class Link:
    """What a folder knows of its store. `address` has no password. `version` is of the project's files."""

    project: int
    address: str
    schema: str | None
    version: int

    @classmethod
    def read(cls, folder: Path) -> Link | None:
        """Read a folder's link, if it has one."""
        try:
            return cls(**json.loads((folder / LINK_FILE).read_bytes()))
        except FileNotFoundError:
            return None
        except (ValueError, TypeError) as error:
            raise InputError(f"{folder / LINK_FILE} is damaged. Delete it, and it will be written again.") from error

    @classmethod
    def to(cls, db: Session) -> Link:
        """Describe a store as it is now."""
        project, version = db.one("SELECT id, config FROM project")
        return cls(project, _address(db.database.url), db.database.schema, version)

    def save(self, folder: Path) -> None:
        """Write the link into a folder."""
        with replacing(folder / LINK_FILE) as file:
            json.dump(dataclasses.asdict(self), file)


def shared_url(folder: Path, database_url: str) -> sqlalchemy.URL:
    """Locate a folder's store in a database. A folder inside the database's own project gets a schema to itself."""
    url, folder = parse_url(database_url), folder.resolve()
    if link := Link.read(folder):
        schema = link.schema
    elif (outer := Link.read(folder.parent)) and outer.address == _address(url) and "schema" not in url.query:
        schema = INNER_SCHEMA + hashlib.sha256(bytes(Path(folder.name))).hexdigest()[:16]
    else:
        schema = None
    return url.update_query_dict({"schema": schema}) if schema else url


def may_change(db: Session, folder: Path, link: Link | None, digest: str) -> bool:
    """Say whether a folder's files, which have this digest, are news to a shared store.

    :param link: the folder's link, as it was before the files were read.
    :raises GatedError: if the store is another project's, or the files were edited in a copy that is out of date.
    """
    now = Link.to(db)
    same = db.value("SELECT MAX(id) FROM configs WHERE digest = :digest", digest=digest)
    if link is None and not now.version:
        return True
    if link is None and (same is None or (folder / SQLITE_FILE).exists()):
        raise occupied(db)
    if link and link.project != now.project:
        raise StoreError(
            f"The store of {folder} was at {link.address}, and {now.address} does not hold it. "
            "Correct database_url, or restore a backup."
        )
    if link is None or same == now.version:
        if (agreed := dataclasses.replace(now, version=same)) != link:
            agreed.save(folder)
        return False
    if link.version >= now.version:
        return True
    if digest == db.value("SELECT digest FROM configs WHERE id = :version", version=link.version):
        return False
    raise InputError(
        f"The files in {folder} were edited, but the project has newer ones from another copy of the folder. "
        "Take that copy's files, run `gated check` here, and then edit them."
    )


def occupied(db: Session) -> StoreError:
    """Refuse a store that has a project."""
    return StoreError(
        f"The store at {db.database} holds a project already. Give each project a database of its own, or put "
        "its folder inside that project's. To reach that project, copy its folder with `store/`."
    )


def _address(url: sqlalchemy.URL) -> str:
    return f"{url.host or url.query.get('host', '')}:{url.port or 5432}/{url.database}"
