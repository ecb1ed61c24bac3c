"""Gold, the tutorial and reported questions."""

import json
import re
import tomllib

from support.crowd import Annotator, in_batch, table

ADA = {"field.text": "Ada was born in London.", "field.subject": "Ada", "field.object": "London"}


def gold_file(project):
    return [json.loads(line) for line in (project.path / "gold.jsonl").read_text().splitlines()]


def tutorial(project):
    return tomllib.loads((project.path / "tutorial.toml").read_text())["pages"]


def newest(manager):
    return re.search(r'(gold/\d+)">Edit', manager.get("gold"))[1]


def asks(step, gold):
    return (step.text, step.data["object"]["start"]) == (gold["text"], gold["object"]["start"])


def write(manager, page, wording, **answer):
    shown = manager.post(page, manager.form(page) | wording)
    return manager.post(page, manager.fields(shown), **answer)


def test_gold_is_written_reworded_and_removed(manager, project):
    write(manager, "gold/new", ADA, answer="place_of_birth", explanation="It says so.")
    added = gold_file(project)[-1]
    assert (added["relations"], added["object"]["start"], added["explanation"]) == (
        ["place_of_birth"],
        16,
        "It says so.",
    )

    write(manager, newest(manager), {"field.text": "Ada died in London."}, answer="place_of_death")
    assert [one["text"] for one in gold_file(project)[66:]] == ["Ada died in London."]
    manager.post("gold/starters")
    manager.post(f"{newest(manager)}/remove")
    assert gold_file(project) == table(project, "gold") == []


def test_a_refused_gold_keeps_what_was_typed(manager):
    page = manager.post("gold/new", ADA | {"field.object": "Paris"}, 422, explanation="Kept.")
    assert manager.fields(page)["explanation"] == "Kept."
    assert "is in the text 0 times" in page and manager.fields(page)["field.text"] == ADA["field.text"]
    page = manager.post("gold/1", manager.form("gold/1") | {"explanation": "Mine.", "result": ""}, 422)
    assert "Choose the right answer" in page and manager.fields(page)["explanation"] == "Mine."


def test_a_labelled_item_becomes_gold_with_one_click(manager, project):
    assert "no label yet" in manager.post("gold/promote", item=2, status=422)
    manager.post("adjudication/2", answer="place_of_birth")
    manager.post("gold/promote", item=2)
    assert (gold_file(project)[-1]["id"], gold_file(project)[-1]["relations"]) == ("s1", ["place_of_birth"])
    manager.post(newest(manager), manager.form(newest(manager)), answer="travel")
    assert [one["relations"] for one in table(project, "labels")] == [["travel"]]


def test_mending_a_gold_rescores_everyone_and_offers_to_reinstate(make_project, manage):
    project = make_project(items=30, screening__questions=1, tutorial__enabled=False)
    manager, step = manage(project), project.next_step("wronged")
    answer = Annotator(project, "wronged").wrong(step)
    project.answer("wronged", step.id, answer)
    Annotator(project, "careless", errs=lambda step: True).run()
    assert project.next_step("wronged").kind == "stopped"
    page = next(f"gold/{n}" for n, one in enumerate(table(project, "gold"), 1) if asks(step, one))

    offer = manager.post(page, manager.form(page), answer=answer or [""])
    assert 'name="worker" value="1"' in offer and "careless" not in offer
    assert "Review them" in manager.get("workers")
    assert table(project, "workers")[0]["gold_right"] == 1
    manager.post("gold/wronged", worker=1)
    assert in_batch(project.next_step("wronged"))
    assert "Every stop still holds" in manager.get("gold/wronged")


def test_a_stop_by_the_default_gate_falls_with_the_gold_that_it_rested_on(make_project, manage):
    project = make_project(items=200, preset="adaptive", tutorial__enabled=False, reteaching__enabled=False)
    worker = Annotator(project, "w", errs=lambda step: in_batch(step) and worker.is_known(step))
    assert worker.run().kind == "stopped"
    manager = manage(project)
    assert "Every stop still holds" in manager.get("gold/wronged")
    with project.read() as tx:
        wrong = [mark for mark in tx.gold.marks(1) if not mark.right]
    for mark in wrong:
        offer = manager.post(f"gold/{mark.gold.id}/remove")
    assert 'name="worker" value="1"' in offer
    manager.post("gold/wronged", worker=1)
    assert project.next_step("w").kind == "question"
    assert all(answer["counted"] for answer in table(project, "answers"))


def test_gold_that_good_workers_fail_is_shown(make_project, manage):
    project = make_project(items=200, screening__questions=66, tutorial__enabled=False)
    unfair = table(project, "gold")[4]
    for name in "abc":
        Annotator(project, name, errs=lambda step: asks(step, unfair)).run(in_batch)
    page = manage(project).get("gold")
    assert page.count("Failed by 3 of 3 good workers") == page.count(">Review<") == 1
    assert 'gold/5">Review' in page


def test_flagged_gold_can_be_put_back(manager, project):
    with project.write() as tx:
        tx.gold.flag(1, "Good workers disagree.")
    assert "Good workers disagree." in manager.get("gold")
    manager.post("gold/1/keep")
    assert table(project, "gold")[0]["flagged"] is None


def test_the_tutorial_is_edited_in_its_file(manager, project):
    before = tutorial(project)
    manager.post("tutorial/5", manager.hidden("tutorial/5"), title="Rules", text='One.\r\n\r\nSay """two""" \\')
    write(manager, "tutorial/5/0", ADA, answer="place_of_birth", explanation="Born.")
    manager.post("tutorial/move", manager.hidden("tutorial"), up=5)
    manager.post("tutorial/0/remove", manager.hidden("tutorial/0"))
    *kept, added, last = tutorial(project)
    assert [*kept, last] == before[1:]
    assert (added["text"], added["practice"][0]["explanation"]) == ('One.\n\nSay """two""" \\', "Born.")

    worker = Annotator(project, "w")
    worker.run(in_batch)
    assert ADA["field.text"] in [step.text for step in worker.steps]
    manager.post("tutorial/3/0/remove", manager.hidden("tutorial/3/0"))
    assert not tutorial(project)[3].get("practice")


def test_a_form_from_before_a_change_removes_no_other_page(manager, project):
    stale = manager.hidden("tutorial/0")
    manager.post("tutorial/0/remove", stale)
    assert "changed elsewhere" in manager.post("tutorial/0/remove", stale, 422)
    assert len(tutorial(project)) == 4


def test_reports_are_listed_until_they_are_read(manager, project):
    step = Annotator(project, "w").run(in_batch)
    project.report("w", step.id, "That is a team.")
    assert "That is a team." in manager.get("reports") and "Read the reports" in manager.get("overview")
    assert "No report is waiting" in manager.post("reports/read", manager.hidden("reports"))
    assert len(table(project, "reports")) == 1
