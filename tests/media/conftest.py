import contextlib
import io
import types

import av
import numpy as np
import pytest
from PIL import Image
from support.crowd import write_jsonl

from gated import ImportRequest, import_files, invite
from gated.services.site import Site
from gated.web.app import create_app

CHOICES = '<Choices name="pet" toName="shown"><Choice value="Cat"/><Choice value="Dog"/></Choices>'


@pytest.fixture
def picture():
    """Give the bytes of an image of noise, the same for the same seed."""

    def make(seed, kind="PNG", side=40):
        pixels = np.random.default_rng(seed).integers(0, 256, (side, side, 3), dtype=np.uint8)
        Image.fromarray(pixels).save(file := io.BytesIO(), kind)
        return file.getvalue()

    return make


@pytest.fixture
def recording():
    """Give the bytes of five seconds of sound."""

    def make(container="mp3", codec="mp3"):
        with av.open(file := io.BytesIO(), "w", container) as output:
            stream = output.add_stream(codec, rate=16_000, layout="mono")
            frame = av.AudioFrame.from_ndarray(np.zeros((1, 80_000), np.int16), "s16", "mono")
            frame.sample_rate = 16_000
            output.mux([*stream.encode(frame), *stream.encode(None)])
        return file.getvalue()

    return make


@pytest.fixture
def project_of(make_project, tmp_path):
    """Open an empty project that asks for Cat or Dog about the tag named `shown`."""

    def make(tag='<Image name="shown" value="$file"/>', **settings):
        (config := tmp_path / "config.xml").write_text(f"<View>{tag}{CHOICES}</View>")
        return make_project(0, "base", "config", str(config), **settings)

    return make


@pytest.fixture
def load(tmp_path):
    """Write files into a folder, and import rows from there. By default, there is a row for each file."""

    def run(project, files, rows=None, kind="items", folder="corpus"):
        (tmp_path / folder).mkdir(exist_ok=True)
        for name, content in files.items():
            (tmp_path / folder / name).write_bytes(content)
        path = write_jsonl(tmp_path / folder / "rows.jsonl", rows or [{"file": name} for name in files])
        return import_files(project, kind, ImportRequest([path]))

    return run


@pytest.fixture
def worker_of():
    """Sign a worker in at a gateway for a project's folder, or for `where`, and give their client."""
    with contextlib.ExitStack() as stack:

        def sign_in(project, name="ann", where=None):
            site = stack.enter_context(contextlib.closing(Site(where or project.folder)))
            client = create_app(site, types.SimpleNamespace(page={})).test_client()
            client.get("/gi/" + invite(project, name)[0].partition("/gi/")[2])
            client.task = lambda: client.post("/api/dm/actions?id=next_task").json
            return client

        yield sign_in
