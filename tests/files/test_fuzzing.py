"""Whatever a file holds, it is read or refused with a message, and what we write we read back."""

import contextlib
import io
import json
import os
import tempfile
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.crowd import item

from gated import InputError, Project, Row, create_project, installed, parse_rows, read_rows, write_csv
from gated.engine.items import NewItem
from gated.files import arrays
from task_templates.relations.pairs import flatten_pair, parse_pair

EXAMPLES = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 100)))
NAMES = """id text sentence subject object start end type relations relation label labels spans data annotations result
    value token tokens tags ner_tags subj_start subj_end obj_start obj_end subject_start subject_end object_start
    object_end entity entities distant explanation from_id to_id choices predictions""".split()  # noqa: SIM905
SCALARS = st.none() | st.booleans() | st.integers(-2, 30) | st.floats(-9, 1e30) | st.text(max_size=12)
VALUES = st.recursive(
    SCALARS | st.sampled_from(["<e1>a</e1> <e2>b</e2>", "lived_in", "B-PER", "[]"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(NAMES), inner, max_size=5),
    max_leaves=10,
)
PIECES = [
    *(bytes([byte]) for byte in b"\"',;\t|\r\n\0{}[]:\\\xff\xe9 "),
    b"\\ud800",
    b"\xef\xbb\xbf",
    b"9" * 30,
    b"1e999",
]
SEEDS = {
    ".csv": b'id,text,subject,object\ns1,"Ada, 36, met Bo.",Ada,Bo\ns2,<e1>Cy</e1> met <e2>Di</e2>.,,\n',
    ".jsonl": "\n".join(json.dumps(item(n)) for n in range(2)).encode(),
    ".json": json.dumps([item(1), item(2)]).encode(),
}


@pytest.fixture(scope="module", params=installed("templates"))
def template(request, tmp_path_factory):
    create_project(folder := tmp_path_factory.mktemp("fuzzed"), request.param)
    with Project.open(folder) as project:
        return project.config.template


@contextlib.contextmanager
def saved(content, suffix):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, f"file{suffix}")).write_bytes(content)
        yield path


def take_in(template, path):
    for parse in (template.parse, template.parse_gold):
        with contextlib.suppress(InputError):
            for record in parse_rows(template.read(path, {}), parse):
                NewItem.of(record, template)


@pytest.mark.parametrize("template", ["relations"], indirect=True)
@pytest.mark.parametrize("suffix", SEEDS)
@EXAMPLES
@given(edits=st.lists(st.tuples(st.integers(0, 400), st.integers(0, 4), st.sampled_from(PIECES)), max_size=4))
def test_damaged_bytes_never_crash_a_reader(template, suffix, edits):
    content = SEEDS[suffix]
    for place, cut, piece in edits:
        content = content[: place % len(content)] + piece + content[place % len(content) + cut :]
    with saved(content, suffix) as path:
        take_in(template, path)


@EXAMPLES
@given(changes=st.lists(st.dictionaries(st.sampled_from(NAMES), VALUES, max_size=4), min_size=3, max_size=3))
def test_fields_of_any_type_never_crash_a_template(template, changes):
    rows = [start | change for start, change in zip(({}, {"text": "Ada met Bo."}, item(1)), changes, strict=True)]
    with saved("\n".join(map(json.dumps, rows)).encode(), ".jsonl") as path:
        take_in(template, path)


@EXAMPLES
@given(texts=st.lists(st.text(st.sampled_from("a=+-@'\",;|\t\r\n é😀1"), max_size=6), min_size=1, max_size=4))
def test_cells_come_back_as_they_were_written(texts):
    records = [{"id": f"s{number}", "text": text} for number, text in enumerate(texts)]
    write_csv(records, file := io.StringIO(newline=""))
    with saved(file.getvalue().encode(), ".csv") as path:
        assert [row.fields for row in read_rows(path, ("id", "text"))] == records


@EXAMPLES
@given(parts=st.lists(st.text(st.sampled_from("ab😀e\u0301\u200d&"), min_size=1, max_size=4), min_size=5, max_size=5))
def test_marks_and_columns_give_the_same_entities(parts):
    before, subject, between, target, after = parts
    marked = parse_pair({"text": f"{before}<e1>{subject}</e1>{between}<e2>{target}</e2>{after}"})
    row = flatten_pair(marked)
    assert (row["text"], row["subject"], row["object"]) == ("".join(parts), subject, target)
    assert list(parse_rows([Row(Path("table"), 1, row)], parse_pair)) == [marked]


@EXAMPLES
@given(values=st.lists(VALUES, max_size=5), indent=st.sampled_from([None, 1]), chunk=st.integers(2, 40))
def test_an_array_has_the_same_entries_wherever_its_chunks_end(values, indent, chunk):
    with patch.object(arrays, "CHUNK_CHARACTERS", chunk):
        assert list(map(json.loads, arrays.entries(io.StringIO(json.dumps(values, indent=indent))))) == values
