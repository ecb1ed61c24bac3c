"""`choices` in Chromium, in real Label Studio."""

from playwright.sync_api import expect
from support.crowd import table

from gated import invite

LABELS = """
question = "How does the reply <b>relate</b> to the post?"
texts = { post = "Post", text = "Reply" }
labels = [{ name = "agrees", excludes = ["disagrees"] }, { name = "disagrees" }, { name = "jokes" }]
"""
ITEM = {"post": "<img src=x> costs $5 🎉", "text": "<b>Cheap</b> at $text"}


def test_a_pair_of_texts_is_labelled_on_a_phone_and_a_refused_answer_stays(make_project, tmp_path, serve, open_tab):
    (tmp_path / "own.toml").write_text(LABELS)
    project = make_project([ITEM], "base", "choices", str(tmp_path / "own.toml"), votes=1)
    serve(project)
    tab = open_tab(invite(project, "ann")[0], phone=True)
    assert tab.wait() == "question"
    assert tab.page.locator(".gi-text").all_text_contents() == list(ITEM.values())
    assert tab.page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    tab.tick(["agrees", "disagrees"])
    tab.submit()
    expect(tab.feedback).to_contain_text("cannot both hold")
    assert tab.ticked() == ["agrees", "disagrees"]
    tab.tick(["agrees", "jokes"])
    assert (tab.advance(), tab.errors) == ("finished", [])
    [label] = table(project, "labels")
    assert (label["labels"], label["soft_label"]["jokes"]) == (["agrees", "jokes"], 1)
