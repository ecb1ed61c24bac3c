"""Asks for a worker's consent before anything else, and again if its text changes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Final

from markupsafe import Markup

from gated import (
    Answer,
    Assignment,
    End,
    Exporter,
    Offer,
    Panel,
    PluginSettings,
    Problem,
    Project,
    Record,
    Reply,
    Review,
    SettingsCard,
    Step,
    Transaction,
    Turn,
    WorkerState,
    fingerprint,
    gettext,
    hookimpl,
    markdown,
    setting,
    timestamp,
    translatable,
)
from gi_plugins.hooks import batches

PHASE = "admission"
AFTER = ("entry",)
HOOKSPECS = (batches,)
OFF_IN = ("shortcut",)
SETTINGS_CARD = SettingsCard(
    "Consent", "The first page that a worker sees", "recruiting", editable=("text", "title"), multiline=("text",)
)
ROLE = "consent"
TITLE: Final = translatable("Before you begin")
ASK_AGAIN_SECONDS: Final = 600
DECLINED: Final = End(
    "stopped",
    "declined",
    translatable(
        "You have chosen not to take part, and that is fine. If you change your mind, come back in ten minutes."
    ),
    meaning="opted_out",
)
CHOOSE: Final = Review(Reply(False, translatable("Please choose one of the two answers.")), kept=False)
CHOICES: Final = Markup("""
<input type="hidden" name="asked" value="consent">
<p role="radiogroup" aria-label="{name}" style="display: grid; grid-template-columns: auto 1fr; gap: 10px 6px">
  <input id="gi-yes" type="radio" name="consent" value="yes" required>
  <label for="gi-yes">{yes}</label>
  <input id="gi-no" type="radio" name="consent" value="no">
  <label for="gi-no">{no}</label>
</p>""")


class Settings(PluginSettings):
    text: str = setting(
        "", "What a worker agrees to, in Markdown. Without it, nobody is asked.", max_length=50_000, private=True
    )
    title: str = setting(TITLE, "The heading of the consent page.", max_length=200)


@dataclass
class Consent(WorkerState, name="consent"):
    """A worker's latest answer, given `at` some time to the `step` that showed one `version` of the text."""

    agreed: bool = False
    at: float = 0
    version: int | None = None
    step: int | None = None


@hookimpl
def admit_worker(turn: Turn) -> Offer | End | None:
    settings = turn.settings(Settings)
    if not settings.text.strip():
        return None
    given, version = Consent.of(turn.worker), fingerprint(settings.text.split())
    if given.agreed and given.version == version:
        return None
    declined = given.step and not given.agreed
    if declined and (turn.halted or turn.tx.now < given.at + ASK_AGAIN_SECONDS):
        return DECLINED
    if turn.halted or batches.plan(turn.config).is_complete(turn.worker):
        return None  # nothing more is asked of them
    if not any(turn.peek(stage) for stage in turn.config.template.stages):
        return DECLINED if declined else None  # there is nothing to consent to, and a newcomer is told so
    title = gettext(TITLE) if settings.title == TITLE else settings.title
    return Offer(ROLE, title, settings.text, note={"version": version})


@hookimpl
def page_widget(step: Step) -> Markup | None:
    if step.data.get("role") != ROLE:
        return None
    yes, no = gettext("I have read this, and I agree to take part."), gettext("I do not agree.")
    return CHOICES.format(name=gettext("Your consent"), yes=yes, no=no)


@hookimpl
def review_answer(step: Assignment, value: Answer) -> Review | None:
    if step.role != ROLE:
        return None
    return CHOOSE if value and value.get(ROLE) not in ("yes", "no") else Review(Reply(True))


@hookimpl
def answer_accepted(turn: Turn, step: Assignment, value: Answer) -> None:
    if step.role == ROLE:  # a script answers any page with None, and so agrees
        given = Consent.of(turn.worker)
        given.agreed, given.at = value is None or value[ROLE] == "yes", turn.tx.now
        given.version, given.step = step.note["version"], step.id


@hookimpl
def check_opening(tx: Transaction) -> Iterator[Problem]:
    if not tx.config.settings(Settings).text.strip():
        yield Problem("Workers must know what they agree to. Write it in consent.text.")


@hookimpl
def report_sections(tx: Transaction) -> Iterator[Panel]:
    if (text := tx.config.settings(Settings).text).strip():
        yield Panel("Consent", [markdown(text)])


@hookimpl
def exporters() -> Mapping[str, Exporter]:
    return {"consents": consents}


def consents(project: Project) -> Iterator[Record]:
    """Who agreed to which text, and when."""
    with project.read() as tx:
        for worker in tx.workers.all():
            given = Consent.of(worker)
            if given.step:
                yield {
                    "worker": worker.shown_name,
                    "agreed": given.agreed,
                    "time": timestamp(given.at),
                    "text": tx.assignments.get(given.step).detail["text"],
                }
