"""A scripted worker for any template, who knows its gold and practice and is told how to answer the rest."""

import tomllib

from gated import fingerprint
from gated.store.database import parse


def known_answers(project, records=()):
    """Map each question that these records, the gold and the tutorial can ask to its right answer."""
    with project.read() as tx:
        template, gold = tx.config.template, [parse(data) for (data,) in tx._db.all("SELECT data FROM gold")]
        pages = tomllib.loads(tx.config.files["tutorial.toml"]).get("pages", [])
    practice = [template.parse_gold(row) for page in pages for row in page.get("practice", [])]
    return {
        (stage.name, fingerprint(template.view(record, stage))): expected
        for record in (*records, *practice, *gold)
        for stage in template.stages
        if (expected := template.expected(record, stage)) is not None
    }


class Scripted:
    """`work(step)` answers the questions that `key` lacks. If that is refused, it is asked again."""

    def __init__(self, project, name, work=None, key=None):
        self.project, self.name, self.work = project, name, work
        self.key = known_answers(project) if key is None else key
        self.stages = project.config.stages
        self.steps, self.refusals = [], []

    def known(self, step):
        answer = self.key.get((step.stage, fingerprint(step.data)))
        return None if answer is None else self.stages[step.stage].shape.restrict(answer, step.options)

    def next(self):
        return self.project.next_step(self.name)

    def answer(self, step, value, **options):
        return self.project.answer(self.name, step.id, value, **options)

    def run(self, until=lambda step: False):
        """Work until an end or a step for which `until` is true, and return that step."""
        while (step := self.next()).kind in ("page", "question") and not until(step):
            if hasattr(self.project.clock, "now"):
                self.project.clock.now += 10
            known = None if step.kind == "page" else self.known(step)
            reply = self.answer(step, self.work(step) if known is None and step.kind == "question" else known)
            (self.steps if reply.accepted else self.refusals).append(step if reply.accepted else reply.explanation)
            assert len(self.refusals) < 100 + len(self.steps), reply.explanation
        return step

    def until_work(self):
        """Go through tutorial, screening and gold to the first question that is not known."""
        return self.run(lambda step: step.kind == "question" and self.known(step) is None)
