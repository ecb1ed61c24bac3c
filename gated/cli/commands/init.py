"""`gated init`."""

import shlex
from pathlib import Path

import click

from gated.cli.commands._shared import folder
from gated.services.actors import at_the_keyboard


@click.command("init")
@folder
@click.option("--template", help="The kind of task.  [default: relations, or choices with --labels]")
@click.option(
    "--labels",
    metavar="NAMES",
    multiple=True,
    help='Your own labels, with commas between. Or repeat it, as --labels "NAME: DEFINITION".',
)
@click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A Label Studio labelling config, as XML, in place of a template.",
)
@click.option(
    "--from-studio",
    type=click.IntRange(1),
    metavar="PROJECT_ID",
    help="Adopt a project of the Label Studio that GATED_STUDIO_URL names, with its tasks and annotations.",
)
@click.option("--preset", help="The bundle of settings. By default, the template's own.")
@click.option("--relations", "label_set", metavar="SET_OR_FILE", help="An installed set of labels, or a TOML file.")
@click.option("--set", "assignments", metavar="KEY=VALUE", multiple=True, help="A setting, such as votes=3.")
def command(
    folder: Path,
    template: str | None,
    labels: list[str],
    config: Path | None,
    from_studio: int | None,
    preset: str | None,
    label_set: str | None,
    assignments: list[str],
) -> None:
    """Make a project from label names, from a template, from a labelling config, or from a project in Label Studio."""
    from gated.project import Project
    from gated.services.authoring.named_labels import usual_template
    from gated.services.checks import check
    from gated.services.scaffold import create_project, parse_assignments

    if from_studio and (config or template or label_set):
        raise click.UsageError(
            "--from-studio brings its config, so it goes without --config, --template or --relations."
        )
    if labels and (config or from_studio):
        raise click.UsageError("A config has its own labels, so it goes without --labels.")
    if config:
        if template or label_set:
            raise click.UsageError("--config says what the task is, so it goes without --template and --relations.")
        template, label_set = "config", str(config.absolute())
    if from_studio:
        from gated.studio.adopting import adopt

        done = adopt(folder, from_studio, preset, parse_assignments(assignments), actor=at_the_keyboard())
        click.echo("\n".join([f"Made {folder} from Label Studio's project {from_studio}.", *done]))
    else:
        template = template or usual_template(bool(labels and not label_set))
        settings = parse_assignments(assignments)
        create_project(folder, template, preset, label_set, settings, labels=labels, actor=at_the_keyboard())
        click.echo(f"Made {folder}. Next: gated import {shlex.quote(str(folder))} items FILE")
    if labels:
        click.echo(
            f"Then have experts make its gold and tutorial: gated pilot start {shlex.quote(str(folder))} NAME NAME"
        )
    with Project.open(folder) as project:
        for line in project.config.template.summary():
            click.echo(line)
        if missing := [problem.message for problem in check(project) if problem.fatal] if config or from_studio else []:
            click.echo("Before workers can start:", nl=False)
            click.echo("".join(f"\n- {message}" for message in missing))
            click.echo("A pilot makes gold from your experts' answers: see `gated pilot --help`.")
            click.echo("A project made with --preset base needs no gold, and neither teaches nor checks its workers.")
