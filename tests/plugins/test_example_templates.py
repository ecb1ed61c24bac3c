"""The example package's control, templates and panel are short, and work from end to end."""

import pytest
from support.crowd import table

from gated import check_template, invite

REVIEW = {"id": "r", "text": "<b>Good</b> soup."}


@pytest.mark.parametrize(("name", "limit"), [("topics.py", 20), ("ratings.py", 20), ("stars.py", 80)])
def test_a_template_takes_under_20_lines_and_a_control_under_80(example, name, limit):
    assert len((example / name).read_text().splitlines()) < limit


@pytest.mark.parametrize("name", ["ratings", "topics"])
def test_they_conform_and_the_check_leaves_no_file(example, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check_template(name)
    assert list(tmp_path.iterdir()) == []


def test_near_ratings_agree_and_an_outlier_has_no_say(example, make_project):
    project = make_project([REVIEW], "base", "ratings", votes=4)
    for worker, stars in zip("abcd", (5, 4, 1, 3), strict=True):
        assert project.answer(worker, project.next_step(worker).id, stars).accepted
    [label] = table(project, "labels")
    assert (label["stars"], label["confidence"]) == (4, 0.75)


def test_ratings_that_are_far_apart_agree_on_nothing(example, make_project):
    project = make_project([REVIEW], "base", "ratings", votes=2)
    for worker, stars in zip("ab", (1, 4), strict=True):
        project.answer(worker, project.next_step(worker).id, stars)
    [item] = table(project, "unresolved")
    assert (item["agreed"], item["tie"]) == (None, True)


def test_one_star_off_is_right_and_two_are_explained(example, make_project):
    project = make_project([REVIEW], "liu2016", "ratings")
    while (step := project.next_step("w")).kind == "page":
        project.answer("w", step.id, None)
    assert project.answer("w", step.id, 3).explanation.endswith("The right answer is 5 of 5 stars.")
    assert project.answer("w", step.id, 4).accepted


def test_gold_is_read_from_a_table(example, make_project, gated, tmp_path):
    project = make_project([REVIEW], "base", "ratings")
    (tmp_path / "gold.csv").write_text("text,stars\nAwful.,1\n")
    gated("import", project.path, "gold", tmp_path / "gold.csv")
    assert '"text":"Awful.","stars":1' in (project.path / "gold.jsonl").read_text()


def test_a_rest_comes_between_stints_and_is_counted_in_a_panel(example, make_project):
    project, kinds = make_project(5, "base", votes=1, rests__every=2), []
    while (step := project.next_step("w")).id:
        kinds.append(step.kind)
        project.answer("w", step.id, None if step.kind == "page" else [])
    assert kinds == ["question", "question", "page"] * 2 + ["question"]
    with project.read() as tx:
        panels = {panel.title: panel for found in tx.hook.overview_panels(tx=tx) for panel in found}
    assert panels["Rests"].content[0].value == 2


def test_stars_are_given_in_label_studio(example, make_project, serve, open_tab, python_path):
    project = make_project([REVIEW], "base", "ratings", votes=1)
    serve(project, environment=python_path)
    tab = open_tab(invite(project, "ann")[0])
    assert tab.wait() == "question"
    assert tab.page.locator(".gi-text").all_text_contents() == [REVIEW["text"]]
    tab.page.locator(".ant-rate-star").nth(3).click()
    assert (tab.advance(), tab.errors) == ("finished", [])
    assert [label["stars"] for label in table(project, "labels")] == [4]
