"""The `gated` command: finds its subcommands and turns failures into one plain message."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from gated.cli.inputs import accept_standard_input
from gated.errors import GatedError
from gated.plugins import catalogue


class Commands(click.Group):
    """Loads each subcommand from the `command` of a module under the `gated.commands` entry point."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return catalogue.installed("commands")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = catalogue.load("commands", cmd_name).command
        _guard_files(command)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GatedError as error:
            from gated.files.standard_input import without_copies

            raise click.ClickException(without_copies(str(error))) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(f"{error.filename or 'The system'}: {error.strerror or error}.") from error


def _guard_files(command: click.Command) -> None:
    """Check each file to write, and let `-` be any file to read, whichever package the command comes from."""
    for option in command.params:
        accept_standard_input(option)
        kind = option.type
        if isinstance(option, click.Option) and isinstance(kind, click.Path) and not (kind.exists or option.multiple):
            option.callback = option.callback or _free_path
    for inner in command.commands.values() if isinstance(command, click.Group) else ():
        _guard_files(inner)


def _free_path(_: click.Context, __: click.Parameter, path: str | Path | None) -> str | Path | None:
    if path is not None:
        from gated.services.outputs import require_free

        require_free(Path(path))
    return path


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="gated-instruction")
def main() -> None:
    """Teach, screen and check crowd workers in Label Studio."""
