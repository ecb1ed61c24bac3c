"""Dumitrache, Inel, Aroyo, Timmermans and Welty (2018), "CrowdTruth 2.0: Quality Metrics for Crowdsourcing
with Disagreement".

A choice's probability is its unit-annotation score: its share of the votes, weighted by worker quality.
"""

from gi_plugins.votes.encoding import Floats, Votes, crossed
from gi_plugins.votes.quality import Cells, measure


def fit(votes: Votes) -> Floats:
    cells = Cells(votes)
    return crossed(cells.item, cells.choice, (votes.n_items, votes.n_choices), cells.scores(measure(votes)))


fit_multiple = fit
