"""`gated labels`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from gated.cli.commands._shared import folder

F = TypeVar("F", bound=Callable[..., None])


def _changing(function: F) -> F:
    function = click.option("--dry-run", is_flag=True, help="Say what the change comes to, and do not make it.")(
        function
    )
    return click.option("--yes", "-y", is_flag=True, help="Make the change without asking.")(function)


def _wording(function: F) -> F:
    function = click.option("--definition", help="What the label means, in Markdown.")(function)
    return click.option("--title", help="What workers see it called.")(function)


@click.group("labels")
def command() -> None:
    """Add, rename, merge and retire labels, at any time."""


@command.command("show")
@folder
def show(folder: Path) -> None:
    """List the labels, their changes so far, and the gold and practice to check for a new label."""
    from gated.config.label_intent import options_of
    from gated.project import Project
    from gated.services.authoring.relabelling import to_check
    from gated.services.exporting import timestamp
    from gated.store.label_history import LabelHistory

    with Project.open(folder, reading=True) as project, project.read() as tx:
        for option in options_of(tx.config).values():
            click.echo(f"{option.name}\t{option.title}")
        for change in LabelHistory(tx).changes():
            click.echo(f"Changed {timestamp(change.created)}: {'; '.join(change.describe())}.")
        for one in to_check(tx):
            text = " ".join(tx.config.template.text(tx.config.template.content(one.record)).split())
            click.echo(f"To check for {', '.join(one.labels)} ({'gold' if one.gold else 'practice'}): {text[:200]}")


@command.command("add")
@folder
@click.argument("name")
@_wording
@click.option(
    "--split-from",
    metavar="LABEL",
    multiple=True,
    help="Ask again only the items that have this label, or `none` for those with no label. It may be repeated.",
)
@click.option("--new-items-only", is_flag=True, help="No item that has votes could have it, so ask none again.")
@_changing
def add(folder: Path, name: str, split_from: tuple[str, ...], new_items_only: bool, **options: Any) -> None:
    """Add a label. The items that could have it are asked again."""
    if split_from and new_items_only:
        raise click.UsageError("Give --split-from or --new-items-only, not both.")
    sources = {name: list(split_from)} if split_from or new_items_only else {}
    _change(folder, {"added": [name], "split_from": sources}, name, **options)


@command.command("rename")
@folder
@click.argument("old")
@click.argument("new")
@_wording
@_changing
def rename(folder: Path, old: str, new: str, **options: Any) -> None:
    """Give a label another name. No item is asked again."""
    _change(folder, {"renamed": {old: new}}, new, **options)


@command.command("merge")
@folder
@click.argument("labels", metavar="LABEL...", nargs=-1, required=True)
@click.option("--into", metavar="NAME", required=True, help="A label that there is, or a new name.")
@_wording
@_changing
def merge(folder: Path, labels: tuple[str, ...], into: str, **options: Any) -> None:
    """Make one label of several. Their answers count for it."""
    _change(folder, {"renamed": dict.fromkeys(labels, into)}, into, **options)


@command.command("retire")
@folder
@click.argument("labels", metavar="LABEL...", nargs=-1, required=True)
@_changing
def retire(folder: Path, labels: tuple[str, ...], **options: Any) -> None:
    """Stop offering labels. The items that rest on them are asked again."""
    _change(folder, {"retired": list(labels)}, "", **options)


@command.command("confirm")
@folder
def confirm(folder: Path) -> None:
    """Say that the gold and practice which `show` lists are right under the new labels."""
    from gated.project import Project
    from gated.services.actors import at_the_keyboard
    from gated.services.authoring import relabelling

    with Project.open(folder) as project:
        count = relabelling.confirm(project, actor=at_the_keyboard())
    click.echo(f"{count:,} gold and practice questions are scored in full again." if count else "Nothing was to check.")


def _change(folder: Path, said: dict[str, Any], label: str, yes: bool, dry_run: bool, **words: str | None) -> None:
    from gated.project import Project
    from gated.services.actors import at_the_keyboard
    from gated.services.authoring import relabelling
    from gated.template import LabelIntent

    intent, actor = LabelIntent(**said), at_the_keyboard()
    wording = {label: {field: text for field, text in words.items() if text is not None}}
    with Project.open(folder) as project:
        try:
            summary = relabelling.change(project, intent, wording, dry_run=dry_run, actor=actor)
        except relabelling.ConsentError as asked:
            if not yes:
                click.echo("\n".join([*asked.sentences, *(f"  {loss}" for loss in asked.losses)]))
                click.confirm("Make this change? (--yes does so without asking)", abort=True)
            summary = relabelling.change(project, intent, wording, asked.consent, actor=actor)
    click.echo(f"{summary} Nothing was changed.".strip() if dry_run else summary)
