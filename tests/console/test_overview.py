"""The overview's counts add up, and it offers and warns of only what is so."""

import re

from support.crowd import table
from support.gate import Scripted, adaptive, blunder, in_turns

from gated.services import figures
from gated.services.actors import MANAGER
from gated.services.recruiting import study
from gi_plugins.checking import belief_gate


def bars(page):
    card = page[page.index("From arrival to the end") : page.index("Label balance")]
    return {name: int(count) for name, count in re.findall(r"<dt[^>]*>([\w ]+)</dt>.*?>(\d+)</", card, re.DOTALL)}


def test_the_workers_bars_add_up_to_those_who_arrived(make_project, manage):
    project = adaptive(make_project)
    Scripted(project, "busy").work(3)
    Scripted(project, "bad", blunder).run()
    study.close(project, actor=MANAGER)
    project.next_step("late")
    found = bars(manage(project).get("overview"))
    assert found["Turned away"] == 1
    ends = ("Still active", "Finished", "Turned away", "Screened out", "Stopped")
    assert sum(found[name] for name in ends) == found["Arrived"] == 3


def test_nobody_is_offered_for_reinstating_while_the_gold_is_unchanged(make_project, manage, monkeypatch):
    project = adaptive(make_project)
    assert Scripted(project, "bad", blunder).run().kind == "stopped"
    monkeypatch.setattr(belief_gate, "STANDS", 2)  # the gate changes its mind, as when the crowd's norms drift
    manager = manage(project)
    assert "against the gold as it is now" not in manager.get("overview")
    with project.write() as tx:
        tx.gold.flag(next(mark.gold.id for mark in tx.gold.marks(1) if not mark.right), "Unclear.")
    assert "against the gold as it is now" in manager.get("overview")


def test_a_confusion_is_named_in_the_consoles_words(make_project, manage):
    project = adaptive(make_project, 2000)

    def misread(worker, step):
        return ["lived_in"] if worker.right(step) == ["travel"] else None

    in_turns([Scripted(project, f"w{number}", misread) for number in range(8)])
    page = manage(project).get("overview")
    (note,) = re.findall(r"Workers confuse.*?</p>", page, re.DOTALL)
    assert "travel" in note and "lived_in" in note and "labels.toml" not in note


def test_written_variants_are_counted_as_the_export_counts_them(make_project, manage):
    scenarios = [{"id": f"s{number}", "text": f"Ask for the time in town {number}."} for number in range(3)]
    project = make_project(scenarios, "base", "elicitation", votes=1, task__variants=1)
    texts = iter(["what time is it over there", "tell me the hour please", "how late has it become"])
    for name in "abcabc":
        while (step := project.next_step(name)).id:
            project.clock.now += 30
            value = {"validate": ["fits"], "spelling": []}.get(step.stage)
            project.answer(name, step.id, None if step.kind == "page" else next(texts) if value is None else value)
    with project.read() as tx:
        known = figures.current(tx)
    assert known.exported == len(table(project, "labels")) == 3 < known.progress["settled"]
    assert "giving 3 labels" in manage(project).get("overview")
