"""Asks an OpenAI-compatible endpoint."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Final

import httpx
import openai

from gated import Answer, Project, Record, Stage
from ml_backend.remote import SECONDS
from ml_backend.voting import prompts, replies
from ml_backend.voting.calls import CallError, Refused, Reply
from ml_backend.voting.settings import Endpoint

NO_KEY: Final = "none"
"""Given no key at all, the library would send this endpoint the one in OPENAI_API_KEY."""


class ChatClient:
    """A reply that is no answer is sent back once with the reason, as a worker's would be."""

    tries = 2

    def __init__(self, project: Project, stage: Stage, endpoint: Endpoint, key: str | None) -> None:
        self._project, self._stage, self._endpoint = project, stage, endpoint
        self._opening = prompts.opening(project, stage)
        unnamed: Any = {"OpenAI-Organization": openai.Omit(), "OpenAI-Project": openai.Omit()}
        self._client = openai.OpenAI(
            base_url=endpoint.url,
            api_key=key or NO_KEY,
            max_retries=0,  # each attempt may be billed, so the caller retries
            timeout=SECONDS,
            default_headers=unnamed,
            http_client=httpx.Client(follow_redirects=False),
        )

    def request(self, view: Record, refused: Sequence[Refused]) -> Record:
        endpoint, messages = self._endpoint, [*self._opening, prompts.item(self._project, self._stage, view)]
        for text, why in refused:
            messages += [{"role": "assistant", "content": text}, {"role": "user", "content": f"{why} Answer again."}]
        form = {"response_format": replies.response_format(self._stage)} if endpoint.structured else {}
        limit = {"max_completion_tokens": endpoint.max_tokens}
        return {"model": endpoint.model, "messages": messages, "extra_body": form | endpoint.options | limit}

    def send(self, request: Record) -> tuple[Reply, float | None]:
        try:
            completion = self._client.chat.completions.create(**request)
            choice, usage = completion.choices[0], completion.usage
            text = choice.message.content or ""
            if not isinstance(text, str):
                raise TypeError("its content is not text")
            reply = Reply(text.encode(errors="replace").decode(), _confidence(choice))
            return reply, self._endpoint.price(usage.prompt_tokens, usage.completion_tokens) if usage else None
        except openai.APIStatusError as error:
            raise CallError.of_status(error.message, error.response) from error
        except openai.APIConnectionError as error:
            raise CallError.of_transport(error.__cause__ or error) from error
        except (openai.OpenAIError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise CallError(f"its reply is no chat completion ({error!r})", billed=True) from error

    def read(self, text: str, view: Record) -> Answer:
        return replies.read(self._stage, text, view)

    def close(self) -> None:
        self._client.close()


def _confidence(choice: Any) -> float | None:
    """Give the probability of the tokens that follow `"answer":`, if the endpoint reports them."""
    tokens = choice.logprobs.content if choice.logprobs else None
    first = next((place for place, one in enumerate(tokens or ()) if ":" in one.token), None)
    if tokens is None or first is None:
        return None
    return math.exp(min(0.0, sum(one.logprob for one in tokens[first + 1 :])))
