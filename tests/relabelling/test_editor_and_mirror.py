"""A change of labels under a worker's hands in Chromium, and in the mirror."""

import time

from support.relabelling import change, label_set, labels, texts
from support.servers import eventually, mirrored

from gated import invite


def test_the_page_on_screen_is_taken_the_change_is_taught_and_the_mirror_follows(
    make_project, tmp_path, clock, serve, open_tab, studio
):
    clock.now = time.time()
    names = label_set(tmp_path / "pets.toml", ["cat", "dog"])
    project = make_project(texts("dog", "dog", "dog"), "base", "choices", names, votes=1, pace__enabled=False)
    serve(project)
    tab = open_tab(invite(project, "ada")[0])
    assert tab.wait() == "question"

    def annotated():
        tasks = mirrored(studio, project)
        return [one["result"][0]["value"]["choices"] for task in tasks for one in task["annotations"]]

    tab.tick(["dog"])
    tab.advance()
    eventually(lambda: annotated() == [["dog"]], 60)
    tab.tick(["dog"])
    change(project, {"hound": {"title": "Hound"}}, renamed={"dog": "hound"})
    tab.submit()
    tab.page.get_by_text("dog is now called Hound").wait_for()
    tab.wait()
    assert tab.advance() == "question"
    assert tab.page.locator('.lsf-choice input[name="hound"]').count() == 1
    eventually(lambda: list(labels(project).values()) == [["hound"]] * 2, 60)
    eventually(lambda: annotated() == [["hound"]] * 2, 60)
