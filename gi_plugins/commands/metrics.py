"""`gated metrics`."""

from pathlib import Path
from typing import Any

import click

from gi_plugins.commands._vote_options import FILE, reading


@click.command("metrics")
@click.argument("paths", metavar="VOTES...|DIR", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--truth", "--expert", "expert", type=FILE, help="An expert's labels, for precision, recall and F1.")
@click.option("--method", help="The aggregator whose labels are scored against them. By default, auto.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with the scores of every item and worker.")
@reading
def command(paths: list[Path], expert: Path | None, method: str | None, as_json: bool, **options: Any) -> None:
    """Measure agreement and CrowdTruth's quality scores, in vote files or in a project."""
    from gated import InputError, Project, load, to_json
    from gi_plugins.votes import metrics, project_metrics

    load("aggregators", method or "auto")
    if paths[0].is_dir():
        if paths[1:] or method or any(value not in (None, {}) for value in options.values()):
            raise InputError("A project has its own votes, gold and method. Give it only --truth and --json.")
        with Project.open(paths[0], reading=True) as project:
            report = project_metrics(project, expert)
    else:
        report = metrics(paths, expert=expert, method=method or "auto", **options)
    if as_json:
        click.echo(to_json(report))
    else:
        from gi_plugins.votes.showing import show

        show(report)
