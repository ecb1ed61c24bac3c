"""Merges result lists control by control, into one that keeps the config's rules."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from gated import Alignment, Answer, Consensus, TagControl
from task_templates.config.parts import Parts, Values, whole


class Joined(Alignment):
    """The controls' alignments one after another. `own` has each by its control's place, or None if it has none."""

    own: Sequence[Alignment | None]


class Merging(Parts):
    """Free text is not merged: the result has that of the voter who is nearest to it."""

    def consensus(self, answers: Sequence[Answer], needed: int) -> Consensus:
        if not self.scored:
            return Consensus(answers[0], 1.0)
        votes = self._by_control(answers)
        agreed = {place: self.controls[place].consensus(votes[place], needed) for place in self.scored}
        values: Values = self.visible(
            [agreed[place].label or [] if place in agreed else [] for place in range(len(votes))]
        )
        counted = {place: one for place, one in agreed.items() if self.is_shown(place, values)}
        left = [self.fields[place].part_name(part) for place, one in counted.items() for part in one.open]
        label = whole(values) if left else self._completed(values, answers, [1.0] * len(answers))
        return Consensus(label, min((one.confidence for one in counted.values()), default=1.0), left)

    def merge(self, answers: Sequence[Answer], weights: Sequence[float]) -> Answer:
        parts = zip(self.controls, self._by_control(answers), strict=True)
        values: Values = [control.merge(votes, weights) if control.has_right_answer else [] for control, votes in parts]
        return self._completed(values, answers, weights)

    def align(self, answers: Sequence[Answer]) -> Alignment | None:
        parts = list(zip(self.fields, self._by_control(answers), strict=True))
        own = [field.control.align(votes) if field.control.has_right_answer else None for field, votes in parts]
        if not any(own):
            return None
        rows = [
            [name and field.outer.get(name, name) for name in row]
            for field, alignment in zip(self.fields, own, strict=True)
            for row in (alignment.labels if alignment else ())
        ]
        if own[0] and own[0].regions:
            # The rest of the item is a part too, on which all agree. Without it, every empty place that is counted is
            # one that somebody marked, and marking nothing would look rare.
            rows.append([None] * len(answers))
        rest = [(self.controls[n], parts[n][1]) for n in self.scored if not own[n] and any(parts[n][1])]
        joined = Joined(rows, own[0].regions if own[0] else (), rest)  # only the first control can have regions
        joined.own = own
        return joined

    def drop_clashes(
        self, alignment: Alignment, picked: Sequence[str | None], chances: Sequence[float]
    ) -> Sequence[str | None]:
        kept = list(picked)
        for place, own, rows in _slices(alignment):
            field = self.fields[place]
            names = field.control.drop_clashes(own, [field.inner.get(name or "") for name in kept[rows]], chances[rows])
            kept[rows] = [name and field.outer[name] for name in names]
        return kept

    def assemble(
        self, alignment: Alignment, picked: Sequence[str | None], answers: Sequence[Answer], weights: Sequence[float]
    ) -> Answer:
        votes, built = self._by_control(answers), {}
        for place, own, rows in _slices(alignment):
            names = [self.fields[place].inner.get(name or "") for name in picked[rows]]
            built[place] = self.controls[place].assemble(own, names, votes[place], weights)
        for place in set(self.scored) - built.keys():
            built[place] = _without_outliers(self.controls[place], votes[place], weights)
        return self._completed([built.get(place, []) for place in range(len(votes))], answers, weights)

    def _by_control(self, answers: Sequence[Answer]) -> list[Sequence[Answer]]:
        return [*zip(*map(self.split, answers), strict=True)]

    def _completed(self, values: Values, answers: Sequence[Answer], weights: Sequence[float]) -> Answer:
        """Make a valid answer of merged values: add the free text, drop what is hidden, and fill what is required."""
        votes, values = self._by_control(answers), self.visible(values)
        if len(self.scored) < len(values):
            merged = whole(values)
            best = sorted(range(len(answers)), key=lambda n: (-self.nearness(answers[n], merged), -weights[n]))
            for place in set(range(len(values))) - set(self.scored):
                agreeing = (n for n in best if n == best[0] or self.agree(answers[n], merged))
                values[place] = next((votes[place][n] for n in agreeing if votes[place][n]), [])
        for _ in values:  # a value that is filled in may show another control
            if (place := next((place for place in self.missing(values) if any(votes[place])), -1)) < 0:
                break
            given = [n for n, value in enumerate(votes[place]) if value]
            values[place] = self.controls[place].merge([votes[place][n] for n in given], [weights[n] for n in given])
        values = self.visible(values)
        if self.allow_none or any(values[place] for place in self.scored):
            return whole(values)
        return super().merge(answers, weights)


def _slices(alignment: Alignment) -> Iterator[tuple[int, Alignment, slice]]:
    """Give the place of each aligned control, with its own alignment and where its rows lie."""
    start = 0
    for place, own in enumerate(alignment.own if isinstance(alignment, Joined) else ()):
        if own:
            yield place, own, slice(start, start := start + len(own.labels))


def _without_outliers(control: TagControl, values: Sequence[Answer], weights: Sequence[float]) -> Answer:
    """Merge the weightiest group of values that are near enough to one of them."""
    groups = ([n for n, other in enumerate(values) if control.agree(one, other)] for one in values)
    group = max(groups, key=lambda members: sum(weights[n] for n in members))
    return control.merge([values[n] for n in group], [weights[n] for n in group])
