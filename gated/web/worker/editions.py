"""Tells when the editor's page is out of date. It is loaded once, and then shows many questions."""

from __future__ import annotations

from gated.config.version import Config
from gated.store.database import fingerprint
from gated.template import Stage
from gated.web.worker import assets


def edition(config: Config, stage: Stage) -> str:
    """Hash all that a stage's editor page takes from the project's files.

    The page and each question carry it, and the browser loads the page anew when the two differ.
    """
    return config.derived(_editions)[stage.name] if config.stages.get(stage.name) is stage else _hash(config, stage)


def _editions(config: Config) -> dict[str, str]:
    return {name: _hash(config, stage) for name, stage in config.stages.items()}


def _hash(config: Config, stage: Stage) -> str:
    shared = config.project.title, assets.editor_files(config), config.language.code, config.language.overrides
    return str(fingerprint([shared, stage.name, stage.shape.labelling_config, stage.guidance, stage.options]))
