"""Crowds whose agreement is not truth, under default settings and with no job running."""

import random
from statistics import fmean

import pytest
from support.crowd import RELATIONS, in_batch, item, made_up_truth, table
from support.gate import ANSWERS, Scripted

from gated import ImportRequest, Task, import_files
from gi_plugins.labelling import adaptive_votes
from task_templates.shared.soft_labels import joined_soft_label


def stored(project):
    """List the tasks that have votes, each with its item's true label."""
    with project.read() as tx:
        tasks = [task for stage in tx.config.stages for task in tx.tasks.of_stage(stage)]
        return [(task, made_up_truth(tx.items.record(task.item)["text"])) for task in tasks]


def settled(project):
    return [(task, truth) for task, truth in stored(project) if task.state == "settled"]


class Consistent(Scripted):
    """Follows its policy in screening too, and gives the right answer once it is refused."""

    def do(self, step):
        value = self.policy(self, step) if step.kind == "question" else None
        if value is None or in_batch(step) or not self.project.answer(self.name, step.id, value).accepted:
            self.project.clock.now += self.seconds
            value = self.right(step) if step.kind == "question" and (value is None or not in_batch(step)) else value
            assert self.project.answer(self.name, step.id, value).accepted
        self.steps.append(step)


def work_in_turns(project, policy, count):
    workers = [Consistent(project, f"w{number}", policy) for number in range(count)]
    while [worker for worker in workers if worker.work(1).kind == "question"]:
        pass


def mostly_right(worker, step, share=0.95):
    return None if worker.rng.random() < share else worker.rng.choice([a for a in ANSWERS if a != worker.right(step)])


def import_votes(project, rows):
    text = "".join(f"s{number},{worker},{'|'.join(label) or 'none'}\n" for number, worker, label in rows)
    (path := project.path.parent / "votes.csv").write_text("item,worker,label\n" + text)
    import_files(project, "answers", ImportRequest([path]))


@pytest.mark.parametrize("says", [lambda truth: ["travel"], lambda truth: truth])
def test_a_voter_whom_nothing_has_checked_settles_nothing(make_project, says):
    project = make_project(300, preset=None)
    import_votes(project, [(n, "alone", says(made_up_truth(item(n)["text"]))) for n in range(300)])
    assert len(stored(project)) == 300 and table(project, "labels") == []


def test_a_voter_who_always_says_the_same_does_not_sway_honest_ones(make_project):
    project = make_project(120, preset=None)
    import_votes(project, [(n, "parrot", ["travel"]) for n in range(120)])
    work_in_turns(project, lambda worker, step: None, 3)
    assert len(found := settled(project)) == 120 and all(task.label == truth for task, truth in found)


def test_an_unchecked_voter_gains_nothing_from_a_good_crowd(make_project):
    project = make_project(90, preset=None)
    rows = [(n, who, made_up_truth(item(n)["text"])) for n in range(60) for who in "ab"]
    import_votes(project, [*rows, *((n, "new", ["travel"]) for n in range(60, 90))])
    assert len(settled(project)) == 60


def test_a_label_that_falls_under_the_target_is_reopened(make_project):
    project = make_project(100, preset=None, adaptive_votes__content=False)
    truths = [made_up_truth(item(n)["text"]) for n in range(100)]
    import_votes(project, [(n, who, truths[n]) for n in range(42) for who in ("a", "fickle")])
    import_votes(project, [(n, "fickle", truths[n]) for n in range(42, 50)])
    assert len(settled(project)) == 50
    later = [(n, who, truths[n - (who == "fickle")]) for n in range(50, 100) for who in ("a", "b", "fickle")]
    import_votes(project, later)
    assert {(task.state, task.room) for task, _ in stored(project) if task.votes == 1} == {("open", 1)}
    assert min(row["confidence"] for row in table(project, "labels")) >= 0.84


def test_the_managers_decisions_count_against_voters_who_agree(make_project):
    project = make_project(60, preset=None)
    import_votes(project, [(n, who, ["lived_in"]) for n in range(60) for who in "ab"])
    assert len(settled(project)) == 60
    with project.write() as tx:
        for number in range(1, 31):
            tx.items.adjudicate(number, {"relations": ["travel"]})
    adaptive_votes.refresh_labels(project)
    assert settled(project) == []


@pytest.mark.parametrize("share", [1.0, 0.7])
def test_a_confusion_that_gold_shows_keeps_its_labels_from_settling_wrong(make_project, share):
    def misread(worker, step):
        right = worker.right(step)
        if "travel" in right and worker.rng.random() < share:
            return sorted({*right, "lived_in"} - {"travel"})
        return mostly_right(worker, step)

    off = {
        f"{name}__enabled": False
        for name in ("belief_gate", "doubted_votes", "gold_review", "reteaching", "spot_checks")
    }
    gold = {"gold_injection__schedule": "every", "gold_injection__per_batch": 5, "misread_labels__pause": False}
    project = make_project(240, preset=None, **off, **gold)
    work_in_turns(project, misread, 14)
    found = settled(project)
    assert sum(task.label == ["lived_in"] for task, truth in found if truth == ["travel"]) <= 40 * 0.16
    others = [task.votes for task, truth in found if truth not in (["travel"], ["lived_in"])]
    assert len(others) > 150 and fmean(others) < 2.5


def test_rare_relations_are_found_more_often_than_one_worker_finds_them(make_project):
    rng = random.Random(0)
    items = [
        item(n, rng.choice(["lives in", "visited", "died in"]) if n % 20 == 0 else "wrote about") for n in range(1200)
    ]

    def overlook(worker, step):
        if worker.right(step):
            return [] if worker.rng.random() < (0.1 if worker.is_known(step) else 0.35) else None
        return [worker.rng.choice(RELATIONS)] if worker.rng.random() < 0.01 else None

    project = make_project(items, preset=None)
    work_in_turns(project, overlook, 16)
    found = stored(project)
    assert fmean(task.label == truth for task, truth in found if truth) >= 0.65
    assert fmean(task.label == truth for task, truth in found if task.label) > 0.9
    assert fmean(task.votes for task, _ in found) < 2.5


def test_texts_with_hundreds_of_spans_settle_in_about_three_votes(make_project):
    texts = [{"id": n, "text": "Ada " * 200 + str(n)} for n in range(12)]
    project, rng = make_project(texts, "base", "entities", votes="adaptive"), random.Random(0)
    stage = project.config.template.stages[0]
    spans = [{"start": 4 * n, "end": 4 * n + 3, "label": stage.names[n % 2]} for n in range(200)]
    busy = True
    while busy:
        busy = False
        for worker in map(str, range(8)):
            if (step := project.next_step(worker)).kind in ("page", "question"):
                marked = [span for span in spans if step.stage == stage.name and rng.random() > 0.05]
                busy = project.answer(worker, step.id, None if step.kind == "page" else marked).accepted
    with project.read() as tx:
        tasks = list(tx.tasks.of_stage(stage.name))
    assert [task.state for task in tasks] == ["settled"] * 12
    assert fmean(task.votes for task in tasks) < 4 and min(len(task.label) for task in tasks) >= 197


def test_none_is_no_likelier_than_any_stage_leaves_room_for():
    parts = [{"none": 0.01, "travel": 0.99}, {"none": 0.59, "lived_in": 0.2}]
    tasks = [Task(1, 1, "s", "settled", 1, 1, 0, 0, [], 1, {"soft_label": part}) for part in parts]
    assert joined_soft_label(tasks)["soft_label"] == {"none": 0.01, "travel": 0.99, "lived_in": 0.2}


@pytest.mark.parametrize("votes", ["adaptive", 3])
def test_a_soft_label_never_has_none_beside_a_sure_relation(make_project, votes):
    project, rng = make_project(60, preset=None, votes=votes), random.Random(0)
    rows = [(n, who, made_up_truth(item(n)["text"]) if rng.random() < 0.6 else []) for n in range(60) for who in "abc"]
    import_votes(project, rows)
    soft = [row["soft_label"] for row in table(project, "labels")]
    assert soft and all(one.get("none", 0) + max(one[name] for name in RELATIONS) <= 1.001 for one in soft)


def test_a_refresh_with_nothing_new_writes_nothing(make_project):
    project = make_project(6, preset=None)
    import_votes(project, [(n, who, ["travel"]) for n in range(6) for who in "ab"])
    project.write = None
    adaptive_votes.refresh_labels(project)
    (job,) = adaptive_votes.jobs()
    job.run(project)
    assert len(settled(project)) == 6


@pytest.mark.parametrize(("first", "promotes"), [({}, False), ({"gold_promotion__own_gold_first": 0}, True)])
def test_agreement_makes_no_gold_until_the_managers_gold_has_been_asked(make_project, first, promotes):
    project = make_project(30, preset=None, adaptive_votes__min_votes=2, **first)
    work_in_turns(project, lambda worker, step: None, 3)
    assert any(gold["origin"] == "promoted" for gold in table(project, "gold")) == promotes
