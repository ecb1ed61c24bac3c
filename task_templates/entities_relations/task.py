"""Joins the templates `entities` and `relations`: each item is a sentence or a pair, and goes to its own template."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Final, TextIO

import tomlkit

from gated import (
    Answer,
    Document,
    InputError,
    LabelIntent,
    Record,
    Row,
    Source,
    Stage,
    Task,
    Writer,
    parse_toml,
    read_documents,
    validate,
)
from task_templates.controls.spans import Span
from task_templates.entities import task as entities
from task_templates.entities.tag_set import TagSet
from task_templates.entities_relations import hooks
from task_templates.relations import pairs
from task_templates.relations.candidate_ids import candidate_id
from task_templates.relations.pairs import is_pair
from task_templates.relations.task import Relations
from task_templates.shared import label_sets, span_pairs
from task_templates.shared.label_sets import LABELS_FILE
from task_templates.shared.span_fields import entity_type
from task_templates.shared.span_files import tagged

ENTITIES: Final = "entities"
ENTITIES_FILE: Final = "entities.toml"
STARTER: Final = Path(__file__).with_name(ENTITIES_FILE)
STARTER_TYPES: Final = frozenset({"PERSON", "LOCATION", "ORGANIZATION"})


class EntitiesRelations(Relations):
    """Relations from raw text, in which workers mark the entities first.

    The stage `entities` asks for the types that the relations take, in the words of entities.toml.
    """

    defaults: ClassVar[Mapping[str, Any]] = {**Relations.defaults, "pairing": {}}
    hookspecs = (hooks,)
    derived_stages = (ENTITIES,)
    columns = (*Relations.columns, "marked")

    def __init__(self, settings: Any, files: Mapping[str, str]) -> None:
        super().__init__(settings, files)
        ends = [types for one in self.set.relations for types in (one.subject_types, one.object_types)]
        self._types = {entity_type(name): name for types in ends for name in types}
        own = validate(TagSet, parse_toml(files.get(ENTITIES_FILE, ""), ENTITIES_FILE), ENTITIES_FILE)
        defined = {entity_type(label.name) for label in own.labels}
        labels = [label.model_dump() for label in own.labels]
        labels += [{"name": name} for kind, name in self._types.items() if kind not in defined]
        asked = [label["name"] for label in labels if not all(ends) or entity_type(label["name"]) in self._types]
        subset = {"name": ENTITIES, "title": own.title, "labels": asked}
        table = {"guidance": own.guidance, "labels": labels, "subsets": [subset]}
        self.entities = entities.Entities(entities.Settings(), {LABELS_FILE: tomlkit.dumps(table)})
        self.tagging = self.entities.stages[0]
        self.can_relabel = set(asked).isdisjoint(self.stages[0].names)  # or a relation's new name would reach spans
        self.stages = [*self.stages, self.tagging]

    @classmethod
    def starter_files(cls, label_set: str | None) -> dict[str, str]:
        files, added = super().starter_files(label_set), label_sets.starter_files(STARTER, shipped=True)
        own, tagging = (parse_toml(one["tutorial.toml"], "tutorial.toml").get("pages", []) for one in (files, added))
        pages = [*tagging, *({"stages": ["relations"]} | page for page in own)]
        return files | {
            ENTITIES_FILE: added[LABELS_FILE],
            "tutorial.toml": tomlkit.dumps({"pages": pages}),
            "gold.jsonl": files["gold.jsonl"] + added["gold.jsonl"].replace('{"id":"gold-', '{"id":"entities-gold-'),
        }

    @classmethod
    def sample(cls, label_set: str | None) -> Iterator[Record]:
        """Give the sentences of the set's sample, with the entities of their pairs, typed as the first relation's."""
        first = label_sets.labels_table(Relations.starter_files(label_set))["relations"][0]
        found: dict[str, dict[int, Record]] = {}
        for pair in map(pairs.parse_pair, super().sample(label_set)):
            for role in pairs.ROLES:
                start, label = pair[role]["start"], pair[role]["type"] or [*first.get(f"{role}_types", ()), "PERSON"][0]
                found.setdefault(pair["text"], {})[start] = {"start": start, "end": pair[role]["end"], "label": label}
        for number, (text, spans) in enumerate(found.items(), 1):
            yield {"id": f"sample-{number}", "text": text, "spans": list(spans.values())}

    def pairs_of(self, sentence: Record, spans: Sequence[Record]) -> Iterator[Record]:
        """Give an item for each ordered pair of a sentence's spans whose types fit a relation."""
        rest = {name: value for name, value in sentence.items() if name not in ("id", "spans", "relations")}
        for ends in span_pairs.near_pairs(sorted(map(Span.of, spans))):
            if span_pairs.fits(entity_type(ends[0].label), entity_type(ends[1].label), self.set.relations):
                pair = rest | dict(zip(pairs.ROLES, map(self._entity, ends), strict=True))
                yield {"id": candidate_id(self.content(pair))} | pair

    def fit_labels(self, files: Mapping[str, str], intent: LabelIntent, begun: bool) -> Mapping[str, str]:
        """Refuse relations that would have workers mark other types of entity than they have so far."""
        if begun and (changed := {*self.tagging.names} ^ {*type(self)(self.settings, files).tagging.names}):
            raise InputError(
                f"The types of entity that workers mark cannot change once they have begun, and this would add or drop "
                f"{', '.join(sorted(changed))}. Give each relation its subject_types and object_types, in "
                f"{LABELS_FILE} or on the Labels page, so that together they are: {', '.join(self.tagging.names)}."
            )
        return {}

    def answer_field_of(self, record: Record) -> str:
        return self.answer_field if is_pair(record) else self.entities.answer_field

    def question(self, record: Record) -> Stage:
        return self.tagging if "text" in record and not is_pair(record) else self.stages[0]

    def place(self, record: Record) -> Sequence[str]:
        return (self.question(record).name,)

    def read(self, path: Path, columns: Mapping[str, str]) -> Iterator[Row]:
        """Read tagged text as sentences, unless it has arrows."""
        if path.suffix.lower() == ".txt":
            yield from self.entities.read(path, columns)
            return
        for row in read_documents(Source(path, self.columns, columns, self.spellings)):
            if not isinstance(document := row.fields, Document):
                yield row
            elif is_pair(document.data) or any(one.relations for one in document.annotations):
                yield from self.pair_reader().split([row])
            else:
                yield tagged(row)

    def parse(self, fields: Record) -> Record:
        return super().parse(fields) if is_pair(fields) else self.entities.parse(fields)

    def parse_gold(self, fields: Record) -> Record:
        return super().parse_gold(fields) if is_pair(fields) else self.entities.parse_gold(fields)

    def content(self, record: Record) -> Record:
        return super().content(record) if is_pair(record) else self.entities.content(record)

    def flatten(self, record: Record) -> Record:
        return super().flatten(record) if is_pair(record) else record

    def expected(self, record: Record, stage: Stage) -> Answer:
        """The starter's sentences say nothing of types that it lacks, so they are not asked beside such types."""
        if stage.name != self.question(record).name:
            return None
        if not is_pair(record) and record.get("starter") and not {*map(entity_type, stage.names)} <= STARTER_TYPES:
            return None
        return super().expected(record, stage)

    def detail(self, tasks: Sequence[Task]) -> Record:
        return self.entities.detail(tasks) if any(task.stage == ENTITIES for task in tasks) else super().detail(tasks)

    def keeps(self, labelled: Record) -> bool:
        return is_pair(labelled)

    def writers(self) -> Mapping[str, Writer]:
        return {name: functools.partial(_write_pairs, write) for name, write in super().writers().items()}

    def _entity(self, span: Span) -> Record:
        return {"start": span.start, "end": span.end, "type": self._types.get(entity_type(span.label), span.label)}


def _write_pairs(write: Writer, records: Iterable[Record], file: TextIO) -> None:
    write(filter(is_pair, records), file)
