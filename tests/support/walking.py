"""Takes the templates that Label Studio ships through Chromium, as one worker each, with one server for all."""

import contextlib
import io
import json
import os
import random
from unittest import mock

import tomlkit
from PIL import Image
from playwright.sync_api import expect

from gated import AnswerError, Project, Row, add_items, create_project, invite
from gated.services.site import Site
from gated.studio.editor import Editor
from gated.web.app import create_app
from support.browser import hosted
from support.servers import studio_api
from task_templates.controls.regions.brush import GUESSED_HEIGHT, GUESSED_WIDTH

PATIENCE_MS = 20_000
TRIES = 200
SAMPLES = {"image": "sample.jpg", "audio": "sample.mp3", "video": "opossum_snow.mp4", "pdf": "sample.pdf"}
EXPLANATION = "Look at it again."
LOADED = """() => [...Htx.annotationStore.selected.objects].every((one) => one.isReady !== false)
    && [...document.querySelectorAll(".app-wrapper img[src]")].every((image) => image.complete)
    && ![...document.querySelectorAll(".app-wrapper .lsf-spinner")].some((one) => one.checkVisibility())"""
PUT = """(result) => {
    const store = Htx.annotationStore, made = store.addAnnotation({ userGenerate: true });
    store.selectAnnotation(made.id);
    made.deserializeResults(result);
    made.updateObjects();
}"""


class Walker:
    """A gateway that serves a project for each config that it is given."""

    def __init__(self, folder, studio, url, api, page):
        self.folder, self.studio, self.url, self.api, self.page = folder, studio, url, api, page
        self.helper = api.post("/api/projects/", json={"title": "Samples"}).json()["id"]
        self.faults, self.settings = [], {}
        page.on("pageerror", lambda error: self.faults.append(f"the page raised {error}"))
        page.on("response", self._note_failure)
        page.on(
            "console",
            lambda line: "/gi/" in line.text and "Content Security" in line.text and self.faults.append(line.text),
        )

    def _note_failure(self, reply):
        if reply.status >= 400 and "/media/" in reply.url:
            self.faults.append(f"{reply.url} gave {reply.status}")

    def open(self, name, xml, item=None, seed=0):
        """Make a project whose one practice item is also its work, and sign in. Give a right and a wrong answer.

        The item is Label Studio's sample unless one is given. The wrong answer is None if no answer is wrong.
        """
        (config := self.folder / f"{name}.xml").write_text(xml)
        settings = {"public_url": self.url, "tutorial.enabled": True} | self.settings
        create_project(self.folder / name, "config", "base", str(config), settings)
        with Project.open(self.folder / name) as project:
            template, stage = project.config.template, project.config.template.stages[0]
            item = item or self._sample(xml, template)
            add_items(project, [Row(config, 1, item)])
            data, rng = template.view(template.parse(item), stage), random.Random(seed)
            answers = (self._within_series(one, item, rng) for one in _answers(stage, data, rng))
            right, wrong, pages = next(answers), None, []
            if stage.shape.has_right_answer:
                wrong = next(one for one in answers if not stage.shape.is_right(one, right, stage.names))
                pages = [{"title": name, "practice": [item | {"result": right, "explanation": EXPLANATION}]}]
            (project.folder / "tutorial.toml").write_text(tomlkit.dumps({"pages": pages}))
            project.reload()
            while (step := project.next_step("ann")).kind == "page":
                project.answer("ann", step.id, None)
            self.faults.clear()
            self.page.goto(invite(project, "ann")[0])
        self.wait()
        return right, wrong

    def walk(self, name, xml, shots=None):
        """Check that the item shows, that a wrong answer is explained, and that the right one is taken."""
        page = self.page
        right, wrong = self.open(name, xml)
        step = page.locator("body").get_attribute("data-step")
        assert not page.locator(".app-wrapper [class*=error]:visible").all_inner_texts()
        if shots:
            page.screenshot(path=shots / f"{name}.item.png")
        if wrong is not None:
            self.submit(wrong, 422)
            expect(page.locator("#gi-feedback")).to_contain_text(f"{EXPLANATION} The right answer is", timeout=5000)
            if not page.locator(".gi-showing").count():
                page.get_by_text("Show the right answer").click()
            self.wait()
            if shots:
                page.screenshot(path=shots / f"{name}.feedback.png")
            page.get_by_text("Back to my answer").click()
        self.submit(right, 201)
        page.wait_for_function("(step) => document.body?.dataset.step !== step", arg=step)
        assert not self.faults

    def wait(self):
        """Wait for the question and all its media."""
        self.page.wait_for_selector("body[data-step]")
        self.page.wait_for_function(LOADED)
        self.page.wait_for_timeout(300)

    def put(self, result):
        """Give the editor an answer, as if the worker had made it."""
        self.page.evaluate(PUT, result)
        self.wait()

    def submit(self, result, status):
        """Send an answer through the editor, which reads it in and writes it out again, and check the status."""
        self.put(result)
        with self.page.expect_response(lambda reply: "/annotations" in reply.url) as sent:
            self.page.get_by_test_id("bottombar-submit-button").click()
        assert sent.value.status == status, (sent.value.status, sent.value.request.post_data[:600], result)

    def _within_series(self, answer, item, rng):
        """Move made-up stretches of time to times that the sample series has."""
        for entry in answer:
            if entry.get("type") == "timeserieslabels":
                (url,) = (value for value in item.values() if "time-series.csv" in str(value))
                times = [line.split(",")[0] for line in self.api.get(url).text.splitlines()[1:]]
                kind, first = type(entry["value"]["start"]), rng.randrange(len(times) - 10)
                entry["value"] |= {"start": kind(times[first]), "end": kind(times[first + 10])}
        return answer

    def _sample(self, xml, template):
        """Ask Label Studio for its sample task, and put its own files in place of those on the internet."""
        reply = self.api.post(f"/api/projects/{self.helper}/sample-task/", json={"label_config": xml})
        item = reply.raise_for_status().json()["sample_task"]
        text = json.dumps(item)
        for reference, kind in template.media.references(item).items():
            _, is_sample, path = reference.partition("/samples/")
            if "<Brush" in xml:  # a mask has its image's size
                image = Image.open(io.BytesIO(self.api.get(f"/static/samples/{SAMPLES[kind]}").content))
                image.resize((GUESSED_WIDTH, GUESSED_HEIGHT)).save(ours := str(self.folder / "masked.png"))
            # The short sound ends before made-up answers begin.
            elif (kind == "audio" and path == "game.wav") or (
                "://" in reference and not reference.startswith((self.studio.url, "http://localhost"))
            ):
                ours = f"/static/samples/{SAMPLES[kind]}"
            elif "/static/samples/" in reference:
                ours = f"/static/samples/{path}"
            else:
                ours = f"{self.studio.url}/samples/{path}" if is_sample else reference
            text = text.replace(json.dumps(reference)[1:-1], json.dumps(ours)[1:-1])
        return json.loads(text)


@contextlib.contextmanager
def walking(folder, studio, browser):
    """Start the gateway, and a tab."""
    create_project(folder)
    editor = Editor(folder / "store", studio)
    editor.borrow()
    with (
        mock.patch.dict(os.environ, studio.environment()),
        contextlib.closing(Site(folder)) as site,
        hosted(create_app(site, editor)) as url,
        studio_api(studio) as api,
        browser.new_context(viewport={"width": 1280, "height": 800}) as context,
    ):
        context.set_default_timeout(PATIENCE_MS)
        yield Walker(folder, studio, url, api, context.new_page())


def _answers(stage, data, rng):
    for _ in range(TRIES):
        with contextlib.suppress(AnswerError):
            if answer := stage.shape.clean(stage.shape.guess(rng, stage.names, data), stage.names, data):
                yield answer
