"""Each operation of /v1, as a program that has only the document would use it."""

import io
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from PIL import Image
from support.api import Program
from support.crowd import Annotator, item, table

from gated import StoreError, limits
from gated.services import people, tokens
from gated.services.actors import MANAGER
from gated.services.recruiting import study

PICTURES = (
    '<View><Image name="shown" value="$file"/>'
    '<Choices name="pet" toName="shown"><Choice value="Cat"/><Choice value="Dog"/></Choices></View>'
)


def document(program):
    return program.app.test_client().get("/v1/openapi.json").json


def operations(program):
    """Give the method, an address and the description of every operation."""
    for path, methods in document(program)["paths"].items():
        address = re.sub(r"\{\w+\}", "999", path.replace("{project}", str(program.project.id)))
        yield from ((method.upper(), address, about) for method, about in methods.items())


def test_the_examples_of_the_document_take_a_new_project_from_items_to_labels(program):
    schemas = document(program)["components"]["schemas"]
    example = {name: schema["examples"][0] for name, schema in schemas.items() if "examples" in schema}
    made = program.post("/v1/projects", **example["NewProject"])
    assert [label["name"] for label in made["labels"]] == example["NewProject"]["labels"]
    assert "<e1>" not in str(made["example_items"])
    own = Program(program.app, made["token"])
    assert own.post("items", **example["NewItems"])["added"] == 2
    assert own.post("gold", **example["NewGold"])["added"] == 1
    assert "1 gold" in own.post("predictions", **example["NewPredictions"])["summary"]
    assert own.call("PUT", "study", example["StudyChange"])["state"] == "running"
    link = own.post("invitations", **example["NewInvitations"])["invitations"][0]["link"]
    assert program.app.test_client().get(urlsplit(link).path).status_code == 302
    assert own.follow()["r1"][made["answer_field"]] == ["negative"]
    assert own.get("status")["items"]["total"] == 2


def test_gold_labels_its_item_until_it_is_removed(program):
    program.post("gold", gold=[item(1) | {"relations": ["travel"]}])
    assert program.follow()["s1"]["relations"] == ["travel"]
    number = program.get("gold", limit=1000)["gold"][-1]["gold_number"]
    assert [program.call("DELETE", f"gold/{number}")["removed"] for _ in range(2)] == [True, False]
    assert program.follow() == {}


def test_a_project_takes_its_own_examples(program):
    templates = [{"template": name} for name in ("choices", "entities", "relations")]
    for kind in (*templates, {"config": PICTURES.replace("Image", "Text")}):
        made = program.post("/v1/projects", title="T", **kind)
        own = Program(program.app, made["token"])
        assert own.post("items", items=made["example_items"])["added"], kind
        assert own.post("gold", gold=made["example_gold"])["added"], kind


def test_every_operation_is_described_and_every_route_is_in_the_document(program):
    described = list(operations(program))
    assert all(about["summary"].endswith(".") and "For managers" in about["description"] for *_, about in described)
    assert len(described) + 1 == sum(rule.rule.startswith("/v1") for rule in program.app.url_map.iter_rules())


def test_every_operation_with_every_role(program):
    reading = {"list_projects", "get_project", "list_gold"}
    allowed = {
        "expert": reading | {"remove_gold"},
        "viewer": reading | {"list_items", "get_item", "list_labels", "get_status", "get_study"},
    }
    other = program.post("/v1/projects", title="Other")
    stranger = Program(program.app, other["token"])
    callers = {role: Program(program.app, tokens.issue(program.project, role, role)) for role in tokens.ROLES}
    for method, address, about in operations(program):
        for role, caller in callers.items():
            caller.call(method, address, status=None)
            may = role == "manager" or about["operationId"] in allowed[role]
            assert (caller.reply.status_code != 403) == may == (f"{role}s" in about["description"].split("For ")[-1])
        for wrong in (f"{program.token}x", f"gated_{other['id']}_{program.token.split('_', 2)[2]}"):
            Program(program.app, wrong).call(method, address, status=401)
        assert program.app.test_client().open(address, method=method).headers["WWW-Authenticate"] == "Bearer"
        if address.startswith(program.root):
            stranger.call(method, address, status=404)
    assert [one["id"] for one in stranger.get("/v1/projects")["projects"]] == [other["id"]]
    stranger.post("/v1/projects", 403, title="A third")


def test_the_command_prints_a_token_that_ends_with_its_account(project, program, gated):
    def token(*arguments):
        (line,) = gated("token", project.folder, *arguments).stdout.splitlines()
        return Program(program.app, line)

    people.invite(project, "eve", role="expert")
    people.invite(project, "ann")
    viewer = token("vic", "--role", "viewer")
    roles = [one.get(one.root)["role"] for one in (token("new"), token("eve"), viewer, token("vic"))]
    assert roles == ["manager", "expert", "viewer", "viewer"]
    assert "as a worker" in gated("token", project.folder, "ann", fails=True).output
    assert "role viewer already" in gated("token", project.folder, "vic", "--role", "manager", fails=True).output

    assert [program.call("DELETE", "invitations/vic")["removed"] for _ in range(2)] == [True, False]
    assert "was revoked" in gated("token", project.folder, "vic", fails=True).output
    token("vic", "--role", "viewer").get("status")
    viewer.get("status", 401)


def test_each_write_may_be_repeated_and_sent_twice_at_once(project, program):
    writes = [
        ("POST", "items", {"items": [item(50), {key: value for key, value in item(51).items() if key != "id"}]}),
        ("POST", "gold", {"gold": [item(60) | {"relations": []}]}),
        ("POST", "predictions", {"voter": "m", "predictions": [{"id": "s1", "relations": ["travel"]}]}),
        ("POST", "invitations", {"names": ["ann"]}),
        ("POST", "webhooks", {"url": "http://127.0.0.1:1/never-called"}),
        ("POST", "/v1/projects", {"title": "Twin"}),
        ("DELETE", "items/s2", None),
        ("PUT", "study", {"state": "paused"}),
    ]
    gold = len(table(project, "gold"))
    with ThreadPoolExecutor(3) as pool:
        for write in writes:
            replies = [pool.submit(Program(program.app, program.token).call, *write) for _ in range(3)]
            replies = [reply.result() for reply in replies]
            if write[1] in ("invitations", "webhooks", "/v1/projects", "study"):
                assert replies == [program.call(*write)] * 3
    assert len(program.get("items")["items"]) == 7
    assert (len(table(project, "gold")), len(table(project, "answers"))) == (gold + 1, 1)
    assert len(program.get("webhooks")["webhooks"]) == len(program.app.extensions["site"].projects()) - 1 == 1
    assert project.next_step("ann").kind == "wait"


def test_the_pages_of_a_list_make_up_the_whole(program):
    program.post("invitations", names=list("abcd"))
    for name in ("items", "gold", "invitations", "events", "/v1/templates"):
        key, pages = name.rpartition("/")[2], [program.get(name, limit=4)]
        while pages[-1]["more"]:
            pages.append(program.get(name, limit=4, cursor=pages[-1]["cursor"]))
        assert len(pages) > 1, name
        assert [row for page in pages for row in page[key]] == program.get(name, limit=1000)[key]


def test_an_item_comes_back_as_it_was_sent(project, program):
    sent = item(70) | {"id": "a/b ü?", "big": 2**70, "inner": {"list": [1.5, None]}}
    program.post("items", items=[sent])
    assert program.get("items/a/b%20%C3%BC%3F")["item"] == sent
    Annotator(project, "ann").run()
    assert sent.items() <= program.follow()["a/b ü?"].items()


def test_a_faulty_row_is_named_and_nothing_is_added(program):
    deep = json.loads('{"a":' * 40 + "1" + "}" * 40)
    message = program.post("items", 422, items=[item(50), {"id": "x"}, item(52) | {"deep": deep}])
    assert re.fullmatch(r"items\[1\]: .*\nitems\[2\]: it is nested more than 32 deep. Nothing was imported.", message)
    assert "or delete that item first" in program.post("items", 422, items=[item(50), item(51) | {"id": "s1"}])
    assert len(program.get("items")["items"]) == 6


def test_a_malformed_body_gets_400(program):
    for body in (b"", b"{", b"[]", b"\xff", b'{"items": [1]}', b'{"items": ["\\ud800"]}', b"[" * 100_000):
        program.call("POST", "items", status=400, data=body)
        program.call("POST", "invitations", status=400, data=body)


def test_a_nul_in_an_id_is_no_failure_on_postgresql(make_project, connect, postgres):
    program = connect(make_project(preset="base", deployment__database_url=postgres.new_database()))
    program.get("items/a%00b", 404)
    program.post("items", 422, items=[item(50) | {"id": "a\0b"}])
    program.post("predictions", 422, voter="m", predictions=[{"id": "a\0b", "relations": []}])


def test_errors_from_outside_an_operation_have_the_same_shape(make_project, program, connect, monkeypatch):
    program.get("/v1", 404)
    program.get("/v1/nothing/here", 404)
    program.get(f"/v1/projects/{2**70}/gold", 404)
    assert program.call("DELETE", f"gold/{2**70}") == {"removed": False}
    program.call("PATCH", "items", status=405)
    assert {"GET", "POST"} <= set(program.reply.allow)
    program.call("POST", "items", status=413, data=b" " * (limits.API_BYTES + 1))
    program.call("PUT", "study", status=413, data=b" " * (limits.ANSWER_BYTES + 1))
    program.call("PUT", "study", {"state": "paused"}, 403, headers={"Origin": "http://another.test"})
    for error, status in ((KeyError("/a/secret/path"), 500), (StoreError("/a/secret/path"), 503)):
        monkeypatch.setattr(study, "pause", partial(lambda error, *_, **__: (_ for _ in ()).throw(error), error))
        assert "secret" not in program.call("PUT", "study", {"state": "paused"}, status)
    limited = connect(make_project(deployment__requests_per_second=0.01))
    limited.get("study")
    limited.get("study", 429)
    assert limited.reply.retry_after


def test_media_comes_by_url_and_never_from_the_servers_files(program, tmp_path):
    own = Program(program.app, program.post("/v1/projects", title="Pets", config=PICTURES)["token"])
    folder = program.project.folder / "pets"
    Image.new("RGB", (9, 9)).save(picture := io.BytesIO(), "PNG")
    (folder / "cat.png").write_bytes(picture.getvalue())
    answer = [{"from_name": "pet", "to_name": "shown", "type": "choices", "value": {"choices": ["Cat"]}}]
    for reference in (str(folder / "cat.png"), "cat.png", (folder / "cat.png").as_uri(), "/data/upload/1/cat.png"):
        for kind in ("items", "gold"):
            for row in ({"file": reference}, {"data": {"file": reference}}):
                assert "as an http or https URL" in own.post(kind, 422, **{kind: [row | {"result": answer}]})
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        added = own.post("items", items=[{"file": f"http://127.0.0.1:{server.server_port}/cat.png"}])["added"]
        server.shutdown()
    assert added == 1


def test_what_a_token_does_is_in_the_history_under_its_name(project, program):
    Annotator(project, "ann").run()
    with project.read() as tx:
        last = tx.history.last()
    program.post("items", items=[item(50)])
    program.post("gold", gold=[item(60) | {"relations": []}])
    program.post("webhooks", url="http://127.0.0.1:1/a-secret")
    program.follow()
    program.follow()
    with project.read() as tx:
        actions = list(tx.history.since(last))
    assert {action.actor for action in actions} == {"pipeline"} != {MANAGER.name}
    assert [action.kind for action in actions].count("export") == 1
    assert "Imported 1 items" in actions[0].text
    assert not any("a-secret" in action.text for action in actions)
