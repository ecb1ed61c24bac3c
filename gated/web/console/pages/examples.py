"""The form in which a gold or a practice question is written, whatever the template."""

from __future__ import annotations

import contextlib
from typing import Any

from flask import request

from gated.config import starters
from gated.errors import InputError
from gated.models import Record
from gated.services import questions
from gated.services.questions import Question
from gated.store.database import parse
from gated.web.console.pages.web import project, render, typed


def form(name: str, record: Record | None, **context: Any) -> str:
    """Show the form for a record, or a blank one, with whatever was typed into it."""
    shown = record
    if request.method == "POST":
        with contextlib.suppress(InputError):  # the refusal is on the page already
            shown = question(record).record
    asked = shown and Question(project().config.template, shown)
    answer = asked and (asked.read(request.form.getlist("answer")) if typed("shown") == asked.key else asked.known)
    return render(name, record=record, wording=_wording(record), question=asked, answer=answer, **context)


def question(record: Record | None) -> Question:
    """Read the question that the form words."""
    template = project().config.template
    return Question(template, questions.reworded(template, record, {n: typed(f"field.{n}") for n in _wording(record)}))


def answered(record: Record | None) -> Record | None:
    """Read the whole form, or give None if the question as it is worded has yet to be shown."""
    asked = question(record)
    if typed("only") == "show" or typed("shown") != asked.key:
        return None
    given = asked.answered(request.form.getlist("answer"))
    kept = {name: record[name] for name in ("id",) if record and name in record}
    return kept | given | {"explanation": typed("explanation")}


def _wording(record: Record | None) -> dict[str, str]:
    """Give a record's fields, or the empty ones of a question like the project's gold."""
    config = project().config
    if record:
        return questions.wording(config.template, record)
    with project().read() as tx:
        model = parse(tx.db.value("SELECT data FROM gold WHERE retired = 0 ORDER BY id LIMIT 1"))
        if not model:
            shipped = starters.nearest(config).gold
            model = questions.fitted(config.template, shipped[0]) if shipped else questions.models(tx, 1)[0]
    return dict.fromkeys(questions.wording(config.template, model), "")
