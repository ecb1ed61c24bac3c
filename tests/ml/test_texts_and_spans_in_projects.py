"""Ordering, suggestions and the learning curve for `choices`, `entities` and configs."""

import json

import httpx
import pytest
from playwright.sync_api import expect
from support.crowd import in_batch, table, write_jsonl
from support.extraction import MODEL, notes
from support.texts import CUES, NAMES, naming, spans_of, topic_of, topical

from gated import InputError, invite
from gated.services.importing import save_gold
from ml_backend.app import LiveModel, create_app
from ml_backend.plugins.model import retrain_when_due


def label_set(names, head=""):
    return head + "".join(f'\n[[labels]]\nname = "{name}"\n' for name in names)


def entry(name, kind, **value):
    return {"from_name": name, "to_name": "t", "type": kind, "value": value}


def chosen(text):
    return [entry("topic", "choices", choices=topic_of(text))]


def rated(text):
    return [*chosen(text), entry("stars", "rating", rating=5 if topic_of(text) == ["sport"] else 1)]


def marked(text):
    spans = ((span["start"], span["end"], span["label"]) for span in spans_of(text))
    return [{"id": f"r{a}"} | entry("names", "labels", start=a, end=b, text=text[a:b], labels=[c]) for a, b, c in spans]


def config(*controls):
    return f'<View><Header value="Read this"/><Text name="t" value="$body"/>{"".join(controls)}</View>'


OPTIONS = "".join(f'<Choice value="{name}"/>' for name in CUES)
TOPIC = f'<Choices name="topic" toName="t" required="true">{OPTIONS}</Choices>'
STARS = '<Rating name="stars" toName="t"/>'
MARKS = '<Labels name="names" toName="t"><Label value="person"/><Label value="place"/></Labels>'
WHY = '<TextArea name="why" toName="t"/>'
STUDIES = {
    "choices": ("choices", label_set(CUES, "multiple = false\nallow_none = false"), topical, topic_of),
    "entities": ("entities", label_set(NAMES), naming, spans_of),
    "config of choices": ("config", config(TOPIC, WHY), topical, chosen),
    "config of two questions": ("config", config(TOPIC, STARS), topical, rated),
    "config of spans": ("config", config(MARKS), naming, marked),
}


class Study:
    def __init__(self, make_project, folder, name, preset, items=300, labels=150, more=(), **settings):
        template, text, made, self.truth = STUDIES[name]
        (file := folder / ("mine.xml" if template == "config" else "mine.toml")).write_text(text)
        self.field = "body" if template == "config" else "text"
        records = [{"id": one["id"], self.field: one["text"]} for one in [*map(made, range(items + 60)), *more]]
        settings = MODEL | {"suggestions__enabled": True, "votes": 1} | settings
        self.project = make_project(records[60:], preset, template, str(file), **settings)
        save_gold(self.project, [record | self.answer(record) for record in records[:60]])
        with self.project.write() as tx:
            for item, record in list(tx.items.all())[:labels]:
                tx.items.adjudicate(item, self.answer(record))
        retrain_when_due(self.project)

    def answer(self, record):
        template = self.project.config.template
        given = {template.answer_field: self.truth(record[self.field])}
        return template.verdict(template.parse_gold(record | given))

    def right(self, step):
        return next(iter(self.answer(step.data).values()))

    def work(self, worker, count, keeps=False):
        """Answer some questions of batches, and give those with the step that follows."""
        steps = []
        while (step := self.project.next_step(worker)).kind in ("page", "question") and len(steps) < count:
            value = None if step.kind == "page" else step.suggestion if keeps else None
            if step.kind == "question" and value is None:
                value = self.right(step)
            self.project.clock.now += 20
            assert self.project.answer(worker, step.id, value).accepted
            steps += [step] * (step.kind == "question" and in_batch(step))
        return steps, step


@pytest.fixture
def study(make_project, tmp_path):
    return lambda *arguments, **settings: Study(make_project, tmp_path, *arguments, **settings)


@pytest.mark.parametrize("name", STUDIES)
def test_the_model_suggests_draws_its_curve_and_leaves_the_project(study, name, gated, tmp_path):
    own = study(name, "base", model__held_out=0.2, model__ordering="random")
    steps, _ = own.work("w", 30)
    suggested = [step for step in steps if step.suggestion is not None]
    assert len(suggested) == 24
    assert sum(step.suggestion == own.right(step) for step in suggested) >= 22
    assert notes(own.project)["curve"][0]["f1"] > 0.9
    gated("model", own.project.path, "-o", tmp_path / "model")
    labels = write_jsonl(tmp_path / "labels.jsonl", table(own.project, "labels"))
    assert json.loads(gated("evaluate", tmp_path / "model", labels, "--json").stdout)["micro_f1"] > 0.95


@pytest.mark.parametrize("name", STUDIES)
@pytest.mark.parametrize(("preset", "votes"), [("liu2016", 1), ("adaptive", "adaptive")])
def test_a_worker_who_keeps_every_suggestion_is_stopped_and_a_careful_one_is_not(study, name, preset, votes):
    own = study(name, preset, 400, 100, votes=votes)
    assert own.work("lazy", 100, keeps=True)[1].kind == "stopped"
    assert own.work("careful", 39)[1].kind == "question"


@pytest.mark.parametrize(
    ("name", "odd"), [("choices", "w{n} goal tax pill x{n}"), ("entities", "w{n} at N{n} x{n} by N{n} y{n}")]
)
def test_the_crowd_gets_what_the_model_doubts(study, name, odd):
    more = [{"id": f"odd{n}", "text": odd.format(n=n)} for n in range(10)]
    project = study(name, "base", 250, more=more, model__held_out=0).project
    first = [project.next_step(f"w{number}").data["text"] for number in range(20)]
    assert sum(record["text"] in first for record in more) >= 8  # of which chance would give two


@pytest.mark.parametrize("name", ["choices", "entities", "config of two questions"])
def test_a_projects_backend_can_score_another_project(study, name, monkeypatch):
    transport = httpx.WSGITransport(create_app(LiveModel(study(name, "base", model__ordering="sample-js").project)))
    monkeypatch.setattr("ml_backend.remote.connect", lambda url, _: httpx.Client(base_url=url, transport=transport))
    own = study(name, "base", 20, 0, model__backend_url="http://localhost", model__held_out=0)
    steps, _ = own.work("w", 20)
    assert sum(step.suggestion == own.right(step) for step in steps) >= 18


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        (f'<View><Image name="t" value="$image"/>{TOPIC}</View>', "only texts"),
        (config(WHY), "scores none of them"),
    ],
)
def test_a_config_that_the_model_cannot_learn_is_refused(make_project, tmp_path, xml, message):
    (file := tmp_path / "mine.xml").write_text(xml)
    with pytest.raises(InputError, match=message):
        make_project(0, "base", "config", str(file), **MODEL)


def test_a_config_with_spans_and_a_choice_gets_its_spans_suggested(study, monkeypatch):
    def both(text):
        return [*marked(text), entry("topic", "choices", choices=["sport"])]

    monkeypatch.setitem(STUDIES, "both", ("config", config(MARKS, TOPIC), naming, both))
    own = study("both", "base", 170, model__held_out=0)
    steps = [own.project.next_step(f"w{number}") for number in range(20)]
    assert sum(step.suggestion == own.right(step)[:-1] for step in steps) >= 18


def test_the_editor_opens_with_the_suggested_spans_and_submits_them(study, serve, open_tab):
    more = [{"id": "last", "text": "w1 Mr N1 N2 w2 in N3 w3"}]
    project = study("config of spans", "base", 150, more=more, model__held_out=0).project
    serve(project)
    tab = open_tab(invite(project, "w")[0])
    assert tab.wait() == "question"
    expect(tab.page.locator(".htx-highlight")).to_have_text(["N1 N2", "N3"])
    assert tab.advance() != "question"
    assert [row["suggestion_kept"] for row in table(project, "answers")] == [True]
