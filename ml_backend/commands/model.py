"""`gated model`."""

from pathlib import Path

import click

from ml_backend.commands._shared import NEW, finder


@click.command("model")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--retrain", is_flag=True, help="Train, score and reorder now, without waiting for the job.")
@click.option("-o", "--output", metavar="MODEL", type=NEW, help="Write the live model to a file.")
@finder
def command(folder: Path, retrain: bool, output: Path | None, finder: bool) -> None:
    """Show a project's model and its learning curve."""
    from gated import InputError, Project, at_the_keyboard, save_file
    from ml_backend import live, progress
    from ml_backend.plugins.model import LAST_RUN, Settings, retrain_when_due

    with Project.open(folder) as project:
        if not project.config.settings(Settings).enabled:
            raise InputError("This project trains no model. Set model.enabled = true in its project.toml.")
        if retrain:
            with progress.shown():
                retrain_when_due(project, force=True)
        with project.read() as tx:
            last, curve, data = LAST_RUN.get(tx), live.CURVE.get(tx), live.MODEL_FILE.get(tx) if output else None
            if data and finder:
                from ml_backend.triples.finders import file_with_finder

                with progress.shown():
                    data = file_with_finder(data, (record for _, record in tx.items.all()))
        if output and data:
            save_file(output, lambda: data)
            with project.write(keeps_labels=True) as tx:
                tx.history.record(at_the_keyboard(), "export", "Exported the model.")
    click.echo(last.outcome if last else "Nothing has been trained. Run `gated serve`, or add --retrain.")
    for point in curve:
        click.echo(f"{point.labels:>9,} labels: macro F1 {point.f1:.3f} on {point.held_out:,} held out")
    if output:
        if not data:
            raise InputError("The project has no model of its own to write.")
        click.echo(f"Wrote {output}.")
