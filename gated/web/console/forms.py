"""Reads the console's forms with Flask-WTF."""

from __future__ import annotations

from typing import TypeVar

from flask import request
from flask_wtf import FlaskForm
from werkzeug.datastructures import CombinedMultiDict
from wtforms import Field, StringField

from gated.errors import InputError

F = TypeVar("F", bound="Form")


class Form(FlaskForm):  # type: ignore[misc]
    """The base of each form. Its CSRF token was checked before any view ran."""

    class Meta:
        csrf = False


class TextField(StringField):
    """Text with plain line ends and no space around it. It is empty if it was not sent."""

    data: str

    def process_formdata(self, valuelist: list[str]) -> None:
        self.data = _plain(valuelist[0]) if valuelist else ""


class LinesField(Field):
    """The lines of a box that are not blank."""

    data: list[str]

    def process_formdata(self, valuelist: list[str]) -> None:
        self.data = [line.strip() for text in valuelist for line in text.splitlines() if line.strip()]


def read(kind: type[F]) -> F:
    """Parse the form that was sent, or raise InputError with the first fault in it."""
    form = kind(CombinedMultiDict([request.form, request.files]))
    if not form.validate():
        raise InputError(next(iter(form.errors.values()))[0])
    return form


def typed(name: str) -> str:
    """Read a text field of a form whose fields depend on the project, such as its settings."""
    return _plain(request.form.get(name, ""))


def _plain(text: str) -> str:
    return text.replace("\r\n", "\n").strip()
