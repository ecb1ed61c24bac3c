"""Entry requirements: approved tasks, approval rate and locale, from a roster or from the platform's link."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Final, Literal

from gated import (
    Config,
    End,
    Exporter,
    Importer,
    ImportRequest,
    InputError,
    PluginSettings,
    Problem,
    Profiles,
    Project,
    Record,
    SettingsCard,
    Transaction,
    Turn,
    advice,
    hookimpl,
    read_profiles,
    setting,
    translatable,
)

PHASE = "admission"
OFF_IN = ("simulation", "walk-through")
SETTINGS_CARD = SettingsCard(
    "Entry requirements",
    "Tasks done, approval rate and locale, from a roster or from the platform",
    "recruiting",
    editable=("locales",),
    offer="Ask for them",
    upload="roster",
)
COLUMNS: Final = {
    "tasks": ("tasks", "approved tasks", "total approvals", "approvals"),
    "approval": ("approval", "approval rate", "lifetime approval rate"),
    "locale": ("locale", "country of residence", "country"),
}
WHOLE: Final = re.compile(r"\d{1,9}|\d{1,3}([,.'\s]\d{3}){1,2}")
PERCENT: Final = re.compile(r"(\d{1,3}(?:[.,]\d+)?)\s*(%)?(?:\s*\(\d+/\d+\))?")
NOT_ELIGIBLE: Final = End(
    "stopped",
    "not_eligible",
    translatable("Thank you for your interest. This study has entry requirements that we cannot confirm you meet."),
    meaning="screened_out",
)


class Settings(PluginSettings):
    min_tasks: int = setting(500, "The fewest approved tasks that a worker must have. 0 asks for none.", ge=0)
    min_approval: float = setting(95, "The lowest approval rate, in per cent. 0 asks for none.", ge=0, le=100)
    locales: tuple[str, ...] = setting((), 'The locales that may work, as the source spells them: ["US", "GB"].')
    source: Literal["roster", "link"] = setting(
        "roster", "Where the values come from: an imported roster, or the open link's tasks, approval and locale."
    )

    @property
    def needed(self) -> list[str]:
        asked = (self.min_tasks, self.min_approval, self.locales)
        return [field for field, value in zip(COLUMNS, asked, strict=True) if value]


@hookimpl
def admit_worker(turn: Turn) -> End | None:
    if turn.halted and turn.worker.ending != NOT_ELIGIBLE.reason:
        return None  # a study that takes nobody screens nobody out
    return NOT_ELIGIBLE if turn.worker.stage is None and _shortfall(turn.tx, turn.worker.name) else None


@hookimpl
def check_config(config: Config) -> None:
    settings = config.settings(Settings)
    if settings.source == "link" and (lost := set(settings.needed) - set(config.recruiting.keep_parameters)):
        raise InputError(f"entry.source is the link, so add {', '.join(sorted(lost))} to recruiting.keep_parameters.")


@hookimpl
def check_project(tx: Transaction) -> Iterator[Problem]:
    if tx.config.settings(Settings).source == "roster" and not Profiles(tx).all("roster"):
        mend = advice(command="Add one: `gated import DIR roster FILE`.", console="Upload one on the Corpus page.")
        yield Problem(f"The roster is empty, so nobody can enter. {mend}", False)


@hookimpl
def importers() -> Mapping[str, Importer]:
    return {"roster": import_roster}


@hookimpl
def exporters() -> Mapping[str, Exporter]:
    return {"entry": entries}


def import_roster(project: Project, request: ImportRequest) -> str:
    """Add people to the roster, or bring their values up to date."""
    people = dict(read_profiles(request, COLUMNS, _values))
    settings = project.config.settings(Settings)
    if not people:
        raise InputError("The files hold nobody.")
    for field in settings.needed:
        if not any(field in values for values in people.values()):
            raise InputError(f"No row has `{field}`, so nobody could enter. Add that column, or drop the requirement.")
    with project.write() as tx:
        Profiles(tx).put("roster", people, request.replace)
    eligible = sum(not _unmet(settings, values) for values in people.values())
    return f"Imported {len(people):,} people, of whom {eligible:,} meet the requirements."


def entries(project: Project) -> Iterator[Record]:
    """Whether each worker meets the entry requirements and, if not, why."""
    with project.read() as tx:
        for worker in tx.workers.all():
            if worker.name:
                reason = _shortfall(tx, worker.name)
                yield {"worker": worker.name, "eligible": reason is None, "reason": reason}


def _shortfall(tx: Transaction, name: str | None) -> str | None:
    settings, profiles = tx.config.settings(Settings), Profiles(tx)
    if (values := profiles.get(name, "roster")) is not None:  # the manager's word goes before the link's
        return _unmet(settings, values)
    if settings.source == "roster" or (sent := profiles.get(name, "link")) is None:
        return "Not on the roster."
    try:
        return _unmet(settings, _values({field: sent[field] for field in settings.needed if field in sent}))
    except ValueError as error:
        return f"The link cannot be read: {error}."


def _unmet(settings: Settings, values: Record) -> str | None:
    if missing := [field for field in settings.needed if field not in values]:
        return f"No value for {missing[0]}."
    if values.get("tasks", 0) < settings.min_tasks:
        return f"Fewer than {settings.min_tasks:,} approved tasks."
    if values.get("approval", 0) < settings.min_approval:
        return f"An approval rate under {settings.min_approval:g}%."
    locale = values.get("locale", "").casefold()
    spellings = {locale, re.sub(r"^[a-z]{2}[-_](?=[a-z]{2}$)", "", locale)}  # en-US is in US
    if settings.locales and spellings.isdisjoint(name.casefold() for name in settings.locales):
        return f"A locale other than {', '.join(settings.locales)}."
    return None


def _values(fields: Mapping[str, str]) -> Record:
    values: Record = dict(fields)
    if tasks := fields.get("tasks"):
        if not WHOLE.fullmatch(tasks := re.sub(r"\.0$", "", tasks)):
            raise ValueError(f"tasks is {tasks[:40]!r}, which is not a whole number")
        values["tasks"] = int(re.sub(r"\D", "", tasks))
    if approval := fields.get("approval"):
        found = PERCENT.fullmatch(approval)
        values["approval"] = float(found[1].replace(",", ".")) if found else -1
        if not (found and values["approval"] <= 100) or (0 < values["approval"] <= 1 and not found[2]):
            raise ValueError(f"approval is {approval[:40]!r}. Write it in per cent, such as 97.5 or 97.5%")
    return {field: value for field, value in values.items() if value != ""}
