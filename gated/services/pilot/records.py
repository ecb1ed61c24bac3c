"""What the pilot keeps: its sample, each expert's answers, and what was said and decided about each item."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Final, Literal

from gated.engine.access import access_of
from gated.engine.transaction import Transaction
from gated.errors import InputError
from gated.models import Answer, Record, Worker
from gated.plugins.state import StateMap, StateValue
from gated.services.questions import ItemView, as_gold
from gated.store import configs
from gated.store.corpus import CorpusQueries
from gated.store.items import DECISIONS
from gated.store.label_history import LabelHistory
from gated.store.pilot import PilotQueries, StoredItem
from gated.store.totals import TotalQueries
from gated.template import Option

BY_EXPERT: Final = "expert"
QUORUM: Final = 2
"""How many experts must agree on an item, if there are so many."""

OPTIONS_FROM: Final = 20


@dataclass(frozen=True)
class Phase:
    """Where the pilot stands. Its sample is `complete` when it needs no more items, and must have at `least` so many.

    :param quorum: how many experts must agree on an item, once that is fixed by finishing.
    """

    name: Literal["new", "open", "finished"] = "new"
    complete: bool = False
    least: int = 0
    quorum: int | None = None


@dataclass(frozen=True)
class Given:
    """An answer, with the `version` of the project's files under which it was given."""

    value: Any
    version: int


@dataclass(frozen=True)
class Comment:
    """What someone said of an item. `by` is a manager's name, or an expert's number, so that erasing them is enough."""

    by: str | int
    text: str


@dataclass(frozen=True)
class Decision:
    """The answer that someone chose for an item. Unless `teach`, the item becomes neither practice nor gold."""

    by: str | int
    answer: Given
    teach: bool = True


@dataclass
class Entry:
    """All that is stored about one item of the sample. Its `digest` tells it from a later item with the same number.

    :param explanation: what a worker reads after a wrong answer. A model's `draft` of one is never shown to them.
    :param used: what finishing the pilot made of the item.
    """

    digest: int
    place: int
    answers: dict[int, Given] = field(default_factory=dict)
    comments: list[Comment] = field(default_factory=list)
    decision: Decision | None = None
    explanation: str = ""
    draft: str = ""
    used: Literal["", "gold", "practice", "label"] = ""


PHASE: Final = StateValue("pilot", "phase", Phase, Phase())
ENTRIES: Final = StateMap("pilot/items", Entry)


@dataclass
class PilotCase:
    """An item of the sample, under today's labels.

    :param answers: by each expert's number. One that a change of labels has outdated is left out, to be asked again.
    :param decided: the answer that was chosen for it, if one was.
    """

    item: int
    question: ItemView
    entry: Entry
    answers: dict[int, Answer]
    decided: Answer
    quorum: int

    @cached_property
    def shared(self) -> Answer:
        """The answer that all who have answered agree on, or None."""
        return self.question.stage.shape.unanimous([*self.answers.values()]) if self.answers else None

    @property
    def is_split(self) -> bool:
        """Whether the experts' own answers differ."""
        return bool(self.answers) and self.shared is None

    @property
    def status(self) -> Literal["waiting", "agreed", "split", "decided"]:
        if self.decided is not None:
            return "decided"
        return "split" if self.is_split else "agreed" if len(self.answers) >= self.quorum else "waiting"

    @property
    def answer(self) -> Answer:
        """The answer that stands, or None. No majority settles a split."""
        return self.shared if self.status == "agreed" else self.decided

    @property
    def labels(self) -> frozenset[str]:
        """The labels of the answer that stands."""
        return frozenset() if self.answer is None else self.question.stage.shape.labels(self.answer)

    @property
    def given_labels(self) -> frozenset[str]:
        """The labels that any expert gave."""
        return frozenset[str]().union(*map(self.question.stage.shape.labels, self.answers.values()))

    @property
    def teaches(self) -> bool:
        """Whether it is fit for gold or practice."""
        decision = self.entry.decision
        return self.status == "agreed" or (self.status == "decided" and decision is not None and decision.teach)

    def awaits(self, expert: int) -> bool:
        """Say whether an expert has yet to answer it, and so may not see what others said."""
        return expert not in self.answers and not self.entry.used

    def answered(self, value: Answer) -> Record:
        """Give the item as a gold with this answer, or raise InputError if that is no label for it."""
        template, record = self.question.template, self.question.record
        gold = as_gold(template, record | {template.answer_field_of(record): value})
        if template.verdict(gold) is None:
            raise InputError("That answer is no label. Choose another.")
        return gold


class PilotRecords:
    """Reads and changes the pilot within a transaction, as in `PilotRecords(tx).cases()`."""

    def __init__(self, tx: Transaction) -> None:
        self._tx: Final = tx

    @property
    def phase(self) -> Phase:
        """Where the pilot stands."""
        return PHASE.get(self._tx)

    @property
    def address(self) -> str:
        """The path of the console's page on which experts see where they differ."""
        return f"/console/{configs.identity(self._tx._db)[0]}/pilot/disagreements"

    def advance(self, **changes: Any) -> None:
        """Change some fields of the `phase`."""
        if (phase := replace(self.phase, **changes)) != self.phase:
            PHASE.set(self._tx, phase)

    @cached_property
    def experts(self) -> list[Worker]:
        """The experts whose links work, in the order of their invitation."""
        every = (voter for voter in self._tx.workers.voters() if voter.role == "expert" and voter.name)
        return [voter for voter in every if voter.status == "active" and not access_of(voter).revoked]

    def options(self) -> list[Option]:
        """List the labels that the sample should cover: those of the question that the project's items ask."""
        first = CorpusQueries(self._tx).after(0, OPTIONS_FROM)
        questions = [ItemView(self._tx.config.template, record) for _, record in first]
        return list({option.name: option for one in questions if one.decidable for option in one.options}.values())

    def has_votes(self) -> bool:
        """Say whether any worker or model has voted, so that there are labels to audit."""
        return PilotQueries(self._tx).has_votes()

    def gold_origins(self) -> set[str]:
        """Name where the project's gold comes from: `starter`, `file` or `promoted`."""
        return {origin for origin, count in TotalQueries(self._tx).gold_by_origin().items() if count}

    def corpus_size(self) -> int:
        """Count the items that the sample is picked from."""
        return TotalQueries(self._tx).items()

    def items(self, numbers: Sequence[int]) -> list[StoredItem]:
        """Read those of some items that are still in the corpus."""
        return PilotQueries(self._tx).items(numbers)

    def cases(self) -> list[PilotCase]:
        """Read the sample, in the order in which it is asked."""
        return self._cases({int(item): entry for item, entry in ENTRIES.all(self._tx).items()})

    def case(self, item: int) -> PilotCase | None:
        """Read one item of the sample."""
        entry = ENTRIES.get(self._tx, item)
        return next(iter(self._cases({item: entry})), None) if entry else None

    def add(self, item: StoredItem, place: int) -> None:
        """Take an item into the sample."""
        ENTRIES.set(self._tx, item.item, Entry(item.digest, place))

    def answer(self, case: PilotCase, expert: int, value: Answer) -> None:
        """Keep an expert's answer, or raise InputError if it is no label. The first one opens the pilot.

        An answer that nobody had given when the item was decided opens it again, so that someone weighs it.
        """
        case.answered(value)
        weighed = (case.decided, *case.answers.values())
        if case.decided is not None and not any(case.question.stage.shape.agree(value, one) for one in weighed):
            case.entry.decision = None
        case.entry.answers[expert] = self.given(value)
        if case.answer is None and not case.is_split:  # these explained an answer that no longer stands
            case.entry.explanation = case.entry.draft = ""
        self.save(case)
        self.advance(name="open")

    def given(self, value: Answer) -> Given:
        """Mark an answer as given under today's labels."""
        return Given(value, self._tx.versions["config"])

    def save(self, case: PilotCase) -> None:
        """Store a case's entry. The item and its copies get the answer that stands as their label, or lose ours."""
        tx, corpus = self._tx, CorpusQueries(self._tx)
        ENTRIES.set(tx, case.item, case.entry)
        if case.entry.used or not (now := self.case(case.item)):
            return
        fields = None if now.answer is None else tx.config.template.verdict(now.answered(now.answer))
        decider = now.entry.decision.by if now.entry.decision and now.status == "decided" else None
        by = "manager" if isinstance(decider, str) else BY_EXPERT
        for label in map(corpus.direct_label, corpus.duplicates(case.item)):
            is_ours = label.by in (None, BY_EXPERT) or (label.by in DECISIONS and decider is not None)
            if is_ours and (label.fields, label.by) != (fields, fields and by):
                tx.items.adjudicate(label.item, fields, by)

    def name(self, by: str | int) -> str:
        """Name whoever wrote a comment or made a decision."""
        voter = self._tx.workers.get(by) if isinstance(by, int) else None
        return voter.shown_name if voter else str(by)

    def _cases(self, entries: dict[int, Entry]) -> list[PilotCase]:
        if not entries:
            return []
        quorum = self.phase.quorum or max(1, min(QUORUM, len(self.experts)))
        stored = (one for one in self.items(list(entries)) if one.digest == entries[one.item].digest)
        cases = (self._case(one, entries[one.item], quorum) for one in stored)
        return sorted(cases, key=lambda case: case.entry.place)

    def _case(self, stored: StoredItem, entry: Entry, quorum: int) -> PilotCase:
        question, history = ItemView(self._tx.config.template, stored.record), LabelHistory(self._tx)
        read = history.read if entry.used else history.carried  # gold and practice follow the labels by themselves

        def today(given: Given) -> Answer:
            return read(given.version, question.stage, given.value)

        answers = {expert: value for expert, given in entry.answers.items() if (value := today(given)) is not None}
        decided = today(entry.decision.answer) if entry.decision else None
        return PilotCase(stored.item, question, entry, answers, decided, 1 if entry.used else quorum)
