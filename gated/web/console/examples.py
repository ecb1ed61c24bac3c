"""The form in which a gold or a practice question is written, whatever the template."""

from __future__ import annotations

import contextlib
from typing import Any

from flask import request

from gated.errors import InputError
from gated.models import Record
from gated.services import corpus, questions
from gated.services.questions import ItemView
from gated.web.console import editor
from gated.web.console.base import actor, project, render
from gated.web.console.forms import typed


def form(name: str, record: Record | None, **context: Any) -> str:
    """Show the form for a record, or a blank one, with whatever was typed into it."""
    shown = record
    if request.method == "POST":
        with contextlib.suppress(InputError):  # the refusal is on the page already
            shown = question(record).record
    asked = shown and ItemView(project().config.template, shown)
    result = asked and editor.starting_result(asked, asked.known, typed("shown") == asked.key)
    return render(name, record=record, wording=_wording(record), question=asked, result=result, **context)


def question(record: Record | None) -> ItemView:
    """Read the question that the form words, and store any new media that it names."""
    template = project().config.template
    worded = questions.reworded(template, record, {name: typed(f"field.{name}") for name in _wording(record)})
    return ItemView(
        template, worded if worded is record else corpus.with_stored_media(project(), worded, actor=actor())
    )


def answered(record: Record | None) -> Record | None:
    """Read the whole form, or give None if the question as it is worded has yet to be shown."""
    asked = question(record)
    if typed("only") == "show" or typed("shown") != asked.key:
        return None
    given = asked.answered(editor.sent())
    kept = {name: record[name] for name in ("id",) if record and name in record}
    return kept | given | {"explanation": typed("explanation")}


def _wording(record: Record | None) -> dict[str, str]:
    with project().read() as tx:
        return questions.wording(tx.config.template, record) if record else questions.blank_wording(tx)
