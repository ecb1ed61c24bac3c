import contextlib
import os
import re
import subprocess
import sys
import time

import httpx
import pytest
from support.crowd import table
from support.extraction import MODEL, examples, labelled, lexical, notes, sentence, settle, trained
from support.servers import eventually, studio_api
from support.services import Redis
from support.studio import running_studio

from gated import invite
from ml_backend.app import LiveModel, ModelFile, create_app
from ml_backend.extractor import train
from ml_backend.plugins.model import retrain_when_due

CONFIG = """<View><Text name="t" value="$text"/><Choices name="rel" toName="t" choice="multiple">
<Choice value="Place of birth"/><Choice value="Went there" alias="travel"/><Choice value="No relation"/>
</Choices></View>"""
BORN = sentence(900, "was born in")


@pytest.fixture
def model(tmp_path):
    path = tmp_path / "model"
    path.write_bytes(train(examples(labelled(range(200))), [], lexical())[0].to_bytes())
    return path


@pytest.fixture
def redis():
    with Redis() as server:
        yield server


def predict(client, *data, config=CONFIG, **options):
    return client.post("/predict", json={"tasks": [{"data": each} for each in data], "label_config": config}, **options)


def choices(entry):
    return [name for part in entry["result"] for name in part["value"]["choices"]]


@contextlib.contextmanager
def backend(source, **environment):
    command = [sys.executable, "-m", "gated", "backend", source, "--port", "0"]
    with subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().split()[-1]
            httpx.get(f"{url}/health", timeout=120).raise_for_status()
            yield url
        finally:
            process.terminate()


def test_each_task_gets_a_result_in_the_words_of_the_config(model):
    tasks = [sentence(900, phrase) for phrase in ("was born in", "visited", "wrote about", "died in")]
    odd = [
        {"text": "<e1>Ada</e1> visited <e2>Rome</e2>"},
        {"text": "No marks"},
        {"text": "<e1>\ud800</e1> <e2>a</e2>"},
        7,
    ]
    results = predict(create_app(ModelFile(model)).test_client(), *tasks, *odd).json["results"]
    assert list(map(choices, results)) == [["Place of birth"], ["travel"], ["No relation"], [], ["travel"], [], [], []]
    assert results[0]["result"][0]["from_name"] == "rel" and 0.5 < results[0]["score"] <= 1
    assert "no subject" in results[5]["detail"]


@pytest.mark.parametrize(
    ("path", "options", "status"),
    [
        ("/predict", {"json": []}, 400),
        ("/predict", {"json": {"tasks": [], "label_config": "<View/>"}}, 400),
        ("/predict", {"json": {"label_config": CONFIG}}, 400),
        ("/predict", {"data": "[" * 100_000, "content_type": "application/json"}, 400),
        ("/predict", {"data": b" " * 20_000_001, "content_type": "application/json"}, 413),
        ("/webhook", {"data": '{"action": "START_TRAINING"}'}, 415),
        ("/webhook", {"json": {"action": "START_TRAINING"}}, 409),
        ("/setup", {"json": {}, "headers": {"Host": "rebound.example"}}, 400),
    ],
)
def test_bad_requests_get_a_reason(model, path, options, status):
    reply = create_app(ModelFile(model)).test_client().post(path, **options)
    assert (reply.status_code, bool(reply.json["detail"])) == (status, True)


def test_a_password_guards_all_but_health(model, monkeypatch):
    monkeypatch.setenv("GATED_ML_PASSWORD", "sésame")
    client = create_app(ModelFile(model)).test_client()
    tries = (None, ("gated", "sesame"), ("other", "sésame"), ("gated", "sésame"))
    assert [predict(client, BORN, auth=auth).status_code for auth in tries] == [401, 401, 401, 200]
    assert client.get("/health").status_code == 200


def test_a_project_is_served_by_whichever_model_is_live(make_project):
    project = trained(make_project, labels=0, model__retrain_every=1_000, model__start=False)
    client = create_app(LiveModel(project)).test_client()
    assert predict(client, BORN).status_code == 503
    for version in ("gated-1", "gated-2"):
        settle(project, 200)
        client.post("/webhook", json={"action": "START_TRAINING"})
        retrain_when_due(project)
        assert client.post("/setup", json={}).json == {"model_version": version}
        assert predict(client, BORN).json["results"][0]["model_version"] == version
    config = project.config.stages["relations"].shape.labelling_config
    (mirrored,) = predict(client, {"item": "s3", "html": ""}, config=config).json["results"]
    assert choices(mirrored) == (labelled([3])[0]["relations"] or ["none"])


def test_a_real_label_studio_takes_predictions_and_asks_for_training(make_project, tmp_path, monkeypatch):
    for guard in ("ML_BLOCK_LOCAL_IP", "SSRF_PROTECTION_ENABLED"):  # its settings for a backend on loopback
        monkeypatch.setenv(guard, "false")
    project = trained(make_project)
    with (
        running_studio(tmp_path / "studio") as studio,
        studio_api(studio) as api,
        backend(project.path, GATED_ML_PASSWORD="secret") as url,
    ):
        theirs = api.post("/api/projects/", json={"title": "Plain", "label_config": CONFIG}).json()["id"]
        api.post(f"/api/projects/{theirs}/import", json=[{"data": BORN}]).raise_for_status()
        login = {"auth_method": "BASIC_AUTH", "basic_auth_user": "gated", "basic_auth_pass": "secret"}
        attached = api.post("/api/ml/", json={"project": theirs, "url": url, "title": "gated"} | login)
        assert attached.json().get("state") == "CO", attached.text
        (prediction,) = api.get(f"/api/projects/{theirs}/next/").json()["predictions"]
        assert (choices(prediction), prediction["model_version"]) == (["Place of birth"], "gated-1")
        api.post(f"/api/ml/{attached.json()['id']}/train").raise_for_status()
    assert notes(project)["asked"] == 1


def test_serve_trains_under_rq_starts_the_backend_and_fills_in_the_editor(make_project, clock, redis, serve, open_tab):
    clock.now = time.time()
    records = [*map(sentence, range(200)), sentence(200, "died in")]
    project = make_project(records, "base", model__held_out=0, suggestions__enabled=True, **MODEL)
    settle(project, 200)
    server = serve(project, environment={"GATED_REDIS_URL": redis.url})
    url = eventually(lambda: re.search(r"ML backend: (\S+)", server.output))[1]
    eventually(lambda: notes(project).get("last"))
    with httpx.Client(base_url=url, timeout=120) as client:
        assert choices(predict(client, BORN).json()["results"][0]) == ["Place of birth"]
    tab = open_tab(*invite(project, "w"))
    tab.wait()
    tab.submit()
    (answer,) = eventually(lambda: table(project, "answers"))
    assert (answer["value"], answer["suggestion_kept"]) == (["place_of_death"], True)
