"""The tutorial's pages and their practice questions."""

from __future__ import annotations

from contextlib import AbstractContextManager

from flask import request
from flask.typing import ResponseReturnValue
from wtforms import BooleanField, IntegerField, SelectMultipleField
from wtforms.validators import DataRequired, Optional

from gated.errors import InputError
from gated.models import Record
from gated.services.authoring import settings, tutorial
from gated.services.questions import ItemView, label_titles
from gated.web.console import examples
from gated.web.console.base import Done, action, actor, found, project, render, section, url
from gated.web.console.forms import Form, TextField, read
from gated.web.console.roles import allow

blueprint = section("tutorial")


class PageForm(Form):
    title = TextField(validators=[DataRequired("Give the page a title.")])
    text = TextField()
    labels = SelectMultipleField(validate_choice=False)
    catch_up = BooleanField()
    practice = IntegerField(validators=[Optional()])


@allow("expert", "viewer")
@blueprint.get("")
def index() -> str:
    config = project().config
    taught = any(settings.card(name).page == "tutorial" for name in config.plugins)
    return render("tutorial", pages=tutorial.pages(config), taught=taught)


@allow("expert")
@action(blueprint, "/move", index)
def move() -> Done:
    with _revising() as pages:
        place = _page_now(request.form.get("up", 0, type=int))
        if 0 < place < len(pages):
            pages.insert(place - 1, pages.pop(place))
    return Done("The page is moved.")


@allow("expert", "viewer")
@blueprint.get("/<int:place>")
def page(place: int) -> str:
    config, place = project().config, _page_now(place)
    return render("tutorial_page", page=_at(tutorial.pages(config), place), place=place, options=label_titles(config))


@allow("expert")
@action(blueprint, "/<int:place>", page)
def save_page(place: int) -> Done:
    form = read(PageForm)
    with _revising() as pages:
        place = _page_now(place)
        written: Record = {"title": form.title.data, "text": form.text.data, "labels": form.labels.data or []}
        written["catch_up"] = form.catch_up.data or None  # TOML leaves a null out
        pages[place : place + 1] = [(_at(pages, place) or {}) | written]
    number = form.practice.data
    after = url("tutorial.page", place=place)
    return Done(
        "The page is saved.", after if number is None else url("tutorial.practice_item", place=place, number=number)
    )


@allow("expert")
@action(blueprint, "/<int:place>/remove", page)
def remove_page(place: int) -> Done:
    with _revising() as pages:
        del pages[_existing(pages, _page_now(place))]
    return Done("The page is removed.", url("tutorial.index"))


@allow("expert", "viewer")
@blueprint.get("/<int:place>/<int:number>")
def practice_item(place: int, number: int) -> str:
    place, number = _practice_now(place, number)
    title = next(iter(tutorial.pages(project().config)[place:]), {}).get("title", "")
    return examples.form("practice_form", _practice(place, number), place=place, number=number, page_title=title)


@allow("expert")
@action(blueprint, "/<int:place>/<int:number>", practice_item)
def save_practice(place: int, number: int) -> Done | ResponseReturnValue:
    if (record := examples.answered(_practice(*_practice_now(place, number)))) is None:
        return practice_item(place, number)
    with _revising() as pages:
        place, number = _practice_now(place, number)
        pages[_existing(pages, place)].setdefault("practice", [])[number : number + 1] = [record]
    return Done("The practice question is saved.", url("tutorial.page", place=place))


@allow("expert")
@action(blueprint, "/<int:place>/<int:number>/remove", practice_item)
def remove_practice(place: int, number: int) -> Done:
    with _revising() as pages:
        place, number = _practice_now(place, number)
        practice = pages[_existing(pages, place)].get("practice", [])
        del practice[_existing(practice, number)]
    return Done("The practice question is removed.", url("tutorial.page", place=place))


def _revising() -> AbstractContextManager[list[Record]]:
    return tutorial.revising(project(), actor=actor())


def _page_now(place: int) -> int:
    """Find the page that a form was opened on, which someone may have moved since."""
    return _moved([page["title"] for page in tutorial.pages(project().config)], place, "was_page")


def _practice_now(place: int, number: int) -> tuple[int, int]:
    template, place = project().config.template, _page_now(place)
    practice = next(iter(tutorial.pages(project().config)[place:]), {}).get("practice", [])
    return place, _moved([ItemView(template, template.parse_gold(one)).key for one in practice], number, "was_question")


def _moved(keys: list[str], place: int, field: str) -> int:
    """Give the place of the key that a form's field holds. One that is gone, or was new, goes after the last."""
    key = request.form.get(field)
    if key is None or keys[place : place + 1] == [key]:
        return place
    return keys.index(key) if key in keys else len(keys)


def _existing(entries: list[Record], place: int) -> int:
    if place >= len(entries):
        raise InputError("That part of the tutorial is no longer there.")
    return place


def _at(entries: list[Record], place: int) -> Record | None:
    """Give the entry at a place, or None at the place after the last, which stands for a new one."""
    return None if place == len(entries) else found(entries[place] if place < len(entries) else None)


def _practice(place: int, number: int) -> Record | None:
    config = project().config
    page = _at(tutorial.pages(config), place)
    if page is None and "was_page" in request.form:  # it was removed meanwhile, and what was typed is still shown
        return None
    fields = _at(found(page).get("practice", []), number)
    return fields and config.template.parse_gold(fields)
