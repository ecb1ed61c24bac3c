"""Media from import to the worker's browser, without a browser."""

import random
import shutil

import flask
import pytest
import tomlkit
from support.browser import hosted

from gated import ImportRequest, InputError, Project, limits, read_media
from gated.services import previewing
from gated.services.importing import preview
from gated.simulation.scratch import Source
from gated.store import media

CAT = [{"from_name": "pet", "to_name": "shown", "type": "choices", "value": {"choices": ["Cat"]}}]
DOG = [CAT[0] | {"value": {"choices": ["Dog"]}}]
AUDIO, VIDEO, PDF = (f'<{tag} name="shown" value="$file"/>' for tag in ("Audio", "Video", "Pdf"))
TEXT = '<HyperText name="shown" value="$file" valueType="url"/>'


def practise(project, item):
    page = {"title": "Pets", "practice": [item | {"result": CAT}]}
    (project.folder / "tutorial.toml").write_text(tomlkit.dumps({"pages": [page]}))
    project.reload()


def test_a_worker_gets_the_file_as_it_was_at_import(project_of, load, worker_of, picture, tmp_path):
    load(project := project_of(), {"cat.jpg": picture(1)})
    shutil.rmtree(tmp_path / "corpus")
    reply = (ann := worker_of(project)).get(ann.task()["data"]["file"])
    assert (reply.data, reply.content_type) == (picture(1), "image/png")


def test_only_the_worker_of_a_step_gets_its_media(project_of, load, worker_of, picture):
    load(project := project_of(), {"cat.png": picture(1)})
    ann, bob = worker_of(project), worker_of(project, "bob")
    address = ann.task()["data"]["file"]
    assert bob.task()["data"]["file"] != address
    assert bob.get(address).status_code == 404
    assert ann.application.test_client().get(address).status_code == 401
    assert ann.get(address[:-1] + "1").status_code == 404
    key = project.next_step("ann").data["file"].removeprefix("media:")
    assert ann.get(f"/gi/{project.id}/shared-media/{key}").status_code == 404


def test_nothing_tells_a_known_item_from_work(project_of, load, worker_of, picture):
    load(project := project_of(tutorial__enabled=True), {"work.bmp": picture(1, "BMP")})
    (project.folder / "answer-cat.bmp").write_bytes(picture(2, "BMP"))
    practise(project, {"file": "answer-cat.bmp"})
    ann, seen = worker_of(project), []
    while (step := project.next_step("ann")).kind in ("page", "question"):
        if step.kind == "question":
            task = ann.task()
            assert "bmp" not in f"{step}{task}"
            assert task["data"] == {"file": f"/gi/{project.id}/media/{step.id}/0"}
            seen.append(ann.get(task["data"]["file"]))
        project.answer("ann", step.id, CAT if step.kind == "question" else None)
    assert [reply.data for reply in seen] == [picture(2, "BMP"), picture(1, "BMP")]
    assert dict(seen[0].headers) == dict(seen[1].headers)


def test_files_are_told_apart_by_their_bytes_and_not_their_names(project_of, load, picture):
    load(project := project_of(), {"1.png": picture(1), "2.png": picture(2)})
    rows = [{"file": "1.png", "result": CAT}, {"file": "copy.png", "result": DOG}]
    load(project, {"1.png": picture(3), "copy.png": picture(2)}, rows, "gold", "elsewhere")
    step = project.next_step("ann")
    assert b"".join(read_media(project, step.data["file"].removeprefix("media:"))) == picture(1)
    project.answer("ann", step.id, CAT)
    assert project.next_step("ann").kind != "question"  # the other is labelled by its copy in the gold
    assert media.totals(project.database)[0] == 3


def test_any_range_of_a_file_can_be_read(project_of, load, worker_of, picture):
    load(project := project_of(), {"big.png": (whole := picture(1, side=1000))})
    assert len(whole) > media.CHUNK_BYTES * media.CHUNKS_PER_READ
    address, rng = (ann := worker_of(project)).task()["data"]["file"], random.Random(0)
    spans = [sorted(rng.sample(range(len(whole)), 2)) for _ in range(8)]
    for first, last in [(0, 0), (media.CHUNK_BYTES - 1, media.CHUNK_BYTES), (0, len(whole) - 1), *spans]:
        reply = ann.get(address, headers={"Range": f"bytes={first}-{last}"})
        assert (reply.status_code, reply.headers["Content-Range"]) == (206, f"bytes {first}-{last}/{len(whole)}")
        assert reply.data == whole[first : last + 1]
    reply = ann.get(address, headers={"Range": "bytes=7-"})
    assert reply.data == whole[7 : reply.content_range.stop] != whole[7:]
    assert ann.get(address, headers={"Range": "bytes=-5"}).data == whole[-5:]
    assert ann.get(address, headers={"Range": f"bytes={len(whole)}-"}).status_code == 416


def test_each_faulty_file_is_named_and_nothing_is_imported(project_of, load, picture):
    files = {"fine.png": picture(1), "empty.png": b"", "page.png": b"<html>Not found</html>"}
    files |= {"half.jpg": picture(2, "JPEG", 200)[:9000], "scan.tif": picture(3, "TIFF")}
    with pytest.raises(InputError) as refusal:
        load(project := project_of(), files, [{"file": name} for name in [*files, "gone.png"]])
    causes = ["is empty", "is not an image", "is a damaged image", "is a TIFF image", "is missing"]
    for number, (line, cause) in enumerate(zip(str(refusal.value).splitlines(), causes, strict=True), 2):
        assert f"line {number}: the image" in line
        assert cause in line
    assert project.next_step("ann").kind != "question"


def test_recordings_documents_and_text_are_checked(project_of, load, recording, monkeypatch):
    sound = recording()
    assert "Imported 2" in load(project_of(AUDIO), {"a.mp3": sound, "b.wav": recording("wav", "pcm_s16le")})
    monkeypatch.setattr(limits, "MEDIA_BYTES", 1_000_000)
    for tag, name, content, cause in [
        (AUDIO, "a.mp3", sound[: len(sound) // 2], "cut short"),
        (AUDIO, "a.m3u8", b"#EXTM3U\n#EXT-X-TARGETDURATION:5\n#EXTINF:5,\na.mp3\n#EXT-X-ENDLIST\n", "is not audio"),
        (AUDIO, "a.m4a", recording("mp4", "alac"), "codec alac"),
        (AUDIO, "long.mp3", bytes(1_000_001), "larger than 1 MB"),
        (VIDEO, "a.mp4", sound, "has no video"),
        (PDF, "a.pdf", b"%PDF-1.4 and no more", "cut short"),
        (TEXT, "a.html", "Grüße".encode("latin-1"), "UTF-8"),
        (TEXT, "../private.txt", b"a secret", "must be inside"),
    ]:
        with pytest.raises(InputError, match=cause):
            load(project_of(tag), {name: content})


def test_a_url_is_fetched_once_and_never_for_a_worker(project_of, load, worker_of, picture, tmp_path):
    app, asked = flask.Flask("pictures"), []

    @app.get("/<name>")
    def serve(name):
        asked.append((name, flask.request.headers.get("Authorization")))
        return {"cat": picture(1), "moved": flask.redirect("/cat")}.get(name) or flask.abort(404)

    with hosted(app) as url:
        project = project_of(deployment__studio_url=f"{url}/studio", deployment__studio_token="secret")
        with pytest.raises(InputError, match=r"line 2: .* answered 404"):
            load(project, {}, [{"file": f"{url}/moved"}, {"file": f"{url}/gone"}])
        load(project, {}, [{"file": f"{url}/moved"}])
        assert preview(project, "items", ImportRequest([tmp_path / "corpus/rows.jsonl"])).effects["same"] == 1
    assert sorted(asked) == [("cat", None), ("gone", None), ("moved", None)]
    assert (ann := worker_of(project)).get(ann.task()["data"]["file"]).data == picture(1)


def test_media_inside_html_is_taken_in_and_html_files_are_only_text(project_of, load, worker_of, picture):
    markup = """<meta http-equiv="refresh" content="0"><p>src="x"</p><IMG alt="a > src=b" src='a&amp;b.png'>"""
    load(project := project_of('<HyperText name="shown" value="$html"/>'), {"a&b.png": picture(1)}, [{"html": markup}])
    task = (ann := worker_of(project)).task()
    address = f"/gi/{project.id}/media/{task['id']}/0"
    assert task["data"]["html"] == markup.replace("'a&amp;b.png'", f'"{address}"').replace("http-", "data-")
    assert ann.get(address).data == picture(1)
    load(project := project_of(TEXT), {"page.html": b"<script>alert(1)</script>"})
    reply = (ann := worker_of(project)).get(ann.task()["data"]["file"])
    assert (reply.mimetype, reply.headers["X-Content-Type-Options"]) == ("text/plain", "nosniff")


def test_the_projects_own_files_are_refused_if_their_media_is_missing(project_of):
    with pytest.raises(InputError, match=r"practice item: the image 'gone\.png' is missing"):
        practise(project_of(tutorial__enabled=True), {"file": "gone.png"})


def test_postgres_serves_media_without_the_folder_and_backups_hold_it(
    project_of, load, worker_of, picture, postgres, gated, tmp_path
):
    url, whole = postgres.new_database(), picture(1, side=400)
    load(project := project_of(deployment__database_url=url), {"cat.png": whole})
    assert (ann := worker_of(project, where=url)).get(ann.task()["data"]["file"]).data == whole
    assert "All media is in it" in gated("backup", project.folder, "-o", tmp_path / "saved.zip").output
    gated("restore", tmp_path / "saved.zip", tmp_path / "restored")
    with Project.open(tmp_path / "restored") as restored:
        assert (bob := worker_of(restored, "bob")).get(bob.task()["data"]["file"]).data == whole


def test_copies_of_a_project_neither_copy_nor_miss_its_media(project_of, load, picture):
    load(project := project_of(), {"work.png": picture(1)})
    load(project, {"known.png": picture(2)}, [{"file": "known.png", "result": CAT}], "gold", "elsewhere")
    with Source.read(project.folder, 10).copy(seed=0) as (copy, _):
        assert copy.next_step("ann").data == project.next_step("ann").data
    with previewing.preview(project) as view:
        step = view.next_step("bob")
        with view.read() as tx:
            assert not media.has_any(tx._db.database)
        assert b"".join(read_media(view, step.data["file"].removeprefix("media:"))) == picture(1)


def test_a_question_of_twenty_minutes_is_kept_and_counts_as_work(project_of, load, picture, clock):
    load(project := project_of(votes=1), {"cat.png": picture(1)})
    step = project.next_step("ann")
    clock.now += 20 * 60
    assert project.next_step("bob").kind != "question"
    assert project.answer("ann", step.id, CAT).accepted
    with project.read_turn("ann") as turn:
        assert turn.worker.seconds == pytest.approx(20 * 60, abs=5)
