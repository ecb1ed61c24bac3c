"""Makes new gold of items that trusted workers settle (Liu et al. 2016, section 3.2).

Each label, and the empty answer, is kept stocked with a few promoted gold. One that has been shown often may
have been shared, so it no longer counts as stock and another is promoted.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from gated import Answer, History, Job, PluginSettings, Project, Stage, Task, Transaction, hookimpl, setting
from gi_plugins._chunks import write_each
from gi_plugins.gold._gold_sets import NO_LABEL
from gi_plugins.hooks import quality
from gi_plugins.quality.records import Weigher
from gi_plugins.quality.scores import proved

HOOKSPECS = (quality,)


class Settings(PluginSettings):
    confidence: float = setting(0.98, "How sure its trusted workers' records must make an item's label.", gt=0.5, lt=1)
    min_votes: int = setting(2, "How many trusted workers must have given the label, with nobody against.", ge=2)
    trusted_accuracy: float = setting(
        0.8, "The accuracy, on gold and on work, that earns a worker trust.", gt=0.5, le=1
    )
    trusted_after: int = setting(5, "How many gold a worker must have answered to be trusted.", ge=1)
    per_label: int = setting(10, "How many fresh promoted gold to keep for each label.", ge=1)
    fresh_for: int = setting(30, "How many workers may see a promoted gold before another is promoted.", ge=1)
    own_gold_first: int = setting(
        0, "Promote nothing until your own gold for each label has been shown this often, or all of it twice.", ge=0
    )


@hookimpl
def task_decided(tx: Transaction, task: Task) -> None:
    own = next((gold for gold in tx.gold.pool(task.stage).values() if gold.item == task.item), None)
    if own:
        if own.origin == "promoted" and not _has_label(tx, task, own.expected):
            tx.gold.retire(own.id)
    elif task.state == "settled" and task.votes >= tx.config.settings(Settings).min_votes:
        _consider(tx, task.item)


@hookimpl
def needs_quality_model() -> bool:
    return True


@hookimpl
def jobs() -> Iterator[Job]:
    yield Job("gold_promotion", _retire_overruled, 60)


def _retire_overruled(project: Project) -> None:
    """Retire promoted gold to whose item the manager has given another label."""
    with project.read() as tx:
        rows, field = History(tx).adjudicated_gold(), tx.config.template.answer_field_of
    overruled = [
        gold for gold, record, adjudication in rows if record.get(field(record)) != adjudication.get(field(record))
    ]
    write_each(project, overruled, lambda tx, gold: tx.gold.retire(gold))


def _consider(tx: Transaction, item: int) -> None:
    """Promote an item that is wanted and sure in each of its stages, unless it is or ever was gold."""
    template, stages = tx.config.template, tx.config.stages
    tasks = [task for task in tx.tasks.of_item(item).values() if task.state != "closed"]
    if not all(task.state == "settled" and _can_be_gold(stages[task.stage]) for task in tasks):
        return
    if not (any(_is_wanted(tx, task) for task in tasks) and all(_is_sure(tx, task) for task in tasks)):
        return
    if History(tx).was_ever_gold(item):
        return
    record = tx.items.record(item)
    fields = template.label(record, tasks)
    if fields and all(template.expected(record | fields, stages[task.stage]) == task.label for task in tasks):
        tx.gold.promote(item, fields)


def _can_be_gold(stage: Stage) -> bool:
    return stage.checked and stage.shape.has_right_answer


def _has_label(tx: Transaction, task: Task, value: Answer) -> bool:
    """Say whether an answer is near enough to a task's label."""
    return task.label is not None and tx.config.stages[task.stage].shape.agree(value, task.label)


def _is_sure(tx: Transaction, task: Task) -> bool:
    """Say whether nobody is against the label, and enough trusted workers gave it without a suggestion's help."""
    settings, stage, votes = tx.config.settings(Settings), tx.config.stages[task.stage], tx.votes.of_task(task.id)
    if not all(_has_label(tx, task, vote.value) for vote in votes):
        return False
    trusted = [
        vote
        for vote in votes
        if vote.value != vote.suggestion
        if proved(tx, stage, vote.worker).reaches(settings.trusted_accuracy, settings.trusted_after)
    ]
    weigher = Weigher(tx, stage)
    trusted = weigher.independent(trusted)
    return len(trusted) >= settings.min_votes and weigher.weigh(trusted).by_votes >= settings.confidence


def _is_tested(tx: Transaction, stage: str, shown: Mapping[int, int]) -> bool:
    """Say whether the manager's gold has had its chance to show a mistake that the crowd shares.

    Promoted gold cannot show one, and would be asked in its place, since the least shown gold comes first.
    """
    needed = tx.config.settings(Settings).own_gold_first
    times: defaultdict[str, list[int]] = defaultdict(list)
    for gold in tx.gold.pool(stage).values():
        for label in () if gold.origin == "promoted" else gold.labels or [NO_LABEL]:
            times[label].append(shown[gold.id])
    return all(sum(each) >= min(needed, 2 * len(each)) for each in times.values())


def _is_wanted(tx: Transaction, task: Task) -> bool:
    """Say whether any of a task's labels is short of fresh promoted gold, and it is time to promote."""
    settings, stage, shown = tx.config.settings(Settings), tx.config.stages[task.stage], tx.gold.exposure()
    stock = Counter(
        label
        for gold in tx.gold.pool(stage.name).values()
        if gold.origin == "promoted" and shown[gold.id] < settings.fresh_for
        for label in gold.labels or [NO_LABEL]
    )
    short = any(stock[label] < settings.per_label for label in stage.shape.labels(task.label) or [NO_LABEL])
    return short and _is_tested(tx, stage.name, shown)
