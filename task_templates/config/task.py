"""Any Label Studio labelling config. An item is `id` and the config's variables, and an answer is a result list."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Final

import tomlkit

from gated import (
    MERGED_SPLIT,
    Answer,
    AnswerError,
    InputError,
    LabelIntent,
    Language,
    MediaFields,
    Record,
    Row,
    Section,
    Stage,
    Task,
    Template,
    parse_toml,
    read_rows,
    read_text,
    setting,
    speaking,
    translated_set,
    validate,
)
from task_templates.config import relabelling, samples
from task_templates.config.composite import Composite
from task_templates.config.controls import details_of
from task_templates.config.fitting import FITTED_FILE, Fitted, Limits, fit
from task_templates.config.items import Variables, from_studio, is_merged_split
from task_templates.config.parsing import parse
from task_templates.config.placeholders import placeholder
from task_templates.config.review import FITS, VERDICT, WRITTEN, review_stage
from task_templates.config.rewriting import optional
from task_templates.config.wording import Wording, blank_wording
from task_templates.shared.label_sets import LABELS_FILE

CONFIG_FILE: Final = "config.xml"
RESULT: Final = "result"
NEAR: Final = "tasks have annotations that differ by less than task.near_enough allows, which were merged"
PLACEHOLDERS: Final = 60
USUAL_SECONDS: Final = 15
"""The time for an answer with which the presets' pay was set."""
ENGLISH: Final = Language("en")


class Settings(Section):
    near_enough: Limits = setting(
        {}, "The least nearness that counts as the same answer, by the name of a control, such as {rating = 1.0}."
    )
    scored: dict[str, bool] = setting(
        {}, "Whether a control has a right answer, by its name, such as {transcript = true, confidence = false}."
    )
    writers: int = setting(1, "Where nothing is scored, how many acceptable answers an item needs.", ge=1, le=100)


class ConfigTemplate(Template):
    """Your own Label Studio labelling config: images, audio, ratings, preferences, or several at once."""

    Settings = Settings
    defaults: ClassVar[Mapping[str, Any]] = {"lease_minutes": 30} | {
        name: {} for name in ("peer_review", "own_text", "writer_gate")
    }
    answer_field = RESULT
    stock_editor = True

    def __init__(self, settings: Any, files: Mapping[str, str]) -> None:
        super().__init__(settings, files)
        if CONFIG_FILE not in files:
            raise InputError(f"The project has no {CONFIG_FILE}. Put its labelling config back under that name.")
        self._fitted = validate(Fitted, parse_toml(files.get(FITTED_FILE, ""), FITTED_FILE), FITTED_FILE).near_enough
        self.shape, self.variables, self.media = _read(files[CONFIG_FILE], CONFIG_FILE, settings, self._fitted)
        own = validate(Wording, translated_set(parse_toml(files.get(LABELS_FILE, ""), LABELS_FILE)), LABELS_FILE)
        options, scored = own.applied(self.shape.options), self.shape.has_right_answer
        first = Stage(
            RESULT, own.title, self.shape, options, own.guidance, scored, None if scored else settings.writers
        )
        self.stages = [first] if scored else [first, review_stage(self.shape, own.guidance)]
        controls = [*self.shape.controls, *details_of(self.shape.controls[0])]
        self._free = [control for control in controls if not control.has_right_answer]
        self._for_manager = first  # gold and adjudications need no rationale, even if workers must give one
        if scored and (required := {control.name for control in self._free if control.tag.flag("required")}):
            xml = optional(files[CONFIG_FILE], required)
            self._for_manager = replace(first, shape=_read(xml, CONFIG_FILE, settings, self._fitted)[0])
        self.can_relabel = scored
        self.columns = ("id", *self.variables.names)

    @classmethod
    def starter_files(cls, label_set: str | None) -> dict[str, str]:
        """Start from the path of an XML file, or from one of the samples."""
        if label_set and label_set not in samples.SAMPLES:
            if not Path(label_set).is_file():
                raise InputError(
                    f"{label_set} is neither a file nor a sample. Those are: {', '.join(samples.SAMPLES)}."
                )
            return cls.starter_files_for(read_text(Path(label_set)), label_set)
        return samples.SAMPLES[label_set or samples.DEFAULT].files(CONFIG_FILE)

    @classmethod
    def starter_files_for(cls, xml: str, name: str = "The config") -> dict[str, str]:
        """Write the files of a new project that has this config and no gold, or raise InputError."""
        shape, *_ = _read(xml, name, Settings(), {})
        return {CONFIG_FILE: xml, LABELS_FILE: blank_wording(shape.options), "tutorial.toml": "", "gold.jsonl": ""}

    @classmethod
    def label_sets(cls) -> list[str]:
        return list(samples.SAMPLES)

    @classmethod
    def sample(cls, label_set: str | None) -> Iterable[Record]:
        if label_set and label_set not in samples.SAMPLES:
            raise InputError(f"{label_set} has no sample items. Those that do are: {', '.join(samples.SAMPLES)}.")
        return samples.SAMPLES[label_set or samples.DEFAULT].items()

    def placeholders(self) -> Iterable[Record]:
        return (placeholder(self.shape.root, number) for number in range(1, PLACEHOLDERS + 1))

    def summary(self) -> list[str]:
        free = [control.name for control in self._free]
        lines = [f"An item has: {', '.join(self.columns)}. Gold also has `{RESULT}`, a Label Studio result list."]
        if not self.shape.has_right_answer:
            lines.append("Nothing here has one right answer, so other workers check each answer.")
        elif free:
            lines.append(f"Kept, but not scored or merged: {', '.join(free)}. The setting task.scored changes that.")
        asked = [self.shape.controls[place] for place in self.shape.scored] or self.shape.controls
        seconds = sum(one.seconds for one in self.shape.controls if one in asked or one.tag.flag("required"))
        if seconds > USUAL_SECONDS:
            lines.append(
                f"An answer may take {seconds:.0f} seconds, besides the item itself: set pay.batch_cents to suit."
            )
        return lines

    def fit_labels(self, files: Mapping[str, str], intent: LabelIntent, begun: bool) -> Mapping[str, str]:
        """Make a change that only labels.toml speaks of in the config too, and give each new label an entry."""
        xml = files.get(CONFIG_FILE, "")
        if xml == self.shape.labelling_config and intent != LabelIntent():
            xml = relabelling.with_labels_changed(self.shape, intent)
        shape = _read(xml, CONFIG_FILE, self.settings.model_copy(update={"near_enough": {}, "scored": {}}), {})[0]
        if begun:
            relabelling.require_other_choices_kept(self.shape, shape)
        before, after = ([option.name for option in one.options] for one in (self.shape, shape))
        wording = relabelling.with_definitions_for(files.get(LABELS_FILE, ""), before, after, intent)
        return {CONFIG_FILE: xml, LABELS_FILE: wording}

    def question(self, record: Record) -> Stage:
        return self.stages[-1] if self._is_under_review(record) else self._for_manager

    # Items and gold

    def read(self, path: Path, columns: Mapping[str, str]) -> Iterator[Row]:
        """Read a table, JSON Lines, or Label Studio's JSON, whose ground truth or agreed annotations are the answer."""
        for row, results in self._rows(path, columns):
            yield row if results is None or RESULT in row.fields else self._agreed(row, results)

    def learn_from_gold(self, paths: Sequence[Path], columns: Mapping[str, str]) -> Mapping[str, str]:
        """Fit how near is near enough to the tasks that have several annotations."""
        rows = (pair for path in paths for pair in self._rows(path, columns))
        answers = [self._answers(row.fields, results) for row, results in rows if results and len(results) > 1]
        if not (answers and (limits := fit(Composite(self.shape.labelling_config, {}, self.settings.scored), answers))):
            return {}
        heading = "# Fitted from how experts agree in imported gold. The setting task.near_enough goes before it.\n"
        return {FITTED_FILE: heading + tomlkit.dumps({"near_enough": self._fitted | limits})}

    def _rows(self, path: Path, columns: Mapping[str, str]) -> Iterator[tuple[Row, list[Any] | None]]:
        """Give each row and, if it is a Label Studio task, its annotations' results."""
        known = (*self.columns, RESULT, "explanation", *(control.name for control in self.shape.controls))
        for row in read_rows(path, known, columns):
            is_task = isinstance(row.fields, dict) and isinstance(row.fields.get("data"), dict)
            if is_task and ("data" not in self.variables.names or "data" in row.fields["data"]):
                fields, results = from_studio(row.fields)
                fields |= {name: fields[column] for name, column in columns.items() if column in fields}
                yield row._replace(fields=fields, notes=(MERGED_SPLIT,) * is_merged_split(row.fields)), results
            else:
                yield row, None

    def _agreed(self, row: Row, results: Sequence[Any]) -> Row:
        """Give a task the answer of all its annotators. One whose annotation is no answer disagrees with the rest."""
        if not results:
            return row._replace(no_answer="tasks have no annotation")
        is_compared = len(results) > 1 and self.shape.has_right_answer
        if not (is_compared and (answers := self._answers(row.fields, results))):
            return row._replace(fields=row.fields | {RESULT: results[0]})  # an import of gold names any fault in it
        shape = self._for_manager.shape
        if len(answers) < len(results) or (result := shape.unanimous(answers)) is None:
            return row._replace(no_answer="tasks have annotations that disagree, and no one ground truth")
        differs = any(shape.nearness(answers[0], other) < 1 for other in answers[1:])
        return row._replace(fields=row.fields | {RESULT: result}, notes=(*row.notes, NEAR) if differs else row.notes)

    def _answers(self, fields: Record, results: Sequence[Any]) -> list[Answer]:
        """Check a task's results, leaving out any that is no answer."""
        answers = []
        for result in results:
            with suppress(ValueError, AnswerError):
                answers.append(self._answer(result, self.parse(fields)))
        return answers

    def parse(self, fields: Record) -> Record:
        record = self.variables.checked(fields)
        if self._is_under_review(record):
            record[WRITTEN] = self._answer(record[WRITTEN], record)
        return record

    def parse_gold(self, fields: Record) -> Record:
        """Read the answer from `result`, or from columns that are named after the controls.

        Where nothing is scored, gold is for the reviewers: an answer that is acceptable, unless `verdict` says not.
        """
        record = self.parse({name: value for name, value in fields.items() if value != "" or name != WRITTEN})
        given = record.get(RESULT)
        if self._is_under_review(record):
            is_verdict = isinstance(given, list) and given != record[WRITTEN]  # as the console gives it
            return self._with_verdict(record, record[WRITTEN], given if is_verdict else record.get(VERDICT))
        if given in (None, ""):
            columns = {name: value for name, value in record.items() if name not in self.variables.names}
            if not (given := self.shape.from_columns(columns, record)):
                names = ", ".join(f"`{control.name}`" for control in self.shape.controls)
                raise ValueError(
                    f"it has no `{RESULT}` field, nor one named after a control ({names}), so its answer is not known"
                )
        answer = self._answer(given, record)
        return (
            record | {RESULT: answer}
            if self.shape.has_right_answer
            else self._with_verdict(record, answer, record.get(VERDICT))
        )

    def _answer(self, value: object, record: Record) -> Answer:
        data, stage = self._shown(record), self._for_manager
        if isinstance(value, str | int | float):
            value = stage.shape.from_cell(str(value), stage.options, data)
        return stage.shape.clean(value, stage.names, data)

    def _with_verdict(self, record: Record, written: Answer, verdict: object) -> Record:
        shape = self.stages[-1].shape
        (name,) = shape.labels(shape.clean(verdict or FITS.name, (), record))
        return record | {WRITTEN: written, RESULT: written, VERDICT: name}

    def _is_under_review(self, record: Record) -> bool:
        return WRITTEN in record and not self.shape.has_right_answer

    # What workers see

    def content(self, record: Record) -> Record:
        with speaking(ENGLISH):  # an item is known by its content, whoever reads it
            return self._worded(record)

    def view(self, record: Record, stage: Stage) -> Record:
        return self._worded(record)

    def _worded(self, record: Record) -> Record:
        shown = self._shown(record)
        if self._is_under_review(record):
            shown[WRITTEN] = "\n".join(self.shape.describe_parts(record[WRITTEN], (), shown))
        return shown

    def _shown(self, record: Record) -> Record:
        return self.media.keyed(self.variables.picked(record), record)

    def text(self, shown: Record) -> str:
        return self.variables.words(shown) + (f"\n\n{shown[WRITTEN]}" if self._is_under_review(shown) else "")

    def place(self, record: Record) -> Sequence[str]:
        return (self.question(record).name,)

    # Labels

    def expected(self, record: Record, stage: Stage) -> Answer:
        if self.shape.has_right_answer:
            return record[RESULT]
        return stage.shape.clean(record[VERDICT], (), record) if stage.checked else None

    def verdict(self, gold: Record) -> Record | None:
        return {RESULT: gold[RESULT]} | ({VERDICT: gold[VERDICT]} if self._is_under_review(gold) else {})

    def label(self, record: Record, tasks: Sequence[Task]) -> Record | None:
        if self._is_under_review(record):
            return self.verdict(self._with_verdict(record, record[WRITTEN], tasks[-1].label))
        return super().label(record, tasks)

    def keeps(self, labelled: Record) -> bool:
        return self.shape.has_right_answer or labelled.get(VERDICT) == FITS.name


def _read(
    xml: str, name: str, settings: Settings, fitted: Mapping[str, float]
) -> tuple[Composite, Variables, MediaFields]:
    try:
        names = {tag.name for tag in parse(xml).walk()} if fitted else set()  # the config may have changed since
        limits = {control: limit for control, limit in fitted.items() if control in names} | settings.near_enough
        shape = Composite(xml, limits, settings.scored)
        found, media = Variables(shape.root), MediaFields.of_config(shape.root)
        for taken in (RESULT, "explanation", *([] if shape.has_right_answer else [WRITTEN, VERDICT])):
            if taken in found.tags:
                raise found.tags[taken].fault(
                    f"gold and labels use the field `{taken}`. Give the variable another name."
                )
    except InputError as error:
        raise InputError(f"{name}, {error}") from error
    return shape, found, media
