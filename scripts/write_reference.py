"""Writes the reference pages of the manual from the code: settings, commands, hooks and public names."""

from __future__ import annotations

import ast
import importlib
import inspect
import itertools
import json
import re
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import click

import gated
from gated import PluginSettings, Section, data_files, hookspecs, installed, load
from gated.cli import main
from gated.config.recruiting import Recruiting
from gated.config.settings import Deployment, ProjectSettings, preset_values
from gated.plugins.ordering import PHASES

DOCS = Path(__file__).parents[1] / "docs"
NOTICE = "<!-- Written by `make reference`. -->\n"


def pages() -> dict[Path, str]:
    """Give the text of each reference page."""
    writers = {"settings.md": _settings, "cli.md": _commands, "hooks.md": _hooks, "api.md": _names}
    return {DOCS / name: "\n".join([NOTICE, *write()]).rstrip() + "\n" for name, write in writers.items()}


def _settings() -> Iterator[str]:
    yield (
        "# Settings\n\n"
        "A setting comes from `project.toml`, or else from the template, the preset or the default below, in that "
        "order. `gated init --set KEY=VALUE` writes one. A plugin runs when any of those has its section, unless "
        "`NAME.enabled = false`. Settings marked *fixed* cannot change once a worker has been asked a question.\n"
    )
    yield from _section("Project", "", ProjectSettings, "")
    yield from _section("Recruiting", "recruiting", Recruiting, "")
    yield from _section("Deployment", "deployment", Deployment, inspect.getdoc(Deployment) or "")
    for name in installed("templates"):
        if (model := load("templates", name).template.Settings).model_fields:
            yield from _section(f"Template `{name}`", "task", model, "")
    for name in installed("plugins"):
        module, section = load("plugins", name), name.replace("-", "_")
        presets = [f"`{preset}`" for preset in sorted(data_files("presets")) if section in preset_values(preset)]
        about = _summary(module) + (f" Presets: {', '.join(presets)}." if presets else "")
        yield from _section(f"Plugin `{section}`", section, getattr(module, "Settings", PluginSettings), about)


def _section(title: str, prefix: str, model: type[Section], about: str) -> Iterator[str]:
    yield f"## {title}\n" + (f"\n{about}\n" if about else "")
    fields = {key: field for key, field in model.model_fields.items() if key != "enabled"}
    if fields:
        yield "| Setting | Default | Meaning |\n|---|---|---|"
        for key, field in fields.items():
            default = field.get_default(call_default_factory=True)
            shown = "" if default is None else f"`{json.dumps(default, ensure_ascii=False, default=str)}`"
            values = re.findall(r"'([^']+)'", str(field.annotation)) if "Literal" in str(field.annotation) else []
            choices = f" One of {', '.join(f'`{value}`' for value in values)}." if len(values) > 1 else ""
            fixed = (
                " *Fixed.*" if isinstance(field.json_schema_extra, dict) and field.json_schema_extra["fixed"] else ""
            )
            cells = (f"`{f'{prefix}.{key}'.lstrip('.')}`", shown, f"{field.description}{choices}{fixed}")
            yield f"| {' | '.join(text.replace('|', chr(92) + '|') for text in cells)} |"
        yield ""


def _commands() -> Iterator[str]:
    yield "# Commands\n\nA failure prints one message, with the cause and the mend, and exits non-zero.\n"
    yield from _command(
        click.Context(main, info_name="gated", terminal_width=110, max_content_width=110, **main.context_settings)
    )


def _command(context: click.Context) -> Iterator[str]:
    command = context.command
    if context.parent:
        yield f"## {context.command_path}\n\n```\n{command.get_help(context)}\n```\n"
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            if (inner := command.get_command(context, name)) and not inner.hidden:
                yield from _command(click.Context(inner, context, name))


def _hooks() -> Iterator[str]:
    yield "# Hooks\n\n[Writing plugins](plugins.md) shows them in use.\n"
    yield "| Phase | A plugin in it |\n|---|---|"
    yield "".join(f"| `{name}` | {meaning} |\n" for name, meaning in PHASES.items())
    between = {module for name in installed("plugins") for module in getattr(load("plugins", name), "HOOKSPECS", ())}
    own = (module for name in installed("templates") for module in load("templates", name).template.hookspecs)
    for module in dict.fromkeys((hookspecs, *sorted(between, key=lambda module: module.__name__), *own)):
        yield f"## `{module.__name__}`\n\n{inspect.getdoc(module)}\n"
        for name, hook in vars(module).items():
            if options := inspect.isfunction(hook) and getattr(hook, "gated_spec", None):
                signature = f"{name}{inspect.signature(hook)}".replace("'", "")
                first = " The first result is used." if options["firstresult"] else ""
                yield f"### {name}\n\n```python\n{signature}\n```\n\n{inspect.getdoc(hook)}{first}\n"


def _names() -> Iterator[str]:
    """Describe each public name, under the heading that a comment gives it in `gated/__init__.pyi`."""
    yield "# Public names\n\nImport these from `gated` itself. Their docstrings have the details.\n"
    for line in Path(gated.__file__).with_suffix(".pyi").read_text("utf-8").splitlines():
        if heading := re.fullmatch(r"# (For .*)", line):
            yield f"\n## {heading[1]}\n\n| Name | What it is |\n|---|---|"
        elif imported := re.fullmatch(r"from (\S+) import (\w+) as \w+", line):
            yield from _described(importlib.import_module(imported[1], "gated"), imported[2])


def _described(module: ModuleType, name: str) -> Iterator[str]:
    thing = getattr(module, name)
    defined = getattr(thing, "__name__", None) == name and getattr(thing, "__module__", "").startswith("gated")
    yield _row(name, thing, _summary(thing) if defined else _remark(module, name))
    for member in sorted(_members(thing)) if defined and inspect.isclass(thing) else ():
        value = inspect.getattr_static(thing, member)
        if (
            not member.startswith("_")
            and (callable(value) or isinstance(value, property | classmethod))
            and _summary(value)
        ):
            yield _row(f"{name}.{member}", getattr(thing, member), _summary(value))


def _members(kind: type) -> set[str]:
    """Name a class's members, less those that it inherits from a public class or from another library."""
    bases = [
        base for base in kind.__mro__[1:] if base.__module__.startswith("gated") and base.__name__ not in dir(gated)
    ]
    return {member for base in (kind, *bases) for member in vars(base)}


def _row(name: str, thing: object, about: str) -> str:
    if inspect.isroutine(thing):
        name += f"({', '.join(one for one in inspect.signature(thing).parameters if one != 'self')})"
    return f"| `{name}` | {about.replace('|', chr(92) + '|')} |"


def _remark(module: ModuleType, name: str) -> str:
    """Give the string that follows the assignment of a constant or an alias."""
    for statement, after in itertools.pairwise(ast.parse(inspect.getsource(module)).body):
        if re.match(rf"{name}\b", ast.unparse(statement)) and isinstance(getattr(after, "value", None), ast.Constant):
            return " ".join(after.value.value.split()) if isinstance(after, ast.Expr) else ""
    return ""


def _summary(thing: object) -> str:
    return " ".join((inspect.getdoc(thing) or "").partition("\n\n")[0].split())


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
