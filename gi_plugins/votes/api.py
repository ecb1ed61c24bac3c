"""Votes in, labels out: from a file, a DataFrame or arrays."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import orjson
import polars as pl

from gated import InputError, Record, load
from gi_plugins.votes import joining, reading, studio
from gi_plugins.votes.kinds import CHOICE, Kind, kind_named
from gi_plugins.votes.labelling import label
from gi_plugins.votes.rows import Rows
from gi_plugins.votes.spans import SpanLabel, SpanVotes, encode_spans, label_spans
from gi_plugins.votes.table import NONE, QuestionVotes, VoteTable, choices_in, encode


def read_votes(
    source: Any,
    *,
    gold: Any = None,
    columns: Mapping[str, str] | None = None,
    multiple: bool | None = None,
    is_open: bool | None = None,
    kind: str | None = None,
    whole: bool = False,
) -> VoteTable:
    """Read and encode votes.

    :param source: paths, a pandas or polars DataFrame, a mapping of columns, or rows of item, worker and label.
    :param gold: known labels in any of those forms less the worker, or as a mapping from item to label.
    :param columns: maps item, worker, label, question or text to its column, where the name is not a usual one.
    :param multiple: whether a label is several choices. By default, if any has a `|`.
    :param is_open: whether labels are written freely. By default, if there are more than 200.
    :param kind: choice, ordinal, number or text. By default it is choice, or that of each control of an export.
    :param whole: read a Label Studio export by its controls, even if it is one plain question.
    :raises InputError: if a column is missing or ambiguous, or a row cannot be used.
    """
    graded = kind_named(kind)
    if graded and multiple:
        raise InputError(f"Only choices can be multiple, and these labels are of the kind {kind}.")
    rows, right = _rows(source, gold, columns, kind, whole)
    known = None if right is None else right.frame
    notes = rows.notes
    if gold is None and known is not None:
        notes = [*notes, f"{known['item'].n_unique():,} items have a known answer in the file, which is their label."]
    if rows.whole:
        from gi_plugins.votes.studio_controls import MAIN, Export

        export = Export(replace(rows, notes=notes), right)
        if whole or not export.has_main:
            return export.table(multiple, is_open)
        main = read_votes(source, gold=gold, columns=columns, multiple=multiple, is_open=is_open, kind=CHOICE)
        rest = export.table()
        others = [one for one in rest.questions if one.name != MAIN]
        return replace(main, beside=replace(rest, questions=others) if others else None)
    if rows.spans and graded:
        raise InputError(f"The labels are spans, and not of the kind {kind}.")
    if rows.spans:
        return VoteTable([], notes, _spans(rows.frame, known), _arrows(rows.frame, known), rows.items_only())
    frame = rows.frame.select(name for name in (*reading.VOTE, "question") if name in rows.frame.columns)
    table = encode(frame, known, multiple=False if graded else multiple, is_open=kind == "text" or is_open)
    return VoteTable(
        [replace(one, kind=graded) for one in table.questions], notes + table.notes, source=rows.items_only()
    )


def read_plain(source: Any, options: Mapping[str, Any]) -> tuple[Rows, Mapping[str | None, Kind | None]]:
    """Read votes and gold as `read_votes` does with these options, but leave them as rows.

    :return: those, and the kind of each control of an export by its question. That is None if there is only one.
    """
    rows, right = _rows(source, options.get("gold"), options.get("columns"), options.get("kind"), False)
    if not rows.whole:
        return replace(rows, gold=None if right is None else right.frame), {}
    from gi_plugins.votes.studio_controls import Export

    export = Export(rows, right)
    kinds = {name if len(export.columns) > 1 else None: column.kind for name, column in export.columns.items()}
    return replace(rows, frame=export.split(rows), gold=None if right is None else export.split(right)), kinds


def _rows(
    source: Any, gold: Any, columns: Mapping[str, str] | None, kind: str | None, whole: bool
) -> tuple[Rows, Rows | None]:
    """Read the votes, and the known labels: those that are given, or else those in the file."""
    rows = reading.read_all(source, columns or {}, whole=whole or (False if kind else None), written=kind == "text")
    if gold is not None:
        return rows, _known_rows(gold, rows, kind == "text")
    return rows, None if rows.gold is None else replace(rows, frame=rows.gold)


def read_known(source: Any, votes: Rows | None = None) -> pl.DataFrame:
    """Read gold or an expert's labels. With `votes`, Label Studio's tasks get the ids that they have there."""
    return _known_rows(source, votes).frame


def read_expert(source: Any, table: VoteTable) -> pl.DataFrame:
    """Read an expert's labels on a table's items, written as its votes are."""
    written = not table.export and any(one.kind and one.kind.name == "text" for one in table.questions)
    rows = _known_rows(source, table.source, written=written)
    return table.export.split(rows) if table.export else rows.frame


def _known_rows(source: Any, votes: Rows | None, written: bool = False) -> Rows:
    if isinstance(source, Mapping) and not {"item", "label"} <= source.keys():
        source = list(source.items())
    known = reading.read(source, {}, reading.KNOWN, whole=bool(votes and votes.whole), written=written)
    return known if votes is None else joining.with_shared_items([votes, known])[1]


def aggregate(votes: Any, method: str = "auto", *, soft: bool = False, **options: Any) -> pl.DataFrame:
    """Give each item's label, confidence and tie, in a polars DataFrame.

    :param votes: a VoteTable, or whatever `read_votes` takes with these `options`.
    :param soft: add the column `soft_label`, with each choice's probability.
    """
    aggregator = load("aggregators", method)
    table = votes if isinstance(votes, VoteTable) else read_votes(votes, **options)
    if table.spans:
        frame = _span_frame(label_spans(table.spans, aggregator), soft)
        frame = frame.with_columns(_drawn(label(table.arrows, aggregator).frame())) if table.arrows else frame
    else:
        frame = shown(table, labelled(table, method, soft))
    if table.beside:
        others = shown(table.beside, labelled(table.beside, method))
        for question in table.beside.questions:
            found = dict(others.filter(question=question.name).select("item", "label").iter_rows())
            name = f"{question.name} (control)" if question.name in frame else question.name
            frame = frame.with_columns(pl.Series(name, [*map(found.get, frame["item"])], others["label"].dtype))
    return frame


def labelled(table: VoteTable, method: str, soft: bool = False) -> pl.DataFrame:
    """Aggregate each question, and write its labels as its votes are written."""
    aggregator, frames = load("aggregators", method), []
    for question in table.questions:
        if question.kind and (method == "auto" or not question.kind.countable):
            frame = _merged(question, question.kind, method)
            softs: Iterable[Any] = [None] * frame.height
        else:
            labels = label(question, aggregator)
            frame, softs = labels.frame(), labels.soft()
        frames.append(frame.with_columns([pl.Series("soft_label", list(softs), pl.Object)] if soft else []))
    if len({frame["label"].dtype for frame in frames}) > 1:
        frames = [frame.with_columns(pl.col("label").cast(pl.String)) for frame in frames]
    return pl.concat(frames)


def shown(table: VoteTable, labels: pl.DataFrame) -> pl.DataFrame:
    """Give the labels that are Label Studio's results, such as boxes, as lists."""
    export = table.export
    if export is None or all(column.is_bare for column in export.columns.values()):
        return labels
    names = labels.get_column("question", default=[*export.columns] * labels.height)
    pairs = ((export.columns[name], text) for name, text in zip(names, labels["label"], strict=True))
    values = [text if one.is_bare or text is None else export.as_exported(one.answer(text)) for one, text in pairs]
    return labels.with_columns(pl.Series("label", values, pl.Object))


def _merged(question: QuestionVotes, kind: Kind, method: str) -> pl.DataFrame:
    labels, confidence, tie = zip(*kind.merge(question, method), strict=True)
    named = {} if question.name is None else {"question": [question.name] * len(labels)}
    return pl.DataFrame({"item": question.items, **named, "label": labels, "confidence": confidence, "tie": tie})


def aggregate_spans(
    answers: Iterable[tuple[Any, Any, Sequence[Record]]],
    method: str = "auto",
    *,
    texts: Mapping[Any, str] | None = None,
    gold: Mapping[Any, Sequence[Record]] | None = None,
) -> dict[Any, SpanLabel]:
    """Give each item's spans, from triples of item, worker and a list of `{"start", "end", "label"}`."""
    return label_spans(encode_spans(answers, texts, gold), load("aggregators", method))


def span_lists(frame: pl.DataFrame) -> list[Any]:
    """Parse a column of labels that are JSON lists of spans."""
    try:
        return [[] if text == "none" else orjson.loads(text) for text in frame["label"]]
    except ValueError as error:
        raise InputError(f"Some labels are lists of spans and others are not ({error}). Split the file.") from error


def _spans(frame: pl.DataFrame, gold: pl.DataFrame | None) -> SpanVotes:
    if "question" in frame.columns and frame["question"].n_unique() > 1:
        raise InputError("The spans answer several questions or stages. Give each its own file.")
    return encode_spans(
        zip(frame["item"], frame["worker"], span_lists(frame), strict=True),
        dict(frame.select("item", "text").drop_nulls().iter_rows()) if "text" in frame.columns else None,
        None if gold is None else dict(zip(gold["item"], span_lists(gold), strict=True)),
    )


def _arrows(frame: pl.DataFrame, gold: pl.DataFrame | None) -> QuestionVotes | None:
    """Treat the arrows of each answer as a multiple choice among written ones."""
    if studio.ARROWS not in frame:
        return None
    arrows = pl.col(studio.ARROWS).fill_null(NONE).alias("label")
    known = gold.select("item", arrows).unique() if gold is not None and studio.ARROWS in gold else None
    votes = frame.select("item", "worker", arrows, question=pl.lit("relations"))
    known = None if known is None else known.with_columns(question=pl.lit("relations"))
    return encode(votes, known, multiple=True, is_open=True).questions[0]


def _drawn(arrows: pl.DataFrame) -> pl.Series:
    drawn = [[studio.arrow_record(one) for one in choices_in(text or "") if one != NONE] for text in arrows["label"]]
    return pl.Series("relations", drawn, pl.Object)


def _span_frame(labels: Mapping[Any, SpanLabel], soft: bool) -> pl.DataFrame:
    found = labels.values()
    columns = [
        pl.Series("item", list(labels)),
        pl.Series("label", [one.spans for one in found], pl.Object),
        pl.Series("confidence", [one.confidence for one in found]),
        pl.Series("tie", [one.tie for one in found]),
        pl.Series("soft_label", [one.soft for one in found], pl.Object),
    ]
    return pl.DataFrame(columns if soft else columns[:-1])
