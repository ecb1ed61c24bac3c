"""What `gated metrics` says about models and about shared errors: the figures, and their lines of text."""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Final

import polars as pl

from gated import InputError, Project, Record, read_rows
from gi_plugins.quality.records import votes_by_task
from gi_plugins.voters.alt_test import EPSILON, Nearness, alt_test, minus_squared_error
from gi_plugins.voters.evidence import answered
from gi_plugins.voters.groups import Group
from gi_plugins.voters.sharing import Answered, find_groups
from gi_plugins.votes import reading
from gi_plugins.votes.api import read_plain
from gi_plugins.votes.kinds import Number, kind_named
from gi_plugins.votes.table import SEPARATOR

ROLE_COLUMNS: Final = ("kind", "role")
"""A voter is a model if such a column says `model`."""

MOST_SEARCHED: Final = 1_000_000
"""A file with more votes than this is not searched for shared errors."""


def in_files(
    paths: Sequence[Path], models: Collection[str], epsilon: float | None, options: Mapping[str, Any]
) -> Record:
    """Give `alt_test` and `shared_errors` for each question in some vote files.

    :param models: the voters that are models, besides those that the files mark.
    :param options: how the votes are read, as for `read_votes`.
    """
    rows, kinds = read_plain(list(paths), options)
    if unknown := set(models).difference(rows.frame["worker"].unique().cast(pl.String)):
        raise InputError(f"{min(unknown)!r} is named as a model, but no voter in {rows.name} has that name.")
    models = {*models, *(name for path in paths for name in _marked(path, options.get("columns") or {}))}
    frame, known = _as_text(rows.frame), _known(rows.gold)
    report: Record = {"alt_test": [], "shared_errors": []}
    for (question,), part in frame.group_by("question", maintain_order=True):
        if models:
            kind = kinds.get(question) or kind_named(options.get("kind"))
            nearness, score = _scoring(part["label"], kind.name if kind else options.get("kind"))
            if kind and not isinstance(kind, Number):
                nearness, score = kind.nearness, "nearness"
            tests = alt_test(part.select("item", "worker", "label").iter_rows(), models, nearness, _or_usual(epsilon))
            report["alt_test"] += [{"question": question, "score": score} | test for test in tests]
        if part.height <= MOST_SEARCHED:
            by_item: defaultdict[str, dict[str, str]] = defaultdict(dict)
            for item, worker, label in part.select("item", "worker", "label").iter_rows():
                by_item[item][worker] = label
            questions = (Answered([*one.items()], known.get((item, question))) for item, one in by_item.items())
            report["shared_errors"] += [{"question": question} | group._asdict() for group in find_groups(questions)]
    return report


def in_project(project: Project, epsilon: float | None) -> Record:
    """Give `alt_test` and `shared_errors` for each stage. Answers are scored by their control's nearness."""
    report: Record = {"alt_test": [], "shared_errors": []}
    with project.read() as tx:
        voters = tx.workers.voters()
        names = {voter.id: voter.shown_name for voter in voters}
        models = {voter.shown_name for voter in voters if voter.role == "model"}
        for stage in (stage for stage in tx.config.stages.values() if stage.shape.has_right_answer):
            by_task = votes_by_task(tx, stage)
            own = (
                (task, names[vote.worker], vote.value)
                for task, votes in by_task.items()
                for vote in votes
                if vote.value != vote.suggestion and not stage.abstains(vote.value)
            )
            for test in alt_test(own, models, stage.shape.nearness, _or_usual(epsilon)):
                report["alt_test"].append({"question": stage.name, "score": "nearness"} | test)
            for group in find_groups(answered(tx, stage, by_task)):
                named = group._replace(voters=[names[voter] for voter in group.voters])
                report["shared_errors"].append({"question": stage.name} | named._asdict())
    return report


def lines(report: Record) -> Iterator[str]:
    """Put those figures in words."""
    for test in report["alt_test"]:
        head = f"Alternative annotator test for {test['model']}" + _on(test)
        yield _printable(f"{head}: {test.get('why') or _outcome(test)}")
    for found in report["shared_errors"]:
        group = Group(*(found[field] for field in Group._fields))
        yield _printable(f"Shared errors{_on(found)}. {group.describe(group.voters)} Agreement overrates them.")


def _outcome(test: Record) -> str:
    return (
        f"it {'passes' if test['passes'] else 'fails'}, with a winning rate of {test['winning_rate']:.2f} and an "
        f"advantage of {test['advantage']:.2f} over {test['people']} people "
        f"({test['score']}, epsilon {test['epsilon']})."
    )


def _on(entry: Record) -> str:
    return f" on {entry['question']}" if entry["question"] else ""


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _or_usual(epsilon: float | None) -> float:
    return EPSILON if epsilon is None else epsilon


def _as_text(frame: pl.DataFrame) -> pl.DataFrame:
    """Keep the columns of a vote as text, with a question for every row and each label's choices in one order."""
    question = pl.col("question") if "question" in frame else pl.lit(None)
    text = pl.col("label").cast(pl.String)
    ordered = text.str.split(SEPARATOR).list.sort().list.join(SEPARATOR)
    label = pl.when(text.str.starts_with("[{")).then(text).otherwise(ordered)  # a result list stays whole
    ids = (pl.col(name).cast(pl.String) for name in ("item", "worker") if name in frame)
    return frame.select(*ids, label, question=question.cast(pl.String))


def _known(frame: pl.DataFrame | None) -> dict[tuple[str, str | None], str]:
    known = () if frame is None else _as_text(frame).select("item", "question", "label").iter_rows()
    return {(item, question): label for item, question, label in known}


def _marked(path: Path, columns: Mapping[str, str]) -> list[str]:
    """Name the voters that a file marks as models."""
    with suppress(InputError):  # it is another tool's format, which marks none
        first = next(read_rows(path, (*reading.VOTE, *ROLE_COLUMNS)), None)
        for column in ROLE_COLUMNS if first and isinstance(first.fields, dict) else ():
            if first and column in first.fields:
                roles = reading.read(path, {**columns, "label": column}).frame
                is_model = pl.col("label").cast(pl.String).str.to_lowercase() == "model"
                return roles.filter(is_model)["worker"].cast(pl.String).unique().to_list()
    return []


def _scoring(labels: pl.Series, kind: str | None) -> tuple[Nearness, str]:
    """Score numbers by their distance, unless there are only two or they are said to be choices."""
    numbers = labels.unique().cast(pl.Float64, strict=False)
    is_scale = kind in ("ordinal", "number") or (kind is None and len(numbers) > 2)
    if is_scale and numbers.is_finite().fill_null(False).all():
        return minus_squared_error, "RMSE"
    return operator.eq, "agreement"
