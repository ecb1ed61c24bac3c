"""The labelling configs that Label Studio Community ships."""

import functools
import importlib.util
from pathlib import Path

import yaml


@functools.cache
def gallery():
    """Give the XML of each, by the name of its folder."""
    package = Path(importlib.util.find_spec("label_studio").submodule_search_locations[0])
    files = sorted((package / "annotation_templates").glob("*/*/config.yml"))
    entries = {path.parent.name: yaml.load(path.read_text("utf-8"), yaml.CSafeLoader) for path in files}
    return {name: entry["config"] for name, entry in entries.items() if entry["type"] == "community"}
