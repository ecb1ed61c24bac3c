"""One project takes sentences through entities and on to relations."""

import json
import re

import pytest
from support.crowd import table, write_jsonl
from support.documents import NAMES, ask

from gated import ImportRequest, check, import_files, invite
from gated.services import figures
from task_templates.entities_relations.plugins.pairing import jobs

TYPES = dict.fromkeys(NAMES["PERSON"], "PERSON") | dict.fromkeys(NAMES["GPE"], "LOCATION")


def spans(text, *missed):
    found = (match for match in re.finditer("|".join(TYPES), text) if match[0] not in missed)
    return [{"start": match.start(), "end": match.end(), "label": TYPES[match[0]]} for match in found]


def answer(step, *missed):
    return spans(step.text, *missed) if step.stage == "entities" else ["travel"]


def names(rows):
    ends = ([row["text"][row[role]["start"] : row[role]["end"]] for role in ("subject", "object")] for row in rows)
    return sorted(map(tuple, ends))


@pytest.fixture
def imported(make_project, tmp_path):
    def make(text, **settings):
        settings = {"votes": 1, "batches__enabled": False} | settings
        project = make_project(0, preset="base", template="entities-relations", **settings)
        (tmp_path / "a.txt").write_text(text)
        import_files(project, "text", ImportRequest([tmp_path / "a.txt"]))
        return project

    return make


def decide(project, text, fields):
    with project.write() as tx:
        item = next(item for item, record in list(tx.items.all()) if record["text"] == text and "object" not in record)
        tx.items.adjudicate(item, fields)


def test_raw_text_becomes_relations_with_no_export_between(imported, gated):
    project = imported("Dr. Bo went to\nRome. It rained. Eve met Di in London.")
    assert [step.stage for step in ask(project, answer, 20)] == ["entities"] * 3 + ["relations"] * 3
    assert names(labels := table(project, "labels")) == [("Bo", "Rome"), ("Di", "London"), ("Eve", "London")]
    assert {(row["document"], *row["relations"]) for row in labels} == {("a.txt", "travel")}
    assert sorted(len(row["spans"]) for row in table(project, "entities")) == [0, 2, 3]
    assert json.loads(gated("status", project.path, "--json").output)["left_behind"]["found"] == 3
    assert "Imported 0 items" in gated("import", project.path, "text", project.path.parent / "a.txt").output


def test_pairs_follow_an_adjudication_and_keep_their_labels(imported):
    text = "Bo went from Rome to London."
    project = imported(text)
    ask(project, lambda step: answer(step, "London"), 5)
    decide(project, text, {"spans": spans(text)})
    assert (names(table(project, "labels")), names(table(project, "unresolved"))) == (
        [("Bo", "Rome")],
        [("Bo", "London")],
    )
    decide(project, text, {"spans": spans(text, "Rome")})
    assert (table(project, "labels"), names(table(project, "unresolved"))) == ([], [("Bo", "London")])
    decide(project, text, None)
    assert names(table(project, "unresolved")) == [("Bo", "Rome")]


def test_removing_a_sentence_removes_its_pairs_but_for_a_decided_one(imported):
    project = imported("Bo went from Rome to London. Eve saw Rome.", shuffle=False)
    ask(project, answer, 2)
    with project.write() as tx:
        (sentence, _), _, (pair, record), *_ = list(tx.items.all())
        tx.items.adjudicate(pair, {"relations": ["travel"]})
        tx.items.remove(sentence)
    assert names(table(project, "labels")) == names([record])
    assert names(table(project, "unresolved")) == [("Eve", "Rome")]


def test_replacing_the_unshown_items_keeps_the_pairs_of_marked_sentences(imported, tmp_path):
    project = imported("Bo saw Rome. It rained.", shuffle=False)
    ask(project, answer, 1)
    (tmp_path / "b.txt").write_text("Bo saw Rome. It snowed.")
    import_files(project, "text", ImportRequest([tmp_path / "b.txt"], replace=True))
    waiting = sorted((row["text"], "object" in row) for row in table(project, "unresolved"))
    assert waiting == [("Bo saw Rome.", True), ("It snowed.", False)]


def test_the_votes_left_count_the_pairs_to_come(imported):
    project = imported("Bo met Di in Rome. Eve met Di in Rome. Eve met Bo in Rome.")
    ask(project, answer, 1)
    with project.read() as tx:
        assert figures.work_out(tx).votes_left == 2 + 3 * 2


def test_entities_that_workers_agree_on_go_ahead_while_the_rest_waits(imported):
    project = imported("Bo went from Rome to London.", votes=2)
    ask(project, answer, 1, "a")
    ask(project, lambda step: answer(step, "London"), 1, "b")
    assert names(row for row in table(project, "unresolved") if "object" in row) == [("Bo", "Rome")]


def test_likely_pairs_go_before_more_sentences_and_unlikely_ones_last(imported):
    far = "London is a long way off, and nobody here has ever been known to mention it to Eve."
    project = imported(f"{far} Bo saw Rome. Di saw Rome.", shuffle=False, pairing__stay=1, pairing__likely=0.5)
    asked = [(step.stage[0], step.text[:2]) for step in ask(project, answer, 9)]
    assert asked == [("e", "Lo"), ("e", "Bo"), ("r", "Bo"), ("e", "Di"), ("r", "Di"), ("r", "Lo")]


def test_gold_of_both_kinds_is_imported_and_nobody_is_paid_for_it(imported, gated, tmp_path):
    texts = [f"Bo saw Rome on day {number}." for number in range(300)]
    project = imported(" ".join(texts))
    pair = {"text": texts[0], "subject": "Bo", "object": "Rome", "relations": ["travel"]}
    gold = write_jsonl(tmp_path / "gold.jsonl", [pair, *({"text": text, "spans": spans(text)} for text in texts)])
    gated("import", project.path, "gold", gold)
    gated("import", project.path, "gold", gold)
    assert (len(table(project, "labels")), len(table(project, "unresolved"))) == (1, 299)
    assert project.next_step("w").stage == "relations"


def test_the_relations_types_are_what_workers_mark(imported, make_project, tmp_path):
    relation = '[[relations]]\nname = "{}"\nsubject_types = ["{}"]\nobject_types = ["{}"]\n'.format
    (own := tmp_path / "own.toml").write_text(relation("visits", "Peop", "Loc"))
    project = imported("Bo met Di in Rome.", label_set=str(own))
    ask(project, answer, 1)
    assert {(row["subject"]["type"], row["object"]["type"]) for row in table(project, "unresolved")} == {
        ("Peop", "Loc")
    }
    (project.path / "labels.toml").write_text(own.read_text().replace('["Loc"]', '["Loc", "Peop"]'))
    project.reload()
    jobs()[0].run(project)
    assert len(table(project, "unresolved")) == 4

    own.write_text(relation("takes", "PERSON", "DRUG"))
    project = make_project(0, preset="adaptive", template="entities-relations", label_set=str(own))
    assert project.config.stages["entities"].names == ["PERSON", "DRUG"]
    assert any(problem.fatal and "entities" in problem.message for problem in check(project))


def test_a_worker_goes_from_a_pair_to_a_sentence_in_the_editor(imported, serve, open_tab):
    project = imported("Bo saw Rome. It rained.", shuffle=False)
    ask(project, answer, 1, "other")
    serve(project)
    tab = open_tab(*invite(project, "w"))
    tab.wait()
    tab.tick(["travel"])
    assert tab.advance() == "question"
    tab.page.locator("#gi-nothing").check()
    assert tab.advance() == "finished"
    assert ([row["relations"] for row in table(project, "labels")], tab.errors) == ([["travel"]], [])


def test_a_stage_gets_no_script_of_the_other_stages_control(imported):
    template = imported("Bo saw Rome.").config.template
    assert ["editor-spans.js" in template.files_unused_in(stage) for stage in template.stages] == [True, False]
