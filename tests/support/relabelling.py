"""A project of texts that name their own truth, and workers who know what every label has become."""

import json
import re

from gated import LabelIntent
from gated.services.actors import MANAGER
from gated.services.authoring import relabelling
from support.crowd import table


def label_set(path, names, multiple=False, gold=0):
    """Write a set for `choices`, with a page of practice and so many gold for each label."""
    lines = [f"multiple = {json.dumps(multiple)}", f"allow_none = {json.dumps(multiple)}"]
    for name in names:
        lines += ["[[labels]]", f'name = "{name}"', f'definition = "About {name}."']
    for name in names:
        lines += ["[[pages]]", f'title = "On {name}"', f'labels = ["{name}"]']
        lines += [f'practice = [{{text = "Practice <{name}>", labels = ["{name}"], explanation = "It is."}}]']
        for number in range(gold):
            lines += ["[[gold]]", f'text = "Gold {number} <{name}>"', f'labels = ["{name}"]']
    path.write_text("\n".join(lines))
    return str(path)


def texts(*truths):
    return [{"id": f"t{number}", "text": f"Item {number} <{truth}>"} for number, truth in enumerate(truths)]


def change(project, wording=None, **said):
    """Make a change of labels, agreeing to whatever it comes to."""
    try:
        return relabelling.change(project, LabelIntent(**said), wording, actor=MANAGER)
    except relabelling.ConsentError as asked:
        return relabelling.change(project, LabelIntent(**said), wording, asked.consent, actor=MANAGER)


def labels(project):
    field = project.config.template.answer_field
    return {row["id"]: row[field] for row in table(project, "labels")}


def reading(**means):
    """Answer with the labels in a text's angle brackets, each replaced by what it `means` now."""

    def answer(step):
        names = (means.get(name, name) for name in re.findall(r"<(\w+)>", step.text))
        return sorted({name for name in names if name in step.options})

    return answer


def work(project, name, answer, most=10_000):
    """Answer until the end or for so many steps, correcting refused answers, and give the steps."""
    steps = []
    while len(steps) < most and (step := project.next_step(name)).kind in ("page", "question"):
        steps.append(step)
        project.clock.now += 10
        reply = project.answer(name, step.id, answer(step) if step.kind == "question" else None)
        assert reply.accepted or project.answer(name, step.id, reply.expected).accepted, reply
    return steps


def items_in(steps):
    return sorted(int(step.text.split()[1]) for step in steps if step.text.startswith("Item"))
