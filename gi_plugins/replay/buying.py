"""Buys recorded votes one at a time, as a project's redundancy and aggregation settings ask for them."""

from __future__ import annotations

import random
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, Final

import tomlkit

from gated import Config, InputError, Record, Task
from gated.simulation import intervals
from gated.simulation.scratch import Source
from gated.simulation.working import Background
from gi_plugins.replay.recorded import Key, Label, Recorded, majority_credit

MOST_LABELS: Final = 200
BASELINE_VOTES: Final = 5


def replay(
    folder: Path,
    votes: Path,
    truth: Path,
    preset: str | None = None,
    *,
    seed: int = 0,
    items: Mapping[str, Record] | None = None,
    progress: Callable[[float], object] = float,
) -> Record:
    """Replay a vote table in a seeded random order. The truth is read only to score the result.

    `accuracy` covers every item that has a truth. One that is not settled, at the cap or for want of recorded
    votes, is scored by the aggregator's best guess.

    :param items: the `text` of each item by its id, with any `subject` and `object`, for the classifier of content.
    :param progress: is told the share of the items that are done.
    """
    recorded = Recorded.read(votes)
    known, source = recorded.truth(truth), Source.read(folder, 0)
    config = Config((source.under(preset) if preset else source).files)
    rng = random.Random(seed)
    offered = {
        key: rng.sample(sorted(recorded.votes[key].items()), len(recorded.votes[key]))
        for key in rng.sample(sorted(recorded.votes), len(recorded.votes))
    }
    choices = sorted({choice for given in recorded.votes.values() for label in given.values() for choice in label})
    if len(choices) > MOST_LABELS:
        raise InputError(f"{votes} has {len(choices):,} labels, and at most {MOST_LABELS} can be replayed.")
    tasks = _buy(config, offered, choices, items, seed, progress)

    bought = Recorded({key: dict(offered[key][: task.votes]) for key, task in tasks.items()})
    settled = {
        key: tuple(choices[int(name[1:])] for name in task.label)
        for key, task in tasks.items()
        if task.state == "settled"
    }
    guesses = bought.aggregated(config.values().get("aggregation.method", "majority")) if known.keys() - settled else {}
    right = {key for key in known if settled.get(key, guesses.get(key)) == known[key]}
    scored = known.keys() & settled
    return {
        "preset": config.project.preset,
        "items": len(tasks),
        "scored": len(known),
        "accuracy": len(right) / len(known),
        "accuracy_interval": intervals.share(len(right), len(known)),
        "votes_per_item": fmean(task.votes for task in tasks.values()),
        "settled": len(settled) / len(tasks),
        "settled_accuracy": len(right & scored) / len(scored) if scored else None,
        "settled_confidence": fmean(tasks[key].confidence or 0 for key in scored) if scored else None,
        "majority_accuracy": fmean(
            majority_credit((label for _, label in offered[key][:BASELINE_VOTES]), known[key]) for key in known
        ),
        "majority_votes_per_item": fmean(min(BASELINE_VOTES, len(given)) for given in offered.values()),
    }


def _buy(
    config: Config,
    offered: Mapping[Key, Sequence[tuple[str, Label]]],
    choices: Sequence[str],
    contents: Mapping[str, Record] | None,
    seed: int,
    progress: Callable[[float], object],
) -> dict[Key, Task]:
    names = {choice: f"c{number:03}" for number, choice in enumerate(choices)}
    multiple = any(len(label) > 1 for given in offered.values() for _, label in given)
    settings = _settings(config)
    if not contents and "adaptive_votes" in settings:
        settings["adaptive_votes"]["content"] = False
    files = {"project.toml": tomlkit.dumps(settings), "labels.toml": tomlkit.dumps(_labels(names, multiple))}
    items: list[Record] = [
        {"text": f"Item {number}"} | (contents or {}).get(item, {}) | {"id": number}
        for number, (item, _) in enumerate(offered)
    ]
    with Source(files, "", items, len(items)).copy(seed) as (project, _):
        background, workers, count = Background(project), dict[str, int](), 0

        def buy(number: int, given: Sequence[tuple[str, Label]]) -> int:
            """Give an item its next recorded votes for as long as it is open, and count them."""
            with project.write() as tx:
                (task,) = tx.tasks.of_item(number).values()
                before = task.votes
                for worker, label in given[before:]:
                    if task.state != "open":
                        break
                    if worker not in workers:
                        workers[worker] = tx.workers.enrol(f"w{len(workers)}").id
                    tx.votes.add(task, workers[worker], [names[choice] for choice in label])
                return task.votes - before

        for number, given in enumerate(offered.values(), 1):
            count += buy(number, given)
            background.after(count)
            progress(number / len(offered))
        while True:  # what is learned reopens some items
            project.config.hook.refresh_labels(project=project)
            with project.read() as tx:
                tasks = dict(zip(offered, tx.tasks.of_stage(project.config.template.stages[0].name), strict=True))
            if not sum(buy(task.item, offered[key]) for key, task in tasks.items() if task.state == "open"):
                return tasks


def _settings(config: Config) -> dict[str, Any]:
    """Keep the settings that decide labels, for a project of plain choices that has no gold."""
    deciders = {
        one.plugin_name
        for call in (config.hook.decide_task, config.hook.refresh_labels)
        for one in call.get_hookimpls()
    }
    deciding = {
        name: section.model_dump(mode="json", exclude_none=True)
        for name, section in config.sections.items()
        if name in deciders or not getattr(section, "enabled", True)
    }
    return {"template": "choices", "preset": "base", "votes": config.project.votes} | deciding


def _labels(names: Mapping[str, str], multiple: bool) -> dict[str, Any]:
    return {"title": "Replay", "multiple": multiple, "labels": [{"name": name} for name in names.values()]}
