"""What the model learns in a project, and how the project's answers are written as its own and back."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Final

from gated import Answer, AnswerError, Config, InputError, Option, Record, Stage, Tag, TagControl, Template
from ml_backend import results
from ml_backend.examples import Item, Part, Text, relation_namer
from ml_backend.kind import Kind
from ml_backend.kinds import Pairs, Spans, Texts
from task_templates.base import TextTemplate
from task_templates.choices.task import ChoiceTask
from task_templates.config.task import ConfigTemplate
from task_templates.controls.spans import Span
from task_templates.entities.task import Entities
from task_templates.relations.task import Relations
from task_templates.shared.label_sets import known_labels

READ: Final = ("Text", "HyperText", "Paragraphs", "Table", "Header")
"""The tags of a config whose variables the model reads, in the order in which it takes them."""
MEND: Final = "Set model.enabled = false."


class Binding:
    """Joins a template to a kind. In this, the simplest, an answer is a list of names on both sides."""

    def __init__(self, template: Template, kind: Kind) -> None:
        self.template, self.kind = template, kind
        every = {option.name: option for stage in template.stages for option in stage.options}
        self.options = template.options if isinstance(template, Relations) else tuple(every.values())
        """The labels that an item can end with. A stage may offer others, such as "wrong type"."""
        self._names, self._ours = {option.name for option in self.options}, relation_namer(self.options)

    def covers(self, record: Record) -> bool:
        """Say whether an item is of the kind that the model learns. A template may have others."""
        return self.template.answer_field_of(record) == self.template.answer_field

    def item(self, record: Record) -> Item:
        """Take what the model reads out of an item or a gold."""
        return self.kind.item(record)

    def parts(self, answer: Answer) -> tuple[Part, ...]:
        """Write one of the project's answers as the model's."""
        return tuple(answer)

    def read(self, value: object) -> tuple[Part, ...]:
        """Read another backend's answer. Names may be spelt its way."""
        return tuple(known_labels(value, self.options)) if type(self) is Binding else self.parts(value)

    def definitions(self) -> Sequence[Option]:
        """Give the labels that can be answers, under the model's names for them."""
        return [option for option in self.options if not option.abstains]

    def is_label(self, parts: Sequence[Part]) -> bool:
        """Say whether a vote with these parts could be an item's label."""
        return all(self.offers(part, self._names) for part in parts)

    def distant(self, record: Record) -> tuple[Part, ...] | None:
        """Read an item's `distant` field, if it lists names, leaving out those that the project lacks."""
        if isinstance(self.kind, Spans) or not isinstance(names := record.get("distant"), list):
            return None
        return tuple(filter(None, map(self._ours, map(str, names))))

    def answer(self, parts: Sequence[Part], stage: Stage, options: Sequence[str], record: Record) -> Answer:
        """Write the model's answer as a stage's, or raise AnswerError if the stage does not allow it."""
        return stage.shape.clean(list(parts), options, {})

    def offers(self, part: Part, options: Collection[str]) -> bool:
        """Say whether a question with these options can have this part in its answer."""
        return self.kind.label(part) in options

    def offered(self, parts: Iterable[Part], options: Collection[str]) -> list[Part]:
        """Pick the parts that a question with these options can have."""
        return [part for part in parts if self.offers(part, options)]

    def other_parts(self, answer: Sequence[Part], options: Sequence[str], record: Record) -> Sequence[Part]:
        """List parts of which a wrong answer can be made, whatever the model thinks."""
        return options

    def clash(self, one: Part, other: Part) -> bool:
        """Say whether one part may have to make way for the other."""
        return True

    def is_right(self, answer: Answer, expected: Answer, stage: Stage, options: Sequence[str]) -> bool:
        """Say whether a worker who kept this answer would pass."""
        return stage.shape.is_right(answer, expected, options)


class SpanBinding(Binding):
    """An answer is a list of `{"start", "end", "label"}`."""

    def parts(self, answer: Answer) -> tuple[Part, ...]:
        return tuple(map(Span.of, answer))

    def answer(self, parts: Sequence[Part], stage: Stage, options: Sequence[str], record: Record) -> Answer:
        return stage.shape.clean([span._asdict() for span in parts], options, record)

    def other_parts(self, answer: Sequence[Part], options: Sequence[str], record: Record) -> Sequence[Part]:
        """Give the answer's spans under other labels, and then the longest words as spans."""
        words = sorted(Spans().rows(Text(self.item(record).text)), key=lambda word: word.start - word.end)[:3]
        places = [span[:2] for span in answer] + [word[1:] for word in words]
        return [Span(start, end, name) for start, end in places for name in options]

    def clash(self, one: Part, other: Part) -> bool:
        return bool(one.start < other.end and other.start < one.end)


class _ConfigBinding(Binding):
    """An answer is a result list, of which the model learns the entries of some `controls`."""

    def __init__(self, template: ConfigTemplate, kind: Kind, controls: Sequence[TagControl]) -> None:
        super().__init__(template, kind)
        self.shape, self.controls = template.shape, controls
        tags = results.ControlTag.all_in(self.shape.labelling_config)
        self.tags = [tag for tag in tags if self._is_learnt({"from_name": tag.name})]

    def checked(self, entries: Sequence[Record], record: Record) -> Answer:
        """Clean the learnt controls' entries. The others are left to the worker, even if they are required."""
        data, fields = self.template.content(record), zip(self.shape.fields, self.shape.split(entries), strict=True)
        values = self.shape.visible(
            [field.control.clean(own, field.names, data) if own else [] for field, own in fields]
        )
        lacks = any(self.shape.controls[place] in self.controls for place in self.shape.missing(values))
        if lacks or not (any(values) or all(control.allow_none for control in self.controls)):
            raise AnswerError("A control that needs an answer has none.")
        return [entry for value in values for entry in value]

    def is_right(self, answer: Answer, expected: Answer, stage: Stage, options: Sequence[str]) -> bool:
        rest = [entry for entry in expected if not self._is_learnt(entry)]
        return stage.shape.is_right([*answer, *rest], expected, options)

    def _is_learnt(self, entry: Record) -> bool:
        return any(control.owns(entry) for control in self.controls)


class ConfigLabelBinding(_ConfigBinding):
    """Choices, ratings and the like, for the whole item."""

    kind: Texts

    def definitions(self) -> Sequence[Option]:
        worded = {option.name: option for option in self.options}
        return [
            replace(worded[outer], name=f"{field.control.name}: {name}" if self.kind.by_control else name)
            for field in self.shape.fields
            for name, outer in field.outer.items()
            if field.control in self.controls and field.control.tag.kind == "Choices"
        ]

    def distant(self, record: Record) -> None:
        return None

    def parts(self, answer: Answer) -> tuple[Part, ...]:
        return results.labels_of(list(filter(self._is_learnt, answer)), self.kind.by_control)

    def answer(self, parts: Sequence[Part], stage: Stage, options: Sequence[str], record: Record) -> Answer:
        answer = self.checked(results.labelling(self.tags, parts, self.kind.by_control) if parts else [], record)
        if len(parts) > 1 and not self.kind.by_control and set(self.parts(answer)) != set(parts):
            raise AnswerError("The control takes one choice.")
        return answer

    def offers(self, part: Part, options: Collection[str]) -> bool:
        return bool(results.labelling(self.tags, [part], self.kind.by_control))

    def other_parts(self, answer: Sequence[Part], options: Sequence[str], record: Record) -> Sequence[Part]:
        return [f"{tag.name}: {name}" if self.kind.by_control else name for tag in self.tags for name in tag.usual]

    def clash(self, one: Part, other: Part) -> bool:
        return not self.kind.by_control or results.control_of(one) == results.control_of(other)


class ConfigSpanBinding(_ConfigBinding, SpanBinding):
    """The labelled spans of one text."""

    def parts(self, answer: Answer) -> tuple[Part, ...]:
        return super().parts(results.spans_of(results.entries_in(answer)))

    def answer(self, parts: Sequence[Part], stage: Stage, options: Sequence[str], record: Record) -> Answer:
        if any(self.clash(*two) for two in itertools.pairwise(sorted(parts))):
            raise AnswerError("Two spans overlap.")
        return self.checked(results.marking(self.tags, self.item(record).text, parts), record)


def binding_of(config: Config) -> Binding:
    """Give a project's binding, or raise InputError if the model cannot learn its answers."""
    return config.derived(_bind)


def can_learn(config: Config) -> bool:
    """Say whether a project can have a model."""
    try:
        return bool(binding_of(config))
    except InputError:
        return False


def _bind(config: Config) -> Binding:
    template = config.template
    if isinstance(template, Relations):
        return Binding(template, Pairs())
    if isinstance(template, ChoiceTask):
        fields = sorted(template.set.texts, key=lambda name: name != "text")
        return Binding(template, Texts(fields, highlights=template.set.highlights))
    if isinstance(template, Entities):
        return SpanBinding(template, Spans())
    if isinstance(template, TextTemplate) and template.stages[0].shape.categorical:
        return Binding(template, Texts())
    if isinstance(template, ConfigTemplate):
        return _bind_config(template)
    raise InputError(f"The model learns relations, labels or spans of texts, and this project has none. {MEND}")


def _bind_config(template: ConfigTemplate) -> Binding:
    """Learn the spans if a text has any to mark, and otherwise every scored control that labels the whole item."""
    shape = template.shape
    shown = sorted((tag for tag in shape.root.walk() if tag.kind in READ), key=lambda tag: READ.index(tag.kind))
    has_media = any(medium != "markup" for _, medium in template.media.fields)
    if has_media or not (fields := list(dict.fromkeys(name for tag in shown for name in _variables(tag)))):
        raise InputError(f"The model reads only texts, and this config shows media or no text. {MEND}")
    scored = [shape.controls[place] for place in shape.scored]
    if scored and scored[0].has_regions:
        markers = [tag for tag in shape.root.inside("Labels") if not tag.paths()]
        text, *others = {target for tag in markers for target in tag.targets} or [shape.root]
        if not others and text.kind == "Text" and [text.get("value")[1:]] == _variables(text):
            return ConfigSpanBinding(template, Spans(_variables(text)), scored[:1])
    whole = [one for one in scored if one.tag.kind.lower() in results.KEYS and not (one.has_regions or one.tag.paths())]
    if not whole:
        raise InputError(
            "The model learns <Labels> on one <Text>, or <Choices>, <Taxonomy>, <Rating> and <Pairwise> with fixed "
            f"options, and this config scores none of them. {MEND}"
        )
    return ConfigLabelBinding(template, Texts(fields, by_control=len(whole) > 1), whole)


def _variables(tag: Tag) -> list[str]:
    return [".".join(path) for path in tag.paths()]
