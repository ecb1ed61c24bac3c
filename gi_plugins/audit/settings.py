"""The settings of the plugins `audit` and `target`, which each read the other's."""

from __future__ import annotations

from gated import PluginSettings, setting


class Audit(PluginSettings):
    size: int = setting(200, "How many labels, drawn at random, an expert checks.", ge=1, le=100_000)
    gold: bool = setting(False, "Make gold of each item that an expert has answered.")


class Target(PluginSettings):
    accuracy: float | None = setting(None, "The share of all labels that must be right, such as 0.95.", gt=0, le=1)
    risk: float = setting(0.05, "The most that the chance of a false certificate may be.", ge=1e-6, le=0.5)
