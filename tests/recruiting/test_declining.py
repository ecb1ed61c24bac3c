"""Someone who declined to take part never gets the exit, and so the code, of those who did."""

from support.crowd import Annotator


def test_a_refusal_stands_once_the_work_has_run_out(make_project, clock):
    project = make_project(1, "base", votes=1, consent__text="Read this.")
    project.answer("no", project.next_step("no").id, {"consent": "no"})
    Annotator(project, "yes").run()
    clock.now += 3600
    assert [project.next_step(name).data["reason"] for name in ("no", "late")] == ["declined", "no_work"]
