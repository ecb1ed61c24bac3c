"""`perItem="true"`: one answer for each image of a `valueList`."""

from __future__ import annotations

import random
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean

from gated import (
    Answer,
    AnswerError,
    Option,
    Record,
    TagControl,
    gettext,
)

INDEX = "item_index"


class PerItem(TagControl):
    """Applies another control to each page of an item. Its entries have an `item_index`, and are in that order."""

    per_item_values = True

    def __init__(self, inner: TagControl) -> None:
        super().__init__(inner.tag)
        if not self.tag.targets[0].get("valueList"):
            raise self.tag.fault("perItem needs a toName that has a valueList.")
        self.inner = inner
        self.options, self.near_enough, self.seconds = inner.options, inner.near_enough, inner.seconds
        self.has_right_answer, self.allow_none = inner.has_right_answer, inner.allow_none

    def clean(self, value: object, options: Sequence[str], data: Record) -> Answer:
        pages = self._pages(data)
        if not isinstance(value, list) or any(type(one.get(INDEX, 0)) is not int for one in value):
            raise AnswerError(
                gettext("Each answer to “{name}” needs a whole number as its item_index.", name=self.name)
            )
        if any(one.get(INDEX, 0) not in pages for one in value):
            raise AnswerError(
                gettext("An answer to “{name}” is for a page that the item does not have.", name=self.name)
            )
        answer = _joined(pages, lambda page: self.inner.clean(_on(value, page), options, data))
        if self.tag.flag("required") and answer and (left := sorted({*pages} - {*_used(answer)})):
            raise AnswerError(gettext("Answer “{name}” on page {page} too.", name=self.name, page=left[0] + 1))
        return answer

    def labels(self, answer: Answer) -> frozenset[str]:
        return frozenset[str]().union(*(self.inner.labels(_on(answer, page)) for page in _used(answer)))

    def restrict(self, answer: Answer, options: Sequence[str]) -> Answer:
        return _joined(_used(answer), lambda page: self.inner.restrict(_on(answer, page), options))

    def rename(self, answer: Answer, names: Mapping[str, str | None]) -> Answer:
        return _joined(_used(answer), lambda page: self.inner.rename(_on(answer, page), names))

    def score(self, answer: Answer, expected: Answer, options: Sequence[str]) -> Mapping[str, float]:
        pages = _used(answer, expected)
        return {f"page {page + 1}": self.inner.nearness(_on(answer, page), _on(expected, page)) for page in pages}

    def nearness(self, one: Answer, other: Answer) -> float:
        return fmean(self.score(one, other, ()).values() or [1.0])

    def agree(self, one: Answer, other: Answer) -> bool:
        return self.is_right(one, other, ())

    def merge(self, answers: Sequence[Answer], weights: Sequence[float]) -> Answer:
        return _joined(_used(*answers), lambda page: self.inner.merge([_on(one, page) for one in answers], weights))

    def describe(self, answer: Answer, options: Sequence[Option], data: Record) -> str:
        words = (
            gettext("{answer} on page {page}", answer=self.inner.describe(_on(answer, n), options, data), page=n + 1)
            for n in _used(answer)
        )
        return ", ".join(words) or gettext("nothing")

    def guess(self, rng: random.Random, options: Sequence[str], data: Record) -> object:
        return _joined(self._pages(data), lambda _: self.inner.guess(rng, options, data))

    def slip(self, rng: random.Random, right: Answer, options: Sequence[str], data: Record) -> object:
        wrong = rng.choice(self._pages(data))
        slipped = self.inner.slip(rng, _on(right, wrong), options, data)
        return _joined(self._pages(data), lambda page: slipped if page == wrong else _on(right, page))

    def vary(self, rng: random.Random, right: Answer, options: Sequence[str], data: Record) -> object:
        return _joined(_used(right), lambda page: self.inner.vary(rng, _on(right, page), options, data))

    def _pages(self, data: Record) -> range:
        return range(len(self.tag.targets[0].resolve(data, "valueList") or ()))


def _used(*answers: Answer) -> list[int]:
    return sorted({entry[INDEX] for answer in answers for entry in answer})


def _on(answer: Answer, page: int) -> list[Record]:
    return [{key: one[key] for key in one if key != INDEX} for one in answer if one.get(INDEX, 0) == page]


def _joined(pages: Sequence[int], answer: Callable[[int], Answer]) -> list[Record]:
    return [entry | {INDEX: page} for page in pages for entry in answer(page)]
