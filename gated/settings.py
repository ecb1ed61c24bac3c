"""Settings: a project's own, each plugin's section, and the presets that lie under them."""

from __future__ import annotations

import difflib
import re
import tomllib
import unicodedata
from collections.abc import Mapping
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from gated import catalogue, limits
from gated.errors import InputError, explain

DEFAULT_PRESET = "adaptive"
LARGEST_NUMBER = 10**12
MOST_VOTES = 100

M = TypeVar("M", bound=BaseModel)


def setting(default: Any, description: str, *, fixed: bool = False, **constraints: Any) -> Any:
    """Declare a setting. A `fixed` one cannot change once a worker has answered."""
    return Field(default, description=description, json_schema_extra={"fixed": fixed}, **constraints)


class Section(BaseModel):
    """A table of project.toml."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @field_validator("*")
    @classmethod
    def _within_reason(cls, value: object) -> object:
        if isinstance(value, int) and abs(value) > LARGEST_NUMBER:
            raise ValueError(f"it must be at most {LARGEST_NUMBER:,}")
        return value


class PluginSettings(Section):
    """The base of a plugin's `Settings`. A plugin runs if the preset or project.toml has its section."""

    enabled: bool = setting(True, "Whether the plugin runs.")


class ProjectSettings(Section):
    """The keys at the top of project.toml."""

    title: str = setting("Labelling", "The name that workers and Label Studio show.", max_length=200)
    template: str = setting("relations", "The kind of task.", fixed=True)
    preset: str = setting(DEFAULT_PRESET, "The bundle of settings that this file amends.", fixed=True)
    votes: int | Literal["adaptive"] = setting(2, 'Votes for each item: a number, or "adaptive".')
    lease_minutes: float = setting(10, "How long an unanswered item is held for a worker.", gt=0)
    shuffle: bool = setting(True, "Serve items in random order, so that gold does not stand out from a document.")
    public_url: str | None = setting(
        None,
        "The address that workers reach, such as https://label.example.org.",
        pattern=r"^https?://[^/\s?#]+/?$",
    )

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


def parse_toml(text: str, name: str) -> dict[str, Any]:
    """Parse one of a project's TOML files."""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{name} is not valid TOML: {error}.{_stray_character(text, str(error))}") from error
    except RecursionError as error:
        raise InputError(f"{name} is nested too deeply. Flatten it.") from error


def validate(model: type[M], values: Any, name: str, section: str = "") -> M:
    """Check the values of the file `name` against a model, or raise InputError."""
    if isinstance(values, Mapping) and model.model_config.get("extra") == "forbid":
        for key in sorted(values.keys() - model.model_fields.keys()):
            close = difflib.get_close_matches(key, model.model_fields, n=1)
            mend = f"Did you mean {close[0]}?" if close else f"The keys are: {', '.join(model.model_fields)}."
            raise InputError(f"{name}: there is no setting {f'{section}.{key}'.lstrip('.')}. {mend}")
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise InputError(f"{name}: {explain(error, section)}.") from error


def preset_values(name: str) -> dict[str, Any]:
    """Read a preset, over the preset that it `extends`."""
    values = parse_toml(catalogue.data_file("presets", name).read_text("utf-8"), f"preset {name}")
    return merged(preset_values(values.pop("extends")), values) if "extends" in values else values


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Lay settings over each other, key by key within a section. The last one wins."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            under = result.get(key)
            result[key] = under | value if isinstance(under, dict) and isinstance(value, dict) else value
    return result


def _stray_character(text: str, complaint: str) -> str:
    """Name a curly quote or an odd space where TOML failed. The line is not quoted, since it may hold a secret."""
    place = re.search(r"at line (\d+), column (\d+)", complaint)
    found = place and text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]
    if not found or found.isascii():
        return ""
    return f" The character there is {unicodedata.name(found, repr(found))}: type a plain one."
