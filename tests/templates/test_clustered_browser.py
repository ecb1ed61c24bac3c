"""`relations-clustered` in Chromium, in real Label Studio."""

import time

from playwright.sync_api import expect
from support.crowd import table
from support.knowing import Knowing

from gated import invite

ITEM = {
    "id": "s1",
    "text": "<e1>Ann Lee Shoes</e1> has a shop in <e2>Leeds</e2>.",
    "subject_type": "PERSON",
    "object_type": "CITY",
}


def test_an_item_moves_from_subset_to_subset_to_its_true_cluster(make_project, clock, serve, open_tab):
    project = make_project([ITEM], None, "relations-clustered", votes=1, screening__questions=1)
    crowd = Knowing(project)
    serve(project)

    def reach(until):
        """Go through the pages and questions in between as a script, and show the step that they lead to."""
        clock.now = time.time() - 3000
        crowd.run("ann", until=until)
        clock.now = time.time()
        tab.page.goto(link)
        assert tab.wait() == "question"

    [link] = invite(project, "ann")
    tab = open_tab(link)
    assert tab.wait() == "page"
    assert tab.advance() == "page"
    assert tab.advance() == "question"
    tab.tick(["per:origin"])
    tab.submit()
    expect(tab.feedback).to_contain_text("Birth does not give nationality")
    assert tab.ticked() == ["per:origin"]
    tab.tick(["per:country_of_birth"])
    tab.advance()

    for definition, asked, answer in (
        ("Was born in the city", "the person Ann Lee Shoes", []),
        ("Lived in the city", "the person Ann Lee Shoes", ["wrong_type"]),
        ("Is based in the city", "the organisation Ann Lee Shoes", ["org:city_of_branch"]),
    ):
        reach(crowd.is_work)
        expect(tab.page.locator("#gi-definitions")).to_contain_text(definition)
        expect(tab.page.locator(".gi-ask")).to_contain_text(asked)
        tab.tick(answer)
        end = tab.advance()
    assert (end, tab.errors) == ("finished", [])
    [label] = table(project, "labels")
    assert (label["relations"], label["subject"]["type"]) == (["org:city_of_branch"], "ORGANIZATION")
