"""Imports a platform's export of a study, which verifies the ids in it."""

from __future__ import annotations

from typing import Final

from gated.errors import InputError
from gated.files.tables import spelling
from gated.models import ImportRequest, Record
from gated.plugins.platform import Platform, Submission, platform_of
from gated.project import Project
from gated.services.platforms import verification
from gated.services.platforms.submissions import Reports, take_in
from gated.services.recruiting.profiles import read_profiles
from gated.store.profiles import SUBMISSION, Profiles

COLUMNS: Final = {
    "status": ("status", "submission status"),
    "submission": ("submission id",),
    "seconds": ("time taken", "time taken (in seconds)"),
}


def import_submissions(project: Project, request: ImportRequest) -> str:
    """Take each worker's status and time from the platform's export of a study. Nothing else in it is kept."""
    platform = platform_of(project.config)
    rows = read_profiles(request, COLUMNS, lambda fields: _row(platform, fields))
    if not (found := [Submission(name, **fields) for name, fields in rows]):
        raise InputError("The files hold no submissions.")
    with project.write() as tx:
        if request.replace:
            Profiles(tx).put(SUBMISSION, {}, replace=True)
        ours, reports = take_in(tx, found), Reports(tx)
        # An export is of one study, and says nothing of those who came by another. Nor does one with none of ours.
        covered = {reports.study(worker) for worker in ours}
        absent = [
            worker
            for worker in verification.unverified(tx)
            if ours and (covered == {""} or reports.study(worker) in {"", *covered})
        ]
        verification.withdraw_votes(tx, absent)
    strangers = len({one.worker for one in found}) - len(ours)
    summary = f"Imported the submissions of {len(ours):,} worker{'s' * (len(ours) != 1)}"
    summary += f"; {strangers:,} ids are not workers here." if strangers else "."
    if absent:
        summary += (
            f" Not in the export: {verification.some_of([worker.shown_name for worker in absent])}. Their votes are "
            "withdrawn and their pay is held, until a later export has them or you confirm them."
        )
    return summary


def _row(platform: Platform, fields: dict[str, str]) -> Record:
    given, seconds = fields.get("status", ""), fields.get("seconds", "").partition(".")[0]
    if not (status := next((name for name in platform.statuses if spelling(name) == spelling(given)), None)):
        raise ValueError(f"its status is {given[:40]!r}, and must be one of {', '.join(platform.statuses)}")
    timed = seconds.isascii() and seconds.isdigit() and len(seconds) < 9
    return {"status": status, "id": fields.get("submission", ""), "seconds": int(seconds) if timed else 0}
