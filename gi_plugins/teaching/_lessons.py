"""Turns tutorial.toml into each stage's pages and practice questions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Final

from pydantic import Field

from gated import (
    AnswerError,
    Config,
    InputError,
    Option,
    Record,
    Section,
    Stage,
    fingerprint,
    parse_toml,
    speaking,
    translated_set,
    validate,
)

TUTORIAL_FILE: Final = "tutorial.toml"
LABELS_PER_PAGE: Final = 2


class Page(Section):
    """A page shows its text and the definitions of its `labels`, which its practice then adds to the options.

    With `catch_up`, those who have finished the tutorial take any of its practice that they have not.
    """

    title: str
    text: str = ""
    labels: list[str] = Field(default_factory=list)
    stages: list[str] = Field(default_factory=list)
    catch_up: bool = False
    practice: list[Record] = Field(default_factory=list)


class Tutorial(Section):
    pages: list[Page] = Field(default_factory=list)


@dataclass(frozen=True)
class Lesson:
    """A page, or a practice question if it has a `record`. `key` stays the same while its content does.

    Practice that workers catch up on names the page that is its `introduction`.
    """

    key: str
    title: str = ""
    text: str = ""
    record: Record | None = None
    options: Sequence[str] = ()
    introduction: Lesson | None = None


def lessons(config: Config) -> dict[str, list[Lesson]]:
    """Lay out every stage's tutorial. Labels that no page teaches get pages of their definitions."""
    with speaking(config.language):
        table = translated_set(parse_toml(config.files.get(TUTORIAL_FILE, ""), TUTORIAL_FILE))
    pages = validate(Tutorial, table, TUTORIAL_FILE).pages
    labels = {name for stage in config.stages.values() for name in stage.names}
    for page in pages:
        if unknown := sorted({*page.labels} - labels | {*page.stages} - config.stages.keys()):
            raise InputError(f"{TUTORIAL_FILE}: the page {page.title!r} names {unknown[0]!r}, which the project lacks.")
    return {name: list(_stage_lessons(config, stage, pages)) for name, stage in config.stages.items()}


def definitions(options: Sequence[Option]) -> str:
    """Write the definitions of some labels as Markdown."""
    return "\n\n".join(f"### {option.title}\n\n{option.definition}" for option in options)


def _stage_lessons(config: Config, stage: Stage, every_page: Sequence[Page]) -> Iterator[Lesson]:
    pages = [
        page
        for page in every_page
        if (not page.stages or stage.name in page.stages) and (not page.labels or stage.among(page.labels))
    ]
    taught = {name for page in pages for name in page.labels}
    rest = [option.name for option in stage.options if option.definition and option.name not in taught]
    place = max((n + 1 for n, page in enumerate(pages) if page.labels), default=min(1, len(pages)))
    pages[place:place] = [
        Page(title=config.language.gettext("What the labels mean"), labels=rest[start : start + LABELS_PER_PAGE])
        for start in range(0, len(rest), LABELS_PER_PAGE)
    ]
    known: set[str] = set()
    for page in pages:
        known.update(page.labels)
        text = f"{page.text.strip()}\n\n{definitions(stage.among(page.labels))}".strip()
        yield (reading := Lesson(_key([page.title, text]), page.title, text))
        for number, fields in enumerate(page.practice, 1):
            try:
                record = config.template.parse_gold(fields)
            except (ValueError, AnswerError) as error:
                raise InputError(f"{TUTORIAL_FILE}: page {page.title!r}, practice {number}: {error}.") from error
            if (expected := config.template.expected(record, stage)) is not None:
                offered = known | stage.shape.labels(expected)  # its own answer, even if a later page teaches that
                options = [name for name in stage.names if name in offered or not page.labels]
                yield Lesson(
                    _key([stage.name, config.template.content(record), [] if page.catch_up else options]),
                    record=record,
                    options=options,
                    introduction=reading if page.catch_up else None,
                )


def _key(content: object) -> str:
    return f"{fingerprint(content) % 2**32:x}"
