"""Turns a file, a DataFrame or arrays into rows of item, worker and label, with any known labels that it holds."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Final

import numpy as np
import polars as pl

from gated import NO_ANSWER, InputError, spelling, status_words
from gi_plugins.votes import documents, joining, layouts, studio, studio_results, wide, wrapped
from gi_plugins.votes.files import EMPTY, ROW, read_table, spelled
from gi_plugins.votes.normalising import each_distinct, normalised_ids, normalised_labels, tidied
from gi_plugins.votes.rows import Rows
from gi_plugins.votes.table import NONE, OPEN_ABOVE, SEPARATOR

VOTE: Final = ("item", "worker", "label")
KNOWN: Final = ("item", "label")
WRITTEN: Final = [spelling(name) for name in ("text", "transcript", "transcription")]
NO_VOTE: Final = [*NO_ANSWER.items(), ("partial", "rows rule on only some of their spans")]


def read_all(source: Any, columns: Mapping[str, str], **options: Any) -> Rows:
    """Read votes from one source, or from several files as if they were one. `options` are those of `read`."""
    if not (isinstance(source, list | tuple) and source and isinstance(source[0], str | os.PathLike)):
        return read(source, columns, **options)
    parts = read_each(source, columns, **options)
    if len(parts) == 1:
        return parts[0]
    if len({"question" in part.frame.columns for part in parts}) > 1:
        raise InputError("Only some of the files have a question column. Give it to all, or aggregate them apart.")

    def joined(frames: Sequence[pl.DataFrame | None]) -> pl.DataFrame | None:
        present = [frame for frame in frames if frame is not None]
        return pl.concat(present, how="diagonal_relaxed") if present else None

    frame, tasks = pl.concat([part.frame for part in parts], how="diagonal_relaxed"), joined([p.tasks for p in parts])
    spans = any(part.spans for part in parts)
    # One file alone may not show that its labels are numbers.
    if not spans and not parts[0].whole and not options.get("written") and frame["label"].dtype == pl.String:
        frame = frame.with_columns(normalised_labels(frame["label"])).drop_nulls("label")
    return Rows(
        frame,
        ", ".join(part.name for part in parts),
        spans,
        joined([part.gold for part in parts]),
        list(dict.fromkeys(note for part in parts for note in part.notes)),
        None if tasks is None else tasks.unique("item", keep="first", maintain_order=True),
        any(part.flat for part in parts),
        parts[0].whole,
    )


def read_each(paths: Sequence[Any], columns: Mapping[str, str], **options: Any) -> list[Rows]:
    """Read files so that one id is one item, and one name one worker, in them all. `options` are those of `read`."""
    parts = [read(path, columns, worker_optional=len(paths) > 1, **options) for path in paths]
    if options.get("whole") is None and len({part.whole for part in parts}) > 1:
        return read_each(paths, columns, **{**options, "whole": True})
    if len({part.whole for part in parts}) > 1:
        other = next(part.name for part in parts if not part.whole)
        raise InputError(f"{other} has no Label Studio results, and other files have. Give it by itself.")
    return joining.with_own_annotators(joining.with_shared_items(joining.with_workers(parts)))


def read(
    source: Any,
    columns: Mapping[str, str],
    needed: Sequence[str] = VOTE,
    *,
    own_ids: bool = False,
    worker_optional: bool = False,
    options: Collection[str] = (),
    whole: bool | None = False,
    written: bool = False,
) -> Rows:
    """Read votes or, if only KNOWN is `needed`, an expert's labels.

    :param source: a path, a pandas or polars DataFrame, a mapping of columns, or rows in the order of `needed`.
    :param columns: maps a field to the column that holds it, where its name is not a usual one.
    :param own_ids: prefer the ids that items had before a platform gave them its own.
    :param worker_optional: take a table that does not name its worker.
    :param options: labels that are known to be meant as they are spelled.
    :param whole: take the whole result of a Label Studio annotation as its label. With None, only where the file has
        more than one plain question.
    :param written: take each label as a text, in which nothing has a special meaning.
    """
    if isinstance(source, str | os.PathLike):
        name, cells = str(source), _file(Path(source), columns)
    else:
        name, cells = "The table", _frame(source, needed).with_row_index(ROW, 1)
    layout = layouts.layout_of(cells)
    if own_ids and layout is not layouts.PLAIN and layout.own_id in cells.columns:
        columns = {"item": layout.own_id, **columns}
    results = None
    if layout is layouts.STUDIO and whole is not False and (whole or not columns.get("question")):
        results = studio_results.with_results(cells, columns.get("label", ""), bool(whole))
    elif layout is layouts.OUR_ANSWERS and whole is not False and "label" not in columns:
        results = studio_results.with_own_results(cells)
    if results is not None:
        cells, columns = results, {**columns, "label": studio_results.WHOLE}
    cells = _with_inner_columns(cells, layout, columns.get("label", ""))
    found = layouts.find_columns(cells, layout, columns, name)
    notes = []
    if written and "label" not in found and (texts := [one for one in cells.columns if spelling(one) in WRITTEN]):
        found = {field: one for field, one in found.items() if field != "text"}
        found["label"] = layouts.only("label", texts, cells, name)
    if "worker" in needed and "label" not in columns and (long := wide.lengthened(cells, found)):
        cells, found = long[0], {field: field for field in layouts.FIELDS if field in long[0]}
        notes.append(long[1])
    for field in needed:
        if field not in found and not (field == "worker" and worker_optional):
            layouts.only(field, [], cells, name)
    if layout is layouts.OUR_ANSWERS and "question" in found and cells[found["question"]].n_unique() == 1:
        del found["question"]

    cells = _counted(cells, found, notes)
    as_given = results is not None or (written and layout is layouts.PLAIN)
    answers = tidied(cells[found["label"]]) if as_given else _answers(cells, layout, found["label"], name)
    if (layout.not_answers and "label" not in columns) or answers.name != found["label"]:
        notes.insert(0, f"The labels are from the column {answers.name}.")
    ids = {
        ours: normalised_ids(tidied(cells[theirs])) for ours, theirs in found.items() if ours not in ("label", "text")
    }
    frame = cells.select(ROW, *_carried(cells, layout, found), **ids, label=answers)
    if results is not None and "id" in cells:
        frame = frame.with_columns((studio.origin(name, "") + cells["id"].cast(pl.String)).alias(studio.ORIGIN))
    frame, spans = _complete(frame, found, name), False
    if results is None and not written:
        frame, spans = _labelled(frame, layout, options)
    if blank := frame["label"].null_count():
        notes.append(f"{blank:,} rows do not count, because they have no label.")
    frame = frame.drop_nulls("label")
    if frame.is_empty():
        raise InputError(" ".join([f"{name} has no labels.", *notes]))
    if "question" in found and "question" not in columns and _only_describes(frame):
        notes.append("The question column is left out, because it only describes each item.")
        frame = frame.drop("question")
    rows = Rows(frame, name, spans, _gold(cells, frame, layout, found["label"]), notes, whole=results is not None)
    numbered_by_studio = layout is layouts.STUDIO and "item" not in columns
    return _with_tasks(rows, cells, found) if numbered_by_studio else rows


def _with_inner_columns(cells: pl.DataFrame, layout: layouts.Layout, label: str) -> pl.DataFrame:
    """Add a column for each of MTurk's groups of boxes, and for the field of a wrapped answer that the user names."""
    if label not in cells and (outer := [name for name in cells.columns if label.startswith(f"{name}.")]):
        return cells.with_columns(wrapped.unwrapped(tidied(cells[outer[0]])))
    return wrapped.with_boxes_joined(cells) if layout is layouts.MTURK else cells


def _counted(cells: pl.DataFrame, found: Mapping[str, str], notes: list[str]) -> pl.DataFrame:
    """Leave out the rows that any status column takes out of the count."""
    for column in (name for name in cells.columns if name not in (*found.values(), documents.STATUS)):
        if words := status_words(column):
            statuses = cells[column].cast(pl.String).str.strip_chars().str.to_lowercase()
            if void := [status for status in statuses.unique().drop_nulls().sort() if spelling(status) in words]:
                counted = ~statuses.is_in(void).fill_null(False)
                notes.append(f"{(~counted).sum():,} rows do not count, because their {column} is {' or '.join(void)}.")
                cells = cells.filter(counted)
    for status, why in NO_VOTE if documents.STATUS in cells else ():
        if count := cells[documents.STATUS].eq_missing(status).sum():
            notes.append(f"{count:,} {why}, and do not count.")
            cells = cells.filter(pl.col(documents.STATUS).ne_missing(status))
    return cells


def _answers(cells: pl.DataFrame, layout: layouts.Layout, column: str, name: str) -> pl.Series:
    """Read the label column, with `|` between several choices however the platform lists or wraps them."""
    answers = tidied(cells[column])
    if answers.dtype != pl.String:
        return answers
    if layout is layouts.STUDIO:
        return each_distinct(answers, lambda cell: spelled(studio.answer(column, wrapped.structure(cell))))
    if layout is layouts.CROWDFLOWER:
        answers = answers.str.replace_all(r"\s*\n\s*", SEPARATOR).str.replace_all(r"\]\s+\[", "]|[")
    fields = {field.name: field for field in wrapped.unwrapped(answers)}
    return tidied(fields[layouts.only("label", layouts.without_comments(list(fields)), cells, name)])


def _carried(cells: pl.DataFrame, layout: layouts.Layout, found: Mapping[str, str]) -> list[pl.Expr]:
    """Pick the columns that go with a vote as they are: its text, its arrows, and what tells its copies apart."""
    carried = [pl.col(found["text"]).alias("text")] if "text" in found else []
    carried += [pl.col(studio.ARROWS)] * (studio.ARROWS in cells)
    if layout is layouts.STUDIO:
        carried += [
            (pl.col(name) if name in cells else pl.lit(None)).cast(pl.String).alias(name)
            for name in (*joining.STAMPS, "ground_truth")
        ]
    return carried


def _labelled(frame: pl.DataFrame, layout: layouts.Layout, options: Collection[str]) -> tuple[pl.DataFrame, bool]:
    """Normalise the labels, and say whether they are spans."""
    label, spans = frame["label"], False
    if label.dtype == pl.String:
        spans = bool(label.str.contains(r'^\[\s*\{.*"start"').any())
        if spans or layout is layouts.OUR_ANSWERS or label.str.contains(SEPARATOR, literal=True).any():
            label = label.fill_null(EMPTY)
        frame = frame.with_columns(label if spans else normalised_labels(label.replace(EMPTY, NONE), options))
    return frame, spans


def _with_tasks(rows: Rows, cells: pl.DataFrame, found: Mapping[str, str]) -> Rows:
    """Add the fields of Label Studio's tasks, by which they are known in another export."""
    nested = [name for name in cells.columns if name.startswith("data.")]
    flat = [
        name for name in cells.columns if not re.match(rf"\0|{layouts.STUDIO_OWN}", name) and name != found["label"]
    ]
    fields = {name.removeprefix("data."): name for name in nested or flat if name != "data.item"}
    tasks = (
        cells.select(item=tidied(cells[found["item"]]), **fields)
        .unique("item", keep="first")
        .sort(pl.col("item").cast(pl.Int64, strict=False))
    )
    return replace(rows, tasks=tasks, flat=not nested)


def _file(path: Path, columns: Mapping[str, str]) -> pl.DataFrame:
    try:
        return read_table(path, [*layouts.HEADER_NAMES, *filter(None, columns.values())])
    except InputError:
        with suppress(InputError):  # a wide table's header may have none of those names
            return read_table(path, wide.HEADER_NAMES)
        raise


def _frame(source: Any, needed: Sequence[str]) -> pl.DataFrame:
    try:
        if isinstance(source, Mapping):
            return pl.DataFrame([pl.Series(name, values) for name, values in source.items()])
        if hasattr(source, "iloc"):  # pandas, which polars converts only through pyarrow
            return pl.DataFrame({str(n): one.to_numpy(object, na_value=None).tolist() for n, one in source.items()})
        if hasattr(source, "columns"):
            return pl.DataFrame(source)
        columns = source.T if isinstance(source, np.ndarray) else zip(*source, strict=True)
        return pl.DataFrame([pl.Series(name, values) for name, values in zip(needed, columns, strict=True)])
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"The table cannot be read ({str(error).splitlines()[0]}). Give a DataFrame, a mapping of columns or "
            f"rows of {', '.join(needed)}, with values of one type in each column."
        ) from error


def _is(cells: pl.DataFrame, column: str, value: str) -> pl.Series:
    return cells[column].cast(pl.String).str.strip_chars().str.to_lowercase().eq_missing(value)


def _complete(frame: pl.DataFrame, found: Mapping[str, str], name: str) -> pl.DataFrame:
    """Drop empty rows and repeats of the header, and refuse a row that does not say whose vote it is, or on what."""
    keys = [key for key in ("item", "worker", "question") if key in found]
    headers = pl.all_horizontal(pl.col(key).cast(pl.String).eq_missing(found[key]) for key in KNOWN)
    frame = frame.filter(~headers, pl.any_horizontal(pl.col(*found).is_not_null()))
    for key in keys:
        if frame[key].has_nulls():
            row = frame.filter(pl.col(key).is_null())[ROW][0]
            raise InputError(f"{name}, row {row}: its {found[key]} is empty. Fill it in, or delete the row.")
    return frame


def _only_describes(frame: pl.DataFrame) -> bool:
    """Say whether there are very many questions and one to each item, as when the column holds the item's text."""
    return (
        frame["question"].n_unique() > OPEN_ABOVE and frame.n_unique(["item", "question"]) == frame["item"].n_unique()
    )


def _gold(cells: pl.DataFrame, frame: pl.DataFrame, layout: layouts.Layout, answer: str) -> pl.DataFrame | None:
    """Find CrowdFlower's test questions that have one right answer, and Label Studio's ground truth."""
    if layout is layouts.CROWDFLOWER and {"_golden", f"{answer}_gold"} <= set(cells.columns):
        tests = cells.filter(_is(cells, "_golden", "true")).select(ROW, label=f"{answer}_gold")
        tests = tests.filter(pl.col("label").cast(pl.String).str.contains(r"^[^\n]+$"))
        gold = frame.drop("label").join(tests.with_columns(normalised_labels(tidied(tests["label"]))), on=ROW)
    elif layout is layouts.STUDIO and "ground_truth" in cells.columns:
        gold = frame.filter(_is(frame, "ground_truth", "true"))
    else:
        return None
    gold = gold.filter(pl.col("label").n_unique().over("item") == 1)
    return gold if gold.height else None
