"""Takes a template through a small study in a scratch folder, and then through all that reads a project."""

from __future__ import annotations

import io
import re
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import Final
from urllib.parse import urlsplit

from click.testing import CliRunner

from gated.conformance import controls
from gated.conformance.faults import Faults, require
from gated.engine.labels import results
from gated.files.rows import Row
from gated.models import Record
from gated.plugins import catalogue
from gated.project import Project
from gated.services.checks import require_sound
from gated.services.editing import editing
from gated.services.exporting import export, exporters, formats
from gated.services.importing import add_items
from gated.services.scaffold import create_project
from gated.services.site import Site
from gated.simulation.crowds import CROWDS
from gated.simulation.scratch import Clock, sample
from gated.simulation.truths import Truths
from gated.simulation.working import Background, Shift
from gated.web.app import create_app
from gated.web.console.access import sign_in_link

ITEMS: Final = 10
"""How many of the sample's items the study has."""

LINK: Final = re.compile(r'href="(/console/\d+/[^"?#]*)')


def check_template(name: str, label_set: str | None = None) -> None:
    """Check an installed template and its controls, with the gold and the sample items of one of its label sets.

    :raises PluginError: with every fault that was found.
    """
    faults = Faults()
    with tempfile.TemporaryDirectory(prefix="gated-check-") as scratch, faults.of("Making a project"):
        folder, clock = Path(scratch, "project"), Clock(time.time())
        create_project(folder, name, label_set=label_set)
        with Project.open(folder, clock, seed=0, durable=False) as project:
            records = sample(project.config.template, label_set)
            require(records, "`sample` gives no items that `parse` takes")
            make_up_gold(project, records[ITEMS:])
            del records[ITEMS:]
            _check_items(faults, project, records)
            with faults.of("Running a study"):
                _run_study(project, clock, records)
            _check_exports(faults, project)
            measurable = any(stage.shape.has_right_answer for stage in project.config.template.stages)
        _check_commands(faults, folder, measurable)
        with faults.of("The console"):
            _check_console(faults, folder)
    faults.raise_any(f"The template {name}")


def make_up_gold(project: Project, records: list[Record]) -> None:
    """Make gold of these items, with made-up answers, if the project has none, as a new one from a config does."""
    template = project.config.template
    with project.read() as tx:
        if any(tx.gold.pool(stage.name) for stage in template.stages):
            return
        truths = Truths(tx, 0)
    gold = [
        record | {template.answer_field_of(record): truths.of(record, template.question(record)).answer}
        for record in records
    ]
    with editing(project) as files:
        files.set_gold(map(template.parse_gold, gold))


def _check_items(faults: Faults, project: Project, records: list[Record]) -> None:
    template = project.config.template
    for stage in template.stages:
        with project.read() as tx:
            gold = list(tx.gold.pool(stage.name).values())[:2]
        for one in gold:
            data = template.view(one.record, stage)
            controls.find_faults(faults, controls.Trial(stage.shape, stage.options, data, [one.expected]))
            with faults.of("Gold"):
                require(template.answer_field_of(one.record) not in data, "`view` shows workers the answer")
        for record in [] if gold else [record for record in records if stage.name in template.place(record)][:1]:
            controls.find_faults(faults, controls.Trial(stage.shape, stage.options, template.view(record, stage)))
    with faults.of("Items"):
        for record in records:
            again = template.parse(template.flatten(record))
            require(template.content(again) == template.content(record), "`parse` does not undo `flatten`")


def _run_study(project: Project, clock: Clock, records: list[Record]) -> None:
    items = map(project.config.template.unanswered, records)
    add_items(project, (Row(Path("sample"), number, item) for number, item in enumerate(items, 1)))
    require_sound(project)
    Shift(project, clock, CROWDS["mixed"], 0, records).run(Background(project).after)
    with project.read() as tx:
        require(any(result.status == "settled" for result in results(tx)), "simulated workers settled no item")


def _check_exports(faults: Faults, project: Project) -> None:
    for table in exporters(project):
        for name in formats(project, table):
            with faults.of(f"gated export {table} --format {name}"):
                export(project, table, io.TextIOWrapper(io.BytesIO(), "utf-8"), name)


def _check_commands(faults: Faults, folder: Path, measurable: bool) -> None:
    report = ["-o", str(folder.parent / "report.html")]
    commands = [["status"], ["report", *report], ["simulate", "--runs", "1", "--items", "4", "--json"]]
    for name, *options in [*commands, ["metrics"]] if measurable else commands:
        with faults.of(f"gated {name}"):
            command = catalogue.load("commands", name).command
            done = CliRunner().invoke(command, [str(folder), *options], catch_exceptions=False)
            require(done.exit_code == 0, done.output.strip())


def _check_console(faults: Faults, folder: Path) -> None:
    """Follow the console's links from its front page, to one page of each kind. Downloads are checked elsewhere."""
    with closing(Site(folder)) as site:
        browser = create_app(site, None).test_client()  # type: ignore[arg-type]
        browser.get(urlsplit(sign_in_link(site.main)).path)
        waiting, seen = ["/console/"], set()
        while waiting:
            if (kind := re.sub(r"\d+", "N", path := waiting.pop())) not in seen and "/handover/" not in path:
                seen.add(kind)
                with faults.of("The console"), closing(browser.get(path, follow_redirects=True)) as page:
                    require(page.status_code == 200, f"{kind} fails with {page.status}, for the cause in the log")
                    waiting += LINK.findall(page.text)
