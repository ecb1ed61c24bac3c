"""The `gated` command: finds its subcommands and turns failures into one plain message."""

from __future__ import annotations

from typing import Any

import click

from gated import catalogue
from gated.errors import GatedError


class Commands(click.Group):
    """Loads each subcommand from the `command` of a module under the `gated.commands` entry point."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return catalogue.installed("commands")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = catalogue.load("commands", cmd_name).command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GatedError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(f"{error.filename or 'The system'}: {error.strerror or error}.") from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="gated-instruction")
def main() -> None:
    """Teach, screen and check crowd workers in Label Studio."""
