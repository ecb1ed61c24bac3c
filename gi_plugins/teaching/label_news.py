"""Teaches a change of labels to those who learnt the old ones, before their next question.

The lesson is a page on what changed, and then the tutorial's practice on the new and the merged labels.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Final

from gated import (
    Answer,
    Assignment,
    History,
    LabelChange,
    LabelHistory,
    Offer,
    PluginSettings,
    Review,
    Stage,
    Transaction,
    Turn,
    WorkerState,
    advice,
    gettext,
    hookimpl,
    setting,
)
from gi_plugins.teaching._feedback import review_practice
from gi_plugins.teaching._lessons import definitions, lessons

PHASE = "teaching"
BEFORE = ("tutorial", "captcha", "paste", "repeats", "screening", "reteaching")
ROLE: Final = "label_news"


class Settings(PluginSettings):
    practice: int = setting(2, "The most practice questions on each new or merged label.", ge=0)


@dataclass
class Informed(WorkerState, name=ROLE):
    """The `version` of the files whose labels a worker knows in one stage.

    So many steps are `done` of the lesson on the changes up to the version `lesson`.
    """

    version: int = 0
    lesson: int = 0
    done: int = 0


@hookimpl
def next_step(turn: Turn) -> Offer | None:
    labels = LabelHistory(turn.tx)
    if not (every := labels.changes()):
        return None
    state, latest = Informed.of(turn.worker, turn.stage.name), every[-1].version
    state.version = state.version or History(turn.tx).first_version(turn.worker.id, turn.stage.name) or latest
    if state.version >= latest:
        return None
    if state.lesson != latest:
        state.lesson, state.done = latest, 0
    offers = _lesson(turn, labels.changes(state.version))
    if state.done >= len(offers):
        state.version = latest
        return None
    offer = offers[state.done]
    offer.note = {"lesson": latest, "number": state.done + 1, "of": len(offers)}
    return offer


@hookimpl
def answer_accepted(turn: Turn, step: Assignment) -> None:
    if step.role == ROLE and (state := Informed.of(turn.worker, step.stage)).lesson == step.note["lesson"]:
        state.done = step.note["number"]
        if state.done == step.note["of"]:
            state.version = state.lesson


@hookimpl
def notices(tx: Transaction) -> Iterator[str]:
    labels = LabelHistory(tx)
    if labels.changes() and (count := sum(bool(labels.unchecked(one)) for one in History(tx).gold_records())):
        where = advice(
            command="with `gated labels show DIR`, then `gated labels confirm DIR`", console="on the Labels page"
        )
        yield f"{count:,} gold may have a new label, and score nobody who gives it. Check them {where}."


@hookimpl
def review_answer(turn: Turn, step: Assignment, value: Answer) -> Review | None:
    return review_practice(turn, step, value, ROLE)


@hookimpl
def refuse_skip(step: Assignment) -> str | None:
    if step.role != ROLE:
        return None
    return gettext("Practice questions cannot be skipped. A wrong answer costs you nothing.")


@hookimpl
def describe_progress(step: Assignment) -> str | None:
    if step.role != ROLE:
        return None
    return gettext("New labels · step {number} of {steps}", number=step.note["number"], steps=step.note["of"])


def _lesson(turn: Turn, changes: Sequence[LabelChange]) -> list[Offer]:
    """Lay out the lesson on some changes, as one change from what the worker knew. It is empty if they see none."""
    stage, template = turn.stage, turn.config.template
    known = changes[0].options.get(stage.name, {})
    became: dict[str, str | None] = {name: name for name in known}
    for change in changes:
        became = {old: name and change.names.get(name, name) for old, name in became.items()}
    origins = {name: [known[old] for old in known if became[old] == name] for name in stage.names}
    retired = [known[old] for old in known if not became[old]]
    if not (news := list(_news(stage, origins, retired))):
        return []
    fresh = [name for name in stage.names if len(origins[name]) != 1]
    text = "\n\n".join([*news, definitions(stage.among(fresh))]).strip()
    course = turn.config.derived(lessons)[stage.name] if "tutorial" in turn.config.plugins else []
    records = [lesson.record for lesson in course if lesson.record]
    practice = []
    for name in fresh:
        own = [one for one in records if name in stage.shape.labels(template.expected(one, stage))]
        practice += [one for one in own[: turn.settings(Settings).practice] if one not in practice]
    return [Offer(ROLE, gettext("The labels have changed"), text), *(Offer(ROLE, record=one) for one in practice)]


def _news(stage: Stage, origins: dict[str, list[str]], retired: Sequence[str]) -> Iterator[str]:
    """Say what became of each label. `origins` has the old titles behind each of today's."""
    for option in stage.options:
        label, olds = f"**{option.title}**", ", ".join(f"**{title}**" for title in origins[option.name])
        if not olds:
            yield gettext(
                "There is a new label: {label}. You may be asked again about items that you have seen.", label=label
            )
        elif len(origins[option.name]) > 1:
            yield gettext("These labels are now one, called {label}: {labels}.", label=label, labels=olds)
        elif olds != label:
            yield gettext("{old} is now called {label}. It means the same.", old=olds, label=label)
    for title in retired:
        label = f"**{title}**"
        yield gettext("{label} is no longer a label. Choose among the others.", label=label)
