import random

import pytest
from support.auditing import Corpus


@pytest.fixture
def corpus(make_project):
    """A project whose items each have one vote: `corpus(300, accuracy=0.8, target__accuracy=0.9)`."""

    def make(items, accuracy=0.8, seed=1, **settings):
        settings = {"preset": "base", "votes": 1, "audit__enabled": True} | settings
        made = Corpus(make_project(items=items, seed=seed, **settings), random.Random(seed))
        made.vote(accuracy)
        return made

    return make
