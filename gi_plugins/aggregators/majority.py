"""Majority vote: a label's probability is its share of the item's votes."""

from gi_plugins.votes.encoding import Floats, Votes


def fit(votes: Votes) -> Floats:
    return votes.shares
