"""A project's language and its own wording, through `Project`, commands and pages."""

import re
import tomllib
from contextlib import closing

import pytest
from support.crowd import Annotator, table

from gated import InputError, Project, change_settings, check, create_project, invite
from gated.services.site import Site
from gated.web.app import create_app

BATCHES = "Each batch pays {amount}. Finish all {batches} for a bonus of {bonus}: {count} to go."


def reword(project, text):
    (project.path / "wording.toml").write_text(text, "utf-8")
    project.reload()


def english_warnings(project):
    return [problem.message for problem in check(project) if "English" in problem.message]


@pytest.mark.parametrize(
    ("given", "code", "direction"),
    [
        ("DE", "de", "ltr"),
        ("pt_br", "pt-BR", "ltr"),
        ("zh-hant-tw", "zh-Hant-TW", "ltr"),
        ("he", "he", "rtl"),
        ("ar-EG", "ar-EG", "rtl"),
        ("pa-Arab", "pa-Arab", "rtl"),
        ("aeb", "aeb", "rtl"),
        ("grc", "grc", "ltr"),
    ],
)
def test_any_real_language_is_taken(make_project, given, code, direction):
    project = make_project(1, "base", language=given)
    assert (project.config.project.language, project.language.direction) == (code, direction)
    assert project.next_step("w").kind == "question"


@pytest.mark.parametrize("given", ["German", "zz", "", "../de", "de,en"])
def test_what_is_no_language_is_refused(make_project, given):
    with pytest.raises(InputError, match=r"language: .* is not a language code"):
        make_project(0, "base", language=given)


def test_a_worker_reads_german_and_the_manager_english(make_project):
    project = make_project(30, language="de", pay__currency="EUR")
    assert project.next_step("good").data["title"] == "Willkommen"
    summary = Annotator(project, "good").run(lambda step: step.data.get("role") == "summary")
    assert summary.data["title"] == "Runde 1 ist geschafft"
    assert "Sie haben **0,50\xa0€** verdient." in summary.text and "noch 9 Runden" in summary.text
    end = Annotator(project, "bad", errs=lambda step: step.progress.startswith("Frage")).run()
    assert end.text.startswith("Danke, dass Sie")
    assert "screening questions right" in str(table(project, "workers"))


def test_an_exit_follows_a_change_of_language(make_project):
    project = make_project(0, "base", language="es")
    assert project.next_step("w").text.startswith("Aquí no hay")
    change_settings(project, {"language": "zh"})
    assert project.next_step("w").text.startswith("这里没有")


@pytest.mark.parametrize(("code", "other"), [("en", "Choose from"), ("de", "Wählen Sie aus"), ("fr", "Choose from")])
def test_a_project_rewords_a_sentence_in_any_language(make_project, code, other):
    project = make_project(1, "base", language=code)
    reword(project, '"“{name}” is not one of the options: {known}." = "<b>{known}</b>, 100% not {name}"')
    step = project.next_step("w")
    assert re.fullmatch(r"<b>nationality, .*</b>, 100% not x", project.answer("w", step.id, ["x"]).explanation)
    assert project.answer("w", step.id, 3).explanation.startswith(other)
    with Project.open(project.database.url.render_as_string(hide_password=False)) as elsewhere:
        assert "100% not y" in elsewhere.answer("w", step.id, ["y"]).explanation


def test_plural_forms_are_reworded_by_name(make_project):
    project = make_project(0, "base", language="pl")
    forms = ", ".join(f'{name} = "{name} {{count}} {{name}}"' for name in ("few", "other"))
    reword(project, f'"Give at most {{count}} texts for “{{name}}”." = {{one = "raz {{name}}", {forms}}}')
    said = [project.language.ngettext("Give at most {count} text for “{name}”.", "", n, name="x") for n in (1, 3, 5)]
    assert said == ["raz x", "few 3 x", "other 5 x"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('"Contineu" = "Go"', "not a sentence that workers read. Did you mean “Continue”"),
        ('"You have earned {amount}." = "Rich!"', "needs {amount}"),
        ('"You have earned {amount}." = "{amount} {cents}"', "needs {amount}"),
        ('"You have earned {amount}." = "{amount} {amount.__class__}"', "no other braces"),
        ('"You have earned {amount}." = "{amount:>9999999}"', "no other braces"),
        ('"Continue" = "{0}"', "has no placeholders"),
        ('"Continue" = "[Go](https://example.org)"', "plain text"),
        ('"Continue" = "![](https://example.org/a.png)"', "plain text"),
        ('"Continue" = 3', "needs a text"),
        ('"Continue" = " "', "needs a text"),
        ('"Continue" = {other = "Go"}', "needs a text"),
        (f'"{BATCHES}" = {{few = "x"}}', "can have only these: one, other"),
        ("Continue = ", "wording.toml"),
    ],
)
def test_wrong_wording_is_refused_and_changes_nothing(make_project, text, words):
    project = make_project(0, "base", language="de")
    with pytest.raises(InputError, match=re.escape(words)):
        reword(project, text)
    assert project.config.language.gettext("Continue") == "Weiter"


@pytest.mark.parametrize("code", ["en", "ar"])
def test_the_listing_is_a_wording_file_that_changes_nothing(make_project, gated, code):
    project = make_project(0, "base", language=code)
    before, listing = project.language, gated("wording", project.path).output
    reword(project, listing)
    assert len(project.language.overrides) > 400
    for text in tomllib.loads(listing):
        assert project.language.ngettext(text, text, 1) == before.ngettext(text, text, 1)


def test_check_says_where_workers_would_read_english(make_project, gated):
    assert not english_warnings(make_project(1))
    (warning,) = english_warnings(project := make_project(1, language="de"))
    assert "labels, tutorial pages, practice, gold" in warning

    (project.path / "labels.toml").write_text('[[relations]]\nname = "kennt"\ndefinition = "Kennt den Ort."\n')
    for name in ("tutorial.toml", "gold.jsonl"):
        (project.path / name).write_text("")
    project.reload()
    assert not english_warnings(project)

    change_settings(project, {"language": "fr"})
    (warning,) = english_warnings(project)
    assert "no translation into “fr”" in warning
    reword(project, gated("wording", project.path, "--missing").output)
    assert not english_warnings(project)


def test_a_question_or_a_label_of_the_managers_is_never_translated(make_project):
    project = make_project(0, "base", "choices", "classify-a-text", language="de")
    assert "Was denkt" in project.config.template.render({"text": "x"})
    (project.path / "labels.toml").write_text('question = "Continue"\n[[labels]]\nname = "Submit"\n')
    for name in ("tutorial.toml", "gold.jsonl"):
        (project.path / name).write_text("")
    project.reload()
    with project.turn("w") as turn:
        shown = turn.stage.shape.task_data({"text": "Skip"}, turn.stage.options)
    assert ">Skip<" in shown["html"] and ">Continue<" in shown["html"]
    assert [option["html"] for option in shown["options"]] == ["Submit", "Nichts davon"]


@pytest.mark.parametrize(("code", "suspects"), [("de", [[9, 13]]), ("zh", [])])
def test_spelling_is_checked_in_the_projects_language(make_project, code, suspects):
    template = make_project(0, "base", "elicitation", language=code).config.template
    assert template.suspects({"text": "wie spät izzt es", "scenario": "Uhr"}) == suspects


def test_each_project_of_a_server_has_its_own_language_and_overrides_stay_text(tmp_path):
    create_project(tmp_path, preset="base", settings={"language": "de"})
    create_project(tmp_path / "inner", preset="base", settings={"language": "ar"})
    (tmp_path / "inner" / "wording.toml").write_text('"You have finished" = "<script>x</script>"')
    with closing(Site(tmp_path)) as site:
        client = create_app(site, None).test_client()
        links = [invite(project, "w")[0] for project in site.projects()]
        assert "Sie sind nicht angemeldet" in client.get("/").text
        assert "هذا الرابط غير صالح" in client.get(links[1] + "x").text
        german, arabic = (client.get(link, follow_redirects=True).text for link in links)
        assert 'lang="de" dir="ltr"' in german and "Sie sind fertig" in german
        assert 'lang="ar" dir="rtl"' in arabic and "&lt;script&gt;x" in arabic and "<script>x" not in arabic
        assert "Diese Seite gibt es nicht" in client.get(f"/gi/{site.main.id}/nothing").text
        assert 'lang="en"' in client.get("/console/", follow_redirects=True).text
