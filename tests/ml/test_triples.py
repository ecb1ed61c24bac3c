"""Raw text goes in, and triples come out: on the command line, and as Label Studio's spans and arrows."""

import csv
import itertools
import json
import random
import tracemalloc
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.crowd import write_jsonl
from support.documents import NAMES, ruler

from gated import Row
from gated.cli import main
from ml_backend.app import ModelFile, create_app
from ml_backend.commands._shared import read_model
from ml_backend.examples import Example, Text
from ml_backend.passages import read_passages, split_document
from ml_backend.triples.finders import closed_up, type_pairs
from task_templates.controls.spans import Span

PHRASES = {"was born in": ["born_in"], "moved to": ["lives_in"], "wrote about": []}
ARTICLE = "🎉 News\r\n\r\nAda\r\nLovelace was born in  London.\tBo wrote about Rome.\r\nEve moved to Zürich.\r\n"
FOUND = [("Ada\r\nLovelace", "born_in", "London"), ("Eve", "lives_in", "Zürich")]
CONFIG = """<View><Relations><Relation value="per:born in"/><Relation value="founded"/></Relations>
<Labels name="label" toName="text">
<Label value="Organization"/><Label value="Person"/><Label value="Location"/></Labels>
<Text name="text" value="$body"/></View>"""


def pairs():
    for person, phrase, place in itertools.product(NAMES["PERSON"], PHRASES, NAMES["GPE"]):
        text = f"{person} {phrase} {place}."
        subject, target = {"start": 0, "end": len(person)}, {"start": text.rindex(place), "end": len(text) - 1}
        ends = {"subject": subject | {"type": "Peop"}, "object": target | {"type": "Loc"}}
        yield {"text": text, "relations": PHRASES[phrase]} | ends


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Has a model with a finder, one without, and an article."""
    folder = tmp_path_factory.mktemp("triples")
    train = ["train", "--labelled", str(write_jsonl(folder / "pairs.jsonl", pairs())), "--encoder", "none"]
    for name, *options in (["own"], ["bare", "--no-finder"]):
        assert not CliRunner().invoke(main, [*train, "--parser", "none", "-o", str(folder / name), *options]).exit_code
    (folder / "article.txt").write_bytes(ARTICLE.encode("utf-8-sig"))
    return folder


def printed(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def named(rows):
    return [(row["subject"]["text"], row["relation"], row["object"]["text"]) for row in rows]


def test_an_article_gives_triples_with_offsets_into_the_file(gated, folder):
    rows = printed(gated("predict", folder / "own", folder / "article.txt"))
    assert named(rows) == FOUND
    for row in rows:
        assert (row["document"], row["subject"]["type"]) == ("article.txt", "Peop")
        assert ARTICLE[row["sentence_start"] : row["sentence_end"]] == row["sentence"]
        assert all(ARTICLE[one["start"] : one["end"]] == one["text"] for one in (row["subject"], row["object"]))
        assert 0 < row["confidence"] <= 1


def test_tables_and_several_files_are_documents_too(gated, folder, tmp_path):
    (tmp_path / "a.csv").write_text("id,text,year\nd1,Bo slept. Bo moved to Rome.,1999\n")
    gated("predict", folder / "own", tmp_path / "a.csv", folder / "article.txt", "-o", tmp_path / "out.csv")
    first, *rest = csv.DictReader((tmp_path / "out.csv").open(newline=""))
    assert [first[name] for name in ("document", "year", "subject", "subject_start")] == ["d1", "1999", "Bo", "10"]
    assert len(rest) == 2
    mixed = gated("predict", folder / "own", tmp_path / "a.csv", folder / "pairs.jsonl", fails=True)
    assert "a.csv is raw text" in mixed.output


def test_label_studios_tasks_are_documents_and_marked_lines_are_not(gated, folder, tmp_path):
    (tmp_path / "tasks.json").write_text('[{"id": 7, "data": {"text": "Bo moved to Rome."}}]')
    assert [row["document"] for row in printed(gated("predict", folder / "own", tmp_path / "tasks.json"))] == [7]
    (tmp_path / "marked.txt").write_text("<e1>Bo</e1> moved to <e2>Rome</e2>.")
    assert "header" in gated("predict", folder / "own", tmp_path / "marked.txt", fails=True).output


def test_the_finder_also_learns_tokenised_text_as_people_write_it():
    spans = (Span(0, 2, "P"), Span(13, 17, "L"), Span(20, 26, "L"))
    item, answer = closed_up(Example(Text("Bo 's home ( Rome , Calif. ) is .5 km off ."), spans))
    assert item.text == "Bo's home (Rome, Calif.) is .5 km off."
    assert [item.text[start:end] for start, end, _ in answer] == ["Bo", "Rome", "Calif."]


def test_a_model_without_a_finder_takes_a_pipeline_and_its_own_names_for_types(gated, folder):
    rows = printed(gated("predict", folder / "bare", folder / "article.txt", "--pipeline", ruler(folder)))
    assert (named(rows), rows[0]["object"]["type"]) == (FOUND, "Loc")


def test_the_types_of_an_older_model_file_are_recovered(folder):
    model = read_model(folder / "bare", None)
    object.__setattr__(model.kind, "types", ())
    assert type_pairs(model) == ["Peop|Loc"]


def test_text_in_another_language_is_refused(gated, folder, tmp_path):
    (tmp_path / "de.txt").write_text("Ada Lovelace wurde in London geboren und lebte dort sehr viele Jahre lang. " * 5)
    refusal = gated("predict", folder / "bare", tmp_path / "de.txt", "--pipeline", ruler(folder), fails=True)
    assert 'language "de", or name a --pipeline' in refusal.output


def test_a_foreign_quotation_does_not_make_a_document_foreign(gated, folder, tmp_path):
    train = "train", "--labelled", folder / "pairs.jsonl", "--encoder", "none", "--parser", "none", "--no-finder"
    gated(*train, "--language", "en", "-o", tmp_path / "model")
    english = "".join(f"It rained all through day {day}, and nobody went out.\n\n" for day in range(5))
    german = f"Bo wohnte in Rome, {'und das war für ihn eine sehr schöne und glückliche Zeit, ' * 4}sagt man."
    (article := tmp_path / "article.txt").write_text(english + german)
    gated("predict", tmp_path / "model", article, "--pipeline", ruler(folder))
    article.write_text(german)
    refusal = gated("predict", tmp_path / "model", article, "--pipeline", ruler(folder), fails=True).output
    assert 'language "de"' in refusal and "--pipeline" not in refusal


def test_evaluate_scores_end_to_end_by_exact_spans(gated, folder, tmp_path):
    right, wrong = [pair for pair in pairs() if pair["relations"]][:2]
    wrong["subject"]["end"] = 3
    test = write_jsonl(tmp_path / "test.jsonl", [right, wrong])
    scores = json.loads(gated("evaluate", folder / "own", test, "--json").stdout)["end_to_end"]
    assert (scores["micro_f1"], scores["strict_micro_f1"]) == (0.5, 0.5)
    assert "exact spans" in gated("evaluate", folder / "own", test).stdout
    assert "End to end" not in gated("evaluate", folder / "bare", test).stdout


def test_the_backend_draws_spans_and_arrows_in_the_configs_names(folder):
    client = create_app(ModelFile(folder / "own")).test_client()
    tasks = [{"data": {"body": ARTICLE}}, {"data": {}}, {"data": {"body": ""}}]
    found, unread, empty = client.post("/predict", json={"tasks": tasks, "label_config": CONFIG}).json["results"]
    spans = {entry["id"]: entry["value"] for entry in found["result"] if entry["type"] == "labels"}
    (arrow,) = (entry for entry in found["result"] if entry["type"] == "relation")
    assert all(ARTICLE[span["start"] : span["end"]] == span["text"] for span in spans.values())
    assert [spans[arrow[end]]["labels"] for end in ("from_id", "to_id")] == [["Person"], ["Location"]]
    assert (arrow["labels"], spans[arrow["to_id"]]["text"]) == (["per:born in"], "London")
    assert "`body`" in unread["detail"]
    assert empty["result"] == []


def test_sentences_map_back_to_any_document():
    rng = random.Random(0)
    parts = [
        "Bo",
        "went",
        "𝒳",
        "home.",
        "Yes!",
        "你好。",
        " ",
        " ",
        "  ",
        "\n",
        "\r\n",
        "\r",
        "\n\n",
        "\t",
        "\u00a0",
        "\u2028",
    ]
    for size in [*range(60), 30_000]:
        text, words = "".join(rng.choices(parts, k=size)), []
        for passage in split_document(Row(Path("a"), 1, {}), text, "en"):
            for start, end in passage.sentences("en"):
                first, last, saved = passage.original(start, end)
                assert (text[first:last], saved.split()) == (saved, passage.text[start:end].split())
                words += saved.split()
        assert "".join(words) == "".join(text.split())


def test_memory_does_not_grow_with_a_file_of_one_line(tmp_path):
    def peak(sentences):
        (path := tmp_path / "long.txt").write_text("Bo moved to Rome in the spring of that year. " * sentences)
        passages = read_passages([path], {}, "mul", "")
        next(passages)
        tracemalloc.start()
        assert max(len(passage.text) for passage in passages) < 50_000
        return tracemalloc.get_traced_memory()[1], tracemalloc.stop()

    assert peak(20_000)[0] < 2 * peak(4_000)[0]
