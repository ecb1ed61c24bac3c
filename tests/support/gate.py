"""Scripted workers and readers for the tests of the preset `adaptive`."""

import random

from gated.services.importing import save_gold
from support.crowd import RELATIONS, Annotator, in_batch, table

ANSWERS = [[], *([name] for name in RELATIONS)]


class Scripted(Annotator):
    """In batches, gives `policy(self, step)`. Elsewhere, and where that is None, it gives the right answer."""

    def __init__(self, project, name, policy=lambda worker, step: None, seconds=10):
        super().__init__(project, name)
        self.policy, self.seconds, self.rng = policy, seconds, random.Random(name)

    def do(self, step):
        self.project.clock.now += self.seconds
        value = None
        if step.kind == "question":
            value = self.policy(self, step) if in_batch(step) else None
            value = self.right(step) if value is None else value
        self.steps.append(step)
        assert self.project.answer(self.name, step.id, value).accepted


def guess(worker, step):
    return worker.rng.choice(ANSWERS)


def blunder(worker, step):
    """Give a wrong answer, with a different mistake each time."""
    return worker.rng.choice([answer for answer in ANSWERS[1:] if not set(answer) & set(worker.right(step))])


def turning(after, policy=blunder):
    return lambda worker, step: policy(worker, step) if len(worker.batch_steps) >= after else None


def decisions(project, kind):
    with project.read() as tx:
        sql = "SELECT made_by, reason FROM decisions WHERE kind = :kind AND undone IS NULL ORDER BY id"
        return tx._db.all(sql, kind=kind)


def counted(project, worker):
    return [row["counted"] for row in table(project, "answers") if row["worker"] == worker]


def belief(project, name):
    with project.read() as tx:
        return vars(tx.hook.assess_worker(tx=tx, worker=tx.workers.find(name).id))


def reinstate(project, name):
    with project.write() as tx:
        tx.workers.reinstate(tx.workers.find(name), "manager", "They appealed.")


def adaptive(make_project, items=300, **values):
    """Open an `adaptive` project without a tutorial, at one vote an item unless told otherwise."""
    return make_project(items, "adaptive", **{"votes": 1, "tutorial__enabled": False} | values)


def keep_gold(project, count):
    with project.read() as tx:
        gold = [entry.record for entry in tx.gold.pool("relations").values()]
    save_gold(project, gold[:: len(gold) // count][:count])


def ordinary(slips):
    """Give the policy of an honest worker who blunders on this share of questions."""
    return lambda worker, step: blunder(worker, step) if worker.rng.random() < slips else None


def in_turns(workers):
    """Let workers take one step each in turn, until none has a step. Give each one's last."""
    while True:
        steps = []
        for worker in workers:
            steps.append(step := worker.next())
            if step.id:
                worker.do(step)
        if not any(step.id for step in steps):
            return steps
