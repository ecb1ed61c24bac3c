"""Lets `-` stand for standard input wherever a command reads a file."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any, Final

import click

TAKEN: Final = "gated.standard_input"


class InputPath(click.Path):
    """The path of a file that must exist. Standard input, or a pipe, is copied to one until the command ends."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        from gated.files.standard_input import kept

        if ctx and os.fspath(value) == "-":
            if ctx.meta.setdefault(TAKEN, 0):
                self.fail("standard input can be read only once.", param, ctx)
            ctx.meta[TAKEN] = 1
            value = ctx.find_root().with_resource(kept(sys.stdin.buffer))
        elif ctx and Path(value).is_fifo():
            with Path(value).open("rb") as pipe:
                value = ctx.find_root().with_resource(kept(pipe))
        return super().convert(value, param, ctx)


def accept_standard_input(parameter: click.Parameter) -> None:
    """Make a parameter that names a file to read take `-` too."""
    kind = parameter.type
    if type(kind) is click.Path and kind.exists and kind.file_okay:
        parameter.type = InputPath(exists=True, dir_okay=kind.dir_okay, path_type=kind.type)
