"""Writes the report: one HTML file with no script, which loads nothing and prints well, or a data set card."""

from __future__ import annotations

import importlib.metadata
from collections.abc import Callable
from typing import TextIO

import jinja2

from gated.engine.money import money
from gated.files.markup import markdown
from gated.files.writing import to_json
from gated.project import Project
from gated.services import history
from gated.services.actors import MANAGER, Actor
from gated.services.exporting import timestamp
from gated.services.previewing import preview
from gated.services.report import card
from gated.services.report.facts import facts


def write_report(project: Project, file: TextIO, *, as_card: bool = False, actor: Actor = MANAGER) -> None:
    """Describe the data set, its protocol, workers, agreement, cost and settings, as of every acknowledged answer.

    :param as_card: write Markdown with the Hugging Face Hub's front matter, and no table of settings.
    """
    actor.require("viewer")
    with preview(project) as view:
        view.config.hook.refresh_labels(project=view)
        view.config.hook.refresh_figures(project=view)
        with view.read() as tx:
            found = facts(tx)
    formats: dict[str, Callable[[float], str]] = {
        "count": "{:,.0f}".format,
        "percent": "{:.1%}".format,
        "score": "{:.2f}".format,
        "money": lambda cents: money(round(cents), found["pay"].currency),
        "duration": "{:,.0f} s".format,
        "moment": lambda seconds: timestamp(seconds)[:10],
    }
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("gated.services.report", ""), autoescape=not as_card, trim_blocks=True
    )
    pages.filters |= {
        "markdown": markdown,
        "json": to_json,
        "plain": card.plain,
        "quoted": card.quoted,
        "share": lambda part, whole: f"{part / whole:.1%}" if whole else "–",
        "words": lambda name: name.replace("_", " ").capitalize(),
        "formatted": lambda value, name: (
            "–" if value is None else value if isinstance(value, str) else formats[name](value)
        ),
        **formats,
    }
    version = importlib.metadata.version("gated-instruction")
    page = pages.get_template("card.md" if as_card else "report.html")
    file.writelines(page.generate(found, version=version, front_matter=card.front_matter(found) if as_card else {}))
    history.note(project, actor, "export", "Exported the report.")
