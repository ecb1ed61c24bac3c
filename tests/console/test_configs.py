"""A project from a labelling config, in the console: making it, its pages, its media, gold and adjudication."""

import html
import json
import re
import wave

import pytest
from PIL import Image
from playwright.sync_api import expect
from support.browser import hosted
from support.console import crawl, drawn
from support.crowd import table
from support.gallery import gallery

from gated.services import runs
from gated.web.console.access import sign_in_link

NEW = "/console/new/config"
BOXES = """<View>
  <Image name="image" value="$image"/>
  <RectangleLabels name="things" toName="image"><Label value="Cat"/><Label value="Dog"/></RectangleLabels>
</View>"""
AUDIO = """<View>
  <Audio name="audio" value="$audio"/>
  <Labels name="who" toName="audio"><Label value="Host"/><Label value="Guest"/></Labels>
</View>"""
SEVERAL = """<View>
  <Paragraphs name="chat" value="$chat"/>
  <Choices name="mood" toName="chat" required="true"><Choice value="Calm"/><Choice value="Cross"/></Choices>
  <Rating name="help" toName="chat"/>
  <TextArea name="comment" toName="chat"/>
</View>"""


def box(label, x):
    value = {"x": x, "y": 10, "width": 20, "height": 30, "rectanglelabels": [label]}
    names = {"from_name": "things", "to_name": "image", "type": "rectanglelabels"}
    return names | {"original_width": 400, "original_height": 200, "value": value}


def picture(folder, number):
    Image.new("RGB", (400, 200), (200, 40 * number, 90)).save(folder / f"{number}.png")
    return {"image": f"{number}.png"}


def sound(folder, number):
    with wave.open(str(folder / f"{number}.wav"), "wb") as file:
        file.setparams((1, 1, 8000, 0, "NONE", ""))
        file.writeframes(bytes(range(0, 250, number + 1)) * 200)
    return {"audio": f"{number}.wav"}


def chat(_, number):
    return {"chat": [{"author": "A", "text": f"Order {number} is late."}]}


CASES = {
    "boxes": (BOXES, picture, [[box("Cat", 10)], [box("Dog", 60)]]),
    "audio": (
        AUDIO,
        sound,
        [
            [{"from_name": "who", "to_name": "audio", "type": "labels", "value": {"start": 0, "end": 1, "labels": [n]}}]
            for n in ("Host", "Guest")
        ],
    ),
    "several": (
        SEVERAL,
        chat,
        [
            [{"from_name": "mood", "to_name": "chat", "type": "choices", "value": {"choices": [name]}}]
            for name in ("Calm", "Cross")
        ],
    ),
}


@pytest.fixture
def manager(manage, make_project, editor):
    manager = manage(make_project(items=0))
    manager.app.extensions["editor"] = editor
    return manager


def start(manager, name):
    """Make a project in the console, upload three items, and have two workers disagree on each."""
    xml, make, answers = CASES[name]
    manager.post(NEW, title=name, xml=xml, preset="base")
    project = manager.project = manager.site.projects()[-1]
    rows = "".join(json.dumps({"id": f"i{n}"} | make(project.path, n)) + "\n" for n in range(3))
    manager.post("corpus/import", manager.fields(manager.upload("items.jsonl", rows)))
    assert "Imported 3 items" in runs.wait(project, runs.latest(project, "import"), 120).result
    manager.post("settings", manager.form("settings") | {"votes": "2"})
    for worker, answer in zip("ab", answers, strict=True):
        while (step := project.next_step(worker)).kind == "question":
            assert project.answer(worker, step.id, answer).accepted
    return project


def test_the_gallery_has_every_community_template_and_each_has_a_preview(manager):
    links = re.findall(r'href="(/console/new/config\?template=[^"]*)"', manager.get(NEW))
    pages = [manager.get(html.unescape(link)) for link in links]
    assert sorted(manager.fields(page)["xml"].split() for page in pages) == sorted(map(str.split, gallery().values()))
    assert all("<iframe" in page for page in pages)


@pytest.mark.parametrize("only", ["", "preview"])
def test_a_bad_config_is_refused_by_line_and_tag_and_nothing_typed_is_lost(manager, only):
    xml = "\n" + BOXES.replace('toName="image"', 'toName="photo"')
    page = manager.post(NEW, status=422, title="Pets", xml=xml, preset="base", only=only)
    assert re.search(r'role="alert">The config, line 4\W+&lt;RectangleLabels', page)
    assert (manager.fields(page)["xml"], manager.fields(page)["title"]) == (xml.replace("\n", "\r\n"), "Pets")
    assert '"base" selected' in page and len(manager.site.projects()) == 1


@pytest.mark.parametrize("name", CASES)
def test_every_page_works_and_gold_and_practice_are_written(manager, name):
    project, (_, make, answers) = start(manager, name), CASES[name]
    fields = make(project.path, 5)
    wording = {f"field.{key}": value if isinstance(value, str) else json.dumps(value) for key, value in fields.items()}
    manager.post("tutorial/0", manager.form("tutorial/0"), title="First")
    for page in ("gold/new", "tutorial/0/0"):
        shown = manager.post(page, manager.form(page) | wording)
        manager.post(page, manager.fields(shown), result=json.dumps(answers[0]))
    manager.post("adjudication/1", result=json.dumps(answers[1]), also="gold")
    written = [[entry["value"] for entry in one["result"]] for one in table(project, "gold")]
    assert len(written) == 2
    assert all(given["value"].items() <= value.items() for [given], [value] in zip(answers, written, strict=True))
    assert "First" in (text := (project.path / "tutorial.toml").read_text()) and "from_name" in text
    assert len(crawl(manager)) >= 20


def test_media_that_is_typed_is_checked_and_stored(manager):
    project = start(manager, "boxes")
    for page in ("gold/new", "corpus/1"):
        assert "is missing" in manager.post(page, manager.form(page) | {"field.image": "lost.png"}, 422)
    page = manager.post("corpus/1", {"field.image": picture(project.path, 6)["image"]})
    reply = manager.web.get(re.search(r'<img class="picture large" src="([^"]+)"', page)[1])
    assert reply.data == (project.path / "6.png").read_bytes()
    assert str(project.path) in manager.get("corpus")


def test_votes_on_boxes_are_looked_at_and_started_from(manager, open_tab):
    project = start(manager, "boxes")
    with hosted(manager.app) as root:
        tab = open_tab(re.sub(r"https?://[^/]+", root, sign_in_link(manager.site.main)))
        page = tab.page
        page.goto(root + manager.path("adjudication"))
        frame = drawn(page)
        page.get_by_role("button", name="Start from this").last.click()
        page.get_by_role("button", name="Look").first.click()
        expect(frame.locator(".lsf-outliner-item__title")).to_have_text([re.compile("Cat")])
        expect(page.get_by_role("button", name="Decide Enter")).to_be_disabled()
        page.get_by_role("button", name="Back to mine").click()

        frame.wait_for_function("Htx.annotationStore.selected.names.get('image').imageIsLoaded")
        page.keyboard.press("1")
        area = frame.locator(".konvajs-content").bounding_box()
        for across, down, act in ((0.1, 0.2, page.mouse.down), (0.4, 0.6, page.mouse.up)):
            page.mouse.move(area["x"] + across * area["width"], area["y"] + down * area["height"], steps=4)
            act()
        expect(frame.locator(".lsf-outliner-item__title")).to_have_count(2)
        page.keyboard.press("g")
        expect(page.get_by_role("status")).to_contain_text("i0 is labelled, and is now gold")
        assert not tab.errors
    [gold] = table(project, "gold")
    boxes = sorted((one["value"]["rectanglelabels"], round(one["value"]["x"], -1)) for one in gold["result"])
    assert boxes == [(["Cat"], 10), (["Dog"], 60)]
