"""Works through every template and to every exit in a pseudo-language, and looks for English."""

import html
import random
import re
from contextlib import suppress

import pytest
from support.crowd import Annotator
from support.gallery import gallery
from support.pseudo import disguised, english
from support.scripted import Scripted

from gated import (
    AnswerError,
    Language,
    Stop,
    add_sample,
    change_settings,
    installed,
    load,
    parse_toml,
    pause_study,
    speaking,
)
from gated.services import people
from gated.services.actors import MANAGER

SETS = [(name, one) for name in installed("templates") for one in load("templates", name).template.label_sets()]
NONSENSE = (None, 3, "", ["жж"], [{}], "ж" * 6000)
MOST_STEPS = 30


def strings(value):
    if isinstance(value, dict | list | tuple):
        return [text for inner in (value.values() if isinstance(value, dict) else value) for text in strings(inner)]
    return [value.strip()] if isinstance(value, str) else []


def own_texts(project):
    """List what the project's files say in English of their own: labels, the pages that teach them, explanations."""
    files = project.config.files
    tables = {name: parse_toml(text, name) for name, text in files.items() if name.endswith(".toml")}
    pages = [page if page.get("labels") else page.get("practice") for page in tables["tutorial.toml"].get("pages", [])]
    texts = strings([pages, *(table.get(key) for table in tables.values() for key in ("labels", "relations"))])
    with project.read() as tx:
        texts += [one.record.get("explanation", "") for name in tx.config.stages for one in tx.gold.pool(name).values()]
    texts += re.findall(r'(?:name|value|alias)="([^"]+)"', files.get("config.xml", ""))
    texts += [name for stage in project.config.stages.values() for name in stage.names]
    return sorted({*texts, *(text.replace("_", " ") for text in texts)} - {""}, key=len, reverse=True)


def left_out(text, own=(), data=None):
    """List the English words of a text that are neither in a project's `own` texts nor in an item."""
    for known in own:
        text = text.replace(known, " ")
    return [word for word in english(text) if word not in " ".join(strings(data))]


@pytest.mark.parametrize(("template", "label_set"), SETS)
def test_every_step_and_reply_of_a_template_is_translated(make_project, pseudo, clock, template, label_set):
    settings = {"batches__size": 3, "batches__limit": 1, "consent__text": "Да?", "completion__finished": "123"}
    project = make_project(0, None, template, label_set, language=pseudo, recruiting__contact="1", **settings)
    add_sample(project, label_set)
    worker, own, rng, read = Scripted(project, "w"), own_texts(project), random.Random(1), []
    for stage in project.config.stages.values():
        read += [(text, None) for one in stage.options for text in (one.title, one.definition, stage.guidance)]
    tried = set(project.config.stages if template == "config" else ())  # its refusals name fields of JSON
    for _ in range(MOST_STEPS):
        clock.now += 10
        step, config, stage = project.step_in_context("w")
        if step.kind != "question":
            with speaking(config.language):
                widget = config.hook.page_widget(config=config, step=step) or ""
            shown = [step.text, step.progress, step.data.get("title", ""), re.sub("<[^>]*>", " ", str(widget))]
            read += [(text, None) for text in shown]
            if step.kind != "page":
                break
            read.append((project.skip("w", step.id).explanation, None))
            project.answer("w", step.id, None)
            continue
        with speaking(config.language):
            data = stage.shape.task_data(step.data, stage.among(step.options))
        shown = [html.unescape(re.sub("<[^>]*>", " ", one.get("html", ""))) for one in (data, *data.get("options", ()))]
        known, guess = worker.known(step), stage.shape.vary(rng, [], step.options, step.data)
        guess = guess if isinstance(guess, str) else stage.shape.guess(rng, step.options, step.data)
        replies = [] if stage.name in tried else [project.answer("w", step.id, value) for value in NONSENSE]
        tried.add(stage.name)
        if step.progress.startswith(disguised("Tutorial")):
            replies += [project.skip("w", step.id), project.report("w", step.id, "ж"), worker.answer(step, guess)]
        replies.append(worker.answer(step, guess if known is None else known))
        read += [(text or "", step.data) for text in (step.progress, *shown, *(one.explanation for one in replies))]
    assert len(read) > 30
    assert not {text for text, data in {(text, str(data)) for text, data in read} if left_out(text, own, data)}


def test_every_exit_and_refusal_is_translated(make_project, pseudo, clock):
    def start(items=30, **settings):
        codes = {f"completion__{name}": str(n) for n, name in enumerate(("finished", "stopped", "no_work"))}
        return make_project(items, language=pseudo, **codes | settings)

    def screening(step):
        return step.progress.startswith(disguised("Question"))

    def working(step):
        return step.progress.startswith(disguised("Batch"))

    project = start(batches__limit=1, votes=5)
    ends = [
        Annotator(project, "a").run(),
        Annotator(project, "b", screening).run(),
    ]
    step = Annotator(project, "d").run(working)
    replies = [project.report("d", step.id, "ж" * 3000), project.skip("d", step.id)]
    replies += [project.answer("d", step.id, [])]
    for act in (project.skip, project.report) * 4:
        replies.append(act("d", project.next_step("d").id))
    with project.write() as tx:
        pause_study(tx)
        tx.workers.stop(tx.workers.find("d"), Stop("manager", "Too slow."))
    ends += [project.next_step("d"), project.next_step("f"), start(0).next_step("a")]
    ends += [start(entry__min_tasks=1).next_step("a"), start(budget__cents=1).next_step("a")]
    project = start(1, preset="base", votes=1, pace__min_seconds=60)
    replies.append(project.answer("a", project.next_step("a").id, []))
    ends.append(project.next_step("b"))
    change_settings(project, {"consent.text": "Да?", "votes": 3})
    replies += [project.answer("c", project.next_step("c").id, {"consent": word}) for word in ("ж", "no")]
    ends.append(project.next_step("c"))
    with (project := start(0)).write() as tx:
        people.enrol(tx, "expert", role="expert", actor=MANAGER)
    ends.append(project.next_step("expert"))

    reasons = {"complete", "screened_out", "stopped", "paused", "no_work", "not_eligible", "held", "declined"}
    assert {end.data["reason"] for end in ends} == reasons
    texts = {*(end.text for end in ends), *(reply.explanation for reply in replies if not reply.accepted)}
    assert len(texts) >= 16
    assert not [text for text in texts if english(text)]


def test_the_controls_of_label_studios_templates_put_answers_in_the_language(pseudo):
    rng, said, kind = random.Random(1), 0, load("templates", "config").template
    for xml in gallery().values():
        with speaking(Language(pseudo)), suppress(AnswerError):
            template = kind(kind.Settings(), {"config.xml": xml})
            stage, item = template.stages[0], template.parse(next(iter(template.placeholders())))
            data = template.view(item, stage)
            for _ in range(3):
                answer = stage.shape.clean(stage.shape.guess(rng, stage.names, data), stage.names, data)
                words = stage.shape.describe(answer, stage.options, data)
                said += 1
                assert not left_out(words, (), [xml, xml.replace("_", " "), data, answer]), words
    assert said > 100
