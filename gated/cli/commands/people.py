"""`gated people`."""

import json
from pathlib import Path

import click

from gated.cli.commands._shared import as_json, folder


@click.command("people")
@folder
@as_json
def command(folder: Path, as_json: bool) -> None:
    """List a project's accounts: name, role, and whether it is revoked."""
    from gated.project import Project
    from gated.services.people import everyone

    with Project.open(folder, reading=True) as project, project.read() as tx:
        found = everyone(tx)
    if as_json:
        rows = [{"name": one.name, "role": one.role, "revoked": one.revoked} for one in found]
        click.echo(json.dumps(rows, ensure_ascii=False))
        return
    lines = [f"{one.role:<8} {one.name}{' (revoked)' * one.revoked}" for one in found]
    click.echo("\n".join(lines) or "Nobody has been invited yet. Use `gated invite`.")
