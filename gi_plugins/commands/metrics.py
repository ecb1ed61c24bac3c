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
@click.option(
    "--model", "models", metavar="NAME", multiple=True, help="A voter that is a model, if no `kind` column says so."
)
@click.option(
    "--epsilon",
    type=click.FloatRange(0, 1),
    help="The lead that a person may have over a model in the alternative annotator test. By default, 0.1.",
)
@reading
def command(
    paths: list[Path],
    expert: Path | None,
    method: str | None,
    as_json: bool,
    models: list[str],
    epsilon: float | None,
    **options: Any,
) -> None:
    """Measure agreement, CrowdTruth's quality scores and models against people, in vote files or in a project."""
    from gated import InputError, Project, load, to_json
    from gi_plugins.voters import reporting
    from gi_plugins.votes import metrics, project_metrics

    load("aggregators", method or "auto")
    if paths[0].is_dir():
        if paths[1:] or method or models or any(value not in (None, {}) for value in options.values()):
            raise InputError(
                "A project has its own votes, gold and method. Give it only --truth, --epsilon and --json."
            )
        with Project.open(paths[0], reading=True) as project:
            report = project_metrics(project, expert) | reporting.in_project(project, epsilon)
    else:
        report = metrics(paths, expert=expert, method=method or "auto", **options)
        report |= reporting.in_files(paths, models, epsilon, options)
    if as_json:
        click.echo(to_json(report))
    else:
        from gi_plugins.votes.showing import show

        show(report)
        for line in reporting.lines(report):
            click.echo(line)
