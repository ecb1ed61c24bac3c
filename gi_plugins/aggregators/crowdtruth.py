"""Dumitrache, Inel, Aroyo, Timmermans and Welty (2018), "CrowdTruth 2.0: Quality Metrics for Crowdsourcing
with Disagreement".

A choice's probability is its unit-annotation score: its share of the votes, weighted by worker quality.
"""

import numpy as np

from gi_plugins.votes.encoding import Floats, Votes, crossed
from gi_plugins.votes.quality import measure


def fit(votes: Votes) -> Floats:
    quality = measure(votes)
    weight = quality.worker[votes.worker]
    # Where no voter on an item has any quality, the scores say nothing, so the votes count alike.
    weight = np.where(np.bincount(votes.item, weight)[votes.item] > 1e-6, weight, 1)
    vote, choice = votes.chosen
    share = weight / np.bincount(votes.item, weight)[votes.item]
    return crossed(votes.item[vote], choice, (votes.n_items, votes.n_choices), share[vote])


fit_multiple = fit
