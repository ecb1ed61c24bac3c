"""The base of templates whose label sets are plain lists, shipped in the template's own `sets` folder."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar

from gated import Record, Template
from task_templates.shared import label_sets


class WithOwnSets(Template):
    """`default_set` is the path of the set that `gated init` takes. Its neighbours can be chosen by name.

    The files in a `static` folder beside `sets` go to workers' browsers.
    """

    default_set: ClassVar[Path]

    @classmethod
    def starter_files(cls, label_set: str | None) -> dict[str, str]:
        return label_sets.starter_files(*cls._locate(label_set))

    @classmethod
    def sample(cls, label_set: str | None) -> Iterable[Record]:
        return label_sets.sample_items(cls._locate(label_set)[0])

    @classmethod
    def label_sets(cls) -> list[str]:
        return sorted(cls._installed(), key=lambda name: (name != cls.default_set.stem, name))

    @classmethod
    def _installed(cls) -> dict[str, Path]:
        return {path.stem: path for path in cls.default_set.parent.glob("*.toml")}

    @classmethod
    def _locate(cls, name: str | None) -> tuple[Path, bool]:
        return (cls.default_set, True) if name is None else label_sets.locate(name, cls._installed())


def refuse_repeats(names: Iterable[str], what: str) -> None:
    """Raise ValueError if two entries of a label set have one name."""
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"two {what} are called {name}")
