"""A project's files and items, and scratch copies of it that share nothing with its store."""

from __future__ import annotations

import itertools
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final, Literal, TypeAlias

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
from gated.store.database import Database
from gated.store.read_only import open_for_reading
from gated.store.simulation import spread_items
from gated.store.versions import upgrade
from gated.template import Template

START: Final = 1_800_000_000.0
Purpose: TypeAlias = Literal["simulation", "unlimited", "walk-through", "shortcut"]
"""What a scratch copy is for. A plugin's module may list those in which it is switched off, as `OFF_IN`.

A simulation that is also `unlimited` shows the cost with no budget. A walk-through that is also a `shortcut` goes
straight to the work or to a last page.
"""


@dataclass
class Clock:
    """A time that only the simulation moves."""

    now: float = START

    def __call__(self) -> float:
        return self.now


class _Scratch(Project):
    """A copy that takes in no media. A simulation needs none, and a walk-through reads the original's."""

    def _take_in_media(self, folder: Folder, config: Config, gold: list[Record]) -> None:
        pass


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
            items, total = spread_items(database, most)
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

    def meant_for(self, *purposes: Purpose) -> Source:
        """Switch off the plugins that have one of these purposes in their `OFF_IN`."""
        plugins = Config(self.files).plugins
        return self._without(name for name in plugins if set(purposes) & set(getattr(plugins[name], "OFF_IN", ())))

    @contextmanager
    def copy(self, seed: int) -> Iterator[tuple[Project, Clock]]:
        """Open a copy for a simulation, with its clock. Plugins that need a server, a browser or a model are off."""
        hook = Config(self.files).hook
        needy = (one for call in (hook.services, hook.page_widget, hook.suggest_answer) for one in call.get_hookimpls())
        source = self._without(one.plugin_name for one in needy).meant_for("simulation")
        with source.opened(clock := Clock(), seed) as project:
            yield project, clock

    @contextmanager
    def opened(self, clock: Callable[[], float], seed: int | None = None) -> Iterator[Project]:
        """Open a copy on a private SQLite file, whatever `[deployment]` or the environment names."""
        with tempfile.TemporaryDirectory(prefix="gated-scratch-") as scratch:
            path = Path(scratch)
            for name, text in {**self.files, GOLD_FILE: self.gold}.items():
                (path / name).write_text(text, "utf-8")
            url = sqlalchemy.URL.create("sqlite", database=str(path / "scratch.db"))
            with _Scratch(Database(url, durable=False), path, Deployment(), clock, seed) as project:
                project.reload()
                with project.write() as tx:
                    tx.items.add([NewItem.of(record, tx.config.template) for record in self.items])
                yield project

    def _without(self, plugins: Iterable[str]) -> Source:
        return self.amended({name: {"enabled": False} for name in plugins})

    def _with(self, settings: Mapping[str, Any]) -> Source:
        return Source({**self.files, PROJECT_FILE: tomlkit.dumps(settings)}, self.gold, self.items, self.total)


def sample(template: Template, label_set: str | None = None) -> list[Record]:
    """Give the items of a set, or of the first set that fits the project, with their answers. Or placeholders."""
    for name in (label_set,) if label_set else (None, *template.label_sets()):
        with suppress(InputError, ValueError):
            return [template.parse(fields) for fields in template.sample(name)]
    return [template.parse(fields) for fields in template.placeholders()]


def stand_ins(template: Template, count: int) -> list[Record]:
    """Repeat the template's sample, for a project that has no items yet."""
    if not (records := sample(template)):
        mend = advice(command="Add them with `gated import DIR items FILE`.", console="Upload them on the Corpus page.")
        raise InputError(f"There are no items to simulate. {mend}")
    return [record | {"id": f"sample-{n}"} for n, record in zip(range(count), itertools.cycle(records))]
