"""`gated entity-report`."""

import json
from pathlib import Path

import click

MEASURES = ("precision", "recall", "f1")
AGREEMENTS = {
    "pairwise": "Pairs of workers who agree",
    "fleiss_kappa": "Fleiss' kappa among workers",
    "cohen_kappa_with_known": "Cohen's kappa with the verdicts that came with the items",
}


@click.command("entity-report")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(folder: Path, as_json: bool) -> None:
    """Score a tagger against the crowd, before and after each filter."""
    from gated import Project
    from task_templates.entity_check.plugins.entity_report import report

    with Project.open(folder, reading=True) as project:
        found = report(project)
    if as_json:
        click.echo(json.dumps(found))
        return
    click.echo("{judged:,} of {entities:,} entities are judged; {undecided:,} had no majority.\n".format(**found))
    click.echo(f"{'':18}{'Kept':>8}{'Precision':>11}{'Recall':>11}{'F1':>11}")
    names = [f"{'+ ' * bool(n)}{row['step']}" for n, row in enumerate(found["steps"])]
    names += [f"{row['step']} alone" for row in found["each_alone"]]
    for name, row in zip(names, found["steps"] + found["each_alone"], strict=True):
        figures = ("-" if row[measure] is None else f"{row[measure]:.1%}" for measure in MEASURES)
        click.echo(f"{name:18}{row['kept']:>8,}{''.join(f'{figure:>11}' for figure in figures)}")
    click.echo()
    for key, name in AGREEMENTS.items():
        if found["agreement"][key] is not None:
            click.echo(f"{name}: {found['agreement'][key]:.2f}")
    if found["cost"]["currency"] and found["judged"]:
        click.echo("Cost: {total} {currency} for {answers:,} answers, {per_entity} an entity".format(**found["cost"]))
