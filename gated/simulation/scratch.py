"""A project's files and items, and scratch copies of it that share nothing with its store."""

from __future__ import annotations

import itertools
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final

import sqlalchemy
import tomlkit

from gated.config.folder import GOLD_FILE, Folder
from gated.config.settings import Deployment, merged, preset_values
from gated.config.version import PROJECT_FILE, Config
from gated.engine.items import NewItem
from gated.errors import InputError, advice
from gated.models import Record
from gated.plugins.settings import parse_toml
from gated.project import Project
from gated.store.database import Database, parse
from gated.store.read_only import open_for_reading
from gated.store.versions import upgrade
from gated.template import Template

START: Final = 1_800_000_000.0
NEEDS_THE_WORLD: Final = ("services", "page_widget", "suggest_answer")
"""A plugin with one of these hooks needs a server, a browser or a model, so it is off in a simulation."""

NEEDS_A_ROSTER: Final = "entry"


@dataclass
class Clock:
    """A time that only the simulation moves."""

    now: float = START

    def __call__(self) -> float:
        return self.now


@dataclass(frozen=True)
class Source:
    """What a scratch copy is made from. `total` counts the project's items, of which `items` may be a part."""

    files: Mapping[str, str]
    gold: str
    items: list[Record]
    total: int

    @classmethod
    def read(cls, path: Path, most: int) -> Source:
        """Read a project without changing it, taking at most `most` of its items, evenly spread."""
        folder = Folder.read(path)
        with closing(open_for_reading(folder.database_url())) as database:
            upgrade(database)
            items, total = _items(database, most)
        return cls(folder.files, folder.gold, items, total)

    def under(self, preset: str) -> Source:
        """Change the preset. The project's own settings stay, except for the plugins that came with its preset."""
        config, own = Config(self.files), parse_toml(self.files[PROJECT_FILE], PROJECT_FILE)
        if preset == config.project.preset:
            return self
        gone = preset_values(config.project.preset).keys() - preset_values(preset).keys()
        kept = {key: value for key, value in own.items() if not (key in gone and isinstance(value, dict))}
        if kept.get("votes") == "adaptive":
            del kept["votes"]
        return self._with(kept | {"preset": preset})

    def amended(self, settings: Mapping[str, Any]) -> Source:
        """Lay settings, laid out as in project.toml, over the project's own."""
        return self._with(merged(parse_toml(self.files[PROJECT_FILE], PROJECT_FILE), settings))

    @contextmanager
    def copy(self, seed: int) -> Iterator[tuple[Project, Clock]]:
        """Open a copy for a simulation, with its clock."""
        off = {
            name: {"enabled": False}
            for name, module in Config(self.files).plugins.items()
            if name == NEEDS_A_ROSTER or any(hasattr(module, hook) for hook in NEEDS_THE_WORLD)
        }
        with self.amended(off).opened(clock := Clock(), seed) as project:
            yield project, clock

    @contextmanager
    def opened(self, clock: Callable[[], float], seed: int | None = None) -> Iterator[Project]:
        """Open a copy on a private SQLite file, whatever `[deployment]` or the environment names."""
        with tempfile.TemporaryDirectory(prefix="gated-scratch-") as scratch:
            path = Path(scratch)
            for name, text in {**self.files, GOLD_FILE: self.gold}.items():
                (path / name).write_text(text, "utf-8")
            url = sqlalchemy.URL.create("sqlite", database=str(path / "scratch.db"))
            with Project(Database(url, durable=False), path, Deployment(), clock, seed) as project:
                project.reload()
                with project.write() as tx:
                    tx.items.add([NewItem.of(record, tx.config.template) for record in self.items])
                yield project

    def _with(self, settings: Mapping[str, Any]) -> Source:
        return Source({**self.files, PROJECT_FILE: tomlkit.dumps(settings)}, self.gold, self.items, self.total)


def sample(template: Template, label_set: str | None = None) -> list[Record]:
    """Give the sample items of a set, or of the first whose items fit the project, with their answers. Or none."""
    for name in (label_set,) if label_set else (None, *template.label_sets()):
        with suppress(InputError, ValueError):
            return [template.parse(fields) for fields in template.sample(name)]
    return []


def stand_ins(template: Template, count: int) -> list[Record]:
    """Repeat the template's sample, for a project that has no items yet."""
    if not (records := sample(template)):
        mend = advice(command="Add them with `gated import DIR items FILE`.", console="Upload them on the Corpus page.")
        raise InputError(f"There are no items to simulate. {mend}")
    return [record | {"id": f"sample-{n}"} for n, record in zip(range(count), itertools.cycle(records))]


def _items(database: Database, most: int) -> tuple[list[Record], int]:
    with database.read() as db:
        numbers = [number for (number,) in db.all("SELECT id FROM items WHERE removed = 0 ORDER BY id")]
        count = min(most, len(numbers))
        chosen = [numbers[n * len(numbers) // count] for n in range(count)]
        rows = db.among("SELECT data FROM items WHERE id IN (:values) ORDER BY id", chosen)
        return [parse(data) for (data,) in rows], len(numbers)
