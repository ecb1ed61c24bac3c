"""Finds the same item, and the same worker, in several files.

Label Studio numbers tasks and people afresh in each project and on each server. So a task is known by its content, and
an annotator's number stands for one person only where the files do not show two.
"""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Final

import polars as pl

from gated import InputError, advice
from gi_plugins.votes.rows import Rows

UPLOADED: Final = r"^/data/upload/\d+/[0-9a-f]{8}-"
"""What Label Studio puts before the name of a file that is uploaded."""
STAMPS: Final = ("annotation_id", "created_at", "updated_at")


def with_workers(parts: Sequence[Rows]) -> list[Rows]:
    """Take each file for one worker, if none names its workers."""
    if not (nameless := [part for part in parts if "worker" not in part.frame]):
        return list(parts)
    if len(nameless) < len(parts):
        raise InputError(f"{nameless[0].name} has no worker column, and other files have one. Give it to all.")
    stems = [Path(part.name).stem for part in parts]
    names = stems if len(set(stems)) == len(parts) else [part.name for part in parts]
    note = "No file has a worker column, so each file is one worker."
    return [
        replace(part, frame=part.frame.with_columns(worker=pl.lit(name)), notes=[*part.notes, note])
        for part, name in zip(parts, names, strict=True)
    ]


def with_shared_items(parts: Sequence[Rows]) -> list[Rows]:
    """Rename the items of later parts so that one id is one task. The first part keeps its ids.

    :raises InputError: if other tables give one id to different texts.
    """
    exports = [part for part in parts if part.tasks is not None]
    _require_same_texts([part for part in parts if part.tasks is None or part is exports[0]])
    if len(exports) < 2:
        return list(parts)
    tasks = [part.tasks for part in exports if part.tasks is not None]
    columns = _identifying(tasks, any(part.flat for part in exports))
    if not columns:
        raise InputError(
            f"The tasks of {' and '.join(part.name for part in exports)} have no field in common, so nothing says "
            "which are the same. "
            + advice(command="If their numbers do, add --column item=id.", console="Give them one, such as an id.")
        )
    ids: dict[object, str] = {}
    taken: set[str] = set()
    renamed = {}
    for part, table in zip(exports, tasks, strict=True):
        names, repeats = {}, Counter[object]()
        for number, content in zip(table["item"], _contents(table, columns).iter_rows(), strict=True):
            repeats[content] += 1
            if (key := (content, repeats[content])) not in ids:
                ids[key] = _unused(number, part, taken)
            names[number] = ids[key]
        renamed[id(part)] = _renamed(part, "item", names, "tasks are matched by their content, not their number")
    return [renamed.get(id(part), part) for part in parts]


def with_own_annotators(parts: Sequence[Rows]) -> list[Rows]:
    """Tell apart the people who have one id in different exports, and keep the newest copy of each annotation."""
    parts = list(parts)
    exports = [n for n, part in enumerate(parts) if STAMPS[0] in part.frame]
    taken = {worker for n in exports for worker in parts[n].frame["worker"]}
    for first, second in itertools.combinations(exports, 2):
        both = parts[first].frame.join(parts[second].frame, on=["item", "worker"])
        same = _equal("annotation_id") & _equal("created_at") & (_equal("label") | ~_equal("updated_at"))
        others = sorted(set(both.filter(~same)["worker"]))
        names = {worker: _unused(worker, parts[second], taken) for worker in others}
        parts[second] = _renamed(parts[second], "worker", names, "annotators only share an id with another file's")
        copies = both.filter(~pl.col("worker").is_in(others))
        newer = (pl.col("updated_at") < pl.col("updated_at_right")).fill_null(False)
        for number, older in ((first, newer), (second, ~newer)):
            frame = parts[number].frame.join(copies.filter(older), on=["item", "worker"], how="anti")
            parts[number] = replace(parts[number], frame=frame)
    return parts


def _identifying(tasks: Sequence[pl.DataFrame], flat: bool) -> list[str]:
    """Choose the fields by which tasks are matched.

    A flat export does not say which columns are a task's and which are answers. So those whose values the files share
    most are taken, until they tell every task from the others.
    """
    common = [name for name in tasks[0].columns if name != "item" and all(name in table for table in tasks)]
    if not flat:
        return common
    everything = pl.concat(_contents(table, common).with_columns(_file=n) for n, table in enumerate(tasks))

    def worth(name: str) -> tuple[bool, int, int]:
        files = everything.group_by(name).agg(pl.col("_file").n_unique())["_file"]
        return name == "text", int((files > 1).sum()), len(files)

    common.sort(key=worth, reverse=True)
    enough = (n for n in range(1, len(common)) if everything.select("_file", *common[:n]).is_unique().all())
    return common[: next(enough, len(common))]


def _contents(tasks: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    return tasks.select(pl.col(name).cast(pl.String).str.strip_chars().str.replace(UPLOADED, "") for name in columns)


def _require_same_texts(parts: Sequence[Rows]) -> None:
    texts = [
        (part.name, part.frame.select(pl.col("item").cast(pl.String), pl.col("text").str.replace_all(r"\W", "")))
        for part in (parts if len(parts) > 1 else ())
        if part.frame.schema.get("text") == pl.String
    ]
    for (one, ours), (other, theirs) in itertools.combinations(texts, 2):
        both = ours.drop_nulls().unique().join(theirs.drop_nulls().unique(), on="item")
        if (clash := both.filter(~_equal("text").any().over("item"))).height:
            raise InputError(
                f"The item {clash['item'].min()!r} is one text in {one} and another in {other}. Give the items ids "
                f"that differ{advice(command=', or match them by their text with --column item=text', console='')}."
            )


def _equal(name: str) -> pl.Expr:
    return pl.col(name).eq_missing(pl.col(f"{name}_right"))


def _unused(name: str, part: Rows, taken: set[str]) -> str:
    """Take an id, with the file's name before it if it is in use."""
    while name in taken:
        name = f"{Path(part.name).stem}:{name}"
    taken.add(name)
    return name


def _renamed(part: Rows, column: str, names: dict[str, str], why: str) -> Rows:
    names = {old: new for old, new in names.items() if old != new}
    if not names:
        return part

    def rename(frame: pl.DataFrame | None) -> pl.DataFrame | None:
        return frame.with_columns(pl.col(column).replace(names)) if frame is not None and column in frame else frame

    old, new = next(iter(names.items()))
    return replace(
        part,
        frame=part.frame.with_columns(pl.col(column).replace(names)),
        gold=rename(part.gold),
        tasks=rename(part.tasks),
        notes=[*part.notes, f"{part.name}: {len(names):,} {why}, so its {old} is called {new}."],
    )
