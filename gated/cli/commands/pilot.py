"""`gated pilot`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gated.cli.commands._shared import as_json, folder
from gated.services.actors import Actor, at_the_keyboard

if TYPE_CHECKING:
    from gated.project import Project
    from gated.services.pilot.records import PilotCase

item = click.argument("key", metavar="ITEM")
as_expert = click.option(
    "--as", "expert", metavar="EXPERT", help="Act as this expert, who must have answered the item."
)


@click.group("pilot")
def command() -> None:
    """Have experts answer a sample, and make gold and a tutorial of it."""


@command.command("start")
@folder
@click.argument("experts", metavar="[EXPERT]...", nargs=-1)
def start(folder: Path, experts: list[str]) -> None:
    """Open the pilot, and print a link for each expert who is named.

    In a project with no votes and no gold of its own, inviting two experts is enough.
    """
    from gated.services.pilot import deciding

    with _acting(folder) as (project, actor):
        for name, link in zip(experts, deciding.start(project, experts, actor=actor), strict=True):
            click.echo(f"{name}: {link}")
        _print_checklist(project)


@command.command("show")
@folder
@as_json
def show(folder: Path, as_json: bool) -> None:
    """Print the checklist of what is still missing, and the experts' agreement."""
    from gated.files.writing import to_json
    from gated.services.pilot import reporting

    with _acting(folder, reading=True) as (project, actor):
        found = reporting.summary(project, actor=actor)
        if as_json:
            click.echo(to_json(found))
            return
        _print_checklist(project)
    if (measured := found["agreement"])["items"]:
        alpha = "" if measured["alpha"] is None else f" (Krippendorff's alpha {measured['alpha']:.2f})"
        click.echo(f"\nThe experts agree on {measured['alike']:,} of {measured['items']:,} items{alpha}.")
        for pair in measured["pairs"] if len(measured["pairs"]) > 1 else ():
            click.echo(f"  {' and '.join(pair['experts'])}: {pair['alike']:,} of {pair['items']:,}")
        for name, own in measured["labels"].items():
            click.echo(f"  {name}: all gave it to {own['alike']:,} of the {own['items']:,} that anyone gave it")


@command.command("review")
@folder
@click.option("--all", "every", is_flag=True, help="List the items that are agreed or decided too.")
@as_expert
@as_json
def review(folder: Path, every: bool, expert: str | None, as_json: bool) -> None:
    """List the open disagreements, with each expert's answer and the comments."""
    from gated.files.writing import to_json
    from gated.services.pilot import reporting

    with _acting(folder, expert, reading=True) as (project, actor):
        rows = [row for row in reporting.cases(project, actor=actor) if every or row["status"] == "split"]
    if as_json or not rows:
        click.echo(to_json(rows) if as_json else "The pilot has no item yet." if every else "No disagreement is open.")
        return
    for row in rows:
        lines = [f"{row['id']} ({row['status']}): {row['shown']}"]
        lines += [f"  {name}: {words}" for name, words in row["words"].items()]
        lines += [f"  {one['by']} says: {one['text']}" for one in row["comments"]]
        lines += [f"  Decided by {row['decided_by']}: {row['decision']}"] * bool(row["decided_by"])
        lines += [f"  Explanation: {row['explanation']}"] * bool(row["explanation"])
        lines += [f"  DRAFT by a model: {row['draft']}"] * bool(row["draft"])
        click.echo("\n".join(map(_printable, lines)) + "\n")


@command.command("comment")
@folder
@item
@click.argument("text")
@as_expert
def comment(folder: Path, key: str, text: str, expert: str | None) -> None:
    """Tell the other experts what you think of an item."""
    from gated.services.pilot import deciding

    if not text.strip():
        raise click.UsageError("The comment is empty.")
    with _acting(folder, expert) as (project, actor):
        deciding.remark(project, [deciding.Remark(_case(project, actor, key).item, text)], actor=actor)
    click.echo(f"Commented on {key}.")


@command.command("decide")
@folder
@item
@click.argument("answer", required=False)
@click.option("--like", metavar="EXPERT", help="Take this expert's answer, in place of ANSWER.")
@click.option("--reason", help="What a worker reads after a wrong answer.  [default: the comments]")
@click.option("--unclear", is_flag=True, help="Keep the item out of the tutorial and the gold.")
@as_expert
def decide(
    folder: Path, key: str, answer: str | None, like: str | None, reason: str | None, unclear: bool, expert: str | None
) -> None:
    """Give an item its answer, such as `positive`, `lived_in|travel`, `none` or JSON. It becomes practice."""
    from gated.services.pilot import deciding, reporting

    if (answer is None) == (like is None):
        raise click.UsageError("Give either an ANSWER or --like EXPERT.")
    with _acting(folder, expert) as (project, actor):
        case = _case(project, actor, key)
        with project.read() as tx:
            voter = tx.workers.find(like) if like else None
        if like is not None and not (voter and voter.id in case.answers):
            raise click.ClickException(f"No expert called {like!r} has answered {key}.")
        value = case.answers[voter.id] if voter else deciding.read_answer(case.question, answer or "")
        (before,) = (row for row in reporting.cases(project, actor=actor) if row["id"] == case.question.record["id"])
        deciding.remark(project, [deciding.Remark(case.item, "", value, reason, not unclear)], actor=actor)
        explanation = _case(project, actor, key).entry.explanation
    told = (
        "It teaches nobody." if unclear else f"Workers will read: {explanation}" if explanation else "It has no reason."
    )
    click.echo(_printable(f"{key} is decided. {told}"))
    if before["decided_by"]:
        click.echo(_printable(f"That replaces the decision by {before['decided_by']}: {before['decision']}."))


@command.command("define")
@folder
@click.argument("label")
@click.argument("text")
@as_expert
def define(folder: Path, label: str, text: str, expert: str | None) -> None:
    """Give a label a new definition."""
    from gated.services.pilot import deciding

    with _acting(folder, expert) as (project, actor):
        deciding.define(project, {label: text}, actor=actor)
    click.echo(f"{label} has its new definition.")


@command.command("explain")
@folder
@item
@click.argument("text", required=False)
@click.option("--accept", is_flag=True, help="Take the model's draft, in place of TEXT.")
@as_expert
def explain(folder: Path, key: str, text: str | None, accept: bool, expert: str | None) -> None:
    """Say why an item has its answer, for the workers who get it wrong."""
    from gated.services.pilot import explaining

    if accept == (text is not None):
        raise click.UsageError("Give either a TEXT or --accept.")
    with _acting(folder, expert) as (project, actor):
        explaining.explain(project, {_case(project, actor, key).item: text}, actor=actor)
    click.echo(f"The explanation of {key} is saved.")


@command.command("draft")
@folder
def draft(folder: Path) -> None:
    """Have the configured model draft the missing explanations. `review --all` shows them."""
    from gated.services.pilot import explaining

    with _acting(folder) as (project, actor):
        click.echo(explaining.draft(project, actor=actor))


@command.command("more")
@folder
@click.argument("count", type=int)
def more(folder: Path, count: int) -> None:
    """Have the experts answer this many more items, even after the pilot was finished."""
    from gated.services.pilot import deciding

    with _acting(folder) as (project, actor):
        deciding.extend(project, count, actor=actor)
    click.echo(f"The experts' links now give them up to {count:,} more items.")


@command.command("finish")
@folder
@click.option("--early", is_flag=True, help="Go on although some expert has more to answer.")
def finish(folder: Path, early: bool) -> None:
    """Make gold of the agreed items and a tutorial of the argued ones, in the place of any starter's."""
    from gated.services.pilot import teaching

    with _acting(folder) as (project, actor):
        click.echo(teaching.finish(project, early=early, actor=actor).describe())
        _print_checklist(project)


@command.command("misread")
@folder
@as_json
def misread(folder: Path, as_json: bool) -> None:
    """List the questions with a known answer that workers get wrong most."""
    from gated.files.writing import to_json
    from gated.services.pilot import reporting

    with _acting(folder, reading=True) as (project, actor):
        rows = reporting.misread(project, actor=actor)
    if as_json or not rows:
        click.echo(to_json(rows) if as_json else "No worker has missed a question whose answer is known.")
        return
    for row in rows:
        click.echo(_printable(f"{row['key']}: {row['shown']}"))
        click.echo(
            _printable(f"  {row['missed']:,} of {row['asked']:,} missed {row['right']}. Most gave {row['wrong']}.")
        )


@command.command("practise")
@folder
@click.argument("key")
@click.option("--explanation", help="What a worker reads after a wrong answer.  [default: the one that it has]")
def practise(folder: Path, key: str, explanation: str | None) -> None:
    """Turn a question that `misread` lists, such as gold-7, into practice."""
    from gated.services.pilot import misreadings

    with _acting(folder) as (project, actor):
        click.echo(misreadings.practise(project, key, explanation, actor=actor))


@contextmanager
def _acting(folder: Path, expert: str | None = None, reading: bool = False) -> Iterator[tuple[Project, Actor]]:
    from gated.project import Project
    from gated.services.pilot.records import PilotRecords

    with Project.open(folder, reading=reading) as project:
        with project.read() as tx:
            names = [one.shown_name for one in PilotRecords(tx).experts]
        if expert is not None and expert not in names:
            raise click.ClickException(f"{expert!r} is not one of the experts: {', '.join(names) or 'there are none'}.")
        yield project, at_the_keyboard() if expert is None else Actor(expert, "expert")


def _case(project: Project, actor: Actor, key: str) -> PilotCase:
    from gated.services.pilot import deciding

    with project.read() as tx:
        return deciding.picked(deciding.visible(tx, actor), tx.items.find(key) or 0)


def _print_checklist(project: Project) -> None:
    from gated.services.pilot.checklist import checklist

    with project.read() as tx:
        for check in checklist(tx, at_the_keyboard()):
            click.echo(_printable(f"[{'x' if check.done else ' '}] {check.title}. {check.about}"))


def _printable(line: str) -> str:
    """Keep an item's text on its line, and from steering the terminal."""
    return "".join(character if character.isprintable() else " " for character in line)
