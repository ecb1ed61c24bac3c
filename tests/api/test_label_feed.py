"""Whoever follows the cursor ends with exactly the labels export, whatever happened meanwhile."""

import random
import shutil
import threading
from pathlib import Path

import pytest
from support.crowd import Annotator, item, table
from support.relabelling import change

from gated import Project, Row, add_items
from gated.services import corpus, decisions, feed, managing
from gated.services.actors import MANAGER
from gated.services.backups.restoring import restore
from gated.services.backups.saving import back_up


def exported(project):
    return {row["id"]: row for row in table(project, "labels")}


def label_names(config):
    return [option.name for option in config.template.stages[0].options if not option.abstains]


def vote(project, name, rng, count=6, accuracy=0.8):
    with project.write() as tx:
        voter = tx.workers.enrol(name)
        tasks = [task for one in tx.items.with_tasks() for task in one.tasks if task.state == "open"]
        tasks = [task for task in tasks if voter.status == "active" and not tx.assignments.exists(voter.id, task.id)]
        for task in rng.sample(tasks, min(count, len(tasks))):
            names = label_names(tx.config)
            tx.votes.add(task, voter.id, [names[task.item % len(names) if rng.random() < accuracy else 0]])


class Happenings:
    """Each method is something that can change labels."""

    def __init__(self, project, rng, scratch):
        self.project, self.rng, self.backup, self.made = project, rng, scratch / "backup.zip", 100

    def any_item(self):
        with self.project.read() as tx:
            return self.rng.choice(list(tx.items.all()))

    def votes(self):
        for number in self.rng.sample(range(8), 3):
            vote(self.project, f"w{number}", self.rng, 12)

    def withdrawal(self):
        with self.project.write() as tx:
            tx.workers.withdraw(tx.workers.enrol(f"w{self.rng.randrange(8)}"), "manager", "")

    def undoing(self):
        for _, made in managing.list_decisions(self.project, actor=MANAGER):
            if made.kind == "withdrawn" and not made.undone:
                return managing.undo_decision(self.project, made.id, actor=MANAGER)
        return None

    def adjudication(self):
        number, record = self.any_item()
        decisions.decide(
            self.project, number, record | {"relations": label_names(self.project.config)[:1]}, actor=MANAGER
        )

    def removal(self):
        corpus.remove(self.project, self.any_item()[0], actor=MANAGER)

    def rewording(self):
        number, record = self.any_item()
        corpus.remove(self.project, number, actor=MANAGER)
        self.made += 1
        add_items(self.project, [Row(Path(), 1, item(self.made) | {"id": record["id"]})])

    def new_column(self):
        add_items(self.project, [Row(Path(), 1, self.any_item()[1] | {f"n{self.rng.random()}": 2**70})])

    def renaming(self):
        name = self.rng.choice(label_names(self.project.config))
        change(self.project, renamed={name: f"{name}_2"})

    def merging(self):
        one, other = self.rng.sample(label_names(self.project.config), 2)
        change(self.project, renamed={one: other})

    def settings(self):
        file = self.project.folder / "project.toml"
        file.write_text(file.read_text().replace("votes = 2", "votes = 3"))
        self.project.reload()

    def backup_or_restore(self):
        if self.backup.exists():
            restore(self.backup, self.project.folder, replace=True, actor=MANAGER)
        else:
            back_up(self.project.folder, self.backup, actor=MANAGER)


@pytest.mark.parametrize(("seed", "votes"), [(1, 2), (2, "adaptive")])
def test_a_reader_ends_with_the_export_whatever_happens(make_project, connect, tmp_path, seed, votes):
    project, rng = (
        make_project(items=24, preset="adaptive" if votes == "adaptive" else "base", votes=votes),
        random.Random(seed),
    )
    eager = connect(project)
    slow = type(eager)(eager.app)
    happenings, withdrawn = Happenings(project, rng, tmp_path), 0
    kinds = [name for name in vars(Happenings) if not name.startswith(("_", "any"))]
    for kind in ["votes"] * 3 + rng.sample(kinds * 2, len(kinds) * 2):
        getattr(happenings, kind)()
        before = set(eager.held)
        assert eager.follow(7) == exported(project), kind
        withdrawn += len(before - set(eager.held))
        slow.read_page(rng.randint(1, 3))
    happenings.votes()
    assert slow.follow(3) == exported(project) != {}
    assert withdrawn
    assert type(eager)(eager.app).follow() == slow.held


def test_writers_and_readers_at_once_on_postgresql(make_project, connect, postgres):
    project = make_project(items=40, preset="base", votes=2, deployment__database_url=postgres.new_database())
    readers = [connect(project), connect(project)]

    def work(name):
        with Project.open(project.folder, durable=False) as own:
            for turn in range(8):
                vote(own, name, random.Random(f"{name}{turn}"), 4)

    writers = [threading.Thread(target=work, args=(f"w{n}",)) for n in range(3)]

    def read(reader):
        while any(writer.is_alive() for writer in writers):
            reader.read_page(5)

    threads = [*writers, *(threading.Thread(target=read, args=(reader,)) for reader in readers)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert readers[0].follow(5) == readers[1].follow(5) == exported(project) != {}


def test_a_write_during_the_comparison_is_not_lost(project, program, monkeypatch):
    differences = feed._differences

    def overtaken(view):
        yield from differences(view)
        vote(project, "late", random.Random(0))

    with monkeypatch.context() as patch:
        patch.setattr(feed, "_differences", overtaken)
        assert program.follow() == {}
    assert len(program.follow()) == 6


def test_a_visit_ends_though_workers_never_stop(make_project, connect, monkeypatch):
    project = make_project(items=200, preset="base", votes=1)
    program, publish, worker = connect(project), feed.publish, Annotator(project, "ann")

    def overtaken(view):
        worker.work(3)
        publish(view)
        worker.work(1)

    monkeypatch.setattr(feed, "publish", overtaken)
    assert 3 <= len(program.follow(2)) < 10


def test_reading_changes_nothing_of_the_study_and_a_second_read_writes_nothing(make_project, connect):
    project = make_project(items=20, preset="base", votes=2)
    for name in "abc":
        vote(project, name, random.Random(name), 15)
    program = connect(project)

    def study():
        with project.database.read() as db:
            return [db.all(f"SELECT * FROM {name} ORDER BY 1") for name in ("tasks", "votes", "workers", "ledger")]

    before = study()
    assert program.follow()
    commits = program.project.database.commits
    assert program.read_page(10)["labels"] == []
    assert (study(), program.project.database.commits) == (before, commits)


def test_a_cursor_from_after_a_backup_is_refused_by_a_store_made_from_it(project, program, connect, tmp_path):
    vote(project, "ann", random.Random(0), 2)
    program.follow()
    early = program.cursor
    back_up(project.folder, tmp_path / "backup.zip", actor=MANAGER)
    vote(project, "ann", random.Random(0), 2)
    program.follow()

    restore(tmp_path / "backup.zip", tmp_path / "anew", actor=MANAGER)
    anew = connect(tmp_path / "anew", program.token)
    vote(anew.project, "bob", random.Random(1), 4)
    assert len(anew.follow()) == 6
    assert "without a cursor" in anew.get("labels", 410, cursor=program.cursor)
    assert len(anew.get("labels", cursor=early)["labels"]) == 4


@pytest.mark.parametrize("version", ["0001", "0002"])
def test_a_store_of_an_earlier_format_starts_with_all_its_labels(tmp_path, connect, version):
    shutil.unpack_archive(Path(__file__).parents[1] / f"operations/releases/{version}.zip", tmp_path)
    program = connect(tmp_path)
    assert program.follow() == exported(program.project) != {}
