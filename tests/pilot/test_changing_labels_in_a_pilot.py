"""The experts' answers and decisions follow the labels."""

from support.crowd import table
from support.piloting import TRUTH, answer_all, opinion, practice

from gated.services.actors import MANAGER
from gated.services.pilot import reporting, teaching


def test_a_merge_ends_the_splits_between_its_parts_and_asks_nothing_again(shop, gated):
    project = shop("ann cy")
    assert reporting.summary(project, actor=MANAGER)["items"]["split"]
    gated("labels", "merge", project.path, "neutral", "negative", "--into", "unpleased", "--yes")
    gated("labels", "rename", project.path, "positive", "pleased", "--yes")
    assert project.next_step("ann").kind == "finished"
    assert reporting.summary(project, actor=MANAGER)["items"] == {"agreed": 36}
    assert len(table(project, "labels")) == 36
    teaching.finish(project, actor=MANAGER)
    assert {row["labels"][0] for row in table(project, "gold")} == {"pleased", "unpleased"}


def test_a_new_label_asks_again_only_what_could_have_it(shop, gated):
    project = shop("ann cy")
    split = next(row for row in reporting.cases(project, actor=MANAGER) if row["status"] == "split")
    gated("pilot", "decide", project.path, split["id"], "neutral", "--reason", "It is not one or the other.")
    gated("labels", "add", project.path, "mixed", "--split-from", "neutral", "--split-from", "negative", "--yes")
    before = [row["shown"] for row in reporting.cases(project, actor=MANAGER) if row["status"] == "waiting"]
    assert {row["labels"][0] for row in table(project, "labels")} == {"positive"}
    for name in ("ann", "cy"):
        again = answer_all(project, name, lambda step: [TRUTH[step.text]])[: len(before)]
        assert "positive" not in {TRUTH[step.text] for step in again}
    teaching.finish(project, actor=MANAGER)
    made = [*table(project, "gold"), *practice(project)]
    assert all(row["labels"] == [TRUTH[row["text"]]] and not row.get("explanation") for row in made)
    assert "mixed" in {row["labels"][0] for row in table(project, "gold")}


def test_an_answer_from_before_a_change_is_not_taken_for_one_after_it(shop, gated):
    project = shop("ann cy", answered=False)
    step = project.next_step("ann")
    gated("labels", "add", project.path, "mixed", "--yes")
    assert project.answer("ann", step.id, opinion("ann", step.text)).stale
    assert "mixed" in project.next_step("ann").options
