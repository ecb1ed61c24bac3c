"""Dumitrache, Inel, Aroyo, Timmermans and Welty (2018), "CrowdTruth 2.0: Quality Metrics for Crowdsourcing
with Disagreement".

A choice's probability is its unit-annotation score: its share of the votes, weighted by worker quality.
"""

from gi_plugins.votes.crowdtruth import ItemChoices, measure
from gi_plugins.votes.encoding import Floats, Votes, crossed


def fit(votes: Votes) -> Floats:
    entries = ItemChoices(votes)
    return crossed(entries.item, entries.choice, (votes.n_items, votes.n_choices), entries.scores(measure(votes)))


fit_multiple = fit
