"""Keeps a small study as this release stores it, for every later one to open.

Run it once for each new format of the store: `PYTHONPATH=tests python tests/operations/keep_release.py`.
"""

import json
import tempfile
from pathlib import Path

from support.crowd import Annotator, Clock, item, table

from gated import Project, Row, add_items, create_project, invite
from gated.services.actors import MANAGER
from gated.services.backups.saving import back_up
from gated.services.payouts.recording import record_payout
from gated.store.versions import FORMATS

RELEASES = Path(__file__).with_name("releases")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "study")
        create_project(folder, preset="liu2016", settings={"votes": 1})
        with Project.open(folder, Clock(), seed=1) as project:
            add_items(project, [Row(Path("made up"), n, item(n)) for n in range(30)])
            step = Annotator(project, "careful").work(22)
            Annotator(project, "careless", errs=lambda step: True).run()
            record_payout(project, actor=MANAGER)
            tables = {name: table(project, name) for name in ("answers", "labels", "payments", "workers")}
            expected = {"link": invite(project, "careful")[0], "step": step.id, "tables": tables}
        back_up(folder, RELEASES / f"{FORMATS[-1]}.zip", actor=MANAGER)
    (RELEASES / f"{FORMATS[-1]}.zip").chmod(0o644)
    (RELEASES / f"{FORMATS[-1]}.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
