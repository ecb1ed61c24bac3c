"""The default aggregator."""

from gi_plugins.aggregators import mace
from gi_plugins.votes.encoding import Floats, Votes


def fit(votes: Votes) -> Floats:
    return votes.shares if votes.open else mace.fit(votes)
