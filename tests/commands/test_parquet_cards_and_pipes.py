"""Parquet in and out, the data set card, and standard input."""

import io
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from click.testing import CliRunner
from support.crowd import Annotator, table
from support.relabelling import change, label_set, reading, texts, work

from gated.cli import main
from gated.files.parquet import read_parquet
from gated.files.parquet_writing import write_parquet


def features(path):
    """Read what `datasets` reads: the metadata of the schema as Arrow has it."""
    return json.loads(pq.read_schema(path).metadata[b"huggingface"])["info"]["features"]


def piped(content, *arguments, fails=False):
    result = CliRunner().invoke(main, [*map(str, arguments)], input=content, catch_exceptions=False)
    assert (result.exit_code != 0) == fails, result.output
    return result.output


@pytest.fixture
def pets(make_project, tmp_path):
    items = [one | {"label": "theirs"} for one in texts("fish", "cat")]
    project = make_project(items, "base", "choices", label_set(tmp_path / "pets.toml", ["cat", "dog", "fish"]), votes=1)
    work(project, "ada", reading())
    return project


def test_labels_are_numbers_whose_names_are_in_the_file(pets, gated, tmp_path):
    gated("export", pets.path, "labels", "-o", path := tmp_path / "labels.parquet")
    names = {"_type": "ClassLabel", "names": ["cat", "dog", "fish"]}
    assert (features(path)["label"], features(path)["labels"]["feature"]) == (names, names)
    rows = pq.read_table(path).to_pylist()
    assert [(row["label"], row["labels"], row["old_label"]) for row in rows] == [(2, [2], "theirs"), (0, [0], "theirs")]


@pytest.mark.parametrize("template", ["relations", "entities", "config"])
def test_gold_comes_back_from_parquet_as_it_was(make_project, gated, tmp_path, template):
    project = make_project(0, "base", template, "preference" if template == "config" else None)
    field, before = project.config.template.answer_field, table(project, "gold")
    gated("export", project.path, "gold", "-o", path := tmp_path / "gold.parquet")
    assert "ClassLabel" in json.dumps(features(path))
    gated("import", project.path, "gold", path, "--replace")
    assert [row[field] for row in table(project, "gold")] == [row[field] for row in before] and before


def test_every_table_can_be_written_even_when_it_is_empty(make_project, gated, tmp_path):
    Annotator(project := make_project(3), "ada").run()
    for name in ("labels", "unresolved", "answers", "workers", "payments", "gold-answers", "reports"):
        gated("export", project.path, name, "-o", path := tmp_path / f"{name}.parquet")
        assert pq.read_table(path).num_rows == len(table(project, name))


@pytest.mark.parametrize("seed", range(10))
def test_any_json_reads_back(tmp_path, seed):
    rng = random.Random(seed)

    def value(kind, depth=0):
        kind = kind if rng.random() < 0.9 else rng.randrange(8)
        if kind > 5 and depth < 3:
            return [value(seed % 8, depth + 1) for _ in range(rng.randrange(3))] if kind == 6 else {"a": value(1, 3)}
        return [None, "=é\n", rng.randrange(9), rng.random(), True, 2**70, {}, []][kind]

    rows = [{f"c{kind}": value(kind) for kind in range(8)} for _ in range(4)]
    with (path := tmp_path / "any.parquet").open("wb") as file:
        write_parquet(rows, file)
    assert list(read_parquet(path)) == rows


def test_names_are_read_at_any_depth(tmp_path):
    kind = {"_type": "ClassLabel", "names": ["person", "place"]}
    described = {
        "spans": {"_type": "List", "feature": {"label": kind}},
        "parts": {"tags": {"_type": "List", "feature": kind}},
    }
    rows = pa.Table.from_pylist([{"spans": [{"start": 0, "label": 1}], "parts": {"tags": [0, 1]}}])
    pq.write_table(
        rows.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": described}})}),
        tmp_path / "x.parquet",
    )
    assert list(read_parquet(tmp_path / "x.parquet")) == [
        {"spans": [{"start": 0, "label": "place"}], "parts": {"tags": ["person", "place"]}}
    ]


def test_the_card_has_the_hub_s_front_matter_and_the_report_s_facts(pets, gated, tmp_path):
    change(pets, {"cat": {"title": "Cat | <b>", "definition": "<script>x</script>"}}, renamed={"fish": "carp"})
    gated("report", pets.path, "-o", path := tmp_path / "README.md")
    _, front, body = path.read_text().split("---\n", 2)
    assert yaml.safe_load(front) | {"tags": []} == {
        "pretty_name": pets.config.project.title,
        "language": ["en"],
        "annotations_creators": ["crowdsourced"],
        "task_categories": ["text-classification"],
        "size_categories": ["n<1K"],
        "tags": [],
    }
    assert "2 of 2 items have a label" in body and "fish is renamed carp" in body
    assert r"| Cat \| \<b\> | 1 | 50.0% |" in body
    assert "<script>" not in body and "ada" not in body.split()


def parquet_bytes():
    pq.write_table(pa.table({"id": ["a"], "text": ["One, two"]}), file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        b'id,text\na,"One, two"\n',
        "id\ttext\r\na\tOne, two\r\n".encode("utf-16"),
        b'{"id":"a","text":"One, two"}\n',
        parquet_bytes(),
    ],
    ids=["csv", "utf-16", "jsonl", "parquet"],
)
def test_an_import_reads_standard_input(make_project, content):
    project = make_project(0, "base", "choices", "classify-a-text")
    assert "Imported 1 item" in piped(content, "import", project.path, "items", "-")
    assert [(row["id"], row["text"]) for row in table(project, "unresolved")] == [("a", "One, two")]


def test_a_fault_in_standard_input_is_named_so(pets):
    assert "Error: standard input, line 2: " in piped(
        "text,labels\nHi,wolf\n", "import", pets.path, "gold", "-", fails=True
    )
    assert "Standard input is empty" in piped("", "import", pets.path, "items", "-", fails=True)
    assert "only once" in piped("text\nHi\n", "import", pets.path, "items", "-", "-", fails=True)


def test_votes_are_aggregated_from_standard_input_into_parquet(tmp_path):
    piped(
        "item,worker,label\n1,a,x\n1,b,x\n2,a,y\n2,b,y\n", "aggregate", "-", "-o", path := tmp_path / "labels.parquet"
    )
    assert [row["label"] for row in read_parquet(path)] == ["x", "y"]
