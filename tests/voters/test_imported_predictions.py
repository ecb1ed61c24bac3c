"""`gated import DIR predictions FILE --voter NAME`."""

import json

import pytest
from support.crowd import Annotator, item, made_up_truth, table, write_jsonl

from gated import History, ImportRequest, InputError, import_files
from gi_plugins.voters.importing import cast_waiting


def predict(project, tmp_path, rows, voter="bot"):
    path = write_jsonl(tmp_path / "predictions.jsonl", rows)
    return import_files(project, "predictions", ImportRequest([path], voter=voter))


def right_rows(count, **more):
    return [{"id": f"s{n}", "relations": made_up_truth(item(n)["text"]), **more} for n in range(count)]


def tasks(project):
    with project.read() as tx:
        return [task for entry in tx.items.with_tasks() for task in entry.tasks]


def test_a_csv_file_becomes_votes_with_their_confidence(make_project, gated, tmp_path):
    project = make_project(3, preset=None)
    (path := tmp_path / "p.csv").write_text("ID,Relations,Confidence\ns0,lived_in|travel,0.123456\ns1,none,\n")
    assert "2 items and 0 gold" in gated("import", project.path, "predictions", path, "--voter", "bot").output
    assert "2 were there already" in gated("import", project.path, "predictions", path, "--voter", "bot").output
    with project.read() as tx:
        stage, votes = tx.config.stages["relations"], list(tx.votes.of_stage("relations"))
        assert [vote.value for vote in votes] == [["lived_in", "travel"], []]
        assert [tx.hook.stated_confidence(tx=tx, stage=stage, vote=vote) for vote in votes] == [0.123456, None]
        assert (tx.workers.all(), tx.ledger.spent()) == ([], 0)
    assert not any(json.loads(gated("status", project.path, "--json").output)["workers"].values())


@pytest.mark.parametrize("votes", ["adaptive", 1, 3])
def test_three_copies_of_a_model_settle_nothing_and_count_once(make_project, tmp_path, votes):
    one, three = (make_project(6, preset="base", votes=votes, consent__enabled=False) for _ in range(2))
    for project, names in ((one, "a"), (three, "abc")):
        for name in names:
            predict(project, tmp_path, right_rows(6), name)
        assert {task.state for task in tasks(project)} == {"open"}
        for name in ("ann", "bob", "cy"):
            Annotator(project, name).run()
        assert {task.state for task in tasks(project)} == {"settled"}
    assert [task.votes - 2 for task in tasks(three)] == [task.votes for task in tasks(one)]
    assert [row["confidence"] for row in table(three, "labels")] == pytest.approx(
        [row["confidence"] for row in table(one, "labels")], abs=0.03
    )


def test_a_model_is_scored_on_gold_but_is_no_witness_against_gold_or_workers(make_project, tmp_path):
    project = make_project(4, preset=None)
    gold = [item(n) | {"relations": made_up_truth(item(n)["text"])} for n in (0, 100, 101)]
    import_files(project, "gold", ImportRequest([write_jsonl(tmp_path / "gold.jsonl", gold)]))
    rows = [*right_rows(4), {"id": "s100", "relations": ["travel"]}, {"id": "s101", "relations": ["travel"]}]
    assert "3 items and 3 gold" in predict(project, tmp_path, rows)
    with project.read() as tx:
        assert [mark.right for mark in tx.gold.marks(tx.workers.find("bot").id)] == [True, True, False]
        panel = next(panel for found in tx.hook.overview_panels(tx=tx) for panel in found if panel.title == "Models")
        assert panel.content[0].rows == [("bot", 3, 2 / 3)]
        history = History(tx)
        assert history.gold_answers("relations") == history.first_tries("relations") == []
        assert history.recent_votes("relations", 100) == []


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"id": "nobody", "relations": []}, "no item or gold 'nobody'"),
        ({"id": "s1", "relations": ["flew_to"]}, "flew_to"),
        ({"id": "s1"}, "an answer in `relations`"),
        ({"id": "s1", "relations": [], "confidence": 87}, "from 0 to 1"),
        ({"id": "s1", "relations": [], "confidence": "nan"}, "from 0 to 1"),
        ({"id": "s0", "relations": ["travel"]}, "another prediction"),
    ],
)
def test_one_bad_row_imports_nothing(make_project, tmp_path, row, cause):
    project = make_project(2, preset="base")
    with pytest.raises(InputError, match=f"line 2: .*{cause}(?s:.*)Nothing was imported"):
        predict(project, tmp_path, [*right_rows(1), row])
    with project.read() as tx:
        assert tx.workers.voters() == []


def test_the_voter_must_be_named_and_be_no_person(make_project, gated, tmp_path):
    project = make_project(2, preset="base")
    project.next_step("ann")
    path = write_jsonl(tmp_path / "p.jsonl", right_rows(2))
    assert "--voter" in gated("import", project.path, "predictions", path, fails=True).output
    assert "role worker" in gated("import", project.path, "predictions", path, "--voter", "ann", fails=True).output
    assert "only predictions" in gated("import", project.path, "items", path, "--voter", "bot", fails=True).output


@pytest.mark.parametrize("template", ["choices", "elicitation", "entities", "entity-check", "relations-clustered"])
def test_every_template_takes_predictions_written_as_its_gold_is(make_project, tmp_path, template):
    project = make_project(0, preset=None, template=template)
    field, rows = project.config.template.answer_field, table(project, "gold")[:6]
    rows = [row | {"id": f"copy{n}", "text": row["text"] + " "} for n, row in enumerate(rows)]
    items = [{name: value for name, value in row.items() if name != field} for row in rows]
    import_files(project, "items", ImportRequest([write_jsonl(tmp_path / "items.jsonl", items)]))
    assert "Imported bot's predictions" in predict(project, tmp_path, [{"id": r["id"], field: r[field]} for r in rows])
    cast_waiting(project)
    assert sum(task.votes for task in tasks(project)) >= 3
    assert {task.state for task in tasks(project)} == {"open"}


def test_without_a_voter_clustered_predictions_still_order_the_items(make_project, tmp_path):
    project = make_project(0, preset="base", template="relations-clustered")
    row = table(project, "gold")[0]
    row |= {"id": "old", "text": row["text"] + " "}
    import_files(project, "items", ImportRequest([write_jsonl(tmp_path / "items.jsonl", [row])]))
    assert "Compared 1 models" in predict(project, tmp_path, [{"id": "old", "prediction": row["relations"]}], None)
    assert not any(task.votes for task in tasks(project))
