"""The default aggregator: three models that fail in different ways, held to each other.

1. Confusion matrices (Dawid and Skene 1979) correct biased workers, but drift when workers err together.
   So they are pooled across workers, and each item's prior is the mean of its plain and its `bwa` shares.
2. `ebcc` models workers who err together, and needs more votes the more labels there are. It decides
   between two labels, has a quarter of the say among three, and less with each further one.
3. With few votes in all, none of that can be known, and the result leans to counting votes alike.

The odds are then tempered by how much the workers' errors go together, as a survey's are for clustering.
"""

import numpy as np

from gi_plugins.aggregators import _pooled, bsc, bwa, ebcc
from gi_plugins.votes import loose
from gi_plugins.votes.encoding import USUAL_ACCURACY, Floats, Votes, column_sums, softmax
from gi_plugins.votes.spans import SpanVotes

ROUNDS = 30
PRIOR_FLOOR = 0.02
MODEL_FLOOR = 1e-12
THIN_VOTES = 50
EBCC_LABELS = 6
MATRIX_CELLS = 10_000_000
WRITTEN_ALTERNATIVES = 9
DOUBLE_COUNTING = 1.6
"""The prior repeats the votes. This temperature undoes that on simulated workers who err independently."""
CLUSTERING, CLUSTER_SIZE = 7.0, 10
"""The labels absorb most of the errors that workers share, so the correlation left in sight is scaled up."""
SPAN_THRESHOLD = 0.4
"""Expected F1 is greatest when a span is kept from half the attainable F1 upward."""

label_loose = loose.label_loose
"""Where workers seldom agree on edges, spans are built from pieces."""


def fit(votes: Votes) -> Floats:
    return _blend(votes, ebcc_decides=votes.n_labels == 2)


def _blend(votes: Votes, ebcc_decides: bool) -> Floats:
    if votes.n_labels == 1:
        return votes.shares
    shares = bwa.fit(votes)
    if votes.open or votes.n_workers * votes.n_labels**2 > MATRIX_CELLS:
        return softmax(_one_coin(votes, _accuracy(votes, shares)[votes.worker]))
    truth, errors = _confusions(votes, (shares + votes.anchored(votes.shares)) / 2)
    scores = np.log(truth + MODEL_FLOOR)
    if ebcc_decides:
        scores = np.log(ebcc.fit(votes) + MODEL_FLOOR)
    else:
        if votes.n_labels <= EBCC_LABELS:
            scores += (np.log(ebcc.fit(votes) + MODEL_FLOOR) - scores) / (2 * (votes.n_labels - 1))
        scores /= DOUBLE_COUNTING
    others = np.clip(votes.sizes - 1, 0, CLUSTER_SIZE)[:, None]
    scores /= 1 + CLUSTERING * _correlation(votes, truth, errors) * others
    thin = _thinness(votes)
    return softmax((1 - thin) * scores + thin * _one_coin(votes, np.full(len(votes.item), USUAL_ACCURACY)))


def fit_spans(spans: SpanVotes) -> Floats:
    """Average the sequence model with the blend on each candidate's yes and no, which leads when votes are few."""
    say = (1 - _thinness(spans.votes)) / 2
    return say * bsc.fit_spans(spans) + (1 - say) * _blend(spans.votes, ebcc_decides=False)


def _thinness(votes: Votes) -> float:
    return THIN_VOTES / (THIN_VOTES + int(votes.sizes[votes.telling].sum()))


def _confusions(votes: Votes, shares: Floats) -> tuple[Floats, Floats]:
    """Fit pooled confusion matrices, and give the labels' probabilities with them."""
    truth, prior = shares, np.log(shares + PRIOR_FLOOR)
    for number in range(ROUNDS):
        counts = votes.confusions(truth, votes.telling)
        expected = _pooled.expected_errors(counts)
        if number % 10 == 0:
            strength = _pooled.best_strength(counts, expected)
        errors = _pooled.pooled(counts, expected, strength)
        truth = votes.anchored(softmax(votes.evidence(np.log(errors)) + np.log(column_sums(truth) + 1) + prior))
    return truth, errors


def _correlation(votes: Votes, truth: Floats, errors: Floats) -> float:
    """Measure how far two votes on an item are right or wrong together, beyond what their workers explain."""
    products = 0.0
    for label in range(votes.n_labels):
        chance = errors[votes.worker, label, label]
        surprise = ((votes.label == label) - chance) / np.sqrt(chance * (1 - chance))
        total, squares = (np.bincount(votes.item, values, votes.n_items) for values in (surprise, surprise**2))
        products += float(truth[:, label] @ (total**2 - squares))
    return max(0.0, products / (THIN_VOTES + int(votes.sizes @ (votes.sizes - 1))))


def _accuracy(votes: Votes, truth: Floats) -> Floats:
    telling = votes.telling[votes.item]
    return votes.accuracy(votes.worker[telling], truth[votes.item, votes.label][telling], USUAL_ACCURACY)


def _one_coin(votes: Votes, accuracy: Floats) -> Floats:
    """Give log scores for votes of known accuracy, whose mistakes fall evenly on the other labels."""
    others = WRITTEN_ALTERNATIVES if votes.open else votes.n_labels - 1
    return votes.tally(np.log(np.maximum(others * accuracy / (1 - accuracy), 1.01)))
