"""Voters who share wrong answers are found, counted as one and reported, and nobody is stopped for it."""

import random

import pytest
from support.crowd import RELATIONS, Annotator, item, made_up_truth, table, write_jsonl

from gated import ImportRequest, import_files
from gi_plugins.voters.sharing import Answered, find_groups


def crowd(seed, accuracies, copiers=0, votes=3, labels=2, items=1000, hard=0.0):
    """Give each item to a few voters. The first `copiers` all give the answer of a chatbot that is 85% right."""
    rng = random.Random(seed)

    def answer(truth, accuracy):
        return truth if rng.random() < accuracy else (truth + rng.randrange(1, labels)) % labels

    for _ in range(items):
        truth, penalty = rng.randrange(labels), 0.35 * (rng.random() < hard)
        bot = answer(truth, 0.85 - penalty)
        chosen = rng.sample(range(len(accuracies)), votes)
        yield Answered([(n, bot if n < copiers else answer(truth, accuracies[n] - penalty)) for n in chosen])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("votes", "labels"), [(3, 2), (5, 4)])
def test_three_who_share_a_chatbot_are_found_with_no_gold(seed, votes, labels):
    (group,) = find_groups(crowd(seed, [0.9] * 8, copiers=3, votes=votes, labels=labels, items=1500))
    assert (sorted(group.voters), group.differed) == ([0, 1, 2], 0)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("accuracies", [[0.9] * 8, [1.0, 1.0, 1.0, 0.5, 0.6, 0.7, 0.7, 0.8]], ids=["alike", "experts"])
def test_honest_voters_are_not_grouped_for_being_right_or_for_hard_items(seed, accuracies):
    assert find_groups(crowd(seed, accuracies, votes=4, hard=0.15)) == []


def test_too_little_evidence_groups_nobody():
    assert find_groups([]) == find_groups([Answered([("a", 1)], 0)]) == []
    assert find_groups([Answered([("a", n % 2), ("b", n % 2)]) for n in range(500)]) == []


def chatbot(text):
    """Give the same wrong answer to a fifth of the sentences, whoever asks."""
    rng, right = random.Random(text), made_up_truth(text)
    return right if rng.random() < 0.8 else [rng.choice([name for name in RELATIONS if [name] != right])]


class Copier(Annotator):
    def right(self, step):
        return chatbot(step.text)


def notices(project):
    with project.read() as tx:
        return [notice for found in tx.hook.notices(tx=tx) for notice in found if "share their mistakes" in notice]


def test_imported_copiers_are_reported_and_their_items_get_other_votes(make_project, gated, tmp_path):
    project, rng, rows = make_project(300, preset="base", votes=3, shared_errors__enabled=True), random.Random(1), []
    for record in map(item, range(300)):
        for name in rng.sample(["c1", "c2", "c3", "h1", "h2", "h3"], 3):
            honest = made_up_truth(record["text"]) if rng.random() < 0.92 else rng.sample(RELATIONS, 1)
            label = chatbot(record["text"]) if name[0] == "c" else honest
            rows.append({"item": record["id"], "worker": name, "label": "|".join(label) or "none"})
    gated("import", project.path, "answers", write_jsonl(tmp_path / "votes.jsonl", rows))
    (notice,) = notices(project)
    assert all(name in notice for name in ("c1", "c2", "c3")) and "h1" not in notice
    assert notice.split(":")[0] in " ".join(gated("status", project.path).output.split())
    for label in table(project, "labels"):
        assert sum(row["worker"][0] == "c" for row in rows if row["item"] == label["id"]) <= 1
    with project.read() as tx:
        assert {worker.status for worker in tx.workers.all()} == {"active"}


def test_a_worker_who_copies_a_model_is_found_by_the_gold_that_it_fails(make_project, tmp_path):
    plain = {"tutorial__enabled": False, "screening__enabled": False, "consent__enabled": False}
    plain |= {"belief_gate__enabled": False, "doubted_votes__enabled": False, "reteaching__enabled": False}
    project = make_project(
        300, preset=None, spot_checks__gap=4, shared_errors__enabled=True, misread_labels__enabled=False, **plain
    )
    gold = [item(n) | {"relations": made_up_truth(item(n)["text"])} for n in range(1000, 1300)]
    import_files(project, "gold", ImportRequest([write_jsonl(tmp_path / "gold.jsonl", gold)], replace=True))
    rows = [{"id": one["id"], "relations": chatbot(one["text"])} for one in [*map(item, range(300)), *gold]]
    import_files(project, "predictions", ImportRequest([write_jsonl(tmp_path / "p.jsonl", rows)], voter="bot"))
    copier, honest = Copier(project, "copier"), Annotator(project, "honest")
    copier.work(150)
    honest.work(150)
    project.config.hook.refresh_labels(project=project)

    (notice,) = notices(project)
    assert "the model bot" in notice and "copier" in notice and "honest" not in notice
    checks = [step.text for step in copier.steps + honest.steps if honest.is_known(step)]
    assert sum(chatbot(text) != made_up_truth(text) for text in checks) > 0.35 * len(checks)
    with project.read() as tx:
        copied = {vote.task for vote in tx.votes.of_stage("relations") if vote.worker == tx.workers.find("copier").id}
        assert {task.state for task in map(tx.tasks.get, copied) if task.votes == 2} == {"open"}
