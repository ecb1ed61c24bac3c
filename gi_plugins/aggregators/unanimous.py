"""Keeps a label only where at least two workers voted and all agree.

This is the two-agree rule of Liu, Soderland, Bragg, Lin, Ling and Weld (2016), "Effective Crowd Annotation
for Relation Extraction", NAACL. Any other item gets a row of zeros, which leaves it without a label.
"""

import numpy as np

from gi_plugins.votes.encoding import Floats, Votes


def fit(votes: Votes) -> Floats:
    return np.where((votes.counts == votes.sizes[:, None]) & (votes.counts >= 2), 1.0, 0.0)
