"""Works out which column of a token file has the words, and which the tags."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Final

from gated import spelling

WORD_NAMES: Final = ("word", "words", "token", "tokens", "form")
TAG_NAMES: Final = ("tag", "tags", "label", "labels", "ner", "nertag", "nertags", "ne", "entity", "bio", "iob")
TAG: Final = re.compile(r"O|(?P<place>[BIESLUM])(?:[-_](?P<label>\S+))?|(?P<first>\S+)[-_](?P<last>[BIES])")
IN_MISC: Final = re.compile(r"(?:^|\|)(?:NER?|ner|name)=([^|]+)")
NUMBER: Final = re.compile(r"\d+([-.]\d+)?")
NUMERAL: Final = re.compile(r"[\d.,E+-]*\d")
CAPITALS: Final = re.compile(r"[A-Z][A-Z_]*")
PART_OF_SPEECH: Final = re.compile(r"[A-Z$.,:;()`'\"/_#|*-]+")
PHRASES: Final = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP", "NC", "VC", "PC"}


@dataclass(frozen=True)
class Layout:
    """The columns of a token file, counted from 0.

    :param index: numbers the tokens of a sentence.
    :param sentence: names the sentence or document of each token.
    :param nested: has the names inside names, as in GermEval.
    :param bare: the tags are labels with no B or I, so that a run of one is a span.
    """

    width: int
    word: int
    tags: int | None = None
    index: int | None = None
    sentence: tuple[int, ...] = ()
    nested: int | None = None
    bare: bool = False

    def tag(self, cell: str) -> str:
        """Spell a tag as IOB does. One that cannot be read is left as it is."""
        if found := IN_MISC.search(cell):
            cell = found[1]
        elif self.width == 10 and self.tags == 9 and not TAG.fullmatch(cell):
            return "O"
        if cell == "O" or not (parts := TAG.fullmatch(cell)):
            return f"I-{cell}" if self.bare and cell not in ("O", "") else cell
        place = (parts["place"] or parts["last"]).replace("M", "I")
        return f"{place}-{parts['label'] or parts['first'] or 'entity'}"


def is_header(cells: Sequence[str]) -> bool:
    """Tell a line that names the columns of a token file."""
    names = set(map(spelling, cells))
    return len(cells) > 1 and not names.isdisjoint(WORD_NAMES) and "text" not in names and "O" not in cells


def columns_of(lines: Sequence[Sequence[str]]) -> list[Sequence[str]]:
    """Turn the lines that have the usual number of cells into columns."""
    width = Counter(map(len, lines)).most_common(1)[0][0]
    return list(zip(*(cells for cells in lines if len(cells) == width), strict=True))


def has_tags(column: Sequence[str]) -> bool:
    """Tell a column of tags. A few faulty cells are allowed, so that each is reported at its line."""
    if "O" in column and all(map(CAPITALS.fullmatch, column)):
        return True
    is_sure = "O" in column or any(len(cell) > 2 and TAG.fullmatch(cell) for cell in column)
    return (is_sure and mostly(TAG.fullmatch, column)) or any(map(IN_MISC.search, column))


def mostly(holds: Callable[[str], object], column: Sequence[str]) -> bool:
    """Say whether something holds of more than half of the cells."""
    return 2 * sum(map(bool, map(holds, column))) > len(column)


def counts_up(column: Sequence[str]) -> bool:
    """Tell a column of token numbers."""
    if not mostly(str.isdecimal, column):
        return False
    numbers = [int(cell) for cell in column if cell.isdecimal()]
    return 2 * sum(b == a + 1 for a, b in itertools.pairwise(numbers)) >= len(numbers) - 1


def find_layout(lines: Sequence[Sequence[str]], header: Sequence[str], named: Mapping[str, str]) -> Layout:
    """Choose the columns from a file's first lines, or raise ValueError if they do not decide it.

    :param named: the user's own choice of `tokens` and `tags`, each a column's number or its name in the header.
    """
    columns, names = columns_of(lines), list(map(spelling, header))
    chosen = {field: _place(column, names, len(columns)) for field, column in named.items()}
    tagged = [n for n, column in enumerate(columns) if has_tags(column) and len(columns) > 1]
    others = [n for n in range(len(columns)) if n not in tagged] or [tagged.pop(0)]
    word = chosen.get("tokens", next((n for n, name in enumerate(names) if name in WORD_NAMES), None))
    if word is None:
        varied = [n for n in others if not (mostly(NUMERAL.fullmatch, columns[n]) or _repeats(columns[n]))]
        spelt = [n for n in varied if not all(map(PART_OF_SPEECH.fullmatch, columns[n]))]
        word = (spelt or varied or others[-1:])[0]
    before = [n for n in others if n < word]
    index = next((n for n in reversed(before) if counts_up(columns[n]) and not _repeats(columns[n])), None)
    sentence = [n for n, name in enumerate(names) if name.startswith(("sent", "doc"))]
    layout = Layout(len(columns), word, None, index, tuple(sentence or (n for n in before if _repeats(columns[n]))))
    tagged = [n for n in tagged if n != word] or [n for n, name in enumerate(names) if name in TAG_NAMES]
    if "tags" in chosen:
        tagged = [chosen["tags"]]
    elif (index, word, tagged, len(columns)) == (0, 1, [2, 3], 4) and not _has_phrases(columns[2]):
        layout, tagged = replace(layout, nested=3), [2]
    elif len(tagged) > 1:
        tagged = [n for n in tagged if not _has_phrases(columns[n])] or tagged
        tagged = [*{columns[n]: n for n in tagged if set(columns[n]) != {"O"}}.values()] or tagged[-1:]
    if len(tagged) > 1:
        places = " and ".join(str(n + 1) for n in tagged)
        raise ValueError(f"its columns {places} have different tags. Name the column for `tags` by its number")
    if not tagged:
        return layout
    cells = set(columns[tagged[0]]) - {"O"}
    bare = bool(cells) and not any(TAG.fullmatch(cell) or IN_MISC.search(cell) or cell.isdecimal() for cell in cells)
    return replace(layout, tags=tagged[0], bare=bare)


def _place(column: str, names: Sequence[str], width: int) -> int:
    if spelling(column) in names:
        return names.index(spelling(column))
    if not (column.isdecimal() and 1 <= int(column) <= width):
        raise ValueError(f"it has no column {column!r}. Give a number from 1 to {width}")
    return int(column) - 1


def _repeats(column: Sequence[str]) -> bool:
    return 2 * sum(a == b for a, b in itertools.pairwise(column)) >= len(column)


def _has_phrases(column: Sequence[str]) -> bool:
    """Tell the column of noun and verb phrases, which CoNLL-2003 tags as it does names."""
    labels = {cell[2:] for cell in column if cell != "O"}
    return bool(labels) and 2 * len(labels & PHRASES) > len(labels)
