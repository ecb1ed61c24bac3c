"""A label set is one TOML file: labels, tutorial `pages` and starter `gold`. A project gets them as three."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Final, Self

import tomlkit
from pydantic import Field, model_validator

from gated import (
    TEXT_CHARACTERS,
    Answer,
    InputError,
    Option,
    Record,
    Section,
    Stage,
    advice,
    parse_toml,
    read_rows,
    read_text,
    spelling,
    to_json,
)

LABELS_FILE: Final = "labels.toml"
NO_LABEL: Final = frozenset({"", "none", "norelation", "noneofthese"})
NAME: Final = re.compile(r'[^\s|$;,<>"]+( [^\s|$;,<>"]+)*')

# The console's form has a field for each key of a label set that has a `title`.
Title = Annotated[str, Field(title="Name of the task")]
Multiple = Annotated[bool, Field(title="Workers may tick several labels")]


class Label(Section):
    """One entry of a label set."""

    name: Annotated[str, Field(max_length=100)]
    title: str = ""
    definition: str = ""

    @model_validator(mode="after")
    def _name_is_usable(self) -> Label:
        if not NAME.fullmatch(self.name):
            raise ValueError(
                f"{self.name!r} cannot be a name, which is words with single spaces between and none of the signs "
                '| $ ; , < > ". A title can have them'
            )
        if spelling(self.name) in NO_LABEL:
            raise ValueError(f"{self.name!r} stands for the empty answer, “None of these”. Choose another name")
        return self

    @property
    def option(self) -> Option:
        return Option(self.name, self.title or self.name.replace("_", " "), self.definition.strip())


class LabelSet(Section):
    """What most templates have in labels.toml."""

    title: Title = "Questions"
    guidance: str = ""
    labels: Sequence[Label] = ()

    @model_validator(mode="after")
    def _labels_differ(self) -> Self:
        refuse_repeats((label.name for label in self.labels), "labels")
        return self

    @property
    def options(self) -> tuple[Option, ...]:
        return tuple(label.option for label in self.labels)


class Choice(Label):
    """A label. `excludes` names the labels that cannot hold together with it."""

    excludes: list[str] = Field(default_factory=list)


def exclusive(labels: Sequence[Choice], what: str = "label") -> list[tuple[str, str]]:
    """List the pairs of labels that exclude each other, or raise ValueError if one of a pair is not in the set."""
    names = {label.name for label in labels}
    pairs = [(label.name, other) for label in labels for other in label.excludes]
    for name, other in pairs:
        if other not in names or other == name:
            raise ValueError(f"{name} excludes {other}, which is not another {what} of this set")
    return pairs


def refuse_repeats(names: Iterable[str], what: str) -> None:
    """Raise ValueError if two entries of a label set have one name."""
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"two {what} are called {name}")


def labels_table(files: Mapping[str, str]) -> dict[str, Any]:
    """Parse a project's labels.toml."""
    if LABELS_FILE not in files:
        mend = advice(command="Copy one from a new project made by `gated init`.", console="Restore it on the server.")
        raise InputError(f"The project has no {LABELS_FILE}. {mend}")
    return parse_toml(files[LABELS_FILE], LABELS_FILE)


def locate(name: str, installed: Mapping[str, Path]) -> tuple[Path, bool]:
    """Find a label set, given as a file or as one of the `installed` names, and say whether it is installed."""
    if Path(name).is_file():
        return Path(name), False
    for known, path in installed.items():
        if spelling(known) == spelling(name):
            return path, True
    raise InputError(f"{name} is neither a file nor an installed set. Those are: {', '.join(sorted(installed))}.")


def starter_files(path: Path, shipped: bool) -> dict[str, str]:
    """Split a label set into a project's files. Gold that is `shipped` with a package is public, and marked so."""
    text = read_text(path)
    gold = parse_toml(text, str(path)).get("gold", [])
    if not isinstance(gold, list) or not all(isinstance(entry, dict) for entry in gold):
        raise InputError(f"{path}: write each gold as a [[gold]] table.")
    labels, tutorial = tomlkit.parse(text), tomlkit.document()
    labels.pop("gold", None)
    if "pages" in labels:
        tutorial["pages"] = labels.pop("pages")
    mark = {"starter": True} if shipped else {}
    return {
        LABELS_FILE: labels.as_string().rstrip() + "\n",
        "tutorial.toml": tutorial.as_string(),
        "gold.jsonl": "".join(f"{to_json({'id': f'gold-{n}'} | entry | mark)}\n" for n, entry in enumerate(gold, 1)),
    }


def sample_items(path: Path) -> Iterator[Record]:
    """Read the sample that lies beside a label set, in a JSON Lines file of the same name."""
    if not path.with_suffix(".jsonl").exists():
        mend = advice(command="Make a project with `gated init` and import items.", console="Upload items of your own.")
        raise InputError(f"The set {path.stem} has no sample. {mend}")
    return ({"id": f"sample-{row.number}"} | row.fields for row in read_rows(path.with_suffix(".jsonl"), ()))


def label_list(value: object) -> list[str]:
    """Read labels from a JSON list, or from a cell with `|` between them."""
    if isinstance(value, str):
        value = [name.strip(" \t'\"") for name in value.strip("[] ").replace(";", "|").replace(",", "|").split("|")]
    if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
        raise ValueError("its labels are not a list of names")
    return [name for name in value if spelling(name) not in NO_LABEL]


def known_labels(value: object, options: tuple[Option, ...]) -> list[str]:
    """Read labels as `label_list` does, in the set's own spelling and order, refusing any that it lacks."""
    labels, names = label_list(value), {option.name: option.name for option in options}
    if not names.keys() >= set(labels):  # reducing every label's spelling is slow in a large set
        names = {spelling(text): option.name for option in options for text in (option.title, option.name)} | names
    chosen = set()
    for label in labels:
        if (name := names.get(label) or names.get(spelling(label))) is None:
            raise ValueError(f"{label!r} is not one of the labels: {', '.join(option.name for option in options)}")
        chosen.add(name)
    return [option.name for option in options if option.name in chosen]


def known_answer(value: object, stage: Stage, record: Record) -> Answer:
    """Read a gold's labels as `known_labels` does, and check that together they are an answer in this stage."""
    return stage.shape.clean(known_labels(value, stage.options), stage.names, record)


def checked_text(fields: Record, name: str = "text") -> str:
    """Give a row's text, or raise ValueError if it is missing, empty or too long."""
    text = fields.get(name)
    if not isinstance(text, str) or not text or text.isspace():
        raise ValueError(f"it has no `{name}`. Its fields are: {', '.join(fields)}")
    if len(text) > TEXT_CHARACTERS:
        raise ValueError(f"its {name} is longer than {TEXT_CHARACTERS:,} characters. Split it")
    return text
