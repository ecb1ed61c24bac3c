"""Labels of one's own: what follows a new name, what is asked about before it goes, and how workers are asked."""

import re
import tomllib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.crowd import Annotator, table

from gated import check, create_project
from gated.services.questions import ItemView

ADA = {"field.text": "Ada flew to London.", "field.subject": "Ada", "field.object": "London"}
FIRMS = {"text": "<e1>Zeta</e1> bought <e2>Omni</e2>."}


def pages(project):
    return tomllib.loads((project.path / "tutorial.toml").read_text()).get("pages", [])


def files(project):
    return {path.name: path.read_text() for path in project.path.glob("*.*")}


def write(manager, page, wording, **answer):
    shown = manager.post(page, manager.form(page) | wording)
    return manager.post(page, manager.fields(shown), **answer)


def relabel(manager, changes, status=200):
    return manager.post("labels", manager.form("labels") | changes, status)


def asked(project, row):
    template = project.config.template
    return ItemView(template, template.parse(row)).html.striptags()


@pytest.fixture
def written(manager):
    """A manager who wrote a page, a practice question and a gold about `travel`, and decided an item with it."""
    manager.post("tutorial/5", manager.hidden("tutorial/5"), title="Trips", text="Mine.", labels="travel")
    write(manager, "tutorial/5/0", ADA, answer="travel", explanation="She flew.")
    write(manager, "gold/new", ADA | {"field.text": "Ada sailed to London."}, answer="travel")
    with manager.project.write() as tx:
        tx.items.adjudicate(1, {"relations": ["travel"]})
    return manager


@pytest.mark.parametrize("through", ["form", "file"])
def test_everything_follows_a_new_name(written, project, through):
    before, gold = pages(project), table(project, "gold")
    if through == "form":
        page = relabel(written, {"name.4": "visited"})
    else:
        form = written.form("labels")
        page = written.post("labels/file", form, source=form["source"].replace('"travel"', '"visited"'))
    assert "use the new names" in page and "gone" not in page
    assert [(one["title"], len(one.get("practice", []))) for one in pages(project)] == [
        (one["title"], len(one.get("practice", []))) for one in before
    ]
    assert pages(project)[5]["labels"] == pages(project)[5]["practice"][0]["relations"] == ["visited"]
    assert [one["relations"] for one in table(project, "gold")] == [
        ["visited" if name == "travel" else name for name in one["relations"]] for one in gold
    ]
    assert [one["relations"] for one in table(project, "labels")] == [["visited"]]


@settings(max_examples=6, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(names=st.permutations(["a", "b", "c", "travel", "lived_in", "nationality"]))
def test_any_renaming_keeps_what_each_gold_means(manager, project, names):
    def meanings():
        titles = {option.name: option.title for option in project.config.template.stages[0].options}
        return [[titles[name] for name in one["relations"]] for one in table(project, "gold")], len(pages(project))

    before = meanings()
    relabel(manager, {f"name.{number}": name for number, name in enumerate(names[:5])})
    assert project.config.template.stages[0].names == names[:5]
    assert meanings() == before


@pytest.mark.parametrize("template", ["entities", "relations-clustered", "entity-check", "choices"])
def test_a_new_name_is_followed_in_every_template(template, tmp_path, manage):
    create_project(tmp_path, template)
    manager = manage(tmp_path)
    project, form = manager.project, manager.form("labels")
    before = len(table(project, "gold")), [len(page.get("practice", [])) for page in pages(project)]
    assert "gone" not in manager.post("labels", form | {"name.1": "renamed"})
    assert (len(table(project, "gold")), [len(page.get("practice", [])) for page in pages(project)]) == before
    assert '"renamed"' in (tmp_path / "gold.jsonl").read_text()


def test_own_work_goes_only_with_consent_and_own_pages_never(written, project):
    before, form = files(project), written.form("labels") | {"name.4": ""}
    page = written.post("labels", form, 422)
    assert all(loss in page for loss in ("Gold: Ada sailed", "Practice question: Ada flew", "Decision: "))
    written.post("labels", form, 422, consent="for something else")
    assert files(project) == before and len(table(project, "labels")) == 1

    written.post("labels", form, consent=re.search(r'name="consent" value="([^"]+)"', page)[1])
    assert pages(project)[-1] == {"title": "Trips", "text": "Mine.", "labels": [], "practice": []}
    assert "sailed" not in files(project)["gold.jsonl"] and not table(project, "labels")


def test_labels_given_new_meanings_keep_only_the_managers_work(written, project):
    changes = {f"{field}.{n}": f"deal {n}" for n in range(5) for field in ("name", "title", "definition")}
    page = relabel(written, changes | {"subject": "buyer"})
    assert [(one["title"], one["labels"]) for one in pages(project)] == [("Trips", ["deal 4"])]
    assert [one["relations"] for one in table(project, "gold")] == [["deal 4"]]
    assert "are reset" in page and "the buyer Zeta and the object Omni" in asked(project, FIRMS)
    assert "place" not in project.config.template.stages[0].guidance


def test_an_own_definition_goes_only_with_consent(manager):
    relabel(manager, {"name.5": "studied_in", "definition.5": "At a school there."})
    assert "Definition of studied_in: At a school there." in relabel(manager, {"name.5": ""}, 422)


def test_consent_is_not_asked_for_a_change_that_cannot_be_made(written, project):
    Annotator(project, "w").work(1)
    page = relabel(written, {"name.4": "", "name.5": "a|b"}, 422)
    assert "cannot be a name" in page and 'name="consent"' not in page


def test_new_gold_does_not_overwrite_one_with_the_same_question(written, project):
    before = files(project)
    shown = written.post("gold/new", ADA | {"field.text": "Ada sailed to London."})
    assert "Another gold asks" in written.post("gold/new", written.fields(shown), 422, answer="lived_in")
    assert files(project) == before


def test_a_new_label_needs_a_name(manager, project):
    before = files(project)
    page = relabel(manager, {"definition.5": "One firm buys another."}, 422)
    assert "has no name" in page and manager.fields(page)["definition.5"] == "One firm buys another."
    assert "at least one label" in relabel(manager, {f"name.{n}": "" for n in range(5)}, 422)
    assert files(project) == before


def test_a_form_sent_again_after_a_change_elsewhere_renames_nothing(manager, project):
    stale = manager.form("labels") | {"name.5": "studied_in"}
    manager.post("labels/file", stale, source=stale["source"] + '\n[[relations]]\nname = "worked_in"')
    manager.post("labels", manager.fields(manager.post("labels", stale, 422)))
    assert project.config.template.stages[0].names[4:] == ["travel", "worked_in", "studied_in"]


def test_span_labels_can_all_be_replaced(tmp_path, manage):
    create_project(tmp_path, "entities")
    manager = manage(tmp_path)
    relabel(manager, {f"name.{n}": "" for n in range(6)} | {"name.6": "drug", "name.7": "dose"})
    assert [stage.names for stage in manager.project.config.template.stages] == [["drug", "dose"]]


@pytest.mark.parametrize("template", ["relations", "relations-clustered"])
def test_the_question_is_worded_in_the_form(manager, template):
    manager.post("/console/new", title="Firms", kind=f"{template}/", names="acquired\nsued")
    project = manager.project = manager.site.projects()[-1]
    relabel(manager, {"question": "Did {subject} buy {object}?", "multiple": "false"})
    assert asked(project, FIRMS).endswith("Did Zeta buy Omni?")
    assert not project.config.template.stages[0].shape.multiple


def test_the_checks_notice_a_starters_question_over_own_labels(project):
    def warned():
        return [problem.message for problem in check(project) if "starter's words" in problem.message]

    assert not warned()
    head = (project.path / "labels.toml").read_text().partition("[[relations]]")[0]
    own = {"labels.toml": head + '[[relations]]\nname = "acquired"', "tutorial.toml": "", "gold.jsonl": ""}
    for name, text in own.items():
        (project.path / name).write_text(text)
    project.reload()
    assert "“person”, “place”" in warned()[0]
    (project.path / "labels.toml").write_text(own["labels.toml"].replace('"person"', '"buyer"'))
    project.reload()
    assert not warned()


@pytest.mark.parametrize(
    "kind", ["relations/", "relations-clustered/", "choices/medical", "entities/", "entity-check/"]
)
def test_a_project_starts_from_typed_labels(manager, kind):
    manager.post("/console/new", title="Own", kind=kind, names="acquired\r\n\r\n sued ")
    made = manager.project = manager.site.projects()[-1]
    assert {"acquired", "sued"} <= {name for stage in made.config.stages.values() for name in stage.names}
    assert not table(made, "gold") and not pages(made)
    assert 'name="field.text"' in manager.get("gold/new") and "text" in manager.get("corpus/example")


def test_a_second_text_gets_its_box_and_its_column(make_project, manage):
    manager = manage(project := make_project(0, "base", "choices", "classify-a-text"))
    relabel(manager, {"texts": "product: Product\r\ntext: Review"})
    write(manager, "gold/new", {"field.product": "Kettle", "field.text": "It leaks."}, answer="negative")
    assert [(one["product"], one["labels"]) for one in table(project, "gold")] == [("Kettle", ["negative"])]
    assert "id,product,text" in manager.get("corpus/example")


@pytest.mark.parametrize("name", ["passages", "events", "classify-a-text"])
def test_the_example_file_is_of_the_projects_own_set(make_project, manage, name):
    manager = manage(project := make_project(0, "base", "choices", name))
    example = manager.get("corpus/example")
    assert next(iter(project.config.template.sample(name)))["text"].split()[0] in example
    assert "penicillin" not in example and "explanation" not in example


def test_search_reads_the_words_and_not_the_json(make_project, manage):
    rows = [{"id": "a", "text": "<e1>Éclair</e1> bought <e2>Omni</e2>."}, {"id": "b"} | FIRMS]
    manager = manage(make_project(rows))
    for words in ("éclair", "ÉCLAIR", "e\u0301clair"):
        found = manager.get(f"corpus?q={words}")
        assert "Éclair</mark>" in found and "Zeta" not in found
    assert "Omni" not in manager.get("corpus?q=subject")


def test_practice_offers_a_label_that_a_later_page_teaches(manager, project):
    place = next(n for n, page in enumerate(pages(project)) if page.get("labels"))
    assert "travel" not in pages(project)[place]["labels"]
    write(manager, f"tutorial/{place}/0", ADA, answer="travel")
    while (step := project.next_step("w")).text != ADA["field.text"]:
        assert project.answer("w", step.id, None).accepted
    assert "travel" in step.options
    assert project.answer("w", step.id, []).expected == ["travel"]


def test_a_form_sent_twice_makes_one_project(manager):
    form = manager.hidden("/console/new") | {"title": "Firms", "kind": "choices/passages"}
    for fields in (form, form, form | {"title": "Other"}):
        manager.post("/console/new", fields)
    assert [one.config.project.title for one in manager.site.projects()[1:]] == ["Firms", "Other"]


def test_a_project_always_has_a_link(manager, project):
    assert "Give the project a title" in manager.post("settings", {"title": " "}, 422)
    (project.path / "project.toml").write_text('title = ""\npreset = "liu2016"')
    project.reload()
    assert ">Untitled project</a>" in manager.get("/console/")


def test_an_archived_project_takes_no_work(manager, project):
    assert "<summary>Archived" in manager.post("archive")
    assert project.next_step("w").kind == "wait"
    assert "<summary>Archived" not in manager.post("restore")
