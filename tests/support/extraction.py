"""Made-up relation data with some noise, and projects that train on it."""

import random

from gated import StateMap
from ml_backend.examples import Example, Pair
from ml_backend.plugins.model import retrain_when_due
from ml_backend.settings import Recipe
from support.crowd import PHRASES, made_up_truth

LEXICAL = {"encoder": "none", "parser": "none"}
MODEL = {f"model__{key}": value for key, value in LEXICAL.items()}


def lexical(learner="kernel"):
    return Recipe(learner=learner, **LEXICAL)


def sentence(number, phrase=None, names=None):
    """Make an item whose phrase decides its relations, among words that decide nothing."""
    rng = random.Random(number)
    phrase = phrase or rng.choice(list(PHRASES))
    person, place = names or (f"Person{number}", f"Place{number}")
    before, between, after = (" ".join(f"w{rng.randrange(300)}" for _ in range(rng.randint(1, 5))) for _ in range(3))
    text = f"{before} {person} {between} {phrase} {place} {after}."
    spans = {
        role: {"start": text.index(name), "end": text.index(name) + len(name), "type": kind}
        for role, name, kind in (("subject", person, "PERSON"), ("object", place, "LOCATION"))
    }
    return {"id": f"s{number}", "text": text, **spans}


def labelled(numbers, field="relations"):
    return [record | {field: made_up_truth(record["text"])} for record in map(sentence, numbers)]


def examples(records, field="relations"):
    return [Example(Pair.of(record), tuple(record[field])) for record in records]


def settle(project, count):
    """Give the first items their true labels, as the manager."""
    with project.write() as tx:
        for item, record in list(tx.items.all())[:count]:
            tx.items.adjudicate(item, {"relations": made_up_truth(record["text"])})


def trained(make_project, items=400, labels=200, **settings):
    """Open a project whose model is live."""
    settings = {"preset": "base", "votes": 1} | MODEL | settings
    project = make_project([sentence(number) for number in range(items)], **settings)
    settle(project, labels)
    retrain_when_due(project)
    return project


def notes(project):
    with project.read() as tx:
        return StateMap("model", object).all(tx)
