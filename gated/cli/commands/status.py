"""`gated status`."""

import json
from pathlib import Path

import click

from gated.cli.commands._shared import as_json, folder


@click.command("status")
@folder
@as_json
def command(folder: Path, as_json: bool) -> None:
    """Show progress, accuracy, workers, spending and who holds which item."""
    from gated.engine.money import money
    from gated.project import Project
    from gated.services.status import status

    with Project.open(folder, reading=True) as project:
        found = status(project)
    if as_json:
        click.echo(json.dumps(found, indent=2))
        return
    click.echo(f"{found['title']} ({found['template']}, {found['preset']})")
    for name in ("items", "votes", "gold", "workers"):
        counts = ", ".join(f"{count:,} {what.replace('_', ' ')}" for what, count in found[name].items())
        click.echo(f"{name.capitalize():9}{counts or 'none'}")
    click.echo(f"{'Earned':9}{money(**found['earned'])}\n{'Reports':9}{found['reports']:,}")
    if (accuracy := found["accuracy"])["estimate"] is None:
        click.echo("Accuracy not measured. An expert's audit measures it: gated invite DIR NAME --role expert")
    else:
        measured = "Accuracy {estimate:.1%} (95% interval: {low:.1%} to {high:.1%}), {audited:,} audited"
        click.echo(measured.format(**accuracy) + ", certified" * accuracy["certified"])
    for entry in found.values():
        if isinstance(entry, dict) and "summary" in entry:
            click.echo(entry["summary"])
    if found["study"] != "running":
        click.echo(f"The study is {found['study']}.")
    for notice in found["notices"]:
        click.echo(f"Warning: {notice}")
    for lease in found["leases"]:
        click.echo("{worker} holds {item} until {expires}".format(**lease))
    for job, error in found["failing_jobs"].items():
        click.echo(f"The job {job} is failing: {error}")
