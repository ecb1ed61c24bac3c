"""Imports documents as items, one for each pair of entities in a sentence."""

from __future__ import annotations

from gated import Importer, ImportRequest, PluginSettings, Project, hookimpl, setting
from ml_backend.settings import ENGLISH_PIPELINE


class Settings(PluginSettings):
    pipeline: str = setting(ENGLISH_PIPELINE, "The spaCy pipeline that finds entities: a package or a folder.")
    types: list[str] = setting(
        [], 'What the pipeline\'s entity labels are called in labels.toml, such as ["FAC=LOCATION"].'
    )
    most_entities: int = setting(20, "A sentence with more entities than this, such as a list, is left out.", ge=2)


@hookimpl
def importers() -> dict[str, Importer]:
    return {"text": _import}


def _import(project: Project, request: ImportRequest) -> str:
    from ml_backend.documents import import_text

    return import_text(project, request)
