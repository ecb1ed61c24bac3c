from collections import defaultdict
from pathlib import Path

import pytest
from support.crowd import Annotator, made_up_truth, table
from support.extraction import MODEL, labelled, trained

from gated import Row, add_items
from gated.services.importing import save_gold
from ml_backend import live
from ml_backend.plugins.model import retrain_when_due


class Lazy(Annotator):
    """Knows the rules, but keeps whatever is filled in."""

    def right(self, step):
        return super().right(step) if step.suggestion is None else step.suggestion


def suggesting(make_project, **settings):
    return trained(make_project, 700, suggestions__enabled=True, **settings)


def with_easy_gold(project):
    """Replace the gold with some on which the model makes no mistake."""
    save_gold(project, labelled(range(5_000, 5_080)))
    retrain_when_due(project)
    return project


def test_suggestions_are_off_until_asked_for(make_project):
    assert trained(make_project, model__held_out=0).next_step("w").suggestion is None


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("gold", ["starter", "easy"])
@pytest.mark.parametrize(("preset", "votes"), [("liu2016", 2), ("adaptive", "adaptive")])
def test_a_worker_who_accepts_everything_is_stopped_and_a_careful_one_is_not(make_project, preset, votes, gold, seed):
    project = suggesting(make_project, preset=preset, votes=votes, seed=seed)
    if gold == "easy":
        with_easy_gold(project)
    lazy = Lazy(project, "lazy")
    assert lazy.work(100).kind == "stopped"
    assert Annotator(project, "careful").work(100).kind == "question"


def test_gold_brings_the_models_own_mistakes_first(make_project):
    project = suggesting(make_project, preset="liu2016", model__held_out=0)
    worker = Annotator(project, "w")
    worker.work(80)
    gold = [step for step in worker.batch_steps if worker.is_known(step)]
    with project.read() as tx:
        own = [found.answer for found in live.predictions(tx, [step.data for step in gold])]
    assert sum(step.suggestion != worker.right(step) for step in gold) >= len(gold) / 2 == 5
    assert sum(set(step.suggestion) == set(answer) for step, answer in zip(gold, own, strict=True)) >= 8


def test_having_a_suggestion_does_not_tell_gold_from_work(make_project):
    project = suggesting(make_project, preset="liu2016", votes=2, model__held_out=0)
    for name, suggested in (("ahead", True), ("behind", False)):
        worker = Annotator(project, name)
        worker.work(45 if suggested else 40)
        assert sum(map(worker.is_known, worker.batch_steps)) == 5
        assert {step.suggestion is not None for step in worker.batch_steps} == {suggested}
        assert all(step.suggestion is None for step in worker.steps if step not in worker.batch_steps)


def test_one_vote_at_most_on_an_item_saw_the_suggestion_even_when_leases_run_out(make_project, clock):
    project = suggesting(make_project, votes=3, model__held_out=0)
    slow = project.next_step("slow")
    clock.now += 3_600
    for name in "ab":
        Annotator(project, name).work(10)
    project.answer("slow", slow.id, slow.suggestion)
    shown = defaultdict(list)
    for row in table(project, "answers"):
        shown[row["item"]].append(row["suggestion"] is not None)
    assert max(map(len, shown.values())) == 3
    assert {sum(flags) for flags in shown.values()} == {1}


def test_the_export_says_whether_each_suggestion_was_kept(make_project):
    project = suggesting(make_project, model__held_out=0)
    for change in (False, True):
        step = project.next_step("w")
        assert project.next_step("w").suggestion == step.suggestion
        project.answer("w", step.id, sorted(set(step.suggestion) ^ {"travel"}) if change else step.suggestion)
    assert [row["suggestion_kept"] for row in table(project, "answers")] == [True, False]


def test_suggestions_are_mostly_right_and_always_allowed(make_project):
    project = suggesting(make_project, model__held_out=0, model__ordering="random")
    worker = Lazy(project, "w")
    worker.work(40)
    assert sum(step.suggestion == made_up_truth(step.text) for step in worker.batch_steps) >= 38


def test_in_clusters_a_suggestion_keeps_to_the_options_shown(make_project):
    settings = {"suggestions__enabled": True, "model__held_out": 0} | MODEL
    project = make_project(0, "base", "relations-clustered", **settings)
    rows = (row | {"distant": row["relations"]} for row in project.config.template.sample(None))
    add_items(project, (Row(Path("sample"), number, row) for number, row in enumerate(rows)))
    retrain_when_due(project)
    steps = [project.next_step(f"w{number}") for number in range(30)]
    assert any(step.suggestion for step in steps)
    assert all(set(step.suggestion or ()) <= set(step.options) for step in steps)
