"""End-to-end precision, recall and F1: the model is given only the texts of a labelled file."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final, cast

from gated import Record
from ml_backend.evaluation import evaluate
from ml_backend.examples import Example, Pair, Part
from ml_backend.extractor import Extractor
from ml_backend.kinds import Pairs
from ml_backend.triples.extracting import located, of_texts
from ml_backend.triples.finders import Finder

MATCHING: Final = (
    "A triple is right if its relation, its direction and the exact spans of both entities are in the file."
)


class _Triples(Pairs):
    def label(self, part: Part) -> str:
        return str(part[0])


def end_to_end(model: Extractor, finder: Finder, examples: Iterable[Example]) -> Record:
    """Score the triples found in the examples' texts. `strict_micro_f1` also asks for both entities' types.

    These are the settings "boundaries" and "strict" of Bekoulis et al. 2018. A triple that the examples do not list
    counts as wrong.
    """
    true: dict[str, list[Part]] = {}
    for item, names in examples:
        true.setdefault(item.text, []).extend((name, *cast(Pair, item)[1:]) for name in names)
    found: list[list[Part]] = [[] for _ in true]
    for place, sentence, triples in of_texts(model, finder, list(true)):
        for subject, name, target, _ in triples:
            spans = [(one["start"], one["end"]) for one in (located(sentence, subject), located(sentence, target))]
            found[place].append((name, *spans, f"{subject.type}|{target.type}"))
    untyped = ([[triple[:3] for triple in text] for text in side] for side in (true.values(), found))
    scores = evaluate(next(untyped), next(untyped), _Triples())
    strict = evaluate(true.values(), found, _Triples())["micro_f1"]
    return {"matching": MATCHING, "finder": finder.name} | scores | {"strict_micro_f1": strict}
