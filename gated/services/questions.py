"""Shows an item of any template to the manager, and reads the manager's answer to it."""

from __future__ import annotations

import itertools
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Final

import orjson
from markupsafe import Markup
from pydantic import TypeAdapter, ValidationError

from gated.config import starters
from gated.config.version import Config
from gated.engine.transaction import Transaction
from gated.errors import AnswerError, InputError
from gated.models import Answer, Record
from gated.store.database import fingerprint
from gated.store.gold_entries import GoldEntryQueries
from gated.template import Option, Stage, Template
from gated.template.media import KEYS_FIELD

PICTURES: Final = 3
_RESULT: Final = TypeAdapter(list[Record])


@dataclass(frozen=True)
class ItemView:
    """An item with the one question whose answer is its whole label."""

    template: Template
    record: Record

    @cached_property
    def stage(self) -> Stage:
        return self.template.question(self.record)

    @cached_property
    def data(self) -> Record:
        return self.template.view(self.record, self.stage)

    @property
    def key(self) -> str:
        """A hash of what is shown, by which a form tells that the wording changed after its answer was chosen."""
        return str(fingerprint(self.data))

    @property
    def decidable(self) -> bool:
        """Whether it has a right answer, which free writing does not."""
        return self.stage.checked or self.stage.shape.has_right_answer

    @property
    def options(self) -> list[Option]:
        return [option for option in self.stage.options if not option.abstains]

    @property
    def html(self) -> Markup:
        """The item as workers see it. A shape's own HTML has the user's text escaped already."""
        own = self.stage.shape.html(self.data, self.stage.options)
        return Markup(own or "") or Markup('<p class="gi-text" dir="auto">{}</p>').format(self.template.text(self.data))

    @property
    def files(self) -> list[str]:
        """The paths and URLs of its media."""
        return list(self.template.media.references(self.record))

    @property
    def pictures(self) -> list[str]:
        """Its first few images, each as `media:KEY` or a data URL."""
        values = [self.data.get(path[0]) for path, kind in self.template.media.fields if kind == "image"]
        pages = (page for value in values for page in (value if isinstance(value, list) else [value]))
        return [page for page in pages if isinstance(page, str)][:PICTURES]

    @property
    def known(self) -> Answer:
        """The answer that a gold, a practice item or a labelled item holds, if it holds one."""
        try:
            return self.template.expected(self.template.parse_gold(self.record), self.stage)
        except (ValueError, AnswerError):
            return None

    def words(self, answer: Answer, stage: Stage | None = None) -> list[str]:
        """Name each part of an answer that was given in a stage."""
        stage = stage or self.stage
        return stage.shape.describe_parts(answer, stage.options, self.data)

    def result(self, answer: Answer) -> list[Record]:
        """Write an answer, or None, as the editor's result list."""
        return [] if answer is None else self.stage.shape.to_result(answer, self.data)

    def vote_result(self, answer: Answer, stage: Stage) -> list[Record] | None:
        """Write an answer from one of the item's stages as a result list, or give None if it is to another question."""
        if type(stage.shape) is not type(self.stage.shape):
            return None
        try:
            return self.result(self._clean(answer))
        except AnswerError:
            return None

    @staticmethod
    def entries(sent: str) -> list[Record]:
        """Read the JSON of the editor's result list, whether or not it is an answer. Anything else has no entries."""
        try:
            return _RESULT.validate_json(sent)
        except ValidationError:
            return []

    def answered(self, sent: str) -> Record:
        """Give the item as a gold, with the answer in the JSON of the editor's result list."""
        try:
            value = self.stage.shape.from_result(_RESULT.validate_json(sent))
        except (KeyError, TypeError, IndexError, AttributeError, ValueError) as error:
            raise InputError("Choose the right answer first.") from error
        return as_gold(self.template, self.record | {self.template.answer_field_of(self.record): self._clean(value)})

    def _clean(self, value: object) -> Answer:
        return self.stage.shape.clean(value, [option.name for option in self.options], self.data)


def label_titles(config: Config) -> dict[str, str]:
    """Give the title of every stage's labels, by name."""
    return {option.name: option.title for stage in config.stages.values() for option in stage.options}


def as_gold(template: Template, answered: Record) -> Record:
    """Check an item that has its answer, or raise InputError."""
    try:
        return template.parse_gold(answered)
    except ValueError as error:
        raise InputError(f"This answer cannot be used: {error}.") from error


def wording(template: Template, record: Record) -> dict[str, str]:
    """Give the fields in which a question like this one is written: its columns of text, and lists as JSON."""
    shown = template.content(record).keys() & template.flatten(record).keys()
    return {
        name: value if isinstance(value, str) else orjson.dumps(value).decode()
        for name, value in _columns(template, record).items()
        if isinstance(value, str) or (name in shown and isinstance(value, list | dict))
    }


def blank_wording(tx: Transaction) -> dict[str, str]:
    """Give the empty fields of a new question like the project's gold."""
    template = tx.config.template
    if first := GoldEntryQueries(tx).first():
        like = first.record
    else:
        shipped = [] if template.placeholders() else starters.nearest(tx.config).gold
        like = fitted(template, shipped[0]) if shipped else examples(tx, 1)[0]
    return dict.fromkeys(wording(template, like), "")


def examples(tx: Transaction, most: int) -> list[Record]:
    """Give some items that show what this project's need, made from the sample of the nearest installed set."""
    template, starter = tx.config.template, starters.nearest(tx.config)
    try:
        rows = list(itertools.islice(template.placeholders() or template.sample(starter.name), most))
    except InputError:  # a set need not have a sample
        rows = starter.gold[:most]
    return [{"id": f"example-{number}"} | fitted(template, row) for number, row in enumerate(rows, 1)]


def fitted(template: Template, fields: Record) -> Record:
    """Make an item of a row from a label set, with a placeholder for each text that the project has added since."""
    try:
        record = template.parse(fields)
    except ValueError:
        lacking = [name for name, value in template.content(fields).items() if value == ""]
        record = template.parse(fields | {name: f"Your {name} goes here." for name in lacking})
    item = template.parse({name: value for name, value in _columns(template, record).items() if value is not None})
    return {name: value for name, value in item.items() if name != "id"}


def mentions(template: Template, record: Record, words: str) -> bool:
    """Say whether an item's id, or a text of it that workers see, holds these words in any case or Unicode form."""
    texts = (str(record.get("id") or ""), *template.content(record).values())
    return any(_folded(words) in _folded(text) for text in texts if isinstance(text, str))


def reworded(template: Template, record: Record | None, typed: Mapping[str, str]) -> Record:
    """Give the record if its wording is what was typed, and otherwise a new item with that wording."""
    if record and {name: _plain(text) for name, text in wording(template, record).items()} == {
        name: _plain(text) for name, text in typed.items()
    }:
        return record
    stored = {KEYS_FIELD: record[KEYS_FIELD]} if record and KEYS_FIELD in record else {}  # the originals may be gone
    try:
        return template.parse({name: text for name, text in typed.items() if text} | stored)
    except ValueError as error:
        raise InputError(f"The question cannot be read: {error}.") from error


def _columns(template: Template, record: Record) -> Record:
    """Lay out the columns that make the question. A text that the record lacks is empty."""
    shown, row = template.content(record), template.flatten(record)
    roles = tuple(f"{name}_" for name, value in shown.items() if isinstance(value, dict))
    named = {*template.columns, *shown} - {"id", "explanation", template.answer_field_of(record)}
    return {name: value for name, value in (shown | row).items() if name in named or name.startswith(roles)}


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _plain(text: str) -> list[str]:
    return text.split()  # a browser changes line ends
