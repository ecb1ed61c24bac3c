"""Splits a file in any installed format into entity pairs, with the relations that its annotators agree on."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Final

from gated import Annotation, Document, Record, Row, spelling
from task_templates.relations.pairs import MARK, parse_pair
from task_templates.shared import agreeing, label_rows, span_pairs
from task_templates.shared.span_fields import USUAL_TYPES, check_words, entity_type
from task_templates.shared.span_pairs import MOST_SPANS, Typed

NO_RELATION: Final = frozenset({"na", "other", "norelation", "none"})
"""What corpora call a pair with no relation."""
NO_ARROWS: Final = "pairs are from a file with no arrows in it (of Label Studio's exports, only JSON has them)"
UNNAMED: Final = "pairs have an arrow with no label"
UNPAIRED: Final = f"rows have more than {MOST_SPANS} spans, so only their arrows were read"
OVERLAPPING: Final = "arrows between spans that overlap were left out"

Places = tuple[int, int, int, int]
Answers = dict[Places, list[str] | None]


@dataclass(frozen=True)
class PairReader:
    """Turns rows into rows of one pair each.

    :param relations: their types say which two spans are worth asking about, and which is the subject.
    :param labels: the names and titles of those relations.
    :param any_types: keep a document's pairs whose types fit none of the relations, too.
    :param field: the field that gets the answer.
    """

    relations: Sequence[Typed]
    labels: Sequence[str]
    any_types: bool = False
    field: str = "relations"

    def split(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Give a row for each pair."""
        for row in rows:
            if isinstance(row.fields, Document):
                try:
                    yield from self._document(row)
                except (KeyError, TypeError) as error:
                    yield row._replace(fields=ValueError(f"a span needs a whole `start` and `end` ({error!r})"))
                except ValueError as error:
                    yield row._replace(fields=error)
            elif isinstance(row.fields, dict) and span_pairs.is_tagged(row.fields):
                yield from span_pairs.pairs_of(row, self.relations)
            else:
                yield row

    def _document(self, row: Row) -> Iterator[Row]:
        document: Document = row.fields
        data, shown, names = document.data, agreeing.shown(document), (self.field, "relation")
        if "subject" in data or "subject_start" in data or MARK.search(data.get("text") or ""):
            yield self._named_pair(agreeing.noted(row), names)
            return
        if not any(one.spans or one.relations for one in shown) and span_pairs.is_tagged(data):
            yield from span_pairs.pairs_of(agreeing.noted(row)._replace(fields=data), self.relations)
            return
        ends: dict[Places, tuple[Record, Record]] = {}
        notes = set[str]()
        answers = {id(one): self._answers(one, ends, notes) for one in document.annotations}
        pairs = list(dict.fromkeys(places for one in shown for places in answers[id(one)]))
        row = agreeing.noted(row._replace(notes=(*row.notes, *sorted(notes))), "labels")
        if not pairs:
            why = span_pairs.NO_PAIR if any(one.spans for one in shown) else row.why_none
            withdrawn = document.annotations and agreeing.agreed(document, lambda one: True)[1]
            yield row._replace(fields=None, why_none=withdrawn or why)
        is_one_pair = len(pairs) == 1 and all(one.spans is None for one in shown)
        for number, places in enumerate(pairs, 1):
            key = data.get("id") if is_one_pair or data.get("id") in (None, "") else f"{data['id']}-{number}"
            subject, target = (_entity(span, data) for span in ends[places])
            fields = {name: value for name, value in data.items() if name not in names}
            fields |= {"id": key, "subject": subject, "object": target}
            answer, why = _agreed(document, answers, places)
            fields |= {} if answer is None else {self.field: answer}
            yield agreeing.unanswered(row._replace(fields=fields, notes=row.notes if number == 1 else ()), why)

    def _named_pair(self, row: Row, names: tuple[str, ...]) -> Row:
        """Read a task whose data names its pair. Its answer is a choice, or an arrow between those two spans."""
        document: Document = row.fields
        if not any(one.relations is not None for one in document.annotations):
            return label_rows.labelled(row, names, self.labels, may_be_empty=False)
        pair = parse_pair(document.data)
        places = _places(pair["subject"], pair["object"])
        unjoined: Answers = {places: []}
        answers = {id(one): unjoined | self._answers(one, {}, set()) for one in document.annotations}
        return agreeing.with_answer(row, names, *_agreed(document, answers, places))

    def _answers(self, one: Annotation, ends: dict[Places, tuple[Record, Record]], notes: set[str]) -> Answers:
        """Map each pair of an annotation to its relations, or to None if it does not say."""
        found: Answers = {}
        empty = NO_RELATION.difference(map(spelling, self.labels))
        for subject, target, labels in one.relations or ():
            if not _apart(subject, target):
                notes.add(OVERLAPPING)
                continue
            ends.setdefault(places := _places(subject, target), (subject, target))
            earlier = found.get(places, [])
            names = [name for name in labels or () if spelling(name) not in empty]
            found[places] = None if labels is None or earlier is None else list(dict.fromkeys([*earlier, *names]))
        spans = sorted(one.spans or (), key=lambda span: (span["start"], span["end"]))
        if "relations" in one.partial and one.relations is not None:
            return found
        if len(spans) > MOST_SPANS:
            if not found:
                raise ValueError(f"it has more than {MOST_SPANS} spans to pair. Split it into sentences")
            notes.add(UNPAIRED)
            return found
        for first, second in itertools.combinations(spans, 2):
            if _apart(first, second) and found.keys().isdisjoint((_places(first, second), _places(second, first))):
                for subject, target in self._directions(first, second, one.relations is None):
                    ends.setdefault(places := _places(subject, target), (subject, target))
                    found[places] = None if one.relations is None else []
        return found

    def _directions(self, first: Record, second: Record, is_open: bool) -> list[tuple[Record, Record]]:
        """Say which way round to ask about two spans that no arrow joins: as their types fit, or else in text order."""
        known = {spelling(entity_type(name)) for r in self.relations for name in (*r.subject_types, *r.object_types)}
        if not known and not is_open:
            return [(first, second)]
        types = [entity_type(span.get("label") or "") for span in (first, second)]
        ways = (((first, second), types), ((second, first), types[::-1]))
        fitting = [pair for pair, (subject, target) in ways if span_pairs.fits(subject, target, self.relations)]
        is_understood = all(spelling(name) in known or name in USUAL_TYPES.values() for name in types)
        return fitting or ([] if is_understood and not self.any_types else [(first, second)])


def _agreed(document: Document, answers: dict[int, Answers], places: Places) -> tuple[list[str] | None, str]:
    """Find one pair's relations. An annotator who did not mark both spans disagrees with one who did."""
    counted = agreeing.confirmed(document)
    if counted and all(one.relations is None for one in counted):
        return None, NO_ARROWS
    if any(answers[id(one)].get(places, []) is None and one.relations is not None for one in counted):
        return None, UNNAMED

    def relations_of(one: Annotation) -> object:
        return None if one.relations is None else places in answers[id(one)] and set(answers[id(one)][places] or ())

    answer, why = agreeing.agreed(document, relations_of)
    if answer is None:
        return None, why
    return next(answers[id(one)][places] for one in counted if relations_of(one) == answer), ""


def _entity(span: Record, data: Record) -> Record:
    check_words(span.get("text"), data.get("text") or "", span["start"], span["end"])
    entity = {"start": span["start"], "end": span["end"], "type": span.get("label")}
    return entity | ({"id": span["id"]} if "id" in span else {})


def _places(subject: Record, target: Record) -> Places:
    return subject["start"], subject["end"], target["start"], target["end"]


def _apart(first: Record, second: Record) -> bool:
    return bool(first["end"] <= second["start"] or second["end"] <= first["start"])
