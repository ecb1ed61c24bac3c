"""The `[changes]` table of labels.toml, and the change of labels that an edit comes to with its help."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Final

import tomlkit

from gated.config.starters import LABELS_FILE
from gated.config.version import Config
from gated.errors import InputError, advice
from gated.plugins.settings import parse_toml, validate
from gated.template import LabelChange, LabelIntent, Option
from gated.template.label_change import NO_LABEL

TABLE: Final = "changes"


def split_intent(text: str) -> tuple[str, LabelIntent | None]:
    """Take the table out of labels.toml, and give the rest with what it says."""
    if TABLE not in text or (table := parse_toml(text, LABELS_FILE).get(TABLE)) is None:
        return text, None
    document = tomlkit.parse(text)
    del document[TABLE]
    return document.as_string().rstrip() + "\n", validate(LabelIntent, table, LABELS_FILE, TABLE)


def with_intent(text: str, intent: LabelIntent) -> str:
    """Put the table at the end of labels.toml."""
    return f"{text.rstrip()}\n\n[{TABLE}]\n" + "".join(_line(*said) for said in intent.model_dump().items() if said[1])


def options_of(config: Config) -> dict[str, Option]:
    """Give the labels that a change can name, by name."""
    stages = (stage for name, stage in config.stages.items() if name not in config.template.derived_stages)
    return {option.name: option for stage in stages for option in stage.options}


def resolve(old: Config, new: Config, intent: LabelIntent) -> LabelChange:
    """Work out how the labels changed, if they did.

    A label that is gone is retired, and one that has appeared is added, unless `intent` says otherwise.

    :raises InputError: if `intent` does not fit the labels.
    """
    before, after = options_of(old), options_of(new)
    renamed = {was: name for was, name in intent.renamed.items() if was != name}
    if before.keys() == after.keys() and not before.keys() & {*renamed, *intent.retired}:
        return LabelChange()  # a table that is left over says nothing
    sources = [name for names in intent.split_from.values() for name in names if name != NO_LABEL]
    _require([*renamed, *intent.retired, *sources], before, "was not a label")
    _require(renamed.values(), after, "is not a label now")
    retired = [name for name in before if name not in renamed and (name not in after or name in intent.retired)]
    parts: dict[str, list[str]] = {}
    for name in (name for name in before if name not in retired):
        parts.setdefault(renamed.get(name, name), []).append(name)
    added = [name for name in after if name not in parts]
    _require([*intent.added, *intent.split_from], added, "is not a new label")
    _require(intent.retired, retired, "cannot be both renamed and retired")
    _require([name for name in added if name in before], intent.added, "is still among the labels")
    return LabelChange(
        renamed,
        {name: olds for name, olds in parts.items() if len(olds) > 1},
        retired,
        {name: [stage.name for stage in new.stages.values() if name in stage.names] for name in added},
        dict(intent.split_from),
        {name: {one.name: one.title for one in stage.options} for name, stage in old.stages.items()},
    )


def require_said(change: LabelChange, intent: LabelIntent, begun: bool, at_stake: str | None) -> None:
    """Raise InputError if a label went or came, `intent` does not mention it, and a slip would cost something.

    :param begun: whether anyone has been asked a question, so that the gold and practice of a label must not just go.
    :param at_stake: the votes and decisions that a new label could outdate, in words, if there are any.
    """
    gone = [name for name in change.retired if name not in intent.retired]
    come = [name for name in change.added if name not in (*intent.added, *intent.split_from)]
    retired, added = _line("retired", gone), _line("added", come)
    if gone and come:
        raise _unsaid(
            f"These labels are gone: {', '.join(gone)}. These are new: {', '.join(come)}. Earlier answers depend on "
            "what you meant.",
            ("For a new name, or for several labels merged", _line("renamed", dict(zip(gone, come, strict=False)))),
            ("Or to retire the old, add the new, and ask every item again", retired + added),
        )
    if gone and begun:
        raise _unsaid(
            f"These labels are gone: {', '.join(gone)}. If that was a slip, put them back.",
            ("To retire them for good, with their gold, and ask again the items that rest on them", retired),
            ("Or to merge them into another label", _line("renamed", dict.fromkeys(gone, "ANOTHER_LABEL"))),
        )
    if come and at_stake:
        raise _unsaid(
            f"These labels are new: {', '.join(come)}. The project has {at_stake} from before them, which stop "
            "counting on each item that is asked again."
            + advice(command=" `gated labels add`, in the place of this edit, gives the cost.", console=""),
            ("To ask every item again", added),
            ("Or only the items of some labels", _line("split_from", {name: ["ANOTHER_LABEL"] for name in come})),
            ("Or none", _line("split_from", {name: [] for name in come})),
        )


def require_same_stages(old: Config, new: Config, change: LabelChange) -> None:
    """Raise InputError unless every stage is still there, and every label is in the stages that it was in."""
    if missing := [stage for name, stage in old.stages.items() if name not in new.stages]:
        raise InputError(
            f"The stage {missing[0].name} ({', '.join(missing[0].names)}) cannot go once workers have begun, because "
            "their training and pay rest on it. Keep its name, and at least one label in it."
        )
    for name, stage in new.stages.items():
        had = {change.names.get(label, label) for label in old.stages[name].names} if name in old.stages else set()
        if moved := sorted((had - {None}) ^ (set(stage.names) - change.added.keys()), key=str):
            raise InputError(
                f"The label {moved[0]} cannot move into or out of the stage {name} once workers have begun, because "
                "earlier answers would be misread. Put it back, or retire it and add a new label in the other stage."
            )


def _require(names: Iterable[str], among: Collection[str], fault: str) -> None:
    if (name := next((name for name in names if name not in among), None)) is not None:
        raise InputError(f"The change of labels names {name!r}, which {fault}. Nothing was changed.")


def _unsaid(what: str, *meanings: tuple[str, str]) -> InputError:
    """Refuse an edit, and give for each thing that it may mean the lines of the table that say so."""
    tables = "\n".join(f"{meaning}:\n\n[{TABLE}]\n{lines}" for meaning, lines in meanings)
    return InputError(
        f"{what} Nothing changes until you say what you mean at the end of {LABELS_FILE}. {tables}".strip()
    )


def _line(key: str, value: object) -> str:
    if isinstance(value, dict):
        (table := tomlkit.inline_table()).update(value)
        value = table
    return tomlkit.dumps({key: value})
