"""A project's folder: its TOML files, its gold file and its store."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Final

import sqlalchemy
import tomlkit

from gated.config import PROJECT_FILE
from gated.engine.items import fingerprint
from gated.errors import InputError
from gated.files.text import read_text
from gated.settings import Deployment, parse_toml, validate

GOLD_FILE: Final = "gold.jsonl"
STORE_FOLDER: Final = "store"


@dataclass(frozen=True)
class Folder:
    """The folder as it was when it was read. `files` lacks `[deployment]`, and so holds no secrets."""

    path: Path
    files: dict[str, str]
    gold: str
    deployment: Deployment

    @classmethod
    def read(cls, path: Path) -> Folder:
        """Read a project's files, or raise InputError."""
        if not (path / PROJECT_FILE).is_file():
            raise InputError(f"{path} is not a project: it has no {PROJECT_FILE}. Make one with `gated init`.")
        files = {file.name: read_text(file) for file in sorted(path.glob("[!.]*.toml"))}
        values = parse_toml(files[PROJECT_FILE], PROJECT_FILE)
        deployment = read_deployment(values.pop("deployment", {}))
        files[PROJECT_FILE] = tomlkit.dumps(values)
        gold = read_text(path / GOLD_FILE) if (path / GOLD_FILE).exists() else ""
        return cls(path, files, gold, deployment)

    @property
    def digest(self) -> str:
        return str(fingerprint([self.files, self.gold]))

    def database_url(self) -> str | sqlalchemy.URL:
        """Locate the store, making its private folder if need be."""
        (self.path / STORE_FOLDER).mkdir(mode=0o700, exist_ok=True)
        file = self.path.resolve() / STORE_FOLDER / "gated.db"
        return self.deployment.database_url or sqlalchemy.URL.create("sqlite", database=str(file))


def read_deployment(table: object) -> Deployment:
    """Check a `[deployment]` table, with the environment laid over it."""
    given = validate(Deployment, table, PROJECT_FILE, "deployment")
    environment = {key: os.environ.get(f"GATED_{key.upper()}") for key in Deployment.model_fields}
    return given.model_copy(update={key: value for key, value in environment.items() if value})
