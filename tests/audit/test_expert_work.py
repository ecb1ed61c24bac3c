"""What the expert's steps cost the workers, and that no risk or work is spent in vain."""

import types

from support.crowd import Annotator, item

from gated import Row, StateMap, add_items, create_project, invite
from gated.services.site import Site
from gated.services.status import status
from gated.simulation.crowds import Crowd
from gated.simulation.forecast import forecast
from gated.store.items import ItemQueries
from gated.web.app import create_app
from gi_plugins.audit import certificate, walk


def set_target(project, old, new):
    settings = project.path / "project.toml"
    settings.write_text(settings.read_text().replace(f"accuracy = {old}", f"accuracy = {new}"))
    project.reload()


def plan(project):
    with project.read() as tx:
        return certificate.plan(tx)


def test_the_corpus_is_not_read_for_an_expert_while_workers_would_wait(make_project, monkeypatch):
    project = make_project(items=400, preset="base", votes=1, target__accuracy=0.9)
    invite(project, "eve", role="expert")
    Annotator(project, "ann").work(150)
    asked, with_tasks = [], ItemQueries.with_tasks
    monkeypatch.setattr(ItemQueries, "with_tasks", lambda self, only=None: asked.append(only) or with_tasks(self, only))
    expert = Annotator(project, "eve")
    assert expert.run().kind == "finished"
    assert asked and None not in asked
    monkeypatch.undo()
    assert 0 < status(project)["accuracy"]["audited"] < 40


def test_a_lower_target_keeps_the_walk_and_its_risk(corpus):
    made = corpus(300, accuracy=0.95, target__accuracy=0.9)
    made.expert(most=35)
    first = plan(made.project)
    set_target(made.project, 0.9, 0.89)
    made.expert()
    add_items(made.project, [Row(made.project.path, 1, item(1000))])
    assert made.expert() == 1
    assert (plan(made.project).seed, made.accuracy["certified"]) == (first.seed, True)


def test_a_much_lower_target_spares_the_expert_the_rest(corpus):
    made = corpus(300, accuracy=0.85, target__accuracy=0.99)
    made.expert(most=35)
    set_target(made.project, 0.99, 0.6)
    assert made.expert() < 100
    assert made.accuracy["certified"]


def test_a_trial_that_the_expert_labelled_whole_spends_no_risk(corpus):
    made = corpus(5, target__accuracy=0.9)
    assert (made.expert(), made.accuracy["certified"]) == (5, True)
    add_items(made.project, [Row(made.project.path, n, item(n)) for n in range(5, 300)])
    made.vote(0.95)
    made.expert()
    assert (plan(made.project).risk, made.accuracy["certified"]) == (0.05 * walk.FIRST_SHARE, True)


def test_a_second_expert_finishes_what_the_first_left(corpus):
    made = corpus(200, accuracy=0.9, target__accuracy=0.9)
    made.expert(most=35)
    left = made.project.next_step("eve")
    assert not made.project.skip("eve", left.id).accepted
    invite(made.project, "max", role="expert")
    made.expert("max")
    assert (made.project.next_step("max").kind, made.accuracy["certified"]) == ("wait", False)
    made.project.clock.now += 3600
    made.expert("max")
    assert made.accuracy["certified"]
    assert next(row for row in made.labels if row["text"] == left.text)["settled_by"] == "expert"


def test_only_workers_get_a_skip_button(make_project):
    project, shown = make_project(items=3), {}
    site = Site(project.folder)
    for role in ("worker", "expert"):
        client = create_app(site, types.SimpleNamespace(page={})).test_client()
        client.get("/gi/" + invite(project, role, role=role)[0].partition("/gi/")[2])
        shown[role] = client.get("/api/dm/project").json["show_skip_button"]
    site.close()
    assert shown == {"worker": True, "expert": False}


def test_the_simulator_forecasts_what_an_expert_would_add(tmp_path):
    create_project(tmp_path, preset="base", settings={"votes": 1})
    crowd = Crowd(shares={"middling": 1}, middling=(0.7, 0.7))
    found = forecast(tmp_path, crowd=crowd, items=100, runs=1)["presets"]["base"]
    curve = [share["value"] for share in found["accuracy_with_expert"].values()]
    assert curve == sorted(curve)
    assert curve[0] == found["accuracy"]["value"] < curve[-1] < 1


def test_a_voters_record_is_parsed_once_however_many_tasks_it_weighs(corpus, monkeypatch):
    made = corpus(200, votes="adaptive", audit__size=30)
    made.expert()
    parsed, get = [], StateMap.get
    monkeypatch.setattr(StateMap, "get", lambda self, *given: parsed.append(self._name) or get(self, *given))
    made.project.config.hook.refresh_labels(project=made.project)
    assert 0 < sum(name.startswith("quality.records") for name in parsed) < 5
