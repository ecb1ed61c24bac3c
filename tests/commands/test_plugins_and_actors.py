"""`gated plugins`, what plugins add to the report, and who may call a service."""

import io
import json

import pytest

from gated import DataTable, Figure, ImportRequest, Panel, check, export, hookimpl, import_files
from gated.services.actors import Actor, NotAllowedError
from gated.services.plugin_order import plugins_in_order
from gated.services.report.page import write_report
from gated.services.status import status


def report(project):
    write_report(project, page := io.StringIO())
    return page.getvalue()


def test_plugins_are_printed_in_the_order_in_which_each_hook_calls_them(make_project, gated):
    project = make_project(0, "adaptive", votes="adaptive", budget__enabled=False)
    listed = json.loads(gated("plugins", project.path, "--json").output)
    assert {plugin["name"] for plugin in listed} == project.config.plugins.keys()
    for name, hook in vars(project.config.hook).items():
        called = [found.plugin_name for found in reversed(hook.get_hookimpls())]
        assert [plugin.name for plugin in plugins_in_order(project, name)] == called
        in_turn = [plugin["name"] for plugin in listed if name in plugin["hooks"]]
        assert in_turn == [plugin for plugin in called if plugin in in_turn], name
    lines = gated("plugins", project.path, "--hook", "next_step").output.splitlines()
    assert ["teaching", "tutorial"] in [line.split()[:2] for line in lines]
    assert all("next_step" in line for line in lines)
    assert "No plugin" in gated("plugins", project.path, "--hook", "nothing").output


def test_a_plugin_adds_a_section_to_the_report_and_its_text_stays_text(make_project):
    class Rests:
        @hookimpl
        def report_sections(self):
            table = DataTable(["Kind", "Share"], [["<b>long</b>", 0.25], ["short", None]], {"Share": "percent"})
            return [Panel("Rests", ["<i>Taken</i>", Figure("In all", 1200), table]), Panel("Naps", [], empty="None.")]

    project = make_project(1, "base")
    project.config.manager.register(Rests())
    page = report(project)
    for part in ("<h2>Rests", "&lt;i&gt;Taken", "In all: 1,200", "&lt;b&gt;long", "25.0%", "<p>None.</p>"):
        assert part in page


def test_each_role_may_call_only_its_services(make_project, tmp_path):
    project, viewer, expert = make_project(1, "base"), Actor("Vi", "viewer"), Actor("Ex", "expert")
    assert status(project, actor=viewer)["items"]["total"] == 1
    assert export(project, "unresolved", io.StringIO(), actor=viewer) == "Wrote 1 rows."
    for refused in (
        lambda: import_files(project, "items", ImportRequest([tmp_path / "items.jsonl"]), actor=viewer),
        lambda: export(project, "workers", io.StringIO(), actor=expert),
        lambda: status(project, actor=expert),
        lambda: check(project, actor=viewer),
    ):
        with pytest.raises(NotAllowedError, match="may not do this"):
            refused()
