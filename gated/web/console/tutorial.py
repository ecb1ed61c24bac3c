"""The tutorial's pages and their practice questions."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import Any

from flask import request
from flask.typing import ResponseReturnValue
from wtforms import IntegerField, SelectMultipleField
from wtforms.validators import DataRequired, Optional

from gated.config.starters import TUTORIAL_FILE
from gated.models import Record
from gated.services.authoring import settings, tutorial
from gated.services.editing import edition
from gated.services.questions import label_titles
from gated.web.console import examples
from gated.web.console.base import Done, action, actor, found, project, render, section, url
from gated.web.console.forms import Form, TextField, read, typed

blueprint = section("tutorial")


class PageForm(Form):
    title = TextField(validators=[DataRequired("Give the page a title.")])
    text = TextField()
    labels = SelectMultipleField(validate_choice=False)
    practice = IntegerField(validators=[Optional()])


@blueprint.context_processor
def _edition() -> dict[str, Any]:
    return {"edition": lambda: edition(project().config, TUTORIAL_FILE)}


@blueprint.get("")
def index() -> str:
    config = project().config
    taught = any(settings.card(name).page == "tutorial" for name in config.plugins)
    return render("tutorial", pages=tutorial.pages(config), taught=taught)


@action(blueprint, "/move", index)
def move() -> Done:
    place = request.form.get("up", 0, type=int)
    with _revising() as pages:
        if 0 < place < len(pages):
            pages.insert(place - 1, pages.pop(place))
    return Done("The page is moved.")


@blueprint.get("/<int:place>")
def page(place: int) -> str:
    config = project().config
    return render("tutorial_page", page=_at(tutorial.pages(config), place), place=place, options=label_titles(config))


@action(blueprint, "/<int:place>", page)
def save_page(place: int) -> Done:
    form = read(PageForm)
    with _revising() as pages:
        written = {"title": form.title.data, "text": form.text.data, "labels": form.labels.data or []}
        pages[place : place + 1] = [(_at(pages, place) or {}) | written]
    number = form.practice.data
    return Done(
        "The page is saved.", None if number is None else url("tutorial.practice_item", place=place, number=number)
    )


@action(blueprint, "/<int:place>/remove", page)
def remove_page(place: int) -> Done:
    with _revising() as pages:
        del pages[place : place + 1]
    return Done("The page is removed.", url("tutorial.index"))


@blueprint.get("/<int:place>/<int:number>")
def practice_item(place: int, number: int) -> str:
    return examples.form("practice_form", _practice(place, number), place=place, number=number)


@action(blueprint, "/<int:place>/<int:number>", practice_item)
def save_practice(place: int, number: int) -> Done | ResponseReturnValue:
    if (record := examples.answered(_practice(place, number))) is None:
        return practice_item(place, number)
    with _revising() as pages:
        pages[place].setdefault("practice", [])[number : number + 1] = [record]
    return Done("The practice question is saved.", url("tutorial.page", place=place))


@action(blueprint, "/<int:place>/<int:number>/remove", practice_item)
def remove_practice(place: int, number: int) -> Done:
    with _revising() as pages:
        del found(_at(pages, place)).get("practice", [])[number : number + 1]
    return Done("The practice question is removed.", url("tutorial.page", place=place))


def _revising() -> AbstractContextManager[list[Record]]:
    return tutorial.revising(project(), typed("edition"), actor=actor())


def _at(entries: list[Record], place: int) -> Record | None:
    """Give the entry at a place, or None at the place after the last, which stands for a new one."""
    return None if place == len(entries) else found(entries[place] if place < len(entries) else None)


def _practice(place: int, number: int) -> Record | None:
    config = project().config
    fields = _at(found(_at(tutorial.pages(config), place)).get("practice", []), number)
    return fields and config.template.parse_gold(fields)
