"""Finds what is installed under the `gated.*` entry points, and imports only what is asked for.

An entry point names one module. If its name ends in `*` it names a package instead, and each public
module (or TOML file, for data) in that package is an entry. Hyphens and underscores in names are alike.
"""

from __future__ import annotations

import functools
import importlib
import importlib.metadata
import importlib.util
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Final, TypeVar

from gated.errors import InputError

T = TypeVar("T")

DISTRIBUTION: Final = "gated-instruction"


def installed(kind: str) -> list[str]:
    """List the names of one kind of module, such as `templates` or `aggregators`."""
    return sorted(_modules(kind))


def load(kind: str, name: str) -> ModuleType:
    """Import the module of that kind and name, or raise InputError with the names there are."""
    return importlib.import_module(_pick(_modules(kind), kind, name))


def load_all(kind: str) -> list[ModuleType]:
    """Import every module of one kind. Those of other packages come first, so that they can outrank ours."""
    ours = {entry.module for entry in importlib.metadata.distribution(DISTRIBUTION).entry_points}
    names = sorted(_modules(kind).values(), key=lambda name: (name.rpartition(".")[0] in ours, name))
    return [importlib.import_module(name) for name in names]


def data_files(kind: str) -> dict[str, Path]:
    """Map the name of each installed file of one kind, `presets` or `relations`, to its path."""
    packages = (entry.module for entry in _entry_points().select(group=f"gated.{kind}"))
    return {name: path for package in packages for name, path in _members(package, ".toml")}


def data_file(kind: str, name: str) -> Path:
    """Find one installed data file, or raise InputError with the names there are."""
    return _pick(data_files(kind), kind, name)


@functools.cache
def _entry_points() -> importlib.metadata.EntryPoints:
    return importlib.metadata.EntryPoints(
        entry for package in importlib.metadata.distributions() for entry in package.entry_points
    )


@functools.cache
def _modules(kind: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for entry in _entry_points().select(group=f"gated.{kind}"):
        if entry.name.endswith("*"):
            found |= {name: f"{entry.module}.{path.stem}" for name, path in _members(entry.module, ".py")}
        else:
            found[_spelling(entry.name)] = entry.module
    return found


def _members(package: str, suffix: str) -> Iterator[tuple[str, Path]]:
    spec = importlib.util.find_spec(package)
    for folder in (spec and spec.submodule_search_locations) or ():
        for path in sorted(Path(folder).glob(f"[!_]*{suffix}")):
            yield _spelling(path.stem), path


def _spelling(name: str) -> str:
    return name.rstrip("_").replace("_", "-")


def _pick(entries: Mapping[str, T], kind: str, name: str) -> T:
    if _spelling(name) not in entries:
        raise InputError(f"{name!r} is not among the installed {kind}. Choose from: {', '.join(sorted(entries))}.")
    return entries[_spelling(name)]
