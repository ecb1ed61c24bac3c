"""Settings: where each model is, and what it costs."""

from __future__ import annotations

from typing import Any, Literal, Self

from pydantic import model_validator

from gated import PluginSettings, Section, setting

MILLION = 1_000_000


class Endpoint(Section):
    """A table `[endpoints.models.NAME]`. Its key, if it needs one, is in `deployment.model_keys`."""

    url: str = setting(..., "Its address, such as https://api.openai.com/v1.", pattern=r"^https?://[^\s@?#]+$")
    protocol: Literal["openai", "label-studio"] = setting("openai", "Chat completions, or Label Studio's ML protocol.")
    model: str = setting("", "The model's name at an `openai` endpoint.")
    input_cents: float | None = setting(None, "The price of a million tokens sent.", ge=0)
    output_cents: float | None = setting(None, "The price of a million tokens received.", ge=0)
    call_cents: float = setting(0, "The price of a call, besides its tokens.", ge=0)
    max_tokens: int = setting(1000, "The longest reply, any reasoning included.", ge=1)
    parallel: int = setting(4, "How many calls are made at once.", ge=1, le=64)
    structured: bool = setting(True, "Ask the endpoint to hold replies to JSON of the right form.")
    options: dict[str, Any] = setting({"temperature": 0, "logprobs": True}, "Other fields of each request.")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.protocol == "openai" and (not self.model or None in (self.input_cents, self.output_cents)):
            raise ValueError("give `model`, and its prices `input_cents` and `output_cents`, which may be 0")
        if taken := self.options.keys() & {"model", "messages", "n", "stream", "max_tokens", "max_completion_tokens"}:
            raise ValueError(f"`options` cannot set {min(taken)}")
        return self

    def price(self, sent: int, received: int) -> float:
        """Give the cents that a call with so many tokens costs."""
        return self.call_cents + (sent * (self.input_cents or 0) + received * (self.output_cents or 0)) / MILLION


class Settings(PluginSettings):
    models: dict[str, Endpoint] = setting({}, "Each model's endpoint, by the name under which it votes.", private=True)
    cents: int = setting(500, "The most that all calls may cost. They also count against `budget.cents`.", ge=0)
    most_gold: int = setting(100, "How much of a stage's gold a model answers before any item.", ge=0)
