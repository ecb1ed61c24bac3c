import io
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.crowd import table, write_jsonl

from task_templates.entities.formats import write_conll
from task_templates.shared.span_fields import from_tokens

SHARED = Path(__file__).parents[3] / "shared" / "data"
TEXT = "🎉 Ada Byron left New York ."
SPANS = [{"start": 2, "end": 11, "label": "person"}, {"start": 17, "end": 25, "label": "location"}]
TOKENS = TEXT.split()
STUDIO = [{"type": "labels", "value": {"start": s["start"], "end": s["end"], "labels": [s["label"]]}} for s in SPANS]


def conll(tags, between="\t", end="\n"):
    return "".join(f"{token}{between}{tag}{end}" for token, tag in zip(TOKENS, tags.split(), strict=True))


FILES = {
    "ours.jsonl": json.dumps({"text": TEXT, "spans": SPANS[::-1]}),
    "spacy.jsonl": json.dumps({"text": TEXT, "entities": [[2, 11, "PERSON"], [17, 25, "GPE"]]}),
    "doc.json": json.dumps([{"text": TEXT, "ents": SPANS}]),
    "tokens.jsonl": json.dumps({"tokens": TOKENS, "ner_tags": ["O", "B-PER", "I-PER", "O", "B-LOC", "I-LOC", "O"]}),
    "studio.json": json.dumps([{"id": 1, "data": {"text": TEXT}, "annotations": [{"result": STUDIO}]}]),
    "marked.csv": "Marked;Explanation\r\n🎉 [Ada Byron](Person) left [New York](Place) .;Two names.\r\n",
    "excel.txt": f"Our gold\nText\tSpans\n{TEXT}\t{json.dumps(SPANS)}\n",
    "muc.txt": '🎉 <ENAMEX TYPE="PERSON">Ada Byron</ENAMEX> left <ENAMEX TYPE="LOCATION">New York</ENAMEX> .\n\n',
    "iob2.conll": conll("O B-person I-person O B-location I-location O"),
    "iob1.txt": "-DOCSTART- -X- O O\r\n\r\n" + conll("O I-PER I-PER O I-LOC I-LOC O", " NN I-NP ", "\r\n"),
    "bilou.tsv": "\ufeff# sentence 1\n" + conll("O B-PER L-PER O B-LOC L-LOC O") + "\n\n",
}


@pytest.fixture
def project(make_project):
    return make_project(0, "base", "entities")


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_gold(project, gated, tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name].encode())
    gated("import", project.path, "gold", tmp_path / name, "--replace")
    assert [(row["text"], row["spans"]) for row in table(project, "gold")] == [(TEXT, SPANS)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "Ada", "spans": [[0, 9, "person"]]}', "line 1: a span runs from 0 to 9"),
        (
            "a.jsonl",
            '{"text": "🎉 Ada x", "spans": [{"start": 3, "end": 6, "label": "person", "text": "Ada"}]}',
            "code points",
        ),
        ("a.jsonl", '{"text": "Ada", "spans": [[0, 3, "person"], [1, 2, "group"]]}', "overlap"),
        ("a.jsonl", '{"text": "Ada", "spans": 3}', "`spans` is not a list"),
        ("a.jsonl", '{"text": "Ada"}', "no `spans` field"),
        ("a.jsonl", '{"tokens": ["Ada"], "ner_tags": [1]}', "is not O, B-LABEL or I-LABEL"),
        ("a.conll", "Ada\tB-person\n\nleft\tO\ntown\n", "line 3: the tag 'town'"),
        ("a.json", '[{"data": {"text": "Ada"}, "annotations": [{}]}]', "not a Label Studio task"),
        ("a.csv", 'text,spans\nAda,"[0, 3"\n', "`spans` is not JSON"),
    ],
)
def test_a_faulty_file_is_refused_with_the_place_and_cause(project, gated, tmp_path, name, content, message):
    (tmp_path / name).write_text(content, "utf-8")
    assert message in gated("import", project.path, "gold", tmp_path / name, fails=True).output


def test_a_text_file_has_an_item_a_line(project, gated, tmp_path):
    (tmp_path / "lines.txt").write_text("Ada left, at last.\n\n[breaking] Bo came\n")
    gated("import", project.path, "items", tmp_path / "lines.txt")
    assert [row["text"] for row in table(project, "unresolved")] == ["Ada left, at last.", "[breaking] Bo came"]


@pytest.fixture
def labelled(project, gated, tmp_path):
    """The text is an item and a gold, and so has its label."""
    file = write_jsonl(tmp_path / "one.jsonl", [{"id": "t", "text": TEXT, "spans": SPANS, "source": "a diary"}])
    gated("import", project.path, "gold", file, "--replace")
    gated("import", project.path, "items", file)
    return project


@pytest.mark.parametrize("format_name", ["jsonl", "csv", "conll", "spacy", "label-studio"])
def test_each_export_reads_back(labelled, make_project, gated, tmp_path, format_name):
    other, file = make_project(0, "base", "entities"), tmp_path / "labels"
    gated("export", labelled.path, "labels", "-o", file, "--format", format_name)
    gated("import", other.path, "gold", file, "--replace")
    assert [(row["text"], row["spans"]) for row in table(other, "gold")] == [(TEXT, SPANS)]


def test_spacy_takes_the_export(labelled, gated):
    spacy = pytest.importorskip("spacy")
    row = json.loads(gated("export", labelled.path, "labels", "--format", "spacy").stdout)
    example = spacy.training.Example.from_dict(spacy.blank("en")(row["text"]), {"entities": row["entities"]})
    assert [(name.text, name.label_) for name in example.reference.ents] == [
        ("Ada Byron", "person"),
        ("New York", "location"),
    ]


def test_the_labels_feed_a_relations_project(labelled, make_project, gated, tmp_path):
    relations = make_project(0, "base")
    gated("export", labelled.path, "labels", "-o", tmp_path / "names.jsonl")
    assert "Imported 1 items" in gated("import", relations.path, "items", tmp_path / "names.jsonl").output
    data = relations.next_step("w").data
    assert (data["subject"]["text"], data["object"]["text"]) == ("Ada Byron", "New York")
    [row] = table(relations, "unresolved")
    assert (row["id"], row["source"], row["subject"]["type"]) == ("t-1-2", "a diary", "PERSON")


def as_conll(text, *spans):
    file = io.StringIO()
    write_conll([{"text": text, "spans": [dict(zip(("start", "end", "label"), s, strict=True)) for s in spans]}], file)
    return [tuple(line.split("\t")) for line in file.getvalue().split("\n") if line]


def test_conll_splits_raw_text_at_punctuation_and_at_the_ends_of_spans():
    tokens, tags = zip(*as_conll("“Ada's U.S. trip,” Bo said.", (1, 4, "a b"), (7, 11, "c")), strict=True)
    assert " ".join(tokens) == "“ Ada 's U.S. trip , ” Bo said ."
    assert " ".join(tags) == "O B-a_b O B-c O O O O O O"
    assert as_conll("去北京", (1, 3, "c")) == [("去", "O"), ("北", "B-c"), ("京", "I-c")]


@given(
    st.lists(
        st.tuples(st.text("ab.,(🎉", min_size=1, max_size=4), st.sampled_from(["O", "B-x", "I-x", "B-y", "I-y"])),
        min_size=1,
    )
)
def test_conll_keeps_every_character_and_span(pairs):
    record = from_tokens(*map(list, zip(*pairs, strict=True)))
    again = from_tokens(*map(list, zip(*as_conll(record["text"], *(s.values() for s in record["spans"])), strict=True)))

    def squeezed(one):
        return [
            (
                one["text"][: s["start"]].replace(" ", ""),
                one["text"][s["start"] : s["end"]].replace(" ", ""),
                s["label"],
            )
            for s in one["spans"]
        ]

    assert squeezed(again) == squeezed(record)


@pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared/data")
@pytest.mark.parametrize(
    ("file", "count"),
    [
        ("spans/wnut17/sentences.jsonl", "5,690"),
        ("spans/snips/sentences.jsonl", "14,484"),
        ("exports/leoka_3_annotators.json", "30"),
    ],
)
def test_real_files_import_as_they_are(project, gated, file, count):
    assert f"Imported {count} items" in gated("import", project.path, "items", SHARED / file).output
