"""A model's explanations reach no worker until someone accepts them."""

import json

from flask import Flask, request
from support.browser import hosted
from support.crowd import table
from support.piloting import practice


def test_a_draft_stays_a_draft_until_an_expert_accepts_it(shop, gated):
    app, asked = Flask(__name__), []

    @app.post("/chat/completions")
    def complete():
        asked.append(request.json["messages"])
        message = {"role": "assistant", "content": f"Model words {len(asked)}."}
        return {"choices": [{"message": message}], "usage": {"prompt_tokens": 1000, "completion_tokens": 0}}

    with hosted(app) as url:
        bot = {"url": url, "model": "m", "input_cents": 1000, "output_cents": 0}
        project = shop("ann bo", pilot__size=12, pilot__per_label=0, endpoints__models={"bot": bot})
        first, second, *_ = json.loads(gated("pilot", "review", project.path, "--all", "--json").output)
        gated("pilot", "explain", project.path, first["id"], "Our own words.")
        assert "drafted 11" in gated("pilot", "draft", project.path).output
        assert "drafted 0" in gated("pilot", "draft", project.path).output
    assert len(asked) == 11
    assert second["answer"][0] in asked[0][-1]["content"]
    with project.read() as tx:
        assert sum(tx.hook.other_spending(tx=tx)) == 11
    assert "DRAFT by a model: Model words 1." in gated("pilot", "review", project.path, "--all").output

    gated("pilot", "finish", project.path)
    assert "Model words" not in json.dumps([table(project, "gold"), practice(project)])
    gated("pilot", "explain", project.path, second["id"], "--accept", "--as", "bo")
    made = {row["id"]: row.get("explanation") for row in (*table(project, "gold"), *practice(project))}
    assert {key: text for key, text in made.items() if text} == {
        first["id"]: "Our own words.",
        second["id"]: "Model words 1.",
    }


def test_without_a_model_nothing_is_drafted(shop, gated):
    assert "No model" in gated("pilot", "draft", shop(answered=False).path, fails=True).output
