"""How alike items are, from their words and from any places that are marked in them, such as a pair of entities."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Final, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gated import Record

Floats: TypeAlias = NDArray[np.float64]

# Scripts that are written without spaces go character by character.
WORD: Final = re.compile(r"[^\W_\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+|[^\s_]")
CAMEL_CASE: Final = re.compile(r"(?<=[a-z])(?=[A-Z])")
STEM: Final = 4
"""A word is cut to this many characters, so that its forms match in any language that adds endings."""

MOST_CHARACTERS: Final = 1000


class Candidate(NamedTuple):
    """An item's `text`, and its `marks`: the fields that have a `start` and an `end` in that text, by name."""

    text: str
    marks: dict[str, Record]

    @classmethod
    def of(cls, record: Record, text: str) -> Candidate:
        """Describe an item, given what workers see of it in words."""
        marks = {
            name: value
            for name, value in record.items()
            if isinstance(value, dict) and all(isinstance(value.get(edge), int) for edge in ("start", "end"))
        }
        return cls(text, marks)

    @property
    def places(self) -> list[tuple[int, int, str]]:
        """The start, end and name of each mark, in the order of the text."""
        return sorted((mark["start"], mark["end"], name) for name, mark in self.marks.items())

    @property
    def between(self) -> str:
        """The text from one mark to the next."""
        return " ".join(self.text[one[1] : other[0]] for one, other in itertools.pairwise(self.places))


class Similarity:
    """The cosine between items' TF-IDF vectors, averaged over some views of them.

    The views are an item's words, those of them that describe a label and, where items have marks, the marks' types,
    their order and distance, and the words between them.

    :param descriptions: a text for each label, such as its name and definition.
    """

    def __init__(self, candidates: Sequence[Candidate], descriptions: Sequence[str]) -> None:
        every, inner = [stems(one.text) for one in candidates], [stems(one.between) for one in candidates]
        described = [stems(CAMEL_CASE.sub(" ", text)) for text in descriptions]
        telling = {word for word, count in Counter(w for own in described for w in set(own)).items() if count == 1}
        described = [[word for word in own if word in telling] for own in described]
        words, between, types = _View(every), _View(inner), [_types(one) for one in candidates]
        others = (
            _View([[word for word in own if word in telling] for own in every]),
            _View(types),
            _View([_layout(one, len(own)) for one, own in zip(candidates, inner, strict=True)]),
        )
        used = [view.vectors for view in (words, between, *others) if view.vectors.nnz] or [words.vectors]
        self._vectors = sparse.hstack(used, format="csr") / np.sqrt(len(used))
        self._columns: dict[int, Floats] = {}
        anywhere, inside = ((view.vectors @ view.encode(described).T).toarray() for view in (words, between))
        self.matches: Final[Floats] = anywhere + inside
        """How well each item matches the words that only one label's description has, in a column for each label."""
        self.gaps: Final[Floats] = np.array([len(own) for own in inner], float)
        """How many words stand between each item's marks."""
        self.types: Final = numbered(map(tuple, types))
        """A number for each item, which is the same where the marks' types are."""

    def to_items(self, rows: Sequence[int]) -> Floats:
        """Give every item's similarity to each of these, from 0 to 1, in a column for each."""
        for row in rows:
            if row not in self._columns:
                self._columns[row] = self._vectors @ self._vectors[[row]].toarray()[0]
        return np.array([self._columns[row] for row in rows]).reshape(len(rows), len(self.gaps)).T


def numbered(values: Iterable[Hashable]) -> NDArray[np.intp]:
    """Give equal values the same number, counting from 0."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], np.intp)


def stems(text: str) -> list[str]:
    """Split the beginning of a text into the lower-case beginnings of its words."""
    return [word[:STEM] for word in WORD.findall(text[:MOST_CHARACTERS].casefold())]


def _types(one: Candidate) -> list[str]:
    types = [f"{name}:{mark['type']}" for name, mark in one.marks.items() if mark.get("type")]
    return [" ".join(types)] if types else []


def _layout(one: Candidate, gap: int) -> list[str]:
    order = " ".join(name for *_, name in one.places)
    return [order, f"{order} {gap.bit_length()}"] if len(one.marks) > 1 else []


class _View:
    """TF-IDF vectors of length 1. scikit-learn has these too, but an expert would wait seconds for its import."""

    def __init__(self, documents: Sequence[Sequence[str]]) -> None:
        self._columns = {term: n for n, term in enumerate(dict.fromkeys(itertools.chain(*documents)))}
        present = self._present(documents)
        self._weights = np.log((1 + len(documents)) / (1 + np.asarray(present.sum(0)))) + 1
        self.vectors = self._weighed(present)

    def encode(self, documents: Sequence[Sequence[str]]) -> sparse.csr_array:
        return self._weighed(self._present(documents))

    def _present(self, documents: Iterable[Sequence[str]]) -> sparse.csr_array:
        rows = [[self._columns[term] for term in dict.fromkeys(terms) if term in self._columns] for terms in documents]
        columns, starts = np.fromiter(itertools.chain(*rows), int), np.cumsum([0, *map(len, rows)])
        return sparse.csr_array((np.ones(len(columns)), columns, starts), (len(rows), len(self._columns) or 1))

    def _weighed(self, present: sparse.csr_array) -> sparse.csr_array:
        weighed = present.multiply(self._weights[None, :])
        lengths = np.sqrt(weighed.multiply(weighed).sum(1))
        return weighed.multiply(1 / np.maximum(lengths, 1e-12)[:, None]).tocsr()
