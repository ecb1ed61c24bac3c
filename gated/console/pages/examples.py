"""The form in which a gold or a practice question is written, whatever the template."""

from __future__ import annotations

import contextlib
from typing import Any

from flask import request

from gated.console import questions
from gated.console.pages.web import project, render, typed
from gated.console.questions import Question
from gated.errors import InputError
from gated.models import Record
from gated.store.database import parse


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
    with project().read() as tx:
        template = tx.config.template
        model = record or parse(tx.db.value("SELECT data FROM gold UNION ALL SELECT data FROM items LIMIT 1"))
    fields = questions.wording(template, model) if model else {"text": ""}
    return fields if record else dict.fromkeys(fields, "")
