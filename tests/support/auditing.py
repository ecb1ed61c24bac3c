"""A corpus with known answers, a voter who errs at random, and an expert who does not."""

from gated import invite
from gated.services.status import status
from support.crowd import made_up_truth, table


class Corpus:
    def __init__(self, project, rng):
        self.project, self.rng = project, rng
        invite(project, "eve", role="expert")

    def vote(self, accuracy, voter="voter"):
        """Give each open task a vote."""
        with self.project.write() as tx:
            number = tx.workers.enrol(voter, "model" if voter == "gpt" else "worker").id
            for _, record, _, _, tasks in list(tx.items.with_tasks()):
                truth = made_up_truth(record["text"])
                wrong = ["lived_in"] if truth == ["travel"] else ["travel"]
                for task in tasks:
                    if task.state == "open":
                        tx.votes.add(task, number, truth if self.rng.random() < accuracy else wrong)
        self.project.clock.now += 3600

    def expert(self, name="eve", most=10**9):
        """Answer until nothing is needed, and count the answers."""
        count = 0
        while count < most and (step := self.project.next_step(name)).kind == "question":
            assert self.project.answer(name, step.id, made_up_truth(step.text)).accepted
            count += 1
        return count

    @property
    def accuracy(self):
        return status(self.project)["accuracy"]

    @property
    def labels(self):
        return table(self.project, "labels")

    @property
    def true_accuracy(self):
        labels = self.labels
        return sum(row["relations"] == made_up_truth(row["text"]) for row in labels) / len(labels)
