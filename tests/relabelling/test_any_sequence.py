"""Random sequences of changes and answers, against a model that knows what each item truly has."""

import itertools
import random

import pytest
from support.crowd import table
from support.relabelling import change, label_set, labels, texts, work


class World:
    """Each item and gold is about some things, and `meaning` has the label that each thing has now, if any."""

    def __init__(self, rng, multiple):
        self.rng, self.multiple = rng, multiple
        self.meaning = {f"k{n}": "abcd"[n % 4] for n in range(12)}
        self.things = [rng.sample(sorted(self.meaning), rng.randint(1, 2) if multiple else 1) for _ in range(10)]
        self.fresh = (f"n{number}" for number in itertools.count())
        self.meaning |= {name: name for name in "abcd"}  # what gold and practice are about

    @property
    def names(self):
        return sorted(set(filter(None, self.meaning.values())))

    def truth(self, things):
        return sorted({name for thing in things if (name := self.meaning[thing])})

    def answer(self, step):
        return [name for name in self.truth(step.text.partition("<")[2][:-1].split()) if name in step.options]

    def change(self, options):
        """Make up a change, and give it with the labels whose items it may ask again."""
        rng, (one, other) = self.rng, self.rng.sample(options, 2)
        kind = rng.choice(["rename", "swap", "split", "add"] + ["merge", "retire"] * (len(options) > 2))
        own = [thing for thing, name in self.meaning.items() if name == one and thing.startswith("k")]
        if kind in ("split", "add"):
            self.meaning |= dict.fromkeys(own[::2], new := next(self.fresh))
            said = {"added": [new], "split_from": {new: [one]} if kind == "split" else {}}
            return said, {one} if kind == "split" else {"", *options}
        if kind == "retire":
            names = {one: None if self.multiple else other}
        else:
            names = {"rename": {one: next(self.fresh)}, "swap": {one: other, other: one}, "merge": {one: other}}[kind]
        self.meaning = {thing: names.get(name, name) for thing, name in self.meaning.items()}
        return ({"retired": [one]}, {one}) if kind == "retire" else ({"renamed": names}, set())


@pytest.mark.parametrize(("seed", "votes"), [(0, 2), (1, 2), (3, "adaptive")])
def test_labels_are_true_whatever_changes_when(make_project, tmp_path, seed, votes):
    rng = random.Random(seed)
    world = World(rng, multiple=seed % 2 == 1)
    names = label_set(tmp_path / "set.toml", "abcd", world.multiple, gold=12)
    settings = {"batches__size": 4, "gold_injection__per_batch": 1, "screening__questions": 2, "batches__limit": 0}
    project = make_project(texts(*map(" ".join, world.things)), "liu2016", "choices", names, votes=votes, **settings)

    def snapshot():
        with project.read() as tx:
            return tx._db.all("SELECT * FROM answers ORDER BY id"), tx.ledger.spent()

    for _ in range(5):
        for worker in rng.sample("uvw", 2):
            work(project, worker, world.answer, most=rng.randint(5, 30))
        late, before, stored = project.next_step("u"), labels(project), snapshot()
        on_its_way = world.answer(late) if late.kind == "question" else None
        said, touched = world.change(project.config.stages["choices"].names)
        change(project, **said)
        assert snapshot() == stored
        if on_its_way is not None and rng.random() < 0.7:
            assert project.answer("u", late.id, on_its_way).accepted == late.progress.startswith("Batch")
        after = labels(project)
        assert all(sorted(label) == world.truth(world.things[int(key[1:])]) for key, label in after.items()), said
        if votes == 2:
            assert {key for key, label in before.items() if touched.isdisjoint(label or [""])} <= after.keys(), said
        assert all(row["right"] for row in table(project, "gold-answers")), said
        with project.read() as tx:
            assert all(task.votes == len(tx.votes.of_task(task.id)) for task in map(tx.tasks.get, range(1, 11)))
    for worker in "uvwxyz":
        work(project, worker, world.answer)
    assert {key: sorted(label) for key, label in labels(project).items()} == {
        f"t{number}": world.truth(things) for number, things in enumerate(world.things)
    }
