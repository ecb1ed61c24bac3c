"""The pilot's pages, as a manager and as the experts use them."""

import html
import io
import re
import time
from urllib.parse import urlsplit

import pytest
from support.crowd import table
from support.piloting import LABELS, answer_all, practice, write_reviews

from gated import ImportRequest, Project, change_settings, create_project, import_files, invite


@pytest.fixture
def manager(manage, tmp_path):
    """A pilot in which `ann` has answered everything, and `cy` nothing."""
    create_project(tmp_path / "shop", "choices", settings={"pilot.size": 40}, labels=LABELS)
    with Project.open(tmp_path / "shop", time.time, seed=1, durable=False) as project:
        import_files(project, "items", ImportRequest([write_reviews(tmp_path / "reviews.csv", 120)]))
        invite(project, "ann", "cy", role="expert")
        answer_all(project, "ann")
    return manage(tmp_path / "shop")


def as_expert(manager, name):
    expert = object.__new__(type(manager))
    vars(expert).update(vars(manager), web=manager.app.test_client())
    expert.web.get(urlsplit(invite(manager.project, name, role="expert")[0]).path)
    expert.token = expert.hidden("pilot")["token"]
    return expert


def sides(page):
    """Give each open item's answers, as its boxes send them."""
    found = {}
    for item, value in re.findall(r'name="answer\.(\d+)" value="([^"]*)"', page):
        found.setdefault(item, []).append(html.unescape(value))
    return found


def test_an_expert_is_shown_nothing_that_they_have_yet_to_answer(manager):
    cy = as_expert(manager, "cy")
    first = manager.project.next_step("cy")
    with manager.project.read_turn("cy") as turn:
        item = turn.tx.assignments.get(turn.worker.step).note["item"]
    invite(manager.project, "bo", role="expert")
    answer_all(manager.project, "bo")
    assert html.escape(first.text) in manager.get("pilot/explanations")
    assert html.escape(first.text) not in cy.get("pilot/explanations")
    assert "Answer your questions" in cy.get("pilot")
    cy.get(f"pilot/{item}", 404)


def test_experts_comment_decide_and_mend_without_overwriting_each_other(manager):
    answer_all(manager.project, "cy")
    ann, cy = as_expert(manager, "ann"), as_expert(manager, "cy")
    (item, both), *others = sides(ann.get("pilot/disagreements")).items()
    assert both == ['["neutral"]', '["negative"]']
    anns, cys = ann.form("pilot/disagreements"), cy.form("pilot/disagreements")

    assert "chose no answer" in cy.post("pilot/disagreements", cys | {f"reason.{item}": "Bad."}, 422)
    page = cy.post("pilot/disagreements", cys | {f"comment.{item}": "<b>Useless</b> is blame."})
    assert "<b>cy</b> &lt;b&gt;Useless" in page
    ann.post("pilot/disagreements", anns | {f"answer.{item}": both[0], f"reason.{item}": "They cancel out."})
    page = cy.post("pilot/disagreements", cys | {f"answer.{item}": both[1], f"reason.{item}": "It is blame."}, 422)
    assert "changed elsewhere" in page
    assert "It is blame." in page

    ann.post("pilot/definitions", anns | {"definition.neutral": "No opinion, or a mixed one."})
    both_at_once = {"definition.negative": "Mostly blame.", f"comment.{others[0][0]}": "See the definition."}
    page = cy.post("pilot/disagreements", cy.form("pilot/disagreements") | both_at_once)
    assert "The definitions are saved." in page and "Comments saved: 1." in page
    assert [one.definition for one in manager.project.config.template.stages[0].options] == [
        "",
        "Mostly blame.",
        "No opinion, or a mixed one.",
    ]
    assert "merge or retire" not in page
    assert "merge or retire" in manager.get("pilot/disagreements")

    assert "nobody has decided" in manager.post("pilot/finish", status=422)
    for other, _ in others:
        cy.post(f"pilot/{other}", {f"reason.{other}": "It works."}, answer="positive")
    assert "Made " in manager.post("pilot/finish")
    argued = [(row["labels"], row["explanation"]) for row in practice(manager.project) if "explanation" in row]
    assert argued == [(["neutral"], "They cancel out."), *[(["positive"], "It works.")] * len(others)]
    assert "is finished with this item" in cy.post(f"pilot/{item}", status=422, answer="negative")

    form = ann.form("pilot/explanations")
    box = next(name for name in form if name.startswith("explanation.") and not form[name])
    assert "Explanations saved: 1." in ann.post("pilot/explanations", form | {box: "Plain to see."})
    made = [*table(manager.project, "gold"), *practice(manager.project)]
    assert [row.get("explanation") for row in made].count("Plain to see.") == 1


def test_the_checklist_tells_only_managers_what_the_settings_lack(manager):
    change_settings(manager.project, {"screening.questions": 500})
    manager.post("pilot/finish", early="true")
    assert "needs 500" in manager.get("pilot")
    page = as_expert(manager, "ann").get("pilot")
    assert "A manager has something to mend first." in page
    assert "needs 500" not in page


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ("\ufeffDate;Guest;Review\r\n1/5/26;Ann Lee;The pool was cold, and so was the soup\r\n", "Review"),
        ("id,Comment\n1,\n2,Fine\n", "Comment"),
        ("id,text,note\n1,Fine,A much longer note than the text\n", None),
        ("The pool was cold.\nThe soup was too.\n", None),
    ],
)
def test_a_new_project_takes_its_file_and_proposes_the_column_with_the_text(manage, make_project, content, column):
    manager = manage(make_project(items=0).path)
    form = manager.form("/console/new") | {"title": "Hotel", "names": "good, bad"}
    manager.app.config["MAX_CONTENT_LENGTH"] = 100  # what other forms may have
    page = manager.post("/console/new", form | {"items": (io.BytesIO(content.encode()), "Hotel reviews.csv")})
    assert "Nothing is imported yet" in page
    assert re.findall("The text is taken from the column “(.*)”", page) == [column] * bool(column)
    assert f'name="column.text" value="{column or ""}"' in page
