"""A vote table: its questions, each with its votes encoded and the names that the numbers stand for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Final

import numpy as np
import polars as pl
from scipy import sparse

from gated import InputError
from gi_plugins.votes.encoding import UNKNOWN, Ints, Votes

if TYPE_CHECKING:
    from gi_plugins.votes.kinds import Kind
    from gi_plugins.votes.rows import Rows
    from gi_plugins.votes.spans import SpanVotes
    from gi_plugins.votes.studio_controls import Export

NONE: Final = "none"
SEPARATOR: Final = "|"
OPEN_ABOVE: Final = 200
YES_NO: Final = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


@dataclass(frozen=True)
class QuestionVotes:
    """One question's votes. `name` is None in a table without a question column, and `kind` for choices."""

    name: Any
    votes: Votes
    items: pl.Series
    workers: pl.Series
    choices: pl.Series
    kind: Kind | None = None

    @property
    def multiple(self) -> bool:
        return self.votes.picks is not None


@dataclass(frozen=True)
class VoteTable:
    """Votes ready to aggregate or measure: `questions`, or else `spans`. `notes` tell how they were read.

    `arrows` are the relations drawn between the spans. `source` tells the items in another file, such as an expert's.
    `export` is there if each question is a control of a Label Studio export. `beside` has its other controls,
    where the one named `label` is the main question.
    """

    questions: list[QuestionVotes]
    notes: list[str] = field(default_factory=list)
    spans: SpanVotes | None = None
    arrows: QuestionVotes | None = None
    source: Rows | None = None
    export: Export | None = None
    beside: VoteTable | None = None

    def known(self) -> Iterator[tuple[str, str | None]]:
        """Name each gold item and its question, as text."""
        if self.spans:
            yield from ((item, None) for item in self.spans.items.gather(self.spans.known).cast(pl.String))
        for question in self.questions:
            name = None if question.name is None else str(question.name)
            yield from ((item, name) for item in question.items.filter(question.votes.gold != UNKNOWN).cast(pl.String))


def encode(
    votes: pl.DataFrame,
    gold: pl.DataFrame | None = None,
    *,
    multiple: bool | None = None,
    is_open: bool | None = None,
    choices: Iterable[str] = (),
) -> VoteTable:
    """Encode the columns item, worker, label and perhaps question, so that the order of rows plays no part.

    :param gold: known labels, with the same columns less worker.
    :param multiple: whether a label is several choices with `|` between them. By default, if any has a `|`.
    :param is_open: whether labels are written freely. By default, if there are more than OPEN_ABOVE.
    :param choices: choices to list even if nobody picked them.
    """
    if votes.is_empty():
        raise InputError("There are no votes.")
    if gold is None:
        gold = votes.clear()
    elif ("question" in gold.columns) != ("question" in votes.columns):
        raise InputError("Only one of the votes and the known labels has a question column. Give it to both.")
    try:
        gold = gold.select(pl.col(name).cast(kind) for name, kind in votes.schema.items() if name != "worker")
    except pl.exceptions.PolarsError as error:
        raise InputError("The known labels' items or labels are not of the same type as the votes'.") from error
    known = _by_question(gold)
    questions, repeats = [], 0
    for name, rows in _by_question(votes).items():
        questions.append(_question(name, rows, known.get(name, gold.clear()), multiple, is_open, list(choices)))
        repeats += rows.height - len(questions[-1].votes.item)
    if gold.height and all((question.votes.gold == UNKNOWN).all() for question in questions):
        raise InputError(
            "No item of the gold has votes, so it says nothing of the workers. Check that its ids are the same."
        )
    note = (
        f"{repeats:,} repeated votes do not count: a worker's vote on an item is the answer that they gave most often."
    )
    return VoteTable(questions, [note] * bool(repeats) + _lookalikes(questions)[:1])


def choices_in(label: str) -> tuple[str, ...]:
    """Split a label into its choices, in one order."""
    return tuple(sorted({part.strip() for part in label.split(SEPARATOR)} - {""})) or (NONE,)


def numbered(values: pl.Series) -> tuple[Ints, pl.Series]:
    """Give each value's number, and the distinct values in their natural order: w2 comes before w10."""
    names = values.unique().sort()
    if names.dtype == pl.String:
        names = names.to_frame().sort(pl.first().str.len_bytes(), maintain_order=True).to_series()
    return positions(values, names), names


def positions(values: pl.Series, names: pl.Series) -> Ints:
    """Find the place of each value among distinct names, or UNKNOWN."""
    places = pl.DataFrame({"name": names, "place": np.arange(len(names), dtype=np.int32)})
    found = values.to_frame("name").join(places, on="name", how="left", maintain_order="left")
    return found["place"].fill_null(UNKNOWN).to_numpy()


def one_vote_each(item: Ints, worker: Ints, label: Ints) -> Ints:
    """Pick the rows that count, in the order of item and worker.

    Of a worker's answers to one item, the most frequent counts. If there is none, the worker has no vote on it.
    """
    rows = pl.DataFrame({"key": item.astype(np.int64) << 32 | worker, "label": label}).with_row_index().sort("key")
    key = rows["key"].to_numpy()
    repeated = key[1:] == key[:-1]
    if repeated.any():
        times = pl.col("times")
        answers = (
            rows.filter(np.append(repeated, False) | np.append(False, repeated))
            .group_by("key", "label")
            .agg(pl.col("index").first(), times=pl.len())
            .filter(times == times.max().over("key"))
            .filter(pl.len().over("key") == 1)
        )
        once = np.append(~repeated, True) & np.append(True, ~repeated)
        rows = rows.filter(pl.Series(once) | pl.col("index").is_in(answers["index"].implode()))
    return rows["index"].to_numpy()


def _lookalikes(questions: list[QuestionVotes]) -> list[str]:
    """Point out labels that differ only in capitals, which are still counted apart."""
    notes = []
    for question in questions:
        if question.choices.dtype == pl.String and not question.votes.open:
            folded = question.choices.str.to_lowercase()
            if alike := question.choices.filter(folded.is_duplicated()).to_list():
                notes.append(f"These labels look alike, but count as different: {', '.join(map(repr, alike[:6]))}.")
    return notes


def _by_question(rows: pl.DataFrame) -> dict[Any, pl.DataFrame]:
    if "question" not in rows.columns:
        return {None: rows}
    parts = rows.partition_by("question", as_dict=True)
    return {key[0]: parts[key] for key in sorted(parts)}


def _question(
    name: Any, rows: pl.DataFrame, gold: pl.DataFrame, multiple: bool | None, is_open: bool | None, listed: list[str]
) -> QuestionVotes:
    item, items = numbered(rows["item"])
    worker, workers = numbered(rows["worker"])
    gold = gold.filter(pl.col("item").is_in(items.implode()))
    spelled = pl.concat([rows["label"].unique(), gold["label"]]).unique().sort()
    if multiple is None:
        multiple = spelled.dtype == pl.String and bool(spelled.str.contains(SEPARATOR, literal=True).any())
    if multiple:
        meaning, choices, picks = _sets(spelled, listed)
    else:
        choices = pl.concat([spelled, pl.Series(values=listed, dtype=spelled.dtype)]).unique().sort()
        meaning, picks = positions(spelled, choices), None
    label = meaning[positions(rows["label"], spelled)]

    known = np.full(len(items), UNKNOWN, np.int32)
    gold_item, gold_label = positions(gold["item"], items), meaning[positions(gold["label"], spelled)]
    known[gold_item] = gold_label
    if (clash := known[gold_item] != gold_label).any():
        raise InputError(f"The item {items[int(gold_item[clash][0])]!r} has two known labels. Keep one.")

    kept = one_vote_each(item, worker, label)
    n_labels = len(choices) if picks is None else picks.shape[0]
    is_open = len(choices) > OPEN_ABOVE if is_open is None else is_open
    votes = Votes(item[kept], worker[kept], label[kept], len(items), len(workers), n_labels, known, picks, is_open)
    return QuestionVotes(name, votes, items, workers, choices)


def _sets(spelled: pl.Series, listed: list[str]) -> tuple[Ints, pl.Series, Any]:
    """Number the sets of choices that the labels spell, and say which choices each has."""
    sets = [choices_in(text) for text in spelled]
    numbers = {chosen: number for number, chosen in enumerate(sorted(set(sets)))}
    columns = {choice: number for number, choice in enumerate(sorted(set(listed).union(*sets)))}
    cells = np.array([(row, columns[choice]) for chosen, row in numbers.items() for choice in chosen])
    picks = sparse.csr_array((np.ones(len(cells)), tuple(cells.T)), shape=(len(numbers), len(columns)))
    return np.array([numbers[chosen] for chosen in sets], np.int32), pl.Series("label", list(columns)), picks
