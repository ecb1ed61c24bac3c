"""In a project with boxes, a careful worker who is a few pixels off stays, and one who starts to guess goes."""

import random

import pytest

from task_templates.config import samples

PIXELS = {"x": samples.WIDTH, "y": samples.HEIGHT, "width": samples.WIDTH, "height": samples.HEIGHT}


@pytest.mark.parametrize("preset", ["adaptive", "liu2016"])
def test_a_careful_worker_stays_and_a_guesser_goes(make_project, preset):
    records = [samples.boxes(number) for number in range(samples.ITEMS + samples.GOLD + samples.PRACTICE)]
    items = [{"id": f"i{n}", "image": record["image"]} for n, record in enumerate(records[: samples.ITEMS])]
    project = make_project(items, preset, "config", "boxes", tutorial__enabled=False)
    truth, rng = {record["image"]: record["result"] for record in records}, random.Random(0)
    stage = project.config.template.stages[0]

    def off(entry):
        moved = {name: entry["value"][name] + 100 * rng.uniform(-5, 5) / side for name, side in PIXELS.items()}
        return entry | {"value": entry["value"] | moved}

    def work(name, careful_for):
        for number in range(80):
            if not (step := project.next_step(name)).id:
                break
            project.clock.now += 20
            value = None
            if step.kind == "question" and number < careful_for:
                value = [*map(off, truth[step.data["image"]])]
            elif step.kind == "question":
                value = stage.shape.guess(rng, stage.names, step.data)
            if not project.answer(name, step.id, value).accepted:  # practice shows the right answer, to be copied
                assert number >= careful_for and project.answer(name, step.id, truth[step.data["image"]]).accepted
        return step.kind

    assert (work("careful", 80), work("guesser", 15)) == ("question", "stopped")
