"""Says what a change of labels comes to, before it is made and afterwards."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Final

from gated.config.version import Config
from gated.engine.loading import folder_gold
from gated.engine.money import money
from gated.engine.relabelling.edits import Edit
from gated.engine.relabelling.impact import Impact, assess
from gated.engine.transaction import Transaction
from gated.models import Record
from gated.store.counts import Counts
from gated.store.database import fingerprint
from gated.store.label_history import UNCHECKED, Unchecked

SET_ASIDE_FILE: Final = "set-aside.jsonl"


@dataclass(frozen=True)
class Forecast:
    """What an `edit` outdates, and the gold and practice that are `unchecked` after it, by their digests.

    `cost` is what the answers that are asked again should cost, in words, once the study has shown what one costs.
    """

    edit: Edit
    impact: Impact
    unchecked: dict[int, Unchecked]
    cost: str | None

    @property
    def set_aside(self) -> list[Record]:
        """The manager's own gold, practice questions and decisions that do not fit the new labels."""
        return [*self.edit.material.set_aside, *(one | {"was": "decision"} for one in self.impact.decisions.values())]

    @property
    def losses(self) -> list[str]:
        """Name the manager's own work that goes with a retired label, or no longer fits."""
        template = self.edit.old.template
        decided = self.impact.decisions.values() if self.edit.change.retired else ()
        return self.edit.material.losses + [
            f"Decision: {template.text(template.content(one))[:120]}" for one in decided
        ]

    def sentences(self) -> list[str]:
        """Tell the manager of the change and of each of its consequences."""
        impact, material, change = self.impact, self.edit.material, self.edit.change
        starters = material.starters
        price = f", which takes about {impact.votes:,} answer{'s' * (impact.votes != 1)}" + (
            f" and {self.cost}" if self.cost else ""
        )
        sentences = {
            f"Change: {'; '.join(change.describe())}.": change,
            "Answers, gold and the tutorial use the new names.": change.renamed,
            f"Items to ask again: {len(impact.items):,}{price}.": impact.items,
            "No item is asked again.": change and self.edit.begun and not impact.items,
            f"Decisions and expert answers among those, which no longer stand: {len(impact.decisions):,}.": (
                impact.decisions
            ),
            f"Gold and practice questions for you to check for a new label: {len(self.unchecked):,}.": self.unchecked,
            f"Your gold and practice questions that no longer fit: {len(material.set_aside):,}.": material.set_aside,
            f"What is taken out is kept in {SET_ASIDE_FILE}.": self.set_aside,
            f"{starters} starter gold, practice questions and pages no longer fit, and are gone.": starters,
        }
        return [sentence for sentence, holds in sentences.items() if holds]


def forecast(tx: Transaction, edit: Edit) -> Forecast:
    """Work out what an edit would do. `tx` has the version before it, and nothing is written."""
    if not edit.change:
        return Forecast(edit, Impact(), {}, None)
    impact, spent, votes = assess(tx, edit.new, edit.change), tx.ledger.spent(), Counts(tx).votes()
    cost = money(round(impact.votes * spent / votes), tx.ledger.currency() or "") if spent and votes else None
    return Forecast(edit, impact, _unchecked(tx, edit) if edit.begun else {}, cost)


def known_answers(config: Config, gold: Iterable[Record]) -> dict[int, Record]:
    """Give some gold together with the practice questions, each by its digest."""
    practice = (record for records in config.hook.own_items(config=config) for record in records)
    return {fingerprint(config.template.content(record)): record for record in (*practice, *gold)}


def _unchecked(tx: Transaction, edit: Edit) -> dict[int, Unchecked]:
    """Find the gold and practice that may have a new label, or one that an earlier change left to be checked."""
    template, names, earlier, found = edit.new.template, edit.change.names, UNCHECKED.get(tx), {}
    sources = {name: [names.get(old) or old for old in olds] for name, olds in edit.change.split_from.items()}
    change = replace(edit.change, split_from=sources)  # the records have the new names already
    for digest, record in known_answers(edit.new, folder_gold(edit.folder, edit.new)).items():
        stage, answer = template.question(record), record[template.answer_field_of(record)]
        has = stage.shape.labels(answer)
        labels = change.unasked(stage, answer) if has.isdisjoint(change.added) else []
        if (before := earlier.get(digest)) and change.carry(stage, before.answer) == answer:
            labels += [name for old in before.labels if (name := names.get(old, old)) and name not in has]
        if labels:
            found[digest] = Unchecked(answer, sorted(set(labels)))
    return found
