"""`gated backup`: saves all that is needed to go on, while annotators work."""

from __future__ import annotations

import contextlib
import os
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Final

import tomlkit

from gated.config.folder import GOLD_FILE, STORE_FOLDER, Folder, inner_folders, is_own_file
from gated.config.version import PROJECT_FILE
from gated.errors import InputError
from gated.files.text import replacing
from gated.project import Project
from gated.services import history
from gated.services.actors import Actor
from gated.services.exporting import timestamp
from gated.services.outputs import require_free
from gated.services.site import Site
from gated.store import media
from gated.store.link import SQLITE_FILE
from gated.store.restoring import save_copy

MARK: Final = "gated backup "
SET_ASIDE: Final = ".not-in-force"
SPENDING_SECRETS: Final = ("platform_token", "model_keys")
"""These stay out of a backup if the manager keeps them in the environment."""


def back_up(where: str | os.PathLike[str], file: Path, *, actor: Actor) -> str:
    """Save a project and the projects inside it. `where` is its folder or its database URL."""
    actor.require()
    require_free(file)
    with contextlib.closing(Site(where, reading=True)) as site:
        projects = {_place(site, project): project for project in site.projects()}
        if site.faults:
            raise InputError("\n".join(["No backup was made, since it would lack a project.", *site.faults.values()]))
        write_backup(projects, file)
        for project in projects.values():
            history.note(project, actor, "export", "Made a backup.")
        count, size = map(sum, zip(*(media.totals(project.database) for project in projects.values()), strict=True))
    held = f" All media is in it, also what came from URLs: {count:,} files, {size / 1e6:,.1f} MB." if count else ""
    return (
        f"Saved {where if site.main.path else 'the store'} to {file}.{held} "
        "It holds secrets and workers' ids: keep it safe."
    )


def write_backup(projects: Mapping[Path, Project], file: Path) -> None:
    """Write an archive that only its owner can read, with each project under its path."""
    with (
        replacing(file, mode=0o600) as output,
        zipfile.ZipFile(output.buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive,
    ):
        for place, project in projects.items():
            archive.comment = f"{MARK}{timestamp(project.clock())}".encode()
            with tempfile.TemporaryDirectory(prefix="gated-backup-") as scratch:
                for name, path in _contents(project, Path(scratch)).items():
                    archive.write(path, place / name)


def made_at(file: Path) -> str | None:
    """Say when a backup was made, or None if the file is no backup."""
    try:
        with zipfile.ZipFile(file) as archive:
            comment = archive.comment.decode(errors="replace")
    except zipfile.BadZipFile:
        return None
    return comment.removeprefix(MARK) if comment.startswith(MARK) else None


def _place(site: Site, project: Project) -> Path:
    if project is site.main:
        return Path()
    return Path(project.path.name if project.path else f"project-{project.id}")


def _contents(project: Project, scratch: Path) -> dict[Path, Path]:
    """Map each name in the archive to its file. The project's files are those that the store has in force."""
    store = scratch / SQLITE_FILE.name
    in_force = save_copy(project.database, store)
    contents = {SQLITE_FILE: store}
    if project.path:
        contents |= {path.relative_to(project.path): path for path in _own_files(project.path)}
        with contextlib.suppress(InputError):
            if Folder.read(project.path).digest == in_force.digest:
                return contents
    for own in list(filter(is_own_file, contents)):
        contents[Path(f"{own}{SET_ASIDE}")] = contents.pop(own)
    texts = in_force.toml | {GOLD_FILE: in_force.gold}
    unsaved = {key for key in SPENDING_SECRETS if os.environ.get(f"GATED_{key.upper()}")}
    if table := project.deployment.model_dump(exclude_unset=True, exclude=unsaved):
        texts[PROJECT_FILE] += f"\n{tomlkit.dumps({'deployment': table})}"
    for name, text in texts.items():
        contents[Path(name)] = scratch / name
        (scratch / name).touch(0o600)
        (scratch / name).write_bytes(text.encode())
    return contents


def _own_files(root: Path) -> Iterator[Path]:
    """List a folder's files, but for its store, other projects, hidden files, environments and earlier backups."""
    others = {root / STORE_FOLDER, *inner_folders(root)}
    for parent, folders, names in os.walk(root):
        here = Path(parent)
        folders[:] = [
            name
            for name in folders
            if not (name.startswith(".") or here / name in others or (here / name / "pyvenv.cfg").exists())
        ]
        paths = (here / name for name in sorted(names) if not name.startswith("."))
        yield from (path for path in paths if path.is_file() and not made_at(path))
