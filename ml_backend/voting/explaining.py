"""Asks a chat model to draft the explanation of an answer that experts have settled."""

from __future__ import annotations

from contextlib import closing
from typing import Final

from gated import Project, Record, to_json
from gi_plugins.teaching._lessons import definitions
from ml_backend.voting import prompts
from ml_backend.voting.asking import Asker
from ml_backend.voting.settings import Settings

MOST_CHARACTERS: Final = 1000


def explain(project: Project, name: str, gold: Record) -> str | None:
    """Give the draft of the model with this name for a gold, or None if its reply is empty or too long.

    :raises GatedError: if its endpoint fails, or the money runs out.
    """
    config = project.config
    stage, endpoint = config.template.question(gold), config.settings(Settings).models[name]
    view = config.template.view(gold, stage)
    answer = stage.shape.describe(config.template.expected(gold, stage), stage.options, view)
    instructions = [
        f"You teach annotators. The task: {stage.title}",
        stage.guidance,
        definitions(stage.options),
        prompts.DATA_ONLY,
        "After the item you are told its right answer. In one or two plain sentences, say what in the item makes it "
        f"right. Write only those sentences, in the language with the code {config.project.language}.",
    ]
    messages = [
        {"role": "system", "content": "\n\n".join(filter(None, instructions))},
        prompts.item(project, stage, view),
        {"role": "user", "content": prompts.inert(to_json({"right answer": answer}))},
    ]
    options = endpoint.options | {"max_completion_tokens": endpoint.max_tokens}
    with closing(Asker(project, stage, name, 0, endpoint)) as asker:
        text = " ".join(asker.say({"model": endpoint.model, "messages": messages, "extra_body": options}).split())
    return text if 0 < len(text) <= MOST_CHARACTERS else None
