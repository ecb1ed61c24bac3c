"""Settings: a project's own, its deployment's, and the presets that lie under them."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import field_validator

from gated import limits
from gated.language.codes import language_code
from gated.plugins import catalogue
from gated.plugins.settings import DEFAULT_PRESET, Section, parse_toml, setting

MOST_VOTES = 100
NEWEST_DEFAULTS = 2


class ProjectSettings(Section):
    """The keys at the top of project.toml."""

    title: str = setting("Labelling", "The name that workers and Label Studio show.", max_length=200)
    template: str = setting("relations", "The kind of task.", fixed=True)
    preset: str = setting(DEFAULT_PRESET, "The bundle of settings that this file amends.", fixed=True)
    language: str = setting("en", "The language of workers' pages and of the corpus, as a code such as de or pt-BR.")
    defaults: int = setting(
        1,
        "The edition of the preset's defaults that the project was made with, so that newer ones never change its pay.",
        ge=1,
        le=NEWEST_DEFAULTS,
    )
    votes: int | Literal["adaptive"] = setting(2, 'Votes for each item: a number, or "adaptive".')
    lease_minutes: float = setting(10, "How long an unanswered item is held for a worker.", gt=0)
    shuffle: bool = setting(True, "Serve items in random order, so that gold does not stand out from a document.")
    public_url: str | None = setting(
        None,
        "The address that workers reach, such as https://label.example.org.",
        pattern=r"^https?://[^/\s?#]+/?$",
    )

    @field_validator("language")
    @classmethod
    def _a_language(cls, value: str) -> str:
        return language_code(value)

    @field_validator("votes", mode="before")
    @classmethod
    def _some_votes(cls, value: object) -> object:
        if value != "adaptive" and str(value) not in map(str, range(1, MOST_VOTES + 1)):
            raise ValueError(f'give a number from 1 to {MOST_VOTES}, or "adaptive"')
        return value


class Deployment(Section):
    """The `[deployment]` table. It may hold secrets, so it is never copied into the store.

    An environment variable such as `GATED_DATABASE_URL` takes the place of each key.
    """

    database_url: str | None = setting(None, "A PostgreSQL URL. Without one, the store is SQLite in `store/`.")
    redis_url: str | None = setting(None, "A Redis URL. With one, jobs run under RQ.")
    studio_url: str | None = setting(None, "A running Label Studio to attach to, in place of a private one.")
    studio_token: str | None = setting(None, "That Label Studio's access token.")
    ml_password: str | None = setting(None, "The password of the user `gated` at our ML backend, or at another one.")
    model_keys: dict[str, str] = setting(
        {}, "The key of each model that is asked for votes, by its name. In the environment, write JSON."
    )
    platform_token: str | None = setting(
        None, "The API token of the recruiting platform, such as Prolific's.", repr=False
    )
    platform_url: str | None = setting(None, "Where that API is, if not at the platform's own address.")
    log_format: Literal["text", "json"] = setting("text", "With `json`, each event and request is one JSON line.")
    metrics_token: str | None = setting(None, "The bearer token for `/metrics`. Without one, there is no such page.")
    proxies: int | None = setting(
        None,
        "How many proxies stand before the gateway and append to X-Forwarded-For. "
        "Unless you say, 1 if `public_url` is https, and otherwise 0.",
        ge=0,
        le=9,
    )
    requests_per_second: float = setting(
        limits.REQUESTS_PER_SECOND, "The most that one worker or one address may keep asking.", gt=0
    )

    @field_validator("model_keys", mode="before")
    @classmethod
    def _from_json(cls, value: object) -> object:
        return json.loads(value) if isinstance(value, str) else value


def preset_values(name: str, edition: int = 1) -> dict[str, Any]:
    """Read a preset, over the preset that it `extends`. Its table `since.N` holds what edition N changed."""
    values = parse_toml(catalogue.data_file("presets", name).read_text("utf-8"), f"preset {name}")
    under = preset_values(values.pop("extends"), edition) if "extends" in values else {}
    changes = values.pop("since", {})
    return merged(under, values, *(changes[key] for key in sorted(changes, key=int) if int(key) <= edition))


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Lay settings over each other, key by key within a section. The last one wins."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            under = result.get(key)
            result[key] = under | value if isinstance(under, dict) and isinstance(value, dict) else value
    return result
