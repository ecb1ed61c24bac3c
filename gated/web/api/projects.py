"""The token's project, and the way to a new one."""

from __future__ import annotations

import random
from contextlib import suppress
from typing import Annotated, Final

import flask
from flask import Blueprint
from pydantic import BaseModel, ConfigDict, Field

from gated.engine.study import State, study
from gated.errors import AnswerError, InputError
from gated.models import Record
from gated.project import Project
from gated.services import creating, questions, tokens
from gated.store.database import fingerprint
from gated.template import Template
from gated.web import visitors
from gated.web.api.base import PROJECT, Body, Name, Paged, Paging, actor, operation, page, project

GUESSES: Final = 10

blueprint = Blueprint("projects", __name__)


class Label(BaseModel):
    name: str = Field(description="As it is written in gold, predictions and labels.", examples=["positive"])
    title: str = Field(description="As workers see it.", examples=["Positive"])
    definition: str


class ProjectInfo(BaseModel):
    id: int = Field(examples=[482913377])
    title: str = Field(examples=["Reviews"])
    template: str = Field(description="The kind of task.", examples=["choices"])
    state: State
    role: str = Field(description="The token's role here.", examples=["manager"])
    answer_field: str = Field(description="The field that holds the answer in gold, predictions and labels.")
    labels: list[Label]
    example_items: list[Record] = Field(description="Made-up items with the fields that this project needs.")
    example_gold: list[Record] = Field(
        description="The same with made-up answers, in the form of gold and predictions."
    )


class ProjectPage(Paged):
    projects: list[ProjectInfo]


class NewProject(Body):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"title": "Reviews", "labels": ["positive", "neutral", "negative"]}]}
    )

    title: Name
    template: Annotated[Name | None, Field(description="From the list of templates. By default `choices`.")] = None
    labels: list[Name] = Field([], max_length=1_000, description="The names of your labels.")
    label_set: Annotated[Name | None, Field(description="One of the template's installed sets of labels.")] = None
    config: str | None = Field(None, description="A Label Studio labelling config, in the place of the three above.")
    preset: Annotated[Name | None, Field(description="A protocol. By default, the template's usual one.")] = None


class CreatedProject(ProjectInfo):
    token: str = Field(description="The token of a manager of the new project, under your name.")


class TemplateInfo(BaseModel):
    name: str = Field(examples=["choices"])
    about: str
    label_sets: list[str]


class TemplatePage(Paged):
    templates: list[TemplateInfo]


@operation(blueprint, "GET", "/projects", "viewer", "expert")
def list_projects(query: Paging) -> ProjectPage:
    """List the projects that the token reaches.

    That is exactly one. Start here, to learn its `id` and the form of its items.
    """
    some, paging = page([(1, _described(project(), actor().role))], query)
    return ProjectPage(projects=some, **paging)


@operation(blueprint, "GET", PROJECT, "viewer", "expert")
def get_project() -> ProjectInfo:
    """Read a project."""
    return _described(project(), actor().role)


@operation(blueprint, "POST", "/projects")
def create_project(body: NewProject) -> CreatedProject:
    """Make a project on this server.

    It needs a token of the server's own project, the one in the folder that is served. Use the reply's `token` for the
    new one. The same body from the same person gives the same project again, so give a second one another title.
    """
    site, who = visitors.site(), actor()
    if project() is not site.main:
        flask.abort(403, "Only a manager of the server's own project may make projects.")
    key = f"api/{fingerprint([who.name, body.model_dump()])}"
    if body.config is None:
        template = body.template or "choices"
        made = creating.create(site, body.title, template, body.preset, body.label_set, body.labels, key, actor=who)
    elif body.labels or body.label_set or body.template not in (None, creating.CONFIG_TEMPLATE):
        raise InputError("A config holds the labels and the kind of task. Leave out template, labels and label_set.")
    else:
        made = creating.create_from_config(site, body.title, body.config, body.preset, key, actor=who)
    token = tokens.issue(made, who.name, actor=who)
    return CreatedProject(**dict(_described(made, who.role)), token=token)


@operation(blueprint, "GET", "/templates")
def list_templates(query: Paging) -> TemplatePage:
    """List the kinds of task that a new project can have."""
    every = [TemplateInfo(name=name, **one._asdict()) for name, one in creating.templates().items()]
    some, paging = page(list(enumerate(every, 1)), query)
    return TemplatePage(templates=some, **paging)


def _described(one: Project, role: str) -> ProjectInfo:
    with one.read() as tx:
        template, examples = tx.config.template, questions.examples(tx, 2)
        options = {option.name: option for stage in template.stages for option in stage.options if not option.abstains}
        return ProjectInfo(
            id=one.id,
            title=tx.config.project.title,
            template=tx.config.project.template,
            state=study(tx).state,
            role=role,
            answer_field=template.answer_field,
            labels=[Label(name=name, title=o.title, definition=o.definition) for name, o in options.items()],
            example_items=list(map(template.unanswered, examples)),
            example_gold=[gold for row in examples if (gold := _with_any_answer(template, row))],
        )


def _with_any_answer(template: Template, record: Record) -> Record | None:
    """Give an item a guess for its answer, to show the form of one, or give None if it can have no right answer."""
    question, rng = questions.ItemView(template, record), random.Random(0)
    shape, names = question.stage.shape, [option.name for option in question.options]
    for _ in range(GUESSES if question.decidable else 0):
        with suppress(AnswerError, InputError, ValueError):
            if answer := shape.clean(shape.guess(rng, names, question.data), names, question.data):
                return questions.as_gold(template, record | {template.answer_field_of(record): answer})
    return None
