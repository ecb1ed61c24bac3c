"""The form in which a gold or a practice question is written, whatever the template."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Mapping
from typing import Any

import jinja2
from flask import request
from markupsafe import Markup

from gated.errors import InputError
from gated.models import Answer, Record
from gated.services import questions
from gated.services.questions import ItemView
from gated.web.console.base import project, render
from gated.web.console.forms import typed


def form(name: str, record: Record | None, **context: Any) -> str:
    """Show the form for a record, or a blank one, with whatever was typed into it."""
    shown = record
    if request.method == "POST":
        with contextlib.suppress(InputError):  # the refusal is on the page already
            shown = question(record).record
    asked = shown and ItemView(project().config.template, shown)
    answer = asked and (asked.read(request.form.getlist("answer")) if typed("shown") == asked.key else asked.known)
    return render(name, record=record, wording=_wording(record), question=asked, answer=answer, **context)


def answer_form(view: ItemView, answer: Answer, tally: Mapping[str, int] | None = None) -> Markup:
    """Show an item with its control's own fields for an answer."""
    shape, item = view.stage.shape, Markup('<div class="item large">{}</div>').format(view.html)
    fields = {"item": item, "data": view.data, "options": view.options, "answer": answer, "tally": tally or {}}
    return Markup(_compiled(shape.form).render(shape=shape, **fields))


def question(record: Record | None) -> ItemView:
    """Read the question that the form words."""
    template = project().config.template
    return ItemView(template, questions.reworded(template, record, {n: typed(f"field.{n}") for n in _wording(record)}))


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
        return questions.wording(tx.config.template, record) if record else questions.blank_wording(tx)


@functools.lru_cache(64)
def _compiled(source: str) -> jinja2.Template:
    return jinja2.Environment(autoescape=True).from_string(source)
