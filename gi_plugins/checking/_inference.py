"""What the model of skill concludes from the evidence on one worker, in numbers and in words."""

from __future__ import annotations

import itertools
from collections import Counter

from gated import Config
from gi_plugins.checking._belief import LEAKED, filtered, smoothed
from gi_plugins.checking._confusions import missed_labels
from gi_plugins.checking._evidence import Evidence
from gi_plugins.hooks.teaching import Misreading


class Inference:
    """Runs the model over the evidence. `beliefs` has the belief on arrival, and then one for each observation.

    :param bar: the least skill that is good enough.
    """

    def __init__(self, config: Config, evidence: Evidence, bar: float) -> None:
        self.config, self.evidence, self.bar = config, evidence, bar
        self.beliefs = filtered(evidence.observations)
        now = self.beliefs[-1]
        self.accuracy, self.doubt, self.risk = now.accuracy, now.doubt(bar), now.risk(bar)
        self.leaked = now.states[LEAKED]

    def suspect_from(self, max_risk: float) -> int | None:
        """Give the id of the answer since which the smoothed risk of a guess has been `max_risk` or more.

        :return: None if the risk is lower now, or if no check was missed in that time.
        """
        if self.risk < max_risk or not self.evidence.checks:
            return None
        first = self._crossing(max_risk)
        if all(check.right for check in self.evidence.checks if check.answer >= first):
            return None
        # If they have given one answer to everything since, none is kept from that run, though a check matched it.
        _, run = next(itertools.groupby(reversed(self.evidence.answers), lambda answer: answer.value_json))
        return min(first, *(answer.id for answer in run))

    def reason(self, first: int) -> str:
        """Put the evidence, from the answer with the id `first` on, into words for the manager."""
        evidence = self.evidence
        marks = [mark for mark in evidence.marks if mark.answer >= first]
        to_gold = {mark.answer for mark in marks}
        agreed = [one.right for one in evidence.observations if one.answer >= first and one.answer not in to_gold]
        recent = [answer.id for answer in evidence.answers if answer.id >= first]
        parts = [f"missed {sum(not mark.right for mark in marks)} of {len(marks)} gold"] if marks else []
        missed = Counter(label for mark in marks for label in missed_labels(self.config, mark))
        if missed and (worst := missed.most_common(1)[0])[1] > 1:
            parts[0] += f" ({worst[1]} on {worst[0]})"
        if agreed:
            parts.append(f"differed from other workers on {agreed.count(False)} of {len(agreed)}")
        if hasty := len(evidence.hasty.intersection(recent)):
            parts.append(f"gave {hasty} in about a third of the usual time or less")
        earlier = [mark.right for mark in evidence.marks if mark.answer < first]
        return (
            f"In their last {len(recent)} answers they {', and '.join(parts)}. "
            + (f"Before that, {sum(earlier)} of {len(earlier)} gold were right. " if earlier else "")
            + ("They may have been told the gold's answers. " if self.leaked > 0.5 else "")
            + f"The chance that they are under the bar is {min(self.doubt, 0.99):.0%}."
        )

    def is_explained_by(self, misread: Misreading) -> bool:
        """Say whether the misses come from misreading one label, rather than from having given up on all of them.

        They do if, since first missing that label, the worker gets most other gold right or repeats a single mistake.
        """
        marks = (mark for mark in self.evidence.marks if mark.answer >= misread.since)
        wrong = (frozenset(missed_labels(self.config, mark)) for mark in marks)
        since = list(itertools.dropwhile(lambda labels: misread.label not in labels, wrong))
        rest = [not labels for labels in since if misread.label not in labels]
        return 2 * sum(rest) > len(rest) or len(set(since)) == 1

    def _crossing(self, max_risk: float) -> int:
        """Find the answer at which the risk last rose past `max_risk`, by interpolating between two observations.

        If the later one is a miss, all the answers between them are suspect.
        """
        answers, observations = self.evidence.answers, self.evidence.observations
        risks = [belief.risk(self.bar) for belief in smoothed(observations, self.beliefs)]
        safe = max((n for n, risk in enumerate(risks) if risk < max_risk), default=None)
        if safe is None:
            return answers[0].id
        start, end = observations[safe - 1].answer if safe else 0, observations[safe]
        between = [answer.id for answer in answers if start < answer.id <= end.answer]
        share = (max_risk - risks[safe]) / (risks[safe + 1] - risks[safe])
        return between[int((len(between) - 1) * share) if end.right else 0]
