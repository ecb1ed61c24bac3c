"""The jobs that every project has, and those that its plugins add."""

from __future__ import annotations

import functools
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Final

from gated.config.folder import is_own_file
from gated.files.text import replacing
from gated.jobs.platform import carry_out
from gated.models import ImportRequest, Job, Record
from gated.project import Project
from gated.services import figures, importing, webhooks
from gated.services.actors import Actor
from gated.services.exporting import export
from gated.services.pilot import explaining
from gated.services.report.page import write_report
from gated.studio.address import Studio

SETTLED_SECONDS: Final = 0.5


def take_in_files(project: Project) -> None:
    """Take in edits to the project's files, once the editor has finished writing."""
    for file in project.folder.iterdir():
        if is_own_file(file.relative_to(project.folder)):
            time.sleep(min(SETTLED_SECONDS, max(0, file.stat().st_mtime + SETTLED_SECONDS - time.time())))
    project.reload()


def import_upload(project: Project, actor: Actor, kind: str, path: str, columns: dict[str, str], replace: bool) -> str:
    """Import an uploaded file, delete it, and give the summary."""
    summary = importing.import_files(project, kind, ImportRequest([Path(path)], replace, columns), actor=actor)
    Path(path).unlink(missing_ok=True)
    return summary


def preview_upload(
    project: Project, actor: Actor, kind: str, path: str, columns: dict[str, str], replace: bool, **_: str
) -> Record:
    """Give the plan of what importing an uploaded file would do. Further arguments only tell runs apart."""
    return vars(importing.preview(project, kind, ImportRequest([Path(path)], replace, columns), actor=actor))


def export_table(project: Project, actor: Actor, table: str, format_name: str, output: str) -> str:
    """Write a table to a file."""
    with replacing(Path(output)) as file:
        return export(project, table, file, format_name, actor=actor)


def export_report(project: Project, actor: Actor, output: str, form: str = "html") -> None:
    """Write the report to a file, as `html` or as a data set `card`."""
    with replacing(Path(output)) as file:
        write_report(project, file, as_card=form == "card", actor=actor)


def simulate(project: Project, actor: Actor, crowd: str) -> Record:
    """Forecast the project under its own preset, with one of the built-in crowds."""
    from gated.simulation.crowds import CROWDS
    from gated.simulation.forecast import forecast

    actor.require()
    return forecast(project.folder, (), CROWDS[crowd], items=1000, runs=4)


FILES: Final = Job("files", take_in_files, 2)
ON_REQUEST: Final = (
    Job("import", import_upload),
    Job("preview", preview_upload),
    Job("export", export_table),
    Job("report", export_report),
    Job("simulate", simulate),
    Job("platform", carry_out),
    Job("drafts", explaining.draft),
)


def jobs_of(project: Project, studio: Studio | None) -> Iterator[Job]:
    """Give a project's jobs, the built-in ones first, so that a failing plugin does not stop them."""
    if project.path:
        yield FILES
        yield from ON_REQUEST
    yield Job("provisional", Project.confirm_overdue, 2)
    yield Job("figures", figures.refresh, 2)
    yield from webhooks.jobs(project)
    if studio:
        from gated.studio.collecting import collect
        from gated.studio.mirror import mirror

        yield Job("mirror", functools.partial(mirror, studio=studio), 1)
        yield Job("verdicts", functools.partial(collect, studio=studio), 10)
    with project.read() as tx:
        jobs = [job for added in tx.hook.jobs(config=tx.config) for job in added]
    yield from jobs
