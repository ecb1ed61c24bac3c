"""The shipped catalogues are complete and sound, and other packages can add to them."""

import ast
import re
import sys
import tomllib

import pytest
from babel.messages import pofile
from support.pseudo import PACKAGES, ROOT, installed, marked

from gated import Language, markdown
from gated.language import catalogues
from gated.language.catalogues import PLACEHOLDER
from gated.plugins import catalogue

EXAMPLE = ROOT / "examples" / "gated-example"
SHIPPED = ("de", "es", "zh", "ar")
LOCALES = ROOT / "gated" / "language" / "locales"
FOR_WORKERS = {"AnswerError": 0, "AdmissionError": 1, "Reply": 1, "End": 2, "Offer": 1, "Option": 1}
"""Constructors, and the place of the argument that a worker reads."""


def entries(name):
    with (LOCALES / name).open("rb") as file:
        return {(message.id, message.context): message for message in pofile.read_po(file) if message.id}


def test_the_list_of_sentences_is_up_to_date():
    listed = {key: sorted(file for file, _ in one.locations) for key, one in entries("messages.pot").items()}
    found = {(one.id, one.context): sorted(file for file, _ in one.locations) for one in marked() if one.id}
    assert listed == found, "Run `make catalogues`, and translate what is new."


@pytest.mark.parametrize("code", SHIPPED)
def test_a_shipped_catalogue_has_every_sentence_with_its_placeholders(code):
    assert "Model-made" in (LOCALES / f"{code}.po").read_text("utf-8").partition("\n")[0]
    assert entries(f"{code}.po").keys() == entries("messages.pot").keys()
    translations, names = catalogues.translations(code), {*Language(code).locale.plural_form.tags, "other"}
    for key, sentence in catalogues.sentences().items():
        forms = translations[key]
        assert forms.keys() == {"other"} or sentence.plural
        assert not sentence.plural or forms.keys() >= names - ({"many"} if code == "es" else set())  # for millions
        for name, text in forms.items():
            implied = {"count"} if name in ("zero", "one", "two") else set()
            assert {*PLACEHOLDER.findall(text), *implied} == sentence.placeholders, text
            assert not {"{", "}"} & set(PLACEHOLDER.sub("", text)), text
            if sentence.context:  # a label set's Markdown
                tags = [re.findall(r"<(\w+)", markdown(one)) for one in (text, sentence.text)]
                assert tags[0] == tags[1], text


def test_no_sentence_for_a_worker_is_written_without_a_mark():
    bare = []
    for path in (path for package in PACKAGES[:3] for path in package.rglob("*.py")):
        source = path.read_text("utf-8")
        for node in ast.walk(ast.parse(source)) if any(f"{name}(" in source for name in FOR_WORKERS) else ():
            place = FOR_WORKERS.get(getattr(node.func, "id", "")) if isinstance(node, ast.Call) else None
            if place is not None and len(node.args) > place:
                given = node.args[place]
                parts = given.values if isinstance(given, ast.JoinedStr) else [given]
                if any(isinstance(part, ast.Constant) and re.search(r"[a-z]{2}", str(part.value)) for part in parts):
                    bare.append(f"{path.relative_to(ROOT)}:{node.lineno}")
    assert not bare


def test_no_mark_stands_in_an_f_string_where_babel_would_miss_it():
    hidden = [
        f"{path.relative_to(ROOT)}:{call.lineno}"
        for path in (path for package in PACKAGES for path in package.rglob("*.py"))
        if "gettext('" in (source := path.read_text("utf-8"))
        for string in ast.walk(ast.parse(source))
        if isinstance(string, ast.JoinedStr)
        for call in ast.walk(string)
        if isinstance(call, ast.Call)
        and ast.unparse(call.func).endswith("gettext")
        and isinstance(call.args[0], ast.Constant)
    ]
    assert not hidden


def test_arabic_has_six_plural_forms():
    one, several = "Give at most {count} text for “{name}”.", "Give at most {count} texts for “{name}”."
    said = [Language("ar").ngettext(one, several, count, name="x").split(" على")[0] for count in (0, 1, 2, 3, 11, 100)]
    assert said == ["قدّم 0 نص", "قدّم نصًا واحدًا", "قدّم نصين", "قدّم 3 نصوص", "قدّم 11 نصًا", "قدّم 100 نص"]


def test_numbers_money_and_lists_take_the_local_form():
    german, english = Language("de"), Language("en")
    assert german.gettext("Batch {batch} is done", batch=1200) == "Runde 1.200 ist geschafft"
    assert (german.money(123450, "EUR"), english.money(123450, "EUR")) == ("1.234,50\xa0€", "€1,234.50")
    assert english.money(150, "JPY") == "¥1.50"  # the ledger counts hundredths of any currency
    assert german.join(["a", "b", "c"]) == "a, b und c"
    assert Language("de-CH").gettext("Continue") == "Weiter"


def test_a_value_is_never_read_as_a_placeholder_and_a_quoted_one_keeps_its_direction():
    assert Language("en").gettext("{a} {b}", a="{b}", b="{a.__class__}") == "{b} {a.__class__}"
    assert Language("ar").gettext("“{text}”", text="C++") == "«\u2068C++\u2069»"
    assert Language("en").gettext("“{a}” “{b}”", a="نعم (2)", b="yes") == "“\u2068نعم (2)\u2069” “yes”"
    assert "\u2068" not in Language("ar").gettext("Your completion code is {code}", code="C0DE")


def test_a_package_of_ones_own_extracts_translates_and_outranks(tmp_path, gated):
    (package := tmp_path / "mine").mkdir()
    (package / "plugin.py").write_text('gettext("Continue")\nngettext("{count} rest", "{count} rests", n)\n')
    (package / "page.html").write_text('<p>{{ gettext("Look away") }}</p>')
    (package / "widget.js").write_text('say(gettext("Blink {who}", { who }));')
    folder = package / "locales"
    assert "de: 4 to translate" in gated("catalogues", folder, package, "--add", "de").output
    text = (folder / "de.po").read_text()
    for old, new in (('"Continue"\nmsgstr ""', "Los"), ('{who}"\nmsgstr ""', "Blinzle {who}")):
        text = text.replace(old, old.replace('""', f'"{new}"'))
    (folder / "de.po").write_text(text.replace('[0] ""', '[0] "eine Pause"').replace('[1] ""', '[1] "{count} Pausen"'))
    assert "de: 1 to translate" in gated("catalogues", folder, package).output
    with installed(folder):
        german = Language("de")
        assert [german.gettext(text) for text in ("Continue", "Look away", "Submit")] == [
            "Los",
            "Look away",
            "Absenden",
        ]
        assert [german.ngettext("{count} rest", "{count} rests", n) for n in (1, 2)] == ["eine Pause", "2 Pausen"]
        assert "Blink {who}" in german.for_browser and "{count} rest" not in german.for_browser
    assert "German" in gated("catalogues", folder, package, "--add", "German", fails=True).output


def test_the_example_package_brings_its_catalogue_through_an_entry_point(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    declared = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]["entry-points"]["gated.translations"]
    monkeypatch.setitem(catalogue._modules("translations"), *declared.popitem())
    assert catalogues.translations.__wrapped__("de")["Time for a rest"] == {"other": "Zeit für eine Pause"}
