"""Keeps the platform's studies in step with ours."""

from __future__ import annotations

from dataclasses import replace
from typing import Final

from gated.engine.study import study
from gated.engine.transaction import Transaction
from gated.plugins.platform import PlatformClient, PlatformError, StudyState, platform_of
from gated.project import Project
from gated.services.platforms import records
from gated.services.platforms.records import STUDIES, TROUBLE, PlatformStudy
from gated.services.recruiting import opening

LOCK: Final = "platform studies"


def follow(project: Project) -> None:
    """Pause, resume or close the platform's studies as ours is. A failure is kept as a notice, to be tried again."""
    with project.read() as tx:
        behind, before = any(_next_state(tx, one) for one in records.studies(tx)), TROUBLE.get(tx)
    trouble = None
    if behind and (client := records.client_of(project)):
        try:
            with project.database.claim(LOCK, wait=True):
                for one in refresh(project, client):
                    _follow(project, client, one)
        except PlatformError as error:
            trouble = f"The study on {platform_of(project.config).title} has not followed this one yet. {error}"
    if trouble != before:
        with project.write() as tx:
            TROUBLE.set(tx, trouble)


def refresh(project: Project, client: PlatformClient) -> list[PlatformStudy]:
    """Read every study again, and list them. A draft that was deleted on the platform is forgotten."""
    with project.read() as tx:
        known = [one.listing for one in records.studies(tx)]
    for old in known:
        try:
            new = client.listing(old.id)
        except PlatformError as error:
            if not (error.missing and old.state == "draft"):
                raise
            new = None
        if new != old:
            with project.write() as tx:
                if new:
                    records.note_listing(tx, new)
                else:
                    STUDIES.set(tx, old.id, None)
    with project.read() as tx:
        return records.studies(tx)


def adopt(project: Project, client: PlatformClient, study_id: str) -> bool:
    """Take a study that was made or duplicated on the platform as this project's, if it leads to our link."""
    with project.read() as tx:
        if STUDIES.get(tx, study_id):
            return True
    try:
        listing = client.listing(study_id)
    except PlatformError as error:
        if error.missing:
            return False
        raise
    if ours := opening.path(project) in listing.link:
        with project.write() as tx:
            records.note_listing(tx, listing)
    return ours


def _follow(project: Project, client: PlatformClient, one: PlatformStudy) -> None:
    with project.write() as tx:
        if not (state := _next_state(tx, one)):
            return
        if state == "paused":  # before the call, whose reply may be lost
            STUDIES.set(tx, one.listing.id, replace(one, held=True))
    if state != one.listing.state:
        client.move(one.listing, state)
    with project.write() as tx:
        STUDIES.set(tx, one.listing.id, replace(one, listing=replace(one.listing, state=state), held=state == "paused"))


def _next_state(tx: Transaction, one: PlatformStudy) -> StudyState | None:
    """Say where a study must be moved, if anywhere. A pause that we did not make is not ours to lift."""
    ours, theirs = study(tx), one.listing.state
    if theirs in ("draft", "closed"):
        return None
    if ours.state == "closed":
        return "closed"
    if ours.state == "paused" or ours.full or not opening.is_open(tx) or records.is_unaffordable(tx):
        return "paused" if theirs == "running" else None
    return "running" if one.held else None
