"""From label names to gold and a tutorial, through `Project` and the command line."""

import json
import random
import re

import krippendorff
import pytest
from support.crowd import item, made_up_truth, table, write_jsonl
from support.piloting import LABELS, TRUTH, answer_all, opinion, practice, reviews, write_reviews

from gated import (
    Actor,
    ImportRequest,
    InputError,
    Project,
    change_settings,
    check,
    import_files,
    installed,
    invite,
    load,
    revoke,
)
from gated.services.actors import MANAGER, NotAllowedError
from gated.services.checks import require_servable
from gated.services.pilot import deciding, explaining, misreadings, reporting, teaching
from gated.services.pilot.deciding import Remark
from gated.services.pilot.records import PilotRecords


def cases(project, status=None):
    with project.read() as tx:
        return [case for case in PilotRecords(tx).cases() if status in (None, case.status)]


def decide_all(project, answer=("neutral",), reason="Praise and blame cancel out."):
    remarks = [Remark(case.item, "", list(answer), reason) for case in cases(project, "split")]
    deciding.remark(project, remarks, actor=MANAGER)


def finished(project):
    decide_all(project)
    teaching.finish(project, actor=MANAGER)
    return project


def work(project, name, answer=lambda step: opinion("ann", step.text), count=8):
    """Take a worker through the tutorial and the screening, up to some answers of work. Give the feedback."""
    heard = []
    while count and (step := project.next_step(name)).kind in ("page", "question"):
        project.clock.now += 10
        if not (reply := project.answer(name, step.id, None if step.kind == "page" else answer(step))).accepted:
            heard.append(reply.explanation)
            assert project.answer(name, step.id, opinion("ann", step.text)).accepted
        count -= "Batch" in step.progress
    assert not count, step.text
    return heard


def test_the_whole_path_on_the_command_line(gated, tmp_path):
    folder = tmp_path / "study"
    gated("init", folder, "--labels", "positive,negative", "--labels", "neutral: No opinion, or a mixed one.")
    gated("import", folder, "items", write_reviews(tmp_path / "reviews.csv"))
    assert gated("pilot", "start", folder, "ann", "cy").output.count("/join/") == 2
    assert "No expert has answered" in gated("pilot", "finish", folder, fails=True).output
    with Project.open(folder, seed=1, durable=False) as project:
        assert any("Before workers can start" in line for line in require_servable(project))
        asked = [[step.text for step in answer_all(project, name)] for name in ("ann", "cy")]
    assert asked[0] == asked[1]
    assert len(set(asked[0])) == 60

    splits = json.loads(gated("pilot", "review", folder, "--json").output)
    assert len(splits) == sum(TRUTH[text] == "mixed" for text in asked[0]) > 1
    assert "  cy: negative" in gated("pilot", "review", folder).output
    assert "nobody has decided" in gated("pilot", "finish", folder, fails=True).output
    assert "not one of the options" in gated("pilot", "decide", folder, splits[0]["id"], "great", fails=True).output
    gated("pilot", "comment", folder, splits[0]["id"], "It does work.", "--as", "ann")
    assert "It does work." in gated("pilot", "decide", folder, splits[0]["id"], "--like", "ann").output
    for row in splits[1:]:
        gated("pilot", "decide", folder, row["id"], "neutral", "--reason", "They cancel out.", "--as", "cy")
    gated("pilot", "define", folder, "positive", "Pleased on the whole.")
    assert (
        f"Made {60 - len(splits) - 3} gold, and {len(splits) + 3} practice" in gated("pilot", "finish", folder).output
    )

    assert re.search(r"\d+ of your \d+ gold have no explanation", gated("check", folder).output)
    shown = json.loads(gated("pilot", "show", folder, "--json").output)
    assert [line["key"] for line in shown["checklist"] if not line["done"]] == [
        "definitions",
        "explanations",
        "workers",
    ]
    assert f"agree on {60 - len(splits)} of 60 items" in gated("pilot", "show", folder).output
    with Project.open(folder) as project:
        gold, taught = table(project, "gold"), practice(project)
        assert {row["labels"][0] for row in gold} == set(LABELS)
        assert {row["text"] for row in gold}.isdisjoint(row["text"] for row in taught)
        assert {row["explanation"] for row in taught if TRUTH[row["text"]] == "mixed"} == {
            "It does work.",
            "They cancel out.",
        }
        assert {row["text"] for row in table(project, "labels")} == set(asked[0])
        assert project.config.template.stages[0].options[0].definition == "Pleased on the whole."
        assert project.next_step("ann").kind == "finished"


def test_a_worker_is_taught_the_experts_reasons_and_is_paid_for_no_pilot_item(shop):
    project = finished(shop())
    heard = work(project, "will", lambda step: opinion("cy", step.text), count=20)
    assert any("Praise and blame cancel out." in words for words in heard)
    sample = {case.question.record["id"] for case in cases(project)}
    assert table(project, "answers")
    assert sample.isdisjoint(row["item"] for row in table(project, "answers"))


def test_two_against_one_settles_nothing(shop):
    project = shop("ann bo cy", answered=False)
    for name in ("ann", "bo"):
        answer_all(project, name)
    assert any(TRUTH[row["text"]] == "mixed" for row in table(project, "labels"))
    with pytest.raises(InputError, match="more to answer: cy"):
        teaching.finish(project, actor=MANAGER)
    answer_all(project, "cy")
    assert cases(project, "split")
    assert not any(TRUTH[row["text"]] == "mixed" for row in table(project, "labels"))
    with pytest.raises(InputError, match="nobody has decided"):
        teaching.finish(project, early=True, actor=MANAGER)
    assert not table(project, "gold")


@pytest.mark.parametrize("seed", range(3))
def test_experts_who_take_turns_at_random_answer_the_same_items(shop, seed):
    project, rng = shop("ann bo cy", answered=False, pilot__size=12), random.Random(seed)
    asked = {name: [] for name in ("ann", "bo", "cy")}

    def careless(step):
        return [rng.choice(LABELS[:2] * 3 + LABELS)]

    while waiting := [name for name in asked if project.next_step(name).kind == "question"]:
        name = rng.choice(waiting)
        asked[name] += [step.text for step in answer_all(project, name, careless, rng.randint(1, 4))]
    assert asked["ann"] == asked["bo"] == asked["cy"]
    rows = reporting.cases(project, actor=MANAGER)
    assert all(sum(any(name in own for own in row["answers"].values()) for row in rows) >= 5 for name in LABELS)
    assert {row["id"] for row in table(project, "labels")} == {row["id"] for row in rows if row["status"] == "agreed"}
    votes = [[LABELS.index(row["answers"][name][0]) for row in rows] for name in asked]
    alpha = reporting.summary(project, actor=MANAGER)["agreement"]["alpha"]
    assert alpha == pytest.approx(krippendorff.alpha(votes, level_of_measurement="nominal"))


def test_an_expert_sees_and_decides_only_what_they_have_answered(shop):
    project = shop(answered=False)
    answer_all(project, "ann")
    answer_all(project, "cy", most=5)
    cy, last = Actor("cy", "expert"), cases(project)[-1]
    assert len(reporting.cases(project, actor=cy)) == 5
    with pytest.raises(InputError, match="yet to answer"):
        deciding.remark(project, [Remark(last.item, "Hm.")], actor=cy)
    with pytest.raises(NotAllowedError):
        deciding.remark(project, [Remark(last.item, "Hm.")], actor=Actor("vi", "viewer"))
    with pytest.raises(NotAllowedError):
        teaching.finish(project, actor=cy)


def test_an_absent_expert_is_waited_for_until_the_manager_goes_on(shop):
    project = shop("ann bo cy", answered=False)
    answer_all(project, "ann")
    answer_all(project, "bo", most=20)
    revoke(project, "cy")
    with pytest.raises(InputError, match=r"more to answer: bo\."):
        teaching.finish(project, actor=MANAGER)
    made = teaching.finish(project, early=True, actor=MANAGER)
    assert made.gold + made.practice == len(table(project, "labels")) == 20
    assert "only one expert answered them: 16." in made.describe()
    assert len(reporting.cases(project, actor=Actor("bo", "expert"))) == 20  # the rest may yet be asked


def test_an_expert_who_began_and_was_revoked_holds_no_item_back(shop):
    project = shop("ann bo", answered=False, pilot__size=15)
    asked = answer_all(project, "ann")
    answer_all(project, "bo", most=3)
    revoke(project, "bo")
    made = teaching.finish(project, actor=MANAGER)
    assert made.gold + made.practice == len(table(project, "labels")) == len(asked)


def test_an_answer_that_nobody_weighed_opens_a_decided_item_again(shop, gated):
    project = shop("ann bo cy", answered=False)
    answer_all(project, "ann", lambda step: ["positive"], most=2)
    keys = [case.question.record["id"] for case in cases(project)]
    for key in keys:
        gated("pilot", "decide", project.path, key, "neutral", "--as", "ann")
    answer_all(project, "bo", lambda step: ["positive"], most=1)
    answer_all(project, "bo", lambda step: ["negative"], most=1)
    assert [case.status for case in cases(project)] == ["decided", "split"]
    assert [row["id"] for row in table(project, "labels")] == keys[:1]
    assert "replaces the decision by ann: neutral" in gated("pilot", "decide", project.path, keys[0], "positive").output


def test_a_pilot_that_took_the_whole_corpus_says_so_and_can_be_closed_again(shop):
    project = shop("ann bo", answered=False, items=7)
    assert [answer_all(project, name)[0].progress for name in ("ann", "bo")] == ["Pilot · question 1 of about 7"] * 2
    finished(project)
    deciding.extend(project, 5, actor=MANAGER)
    assert not answer_all(project, "ann")
    assert teaching.finish(project, actor=MANAGER).gold == 0
    shown = reporting.summary(project, actor=MANAGER)
    assert shown["state"] == "finished"
    assert "nothing to do" in shown["checklist"][-1]["about"]


def test_more_items_add_to_what_was_made(shop):
    project = finished(shop())
    before = len(table(project, "gold")) + len(practice(project))
    with pytest.raises(InputError, match="no new item"):
        teaching.finish(project, actor=MANAGER)
    deciding.extend(project, 10, actor=MANAGER)
    assert [len(answer_all(project, name)) for name in ("ann", "cy")] == [10] * 2
    finished(project)
    assert len(table(project, "gold")) + len(practice(project)) == before + 10


def test_an_unclear_item_keeps_its_label_and_teaches_nobody(shop):
    project = shop()
    first = cases(project, "split")[0]
    deciding.remark(project, [Remark(first.item, "", ["negative"], teach=False)], actor=Actor("cy", "expert"))
    finished(project)
    key = first.question.record["id"]
    assert key not in [row["id"] for row in (*table(project, "gold"), *practice(project))]
    (label,) = (row for row in table(project, "labels") if row["id"] == key)
    assert (label["labels"], label["settled_by"]) == (["negative"], "expert")


def test_an_explanation_reaches_gold_and_practice_that_were_made_already(shop):
    project = finished(shop())
    explaining.explain(project, {case.item: f"Since {case.item}." for case in cases(project)}, actor=MANAGER)
    assert all(row["explanation"].startswith("Since") for row in (*table(project, "gold"), *practice(project)))
    assert not any("explanation" in problem.message for problem in check(project))


def test_replacing_the_items_drops_what_was_said_of_the_old_ones(shop, tmp_path):
    project = shop(answered=False)
    answer_all(project, "ann", most=5)
    import_files(project, "items", ImportRequest([write_jsonl(tmp_path / "new.jsonl", reviews()[300:320])], True))
    assert not cases(project)
    assert len(answer_all(project, "ann")) == 20


def test_starter_gold_and_pages_give_way(make_project):
    project = make_project(items=80, preset=None, pilot__size=30)
    shipped = {row["text"] for row in practice(project)}
    invite(project, "ann", "bo", role="expert")
    for name in ("ann", "bo"):
        answer_all(project, name, lambda step: made_up_truth(step.text))
    assert teaching.finish(project, actor=MANAGER).starters.startswith("Removed")
    assert {row["origin"] for row in table(project, "gold")} == {"file"}
    assert len(practice(project)) == 6
    assert shipped.isdisjoint(row["text"] for row in practice(project))
    assert not any(problem.fatal or "has no gold for" in problem.message for problem in check(project))


def test_predictions_are_audited_and_start_no_pilot(shop, tmp_path):
    project = shop(answered=False, items=60, target__accuracy=0.8)
    assert project.next_step("ann").progress.startswith("Pilot")
    rows = [{"id": row["id"], "labels": opinion("ann", row["text"])} for row in reviews()[:60]]
    import_files(project, "predictions", ImportRequest([write_jsonl(tmp_path / "p.jsonl", rows)], voter="bot"))
    assert {step.progress for step in answer_all(project, "ann")} == {"Audit"}
    assert len(table(project, "labels")) == 60


def test_a_models_votes_lead_to_a_label_that_nothing_else_shows(make_project, tmp_path):
    project = make_project(items=[item(n, "wrote about") for n in range(300)], preset="base", pilot__size=10)
    rows = [{"id": f"s{n}", "relations": ["travel"] * (n % 50 == 0)} for n in range(300)]
    import_files(project, "predictions", ImportRequest([write_jsonl(tmp_path / "p.jsonl", rows)], voter="bot"))
    deciding.start(project, ["ann"], actor=MANAGER)

    def truth(step):
        return ["travel"] * (int(re.search(r"\d+", step.text)[0]) % 50 == 0)

    assert sum(map(bool, map(truth, answer_all(project, "ann", truth, most=10)))) >= 5


@pytest.mark.parametrize(
    ("name", "label_set"), [*((name, None) for name in installed("templates")), ("config", "boxes")]
)
def test_every_template_has_a_pilot_or_nothing_to_ask(make_project, name, label_set):
    template = load("templates", name).template
    rows = list(template.sample(label_set))[:10]
    project = make_project(
        items=rows, template=name, label_set=label_set, preset=None, pilot__size=6, pilot__per_label=0
    )
    deciding.start(project, ["ann", "bo"], actor=MANAGER)
    rng, given = random.Random(1), {}
    for expert in ("ann", "bo"):
        while (step := project.next_step(expert)).kind == "question":
            with project.read_turn(expert) as turn:
                guesses = [turn.stage.shape.guess(rng, step.options, step.data) for _ in range(50)]
            same = [given[step.progress]] if step.progress in given and "question 1 " not in step.progress else []
            given[step.progress] = next(one for one in same + guesses if project.answer(expert, step.id, one).accepted)
    if name == "elicitation":  # writing has no right answer
        assert not given
        return
    remarks = [Remark(case.item, "", case.answers[min(case.answers)], "So.") for case in cases(project, "split")]
    deciding.remark(project, remarks, actor=MANAGER)
    made = teaching.finish(project, actor=MANAGER)
    assert made.gold + made.practice == len(given) > 0
    assert made.practice >= len(remarks)
    assert not any(problem.fatal for problem in check(project))
    assert len(reporting.cases(project, actor=MANAGER)) == len(given)


def test_check_warns_of_a_tutorial_with_no_practice(shop):
    project = shop()
    assert any("tutorial has no practice" in problem.message and not problem.fatal for problem in check(project))
    assert not any("no practice" in problem.message for problem in check(finished(project)))


def test_what_the_crowd_misreads_becomes_practice(shop, gated):
    project = finished(shop(pilot__size=24))

    def misreading(step):
        return ["positive"] if TRUTH[step.text] == "neutral" else opinion("ann", step.text)

    for number in range(6):
        work(project, f"w{number}", misreading, count=2)
    rows = json.loads(gated("pilot", "misread", project.path, "--json").output)
    assert rows
    assert {(row["right"], row["wrong"]) for row in rows} == {("neutral", "positive")}
    assert [row["missed"] for row in rows] == sorted((row["missed"] for row in rows), reverse=True)
    gated("pilot", "practise", project.path, rows[0]["key"], "--explanation", "A question is no opinion.")
    assert rows[0]["id"] not in [row["id"] for row in table(project, "gold") if not row.get("retired")]
    assert rows[0]["id"] in [row["id"] for row in table(project, "labels")]
    assert any("A question is no opinion." in words for words in work(project, "newcomer", misreading, count=1))
    with pytest.raises(InputError, match="practice already"):
        misreadings.practise(project, rows[0]["key"], actor=MANAGER)

    assert work(project, "w0", misreading, count=2) == ["A question is no opinion. The right answer is “neutral”."]
    assert not work(project, "w0", misreading, count=2) + work(project, "newcomer", misreading, count=2)
    misreadings.practise(project, rows[1]["key"], "Nor is this.", actor=MANAGER)
    steps = [project.next_step("w0")]
    while (step := steps[-1]).progress.startswith("Tutorial"):
        project.answer("w0", step.id, None if step.kind == "page" else opinion("ann", step.text))
        steps.append(project.next_step("w0"))
    assert [(step.kind, step.progress) for step in steps[:-1]] == [
        ("page", "Tutorial · step 1 of 2"),
        ("question", "Tutorial · step 2 of 2"),
    ]


def test_the_last_gold_is_not_given_up_for_practice(shop):
    project = finished(shop("ann bo", pilot__size=12, pilot__per_label=0, screening__pass_share=0))
    spare = table(project, "gold")[9:]
    write_jsonl(
        project.path / "gold.jsonl",
        ({"text": r["text"], "labels": r["labels"]} for r in table(project, "gold") if r not in spare),
    )
    project.reload()
    work(project, "will", lambda step: ["positive"], count=1)
    with pytest.raises(InputError, match="cannot be spared"):
        misreadings.practise(project, reporting.misread(project, actor=MANAGER)[0]["key"], actor=MANAGER)
    assert len(table(project, "gold")) == 9


def test_awkward_texts_and_fields_reach_the_tutorial_as_they_are(gated, tmp_path):
    texts = ["One\r\ntwo\r\n", "\nLeading line", 'a """ b \\n\nc\\', "Tab\t\x1b[31m\x7f\nx", "Lone\rreturn\nx"]
    rows = [{"id": n, "text": text, "meta": [1, None], "big": 10**30, "gone": None} for n, text in enumerate(texts)]
    gated("init", folder := tmp_path / "study", "--labels", "a,b")
    gated("import", folder, "items", write_jsonl(tmp_path / "items.jsonl", rows))
    with Project.open(folder, durable=False) as project:
        deciding.start(project, ["a", "b"], actor=MANAGER)
        for name in "ab":
            answer_all(project, name, lambda step, name=name: [name])
        assert "\x1b" not in gated("pilot", "review", folder).output
        decide_all(project, ["a"], "Since\r\n'it' is.")
        teaching.finish(project, actor=MANAGER)
        assert {row["text"] for row in practice(project)} == set(texts)


def test_pay_can_still_be_set_after_a_pilot(shop):
    project = finished(shop("ann bo", pilot__size=15))
    change_settings(project, {"pay.currency": "EUR", "batches.size": 10})
    assert project.config.values()["pay.currency"] == "EUR"
