"""Whatever happens to a project, a certificate covers only labels that its walk kept or a person gave."""

import random

import pytest
from support.crowd import item, made_up_truth

from gated import Row, add_items
from gated.services.status import status
from gi_plugins.audit import certificate, walk

CHANGES = ("answer", "vote", "model", "add", "remove", "hand back", "withdraw", "target", "refresh")


def change(made, kind, turn, rng):
    project = made.project
    if kind == "answer":
        made.expert(most=rng.randrange(40))
    elif kind in ("vote", "model"):
        made.vote(0.85, "gpt" if kind == "model" else f"voter{turn}")
    elif kind == "add":
        add_items(project, [Row(project.path, n, item(1000 * (turn + 1) + n)) for n in range(rng.choice([1, 40]))])
    elif kind == "target":
        settings = project.path / "project.toml"
        old = f"accuracy = {project.config.settings(certificate.Target).accuracy}"
        settings.write_text(settings.read_text().replace(old, f"accuracy = {rng.choice([0.7, 0.8, 0.9])}"))
        project.reload()
    elif kind == "refresh":
        project.config.hook.refresh_labels(project=project)
    with project.write() as tx:
        if kind == "remove":
            tx.items.remove(rng.choice(tx.items.numbers()))
        elif kind == "hand back":
            tx.items.adjudicate(rng.choice(tx.items.numbers()), None)
        elif kind == "withdraw" and (active := [one for one in tx.workers.all() if one.status == "active"]):
            tx.workers.withdraw(rng.choice(active), "manager", "Cheated.")


def assert_covered(made):
    labels = made.labels
    with made.project.read() as tx:
        planned, walked, items = certificate.plan(tx), certificate.WALKED.get(tx), len(tx.items.numbers())
        passed = set(range(walked.place)) - set(walked.drawn)
        kept = {tx.items.record(planned.items[place])["id"]: planned.labels[place] for place in passed}
        accuracy, risk = certificate.target(tx)
    assert len(labels) == items
    assert 1 - walk.passed_over(planned.rates, walk.allowance(accuracy, items))[-1] <= risk
    for row in labels:
        assert row["relations"] == (kept[row["id"]] if row["settled_by"] == "votes" else made_up_truth(row["text"]))


@pytest.mark.parametrize("seed", range(6))
def test_a_certificate_covers_every_label_after_any_changes(corpus, seed):
    made = corpus(100, accuracy=0.9, seed=seed, votes="adaptive" if seed % 2 else 1, target__accuracy=0.8)
    rng = random.Random(seed)
    for turn in range(9):
        change(made, rng.choice(CHANGES), turn, rng)
        if turn % 3 == 2:
            made.expert()
            assert made.accuracy["certified"] or not status(made.project)["votes"]["counted"]
        if made.accuracy["certified"]:
            assert_covered(made)
