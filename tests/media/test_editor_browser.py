"""Label Studio's editor in Chromium, for configs that are not ours."""

import json

import pytest
from playwright.sync_api import expect
from support.gallery import gallery
from support.servers import mirrored
from support.walking import walking

from gated import Project
from gated.studio.mirror import mirror

FAMILIES = {
    "categories": "image-classification",
    "numbers": "pdf-classification",
    "orders": "visual-ranker",
    "text": "automatic-speech-recognition",
    "intervals": "outliers-anomaly-detection",
    "links": "relation-extraction",
    "areas": "object-detection-with-bounding-boxes",
}
CHOICES = '<Choices name="pet" toName="shown"><Choice value="Cat"/><Choice value="Dog"/></Choices>'


@pytest.fixture(scope="module")
def walker(tmp_path_factory, studio, browser):
    with walking(tmp_path_factory.mktemp("gallery") / "site", studio, browser) as started:
        yield started


@pytest.mark.parametrize("family", FAMILIES)
def test_the_item_shows_a_wrong_answer_is_explained_and_the_right_one_is_taken(walker, family):
    walker.walk(FAMILIES[family], gallery()[FAMILIES[family]])


def test_boxes_outlast_a_failed_file_a_reload_and_a_look_at_the_right_answer(walker):
    page, xml = walker.page, gallery()[FAMILIES["areas"]]
    right, _ = walker.open("boxes", xml)
    canvas = page.locator(".app-wrapper canvas").first.bounding_box()
    for left in (30, 200, 370):
        page.locator(".lsf-label").first.click()
        page.mouse.move(canvas["x"] + left, canvas["y"] + 40)
        page.mouse.down()
        page.mouse.move(canvas["x"] + left + 90, canvas["y"] + 130, steps=3)
        page.mouse.up()
        page.wait_for_timeout(350)

    def boxes():
        return [round(entry["value"]["x"], 3) for entry in page.evaluate("giStudio.result()")]

    drawn, submit = boxes(), page.get_by_test_id("bottombar-submit-button")
    assert len(drawn) == 3
    page.route("**/media/**", lambda route: route.abort())
    page.reload()
    page.wait_for_function("() => document.body.dataset.step && giStudio.lacksMedia()")
    submit.click()
    expect(page.locator("#gi-feedback")).to_contain_text("did not load", timeout=15_000)
    page.unroute("**/media/**")
    page.reload()
    walker.wait()
    assert boxes() == drawn
    submit.click()
    page.wait_for_selector(".gi-showing")
    assert page.evaluate("Htx.annotationStore.selected.regions.map((one) => one.x)") == pytest.approx(
        [entry["value"]["x"] for entry in right]
    )
    page.get_by_text("Back to my answer").click()
    assert boxes() == drawn
    with Project.open(walker.folder / "boxes") as project, project.read_turn("ann") as turn:
        assert turn.tx.assignments.get(turn.worker.step).attempts == 1


def test_html_runs_no_script_and_its_video_can_seek(walker):
    run = "top.ran = true"
    markup = (
        f'<meta http-equiv="refresh" content="0; url=/healthz"><script>{run}</script><svg onload="{run}"></svg>'
        f'<a href="javascript:{run}">link</a><iframe srcdoc="<script>{run}</script>"></iframe>'
        '<video src="/static/samples/opossum_snow.mp4" width="200"></video>'
    )
    tags = '<HyperText name="shown" value="$html" inline="true"/><HyperText name="framed" value="$html"/>'
    walker.open("html", f"<View>{tags}{CHOICES}</View>", {"html": markup})
    page = walker.page
    page.frame_locator(".app-wrapper iframe").get_by_text("link").evaluate("(link) => link.click()")
    video = page.locator(".app-wrapper video")
    page.wait_for_function("(video) => video.readyState > 0", arg=(handle := video.element_handle()))
    video.evaluate("(video) => { video.currentTime = 35; }")
    page.wait_for_function("(video) => !video.seeking && video.currentTime === 35", arg=handle)
    assert page.evaluate("[window.ran, location.pathname.startsWith('/projects/')]") == [None, True]


def test_a_file_uploaded_to_label_studio_reaches_the_worker_and_the_mirror(walker, studio, picture):
    xml = f'<View><Image name="shown" value="$image"/>{CHOICES}</View>'
    theirs = walker.api.post("/api/projects/", json={"title": "Uploads", "label_config": xml}).json()["id"]
    walker.api.post(f"/api/projects/{theirs}/import", files={"cat.png": ("cat.png", picture(1))}).raise_for_status()
    (task,) = walker.api.get(f"/api/projects/{theirs}/export?download_all_tasks=true").json()
    walker.open("uploaded", xml, task["data"])
    page = walker.page
    assert page.request.get(walker.url + page.evaluate("Htx.task.dataObj.image")).body() == picture(1)
    with Project.open(walker.folder / "uploaded") as project:
        mirror(project, studio)
        (copy,) = mirrored(studio, project)
    page.goto(f"{studio.url}/health/")
    fetch = f"async () => [...new Uint8Array(await (await fetch({json.dumps(copy['data']['image'])})).arrayBuffer())]"
    assert bytes(page.evaluate(fetch)) == picture(1)
