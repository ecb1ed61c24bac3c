import csv
import io
import json
import os
import zipfile

import openpyxl
import pytest
from support.crowd import item, table

from gated import InputError, Project, check, limits, read_rows

ROWS = [
    ["id", "text", "subject_start", "subject_end", "object_start", "object_end"],
    ["s1", "Ada was born in London.", "0", "3", "16", "22"],
    ["s2", 'Zoë, "a painter", lives in Köln.', "0", "3", "27", "31"],
]
ENTITIES = [("s1", "Ada", "London"), ("s2", "Zoë", "Köln")]


def delimited(rows=ROWS, **options):
    csv.writer(file := io.StringIO(), **{"lineterminator": "\n"} | options).writerows(rows)
    return file.getvalue()


def workbook(rows=ROWS, **cells):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([int(cell) if cell.isdigit() else cell for cell in row])
    for name, value in cells.items():
        book.active[name] = value
    book.save(file := io.BytesIO())
    return file.getvalue()


SAVED = {
    "bom.csv": delimited().encode("utf-8-sig"),
    "excel-on-windows.csv": delimited(lineterminator="\r\n", delimiter=";").encode("cp1252"),
    "unicode-text.txt": delimited(lineterminator="\r\n", delimiter="\t").encode("utf-16"),
    "old-mac.csv": delimited(lineterminator="\r").encode(),
    "separator-hint.csv": f"sep=;\n{delimited(delimiter=';')}".encode(),
    "title-and-gaps.csv": f"Sentences, March\n\n{delimited([ROWS[0], [], ROWS[1], [''] * 6, ROWS[2]])}".encode(),
    "spelled-header.csv": delimited([[name.replace("_", " ").title() for name in ROWS[0]], *ROWS[1:]]).encode(),
    "spaces-after-commas.csv": delimited(delimiter="~", quoting=csv.QUOTE_ALL).replace("~", ", ").encode(),
    "joined-end-to-end.csv": delimited(ROWS[:2]).encode("utf-8-sig") + delimited(ROWS[::2]).encode("utf-8-sig"),
    "numbers-from-pandas.csv": delimited().replace(",16,22", ",1.6E+01,22.0").encode(),
    "from-a-chat.csv": f"```csv\n{delimited()}```\n".encode(),
    "sheet.xlsx": workbook(),
}


@pytest.fixture
def project(make_project):
    return make_project(items=0)


@pytest.mark.parametrize("name", SAVED)
def test_a_table_gives_the_same_items_however_it_was_saved(project, gated, tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name])
    gated("import", project.path, "items", tmp_path / name)
    found = [
        (row["id"], *(row["text"][row[role]["start"] : row[role]["end"]] for role in ("subject", "object")))
        for row in table(project, "unresolved")
    ]
    assert found == ENTITIES


def bomb():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", "x")
        archive.filelist[0].file_size = limits.SPREADSHEET_BYTES + 1
    return file.getvalue()


REFUSED = {
    "cyrillic.csv": (lambda: "id,text\n1,Мария родилась в Москве.\n".encode("cp1251"), "Save it as UTF-8"),
    "thousands.csv": (lambda: delimited().replace(",22", ",1.000").encode(), "line 2: its object's offset '1.000'"),
    "unquoted.csv": (lambda: delimited().replace("born", "born,").encode(), "line 2: it has 7 cells"),
    "empty.csv": (bytes, "is empty"),
    "cut-short.json": (lambda: json.dumps([item(1), item(2)]).encode()[:-9], "entry 2: it is not JSON"),
    "deep.jsonl": (lambda: b'{"a":' * 40 + b"1" + b"}" * 40, "nested more than 32 deep"),
    "deeper.json": (lambda: b'[{"a":' + b"[" * 100_000 + b"]" * 100_000 + b"}]", "nested more than 32 deep"),
    "long-text.jsonl": (lambda: json.dumps(item(1, "x" * limits.TEXT_CHARACTERS)).encode(), "longer than 100,000"),
    "long-line.jsonl": (lambda: b"{" + b" " * limits.ROW_BYTES, "line 1: it is longer than"),
    "long-line.csv": (lambda: (delimited() * 11).encode() + b"," * limits.ROW_BYTES, "line 34: it is longer than"),
    "long-entry.json": (lambda: b'[{"a":[' + b"1," * limits.ROW_BYTES, "entry 1: it is longer than"),
    "stray-cell.xlsx": (lambda: workbook(XFD1000000="x"), "reaches to the cell XFD1000000"),
    "bomb.xlsx": (bomb, "unpacks to more than"),
    "renamed.xlsx": (lambda: delimited().encode(), "cannot be read as a spreadsheet"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_that_cannot_be_read_rightly_is_refused_with_the_cause(project, gated, tmp_path, name):
    content, cause = REFUSED[name]
    (tmp_path / name).write_bytes(content())
    refusal = gated("import", project.path, "items", tmp_path / name, fails=True).output
    assert cause in refusal and name in refusal
    assert table(project, "unresolved") == []


def test_a_pipe_is_refused_since_its_first_rows_would_be_lost(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="is a pipe"):
        list(read_rows(tmp_path / "pipe", ["id"]))


@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")])
def test_settings_are_the_same_from_any_editor(make_project, encoding, end):
    project = make_project(items=0, title="Études")
    file = project.path / "project.toml"
    file.write_bytes(file.read_text().replace("\n", end).encode(encoding))
    with Project.open(project.path) as again:
        assert again.config.values() == project.config.values()
        assert again.config.project.title == "Études"


def test_an_emptied_settings_file_does_not_reset_the_settings(project):
    (project.path / "project.toml").write_text("")
    with pytest.raises(InputError, match="is empty"):
        project.reload()


@pytest.mark.parametrize("shift", [0, -1, 1])
def test_offsets_that_are_one_off_are_pointed_out(make_project, shift):
    items = [
        item(n) | {"text": f"Adam met Eve there {n}.", "object": {"start": 9, "end": 12 + shift}} for n in range(5)
    ]
    items = [row | {"subject": {"start": 0, "end": 4 + shift}} for row in items]
    problems = check(make_project(items=items, offset_checks__enabled=True))
    assert any("the end is exclusive" in problem.message for problem in problems) == bool(shift)
