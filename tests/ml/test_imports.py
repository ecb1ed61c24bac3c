import subprocess
import sys

import pytest
import spacy
from support.crowd import table, write_jsonl
from support.extraction import sentence

NAMES = {"PERSON": ["Ada Lovelace", "Bo"], "GPE": ["London", "Zürich"], "DATE": ["1815"], "FAC": ["Big Ben"]}


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    nlp, folder = spacy.blank("en"), tmp_path_factory.mktemp("pipeline")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": k, "pattern": name} for k in NAMES for name in NAMES[k]])
    nlp.to_disk(folder)
    return str(folder)


@pytest.fixture
def load(gated, tmp_path):
    def run(project, kind, name, content, *options, fails=False):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return gated("import", project.path, kind, tmp_path / name, *options, fails=fails).output

    return run


def pairs(project):
    return [
        tuple(row["text"][row[role]["start"] : row[role]["end"]] for role in ("subject", "object"))
        for row in table(project, "unresolved")
    ]


def distant(project):
    return {row["id"]: row.get("distant") for row in table(project, "unresolved")}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_becomes_the_pairs_that_fit_a_relation(make_project, pipeline, load, encoding):
    project = make_project(0, candidates__pipeline=pipeline)
    text = "🎉 Ada\r\nLovelace was born in London in 1815. Bo slept. Zürich saw Bo.\r\n\r\nBo\r\n\r\nLondon"
    assert "Imported 2 items" in load(project, "text", "a.txt", text.encode(encoding))
    assert pairs(project) == [("Ada Lovelace", "London"), ("Bo", "Zürich")]
    first = table(project, "unresolved")[0]
    assert (first["text"], first["document"]) == ("🎉 Ada Lovelace was born in London in 1815.", "a.txt")
    assert first["object"]["type"] == "LOCATION"
    assert "Imported 0 items" in load(project, "text", "copy.txt", text)


def test_documents_in_a_table_keep_their_fields(make_project, pipeline, load):
    project = make_project(0, candidates__pipeline=pipeline, candidates__types=["FAC=LOCATION"])
    load(project, "text", "a.csv", "id,Body,year\nd7,Bo saw Big Ben.,1999\n", "--column", "text=Body")
    assert [(row["document"], row["year"]) for row in table(project, "unresolved")] == [("d7", "1999")]


def test_a_list_of_names_is_left_out_and_counted(make_project, pipeline, load):
    project = make_project(0, candidates__pipeline=pipeline)
    assert "1 sentences have too many" in load(project, "text", "a.txt", "Bo in London. " + "Bo, London, " * 30)
    assert len(pairs(project)) == 1


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "Bo saw Big Ben.", "The pipeline found: PERSON, FAC"),
        ("a.txt", "Bo in London " * 9_000, "over 100,000 characters"),
        ("a.jsonl", '{"text": "Bo in London."}\n{"body": "x"}', "line 2: it has no `text`"),
    ],
    ids=["no pairs", "overlong", "no text"],
)
def test_text_that_cannot_be_used_imports_nothing(make_project, pipeline, load, name, content, message):
    project = make_project(0, candidates__pipeline=pipeline)
    assert message in load(project, "text", name, content, fails=True)
    assert not pairs(project)


def test_a_missing_pipeline_is_named(make_project, load):
    project = make_project(0, candidates__pipeline="no_such_pipeline")
    assert "candidates.pipeline" in load(project, "text", "a.txt", "Bo", fails=True)


def test_facts_label_whole_bags_and_sample_negatives(make_project, load):
    bags = [("Ada", "London")] * 2 + [("London", "Ada")] + [("Ada", "Paris")] * 2 + [("Cy", "Rome"), ("Di", "Oslo")]
    project = make_project([sentence(number, names=names) for number, names in enumerate(bags)])
    facts = "Subject;Relation;Object\n ADA ;Place of birth;london\nAda;lived_in;London\nAda;spouse;Bo\n"
    summary = load(project, "facts", "kb.csv", facts)
    assert "2 facts; 1 rows have other relations, such as spouse" in summary
    assert "2 items in 1 bags match a fact, and 2 are sampled" in summary
    both = ["lived_in", "place_of_birth"]
    assert list(distant(project).values()) == [both, both, None, [], [], None, None]
    assert len(table(project, "distant")) == 4

    load(project, "facts", "kb.csv", "subject,relation,object\nCy,travel,Rome\n", "--replace")
    assert [labels for labels in distant(project).values() if labels] == [["travel"]]


def test_facts_match_names_whatever_their_quotes_and_dashes(make_project, load):
    project = make_project([sentence(1, names=("Pat O'Brien", "Wilkes–Barre"))])
    load(project, "facts", "kb.csv", "subject,relation,object\nPat O’Brien,travel,Wilkes-Barre\n")
    assert list(distant(project).values()) == [["travel"]]


def test_facts_reach_items_that_come_later_and_leave_their_own_labels(make_project, pipeline, load, gated, tmp_path):
    project = make_project(0, candidates__pipeline=pipeline)
    load(project, "facts", "kb.jsonl", '{"subject": "Ada_Lovelace", "relation": "travel", "object": "London"}')
    assert "1 items in 1 bags match" in load(project, "text", "a.txt", "Ada Lovelace saw London.")
    names = ("Ada Lovelace", "London")
    later = [sentence(1, names=names), sentence(2, names=names) | {"distant": ["lived_in"]}]
    gated("import", project.path, "items", write_jsonl(tmp_path / "later.jsonl", later))
    assert list(distant(project).values()) == [["travel"], ["travel"], ["lived_in"]]


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ("subject,relation,object\nAda,P19,London\n", "The files have: P19"),
        ("subject,relation,object\nPerson1,travel,Place1\nBo,travel,\n", "line 3: it has no `object`"),
    ],
)
def test_facts_that_cannot_be_used_import_nothing(make_project, load, facts, message):
    project = make_project()
    assert message in load(project, "facts", "kb.csv", facts, fails=True)
    assert not table(project, "distant")


@pytest.mark.parametrize("settings", [{}, {"model__enabled": True, "suggestions__enabled": True}])
def test_annotators_never_load_the_learning_libraries(make_project, settings):
    script = """import sys, io, gated
project = gated.Project.open(sys.argv[1])
project.answer("w", project.next_step("w").id, [])
gated.export(project, "labels", io.StringIO())
sys.exit(" ".join({"sklearn", "onnxruntime", "spacy", "huggingface_hub"} & sys.modules.keys()) or None)"""
    subprocess.run([sys.executable, "-c", script, make_project(preset="base", **settings).path], check=True)


@pytest.mark.parametrize("line", ["Bo went to London on day {} .", "Bo went to London on day {}. Then"])
def test_a_long_file_without_blank_lines_is_read(make_project, pipeline, load, line):
    project = make_project(0, candidates__pipeline=pipeline)
    text = "\n".join(f"{'and so on ' * 100}{line.format(number)}" for number in range(120))
    assert "Imported 120 items" in load(project, "text", "a.txt", text)


def test_a_nul_in_a_name_counts_as_a_space(make_project, load):
    project = make_project([sentence(1, names=("Ada King", "Rome"))])
    fact = '{"subject": "Ada\\u0000King", "relation": "travel", "object": "Rome"}'
    assert "1 items in 1 bags match" in load(project, "facts", "kb.jsonl", fact)
