"""`gated check-template`."""

import click


@click.command("check-template")
@click.argument("name")
@click.option("--relations", "label_set", metavar="SET_OR_FILE", help="A set of labels other than its default.")
def command(name: str, label_set: str | None) -> None:
    """Test an installed template and its controls in a small simulated study."""
    from gated.conformance.templates import check_template

    check_template(name, label_set)
    click.echo(f"The template {name} conforms.")
