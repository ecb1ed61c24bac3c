"""How a plugin or a template declares its settings, and how a TOML file is checked against them."""

from __future__ import annotations

import difflib
import re
import tomllib
import unicodedata
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from gated.errors import InputError, explain

DEFAULT_PRESET = "adaptive"
LARGEST_NUMBER = 10**12

M = TypeVar("M", bound=BaseModel)


def setting(default: Any, description: str, *, fixed: bool = False, private: bool = False, **constraints: Any) -> Any:
    """Declare a setting. A `fixed` one cannot change once a worker has answered. Reports omit a `private` one."""
    return Field(
        default, description=description, json_schema_extra={"fixed": fixed, "private": private}, **constraints
    )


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


def _stray_character(text: str, complaint: str) -> str:
    """Name a curly quote or an odd space where TOML failed. The line is not quoted, since it may hold a secret."""
    place = re.search(r"at line (\d+), column (\d+)", complaint)
    found = place and text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]
    if not found or found.isascii():
        return ""
    return f" The character there is {unicodedata.name(found, repr(found))}: type a plain one."
