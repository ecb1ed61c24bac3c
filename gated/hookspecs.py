"""Everything that the engine asks of plugins.

Plugins are called in the order of their `PHASE`, `BEFORE` and `AFTER`, which `gated plugins DIR` prints.
Where only the first result is used, a plugin with nothing to say returns None.
"""

# mypy: disable-error-code="empty-body"

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from collections.abc import Callable

    from markupsafe import Markup

    from gated.config.version import Config
    from gated.engine.transaction import Transaction
    from gated.engine.turn import Turn
    from gated.models import (
        Answer,
        Assignment,
        End,
        Exporter,
        Gold,
        Importer,
        Job,
        Meaning,
        Offer,
        Outcome,
        Problem,
        Record,
        Reply,
        Review,
        Service,
        Step,
        Stop,
        Task,
        Vote,
        Worker,
    )
    from gated.plugins.console import ConsolePage, Panel, Point, WorkerScore
    from gated.plugins.platform import Platform, StudyPlan
    from gated.project import Project
    from gated.template import LabelChange, Stage

hookspec = pluggy.HookspecMarker("gated")
"""Marks a function as the specification of a hook."""
hookimpl = pluggy.HookimplMarker("gated")
"""Marks a plugin's function as its answer to the hook of that name."""


@hookspec(firstresult=True)
def admit_worker(turn: Turn) -> Offer | End | None:
    """Show a page or end the visit, before any stage is chosen. It may be asked twice: change nothing.

    With `turn.halted` (the study is paused, closed or full), only an End that is the worker's own counts.
    """


@hookspec(firstresult=True)
def choose_stage(turn: Turn) -> Stage | None:
    """Choose a stage for which `turn.peek` has a task. By default the worker stays while there is work."""


@hookspec(firstresult=True)
def next_step(turn: Turn) -> Offer | End | None:
    """Show something in `turn.stage`. By default it is the first task in the queue.

    It may be asked before the steps in `turn.unanswered` are answered, and more than once. What it writes is then
    undone unless the step is issued, so change nothing outside the transaction.
    """


@hookspec(firstresult=True)
def bar_task(turn: Turn, task: Task) -> bool | None:
    """Return True to keep a task from this worker for good."""


@hookspec(firstresult=True)
def prefer_gold(turn: Turn, gold: Sequence[Gold]) -> Sequence[Gold] | None:
    """Narrow the gold from which the next one is drawn. An empty result leaves it as it was."""


@hookspec
def bar_gold(tx: Transaction, worker: int) -> Iterable[int] | None:
    """Name the corpus items that this worker must not meet as gold."""


@hookspec(firstresult=True)
def suggest_answer(turn: Turn, offer: Offer) -> Answer:
    """Fill in an answer for the worker to keep or change. Treat gold and work alike."""


@hookspec(firstresult=True)
def describe_progress(turn: Turn, step: Assignment) -> str | None:
    """Say where the worker is, in a few words. Treat gold and work alike."""


@hookspec(firstresult=True)
def review_answer(turn: Turn, step: Assignment, value: Answer) -> Review | None:
    """Accept or refuse a well-formed answer. By default it is accepted without feedback."""


@hookspec(firstresult=True)
def refuse_skip(turn: Turn, step: Assignment, report: bool) -> str | None:
    """Give the worker a reason why this step cannot be skipped or reported."""


@hookspec
def answer_accepted(turn: Turn, step: Assignment, value: Answer) -> None:
    """Act on an accepted answer, after its vote is counted and before the worker is judged."""


@hookspec(firstresult=True)
def judge_worker(turn: Turn) -> Stop | None:
    """Stop the worker. Asked after each stored answer, and with `turn.leaving` when no work is left for them."""


@hookspec
def worker_leaving(turn: Turn, end: End) -> None:
    """Act on a worker whom no gate stopped and for whom no work is left. They may come back, and leave again."""


@hookspec
def worker_stopped(tx: Transaction, worker: Worker, stop: Stop) -> None:
    """Act on a stop, whether a gate or the manager made it."""


@hookspec(firstresult=True)
def stop_stands(turn: Turn, by: str) -> bool | None:
    """If `by` is this gate, say whether its stop still holds against the gold as it is now."""


@hookspec
def summary_lines(turn: Turn, end: End | None) -> Iterable[str] | None:
    """Add Markdown paragraphs to a batch summary or, if `end` is given, to an exit page."""


@hookspec
def fast_forward(turn: Turn) -> None:
    """Act as if the worker had done all the work that they may do, for a walk-through that shows the last page."""


@hookspec(firstresult=True)
def decide_task(tx: Transaction, stage: Stage, votes: Sequence[Vote]) -> Outcome | None:
    """Say what a task's votes come to and whether it needs more. Asked with no votes for new tasks."""


@hookspec(firstresult=True)
def route_item(tx: Transaction, record: Record, tasks: Mapping[str, Task]) -> Sequence[str] | None:
    """Name every stage that an item belongs in, given its tasks so far. Its other tasks are closed."""


@hookspec
def task_decided(tx: Transaction, task: Task) -> None:
    """Act on a change of a task's state or label."""


@hookspec
def item_adjudicated(tx: Transaction, item: int) -> None:
    """Act on an item that was given its label outright, or was handed back to its votes."""


@hookspec
def item_removed(tx: Transaction, record: Record) -> None:
    """Act on one item that was taken out of the corpus. An import that replaces the unshown ones does not call this."""


@hookspec
def items_to_come(tx: Transaction) -> float:
    """Estimate how many further items will follow from the open ones, for the cost and the time to finish."""


@hookspec
def status_entries(tx: Transaction) -> Mapping[str, Record] | None:
    """Add entries to `gated status --json`, by name. Each has a `summary`: the sentence that `gated status` prints."""


@hookspec
def labels_changed(tx: Transaction, change: LabelChange) -> None:
    """Bring your own state up to date with a change of labels, in the transaction that makes it.

    `tx.config` has the new labels, and so do votes, gold and adjudications. Tasks are decided again afterwards.
    """


@hookspec(firstresult=True)
def hold_task(tx: Transaction, task: Task) -> Outcome | None:
    """Give an outcome that a task must keep in place of any new one, as while a certificate rests on its label."""


@hookspec(firstresult=True)
def expert_step(turn: Turn) -> Offer | End | None:
    """Offer an expert a `record`, whose whole label they give blind. The offer's `title` tells them where they are.

    It is asked each time that they look, so make the same offer until it is answered or no longer needed. A step in
    `turn.unanswered` has an answer that can still be taken back: offer the next record, or they wait for a few seconds.
    """


@hookspec(firstresult=True)
def take_expert_answer(turn: Turn, step: Assignment, value: Answer) -> Reply | None:
    """Act on an expert's well-formed answer to a step of your own role, or refuse it and change nothing.

    While the answer can be taken back, what this writes is undone. It is called again when the answer is final.
    """


@hookspec(firstresult=True)
def draft_explanations(project: Project, examples: Sequence[Record]) -> Iterable[str | None] | None:
    """Have a model say why each gold has its answer, lazily and in order. Give None if no model is configured."""


@hookspec(firstresult=True)
def calibration(tx: Transaction) -> Callable[[float], float] | None:
    """Give a function from the confidence that votes give a label to the one that is shown and exported."""


@hookspec(firstresult=True)
def measured_accuracy(project: Project) -> Record | None:
    """Give `estimate`, `low`, `high`, `audited` and `certified` for the labels as they would be exported now."""


@hookspec
def refresh_labels(project: Project) -> None:
    """Bring labels up to date with every vote, before they are exported.

    A reader passes a preview of the project, so what is written here is thrown away afterwards. Add a job for what
    must last, and write nothing when there is nothing new.
    """


@hookspec
def refresh_queue(project: Project) -> None:
    """Bring the order of the queue up to date, if that is due, for a script under which no job may be running.

    `Project.next_step` calls it every few steps for workers who are given by name, so never for a browser.
    """


@hookspec
def refresh_figures(project: Project) -> None:
    """Bring the figures that a plugin keeps in notes up to date with every vote, before a report is written.

    As with `refresh_labels`, what is written here is thrown away afterwards.
    """


@hookspec
def check_config(config: Config) -> None:
    """Raise InputError if the project's files cannot work, so that this version of them is never taken in."""


@hookspec
def own_items(config: Config) -> Iterable[Record] | None:
    """Give the items that a plugin shows from the project's files, such as practice, so that their media is stored."""


@hookspec
def check_project(tx: Transaction) -> Iterable[Problem] | None:
    """Find what is wrong with the project, for `gated check` and `gated serve`."""


@hookspec
def notices(tx: Transaction) -> Iterable[str] | None:
    """Tell the manager what is going wrong in the study, in the overview, `gated status` and `gated check`."""


@hookspec
def check_opening(tx: Transaction) -> Iterable[Problem] | None:
    """Find what is missing before strangers come in by the open link. A fatal problem keeps it shut."""


@hookspec(firstresult=True)
def pay_currency(config: Config) -> str | None:
    """Name the currency in which workers are paid, by its ISO code."""


@hookspec(firstresult=True)
def budget_cents(config: Config) -> int | None:
    """Give the most that workers may earn in all."""


@hookspec(firstresult=True)
def budget_exceeded(tx: Transaction) -> bool | None:
    """Say whether all that is spent and promised, a platform's places included, comes to more than the budget."""


@hookspec(firstresult=True)
def recruiting_platform(config: Config) -> Platform | None:
    """Give the rules and the API of the platform that sends workers. It is asked once for each version."""


@hookspec(firstresult=True)
def plan_study(project: Project) -> StudyPlan | None:
    """Work out the time, the reward and the batches that a study on a platform should have."""


@hookspec(firstresult=True)
def prepare_codes(project: Project) -> Mapping[Meaning, str] | None:
    """Give each exit's completion code for a new study on a platform, first saving one for any exit that has none."""


@hookspec
def importers(config: Config) -> Mapping[str, Importer]:
    """Add kinds of file to `gated import`."""


@hookspec
def exporters(config: Config) -> Mapping[str, Exporter]:
    """Add kinds of table to `gated export`."""


@hookspec
def event_types(config: Config) -> Mapping[str, str]:
    """Name the events that a plugin raises with `announce`, each with a sentence on when, and on its fields."""


@hookspec
def jobs(config: Config) -> Iterable[Job]:
    """Add background work."""


@hookspec
def services(project: Project) -> Iterable[Service]:
    """Add processes for `gated serve` to keep running."""


@hookspec(firstresult=True)
def page_widget(config: Config, step: Step) -> Markup | None:
    """Add HTML to a page's form. The form's fields become the page's answer."""


@hookspec
def static_files(config: Config) -> Mapping[str, str]:
    """Serve files to workers' browsers at `/gi/PROJECT/files/NAME`: a map from each name to a path."""


@hookspec
def overview_panels(tx: Transaction) -> Iterable[Panel] | None:
    """Add panels to the console's overview. It is read every few seconds, so give figures that a job has stored."""


@hookspec
def worker_panels(tx: Transaction, worker: Worker) -> Iterable[Panel] | None:
    """Add panels to a worker's record in the console."""


@hookspec
def item_panels(tx: Transaction, item: int) -> Iterable[Panel] | None:
    """Add panels beside an item that the manager is adjudicating."""


@hookspec
def console_pages(config: Config) -> Mapping[str, ConsolePage] | None:
    """Add pages to the console, by the name in their address."""


@hookspec
def worker_scores(tx: Transaction) -> Iterable[WorkerScore] | None:
    """Add columns to the console's table of workers."""


@hookspec
def accuracy_curves(tx: Transaction, worker: Worker) -> Mapping[str, Sequence[Point]] | None:
    """Add named lines of (time, accuracy) to the chart on a worker's record."""


@hookspec
def adjudication_queues(tx: Transaction) -> Mapping[str, Iterable[int]] | None:
    """Name items that the manager should look at, by queue. Those that are decided or still open are left out."""


@hookspec
def blind_items(tx: Transaction, expert: Worker) -> Iterable[int] | None:
    """Name items that an expert is still to answer blind. The console shows them neither their votes nor their gold."""


@hookspec
def report_sections(tx: Transaction) -> Iterable[Panel] | None:
    """Add sections of paragraphs and tables to the report. It is published, so name no worker and no secret."""
