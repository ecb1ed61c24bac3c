"""The queue of items that need a decision, one item at a time."""

from __future__ import annotations

from bisect import bisect_left, bisect_right

from flask import request

from gated.services import adjudication, decisions, figures
from gated.services.questions import ItemView
from gated.services.studio_answers import refused
from gated.web.console import editor, plugin_pages
from gated.web.console.base import ID, Done, action, actor, found, project, render, section, url
from gated.web.console.forms import typed
from gated.web.console.roles import allow

blueprint = section("adjudication")


@allow("expert", "viewer")
@blueprint.get("")
@blueprint.get(f"/<{ID}:item>")
def index(item: int | None = None) -> str:
    """Show an item, or else the first of the queue that comes `after` a number."""
    with project().read() as tx:
        known = figures.current(tx)
        queues = adjudication.queues(tx, known, actor=actor())
        name = asked if (asked := request.args.get("queue", "")) in queues else "all"
        queue = queues[name]
        context = {"queues": queues, "queue": name, "recent": adjudication.recent(tx, actor=actor())}
        is_expert = actor().role == "expert"
        context["refused"] = {} if is_expert else refused(tx)
        if not (item or queue):
            return render("adjudication", result=None, figures=known, **context)
        item = item or queue[bisect_right(queue, request.args.get("after", 0, type=int)) % len(queue)]
        result, cast = found(adjudication.result(tx, item)), adjudication.votes_on(tx, item, actor=actor())
        question = ItemView(tx.config.template, result.record)
        return render(
            "adjudication",
            result=result,
            question=question,
            start=question.decidable and editor.starting_result(question, adjudication.label_of(question, result)),
            votes=cast,
            tally=adjudication.tally(cast),
            last=tx.history.last_on(f"item/{item}"),
            added=[] if is_expert else plugin_pages.panels(tx, "item_panels", item=item),
            figures=known,
            place=queue.index(item) + 1 if item in queue else None,
            before=queue[bisect_left(queue, item) - 1] if queue else None,
            **context,
        )


@allow("expert")
@action(blueprint, f"/<{ID}:item>", index)
def decide(item: int) -> Done:
    with project().read() as tx:
        record = found(adjudication.result(tx, item)).record
    answered = ItemView(project().config.template, record).answered(editor.sent())
    as_gold = typed("also") == "gold"
    decisions.decide(project(), item, answered, as_gold=as_gold, actor=actor())
    message = f"{record['id']} is labelled{', and is now gold' * as_gold}."
    return Done(message, url("adjudication.index", queue=request.args.get("queue"), after=item))


@allow("expert")
@action(blueprint, f"/<{ID}:item>/undo", index)
def undo(item: int) -> Done:
    with project().read() as tx:
        record = found(adjudication.result(tx, item)).record
    undone = decisions.undo(project(), item, actor=actor())
    message = f"Your decision on {record['id']} is undone{', and so is its gold' * bool(undone.gold)}."
    return Done(message, url("adjudication.index", item=item, queue=request.args.get("queue")))
