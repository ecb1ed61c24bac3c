"""The control that picks any number of labels from a list."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from gated import Alignment, Answer, Consensus
from task_templates.controls.choices import Choices


class MultipleChoice(Choices):
    """A list of labels, each of which is voted on by itself."""

    multiple = True

    def consensus(self, answers: Sequence[Answer], needed: int) -> Consensus:
        total = len(answers)
        yes = Counter(name for answer in answers for name in answer)
        label = sorted(name for name, count in yes.items() if count >= needed)
        undecided = {name for name, count in yes.items() if max(count, total - count) < needed}
        undecided.update(self.clash(label) or ())
        confidence = min((max(count, total - count) for count in yes.values()), default=total) / total
        return Consensus([name for name in label if name not in undecided], confidence, sorted(undecided))

    def merge(self, answers: Sequence[Answer], weights: Sequence[float]) -> Answer:
        """Keep each label that has over half of the weight. If none has and one is needed, take a whole answer."""
        support = defaultdict[str, float](float)
        for answer, weight in zip(answers, weights, strict=True):
            for name in answer:
                support[name] += weight
        label = sorted(name for name in support if support[name] > sum(weights) / 2)
        return label if label or self.allow_none else super().merge(answers, weights)

    def align(self, answers: Sequence[Answer]) -> Alignment:
        """Let labels share a part unless some answer has both, so that one taken for another is seen as such."""
        if all(len(answer) < 2 for answer in answers):
            return Alignment([[answer[0] if answer else None for answer in answers]])
        names = sorted(set[str]().union(*answers))
        backers = {name: [n for n, answer in enumerate(answers) if name in answer] for name in names}
        parts: list[list[str | None]] = []
        for name in sorted(names, key=lambda name: -len(backers[name])):
            part = next((part for part in parts if not any(part[n] for n in backers[name])), None)
            if part is None:
                parts.append([None] * len(answers))
                part = parts[-1]
            for n in backers[name]:
                part[n] = name
        return Alignment(parts)

    def assemble(
        self, alignment: Alignment, picked: Sequence[str | None], answers: Sequence[Answer], weights: Sequence[float]
    ) -> Answer:
        return sorted(name for name in picked if name)
