"""Simpson and Gurevych (2019), "A Bayesian Approach for Sequence Tagging with Crowds", EMNLP: BSC-seq.

True tags (outside, or the beginning or inside of a label) follow a Markov chain in which no span starts
with an inside tag. A worker's tag depends on the true tag and on their own previous one, so their habits
at the edges of spans are learned. Here the units are the segments between the edges of anybody's spans, so
no text or tokeniser is needed, and each worker's counts are smoothed towards the crowd's.
"""

from __future__ import annotations

import numpy as np

from gi_plugins.aggregators import dawid_skene
from gi_plugins.votes.encoding import Floats, Ints, Votes, normalised, softmax
from gi_plugins.votes.segments import Segments, ranges
from gi_plugins.votes.spans import SpanVotes

ROUNDS = 10
CROWD_WORTH, CROWD_SMOOTHING = 30, 0.01
SHARE_PRIOR, SHARE_FLOOR = 0.5, 0.02
WORTH_OF_NO_MARK = 0.5
GOLD_SCORE = 100

fit = dawid_skene.fit
"""Without sequences, the model is Dawid and Skene's."""


def fit_spans(spans: SpanVotes) -> Floats:
    """Give the probability that each candidate is not, and is, exactly a true span."""
    segments = Segments(spans)
    votes, size = segments.votes, segments.votes.n_labels
    shares = normalised(votes.first_guess * np.where(np.arange(size), 1, WORTH_OF_NO_MARK))
    prior = SHARE_PRIOR * np.log(shares + SHARE_FLOOR) + GOLD_SCORE * (votes.gold[:, None] == np.arange(size))
    habits = Habits(votes, segments.previous)
    truth = normalised(shares**2)
    moves = truth[:-1].T @ truth[1:]
    for _ in range(ROUNDS):
        chain = Chain(softmax(habits.evidence(truth) + prior), moves, segments.steps)
        truth, moves = chain.posterior(), chain.expected_moves()
    yes = chain.exactly(*segments.extent(spans.candidates), 2 * spans.candidates["label"].to_numpy() + 1)
    return np.column_stack([1 - yes, yes])


class Habits:
    """How likely each worker's tags are under each true tag, kept only for the cases that occur."""

    def __init__(self, votes: Votes, previous: Ints) -> None:
        self.size = size = votes.n_labels
        cases, case = np.unique((votes.worker.astype(np.int64) * size + previous) * size + votes.label, False, True)
        self.cases = cases
        self.occurs = votes.by_item(case, len(cases))

    def evidence(self, truth: Floats) -> Floats:
        """Estimate the habits, and give each segment's log likelihood under each true tag."""
        counts, size = self.occurs.T @ truth, self.size
        given, after = _totals(counts, self.cases % size**2), _totals(counts, self.cases // size % size)
        crowd = (given + CROWD_SMOOTHING) / (after + CROWD_SMOOTHING * size)
        own = (counts + CROWD_WORTH * crowd) / (_totals(counts, self.cases // size) + CROWD_WORTH)
        scores: Floats = self.occurs @ np.log(own)
        return scores


class Chain:
    """The forward-backward algorithm over all texts at once. `steps[n]` lists every text's segment number n.

    Each text ends outside, so the move from one text to the next is a move from outside like any other.
    """

    def __init__(self, likelihood: Floats, moves: Floats, steps: list[Ints]) -> None:
        tags = np.arange(len(moves))
        inside = (tags > 0) & (tags % 2 == 0)
        self.moves = normalised((moves + 1) * (~inside | ((tags[:, None] + 1) // 2 == tags // 2)))
        self.scaled = likelihood + 1e-100
        self.scaled[steps[0] - 1] = tags == 0
        self.forward, self.backward = np.zeros(likelihood.shape), np.ones(likelihood.shape)
        self.forward[steps[0] - 1, 0] = 1
        for segments in steps:
            reached = self.forward[segments - 1] @ self.moves
            self.scaled[segments] /= np.einsum("ik,ik->i", reached, self.scaled[segments])[:, None]
            self.forward[segments] = reached * self.scaled[segments]
        for segments in steps[:0:-1]:
            self.backward[segments - 1] = (self.scaled[segments] * self.backward[segments]) @ self.moves.T

    def posterior(self) -> Floats:
        return self.forward * self.backward

    def expected_moves(self) -> Floats:
        return self.moves * (self.forward[:-1].T @ (self.scaled * self.backward)[1:])

    def exactly(self, first: Ints, after: Ints, begin: Ints) -> Floats:
        """Give the probability that a span begins at each `first` segment and goes on until just before `after`."""
        inside = begin + 1
        span, segment = ranges(first + 1, after)
        before = np.where(segment == first[span] + 1, begin[span], inside[span])
        within = np.log(self.moves[before, inside[span]] * self.scaled[segment, inside[span]])
        onward = self.moves[np.where(after - first > 1, inside, begin)] * self.scaled[after] * self.backward[after]
        onward[np.arange(len(first)), inside] = 0
        logs = np.log(self.forward[first, begin] * onward.sum(axis=1) + 1e-300) + np.bincount(span, within, len(first))
        chance: Floats = np.exp(np.minimum(logs, 0))
        return chance


def _totals(counts: Floats, group: Ints) -> Floats:
    """Give each row the sum of the rows in its group."""
    groups, member = np.unique(group, return_inverse=True)
    sums = np.zeros((len(groups), counts.shape[1]))
    np.add.at(sums, member, counts)
    return sums[member]
