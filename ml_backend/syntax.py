"""spaCy pipelines, and the dependency path between a pair's entities (Mintz et al. 2009)."""

from __future__ import annotations

import functools
import importlib.util
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, Final

from gated import InputError
from ml_backend.examples import Pair
from ml_backend.languages import MULTILINGUAL_PIPELINE, pipeline_for
from ml_backend.settings import AUTO, NONE

LONGEST_PARSED: Final = 2_000


@functools.cache
def pipeline(name: str, mend: str) -> Any:
    """Load a spaCy pipeline by its package name or folder. `mend` says what else the user can do."""
    try:
        import spacy
    except ImportError as error:
        raise InputError(f"This needs spaCy. Install gated-instruction[spacy], or {mend}.") from error
    try:
        return spacy.load(name)
    except (OSError, ValueError, ImportError) as error:
        raise InputError(
            f"The spaCy pipeline {name} cannot be loaded ({str(error).splitlines()[0]}) "
            f"Install it with `python -m spacy download {name}` or from conda-forge, or {mend}."
        ) from error


def chosen_parser(name: str, language: str) -> str:
    """Settle what "auto" means for a language on this machine."""
    if name != AUTO:
        return name
    own = pipeline_for(language)
    return own if own != MULTILINGUAL_PIPELINE and importlib.util.find_spec(own) else NONE


class Parser:
    """Gives each pair's path features, one to a line."""

    doing: Final = "Parsing"

    def __init__(self, name: str) -> None:
        self.nlp = pipeline(name, 'train with the parser "none"')
        self.key = f"paths {self.nlp.meta['lang']}_{self.nlp.meta['name']} {self.nlp.meta['version']}"

    def describe(self, pairs: Sequence[Pair]) -> Iterator[bytes]:
        """Parse each sentence once for all its neighbouring pairs. An overlong one has no path."""
        groups = [(text, list(group)) for text, group in itertools.groupby(pairs, lambda pair: pair.text)]
        texts = (text if len(text) <= LONGEST_PARSED else "" for text, _ in groups)
        parses = self.nlp.pipe(texts, disable=["ner", "lemmatizer", "tagger", "attribute_ruler"], batch_size=128)
        for doc, (_, group) in zip(parses, groups, strict=True):
            yield from ("\n".join(_path_features(doc, pair)).encode() for pair in group)


def _path_features(doc: Any, pair: Pair) -> list[str]:
    spans = [doc.char_span(*span, alignment_mode="expand") for span in (pair.subject, pair.object)]
    if not all(spans) or not doc.has_annotation("DEP"):
        return []
    up, down = ([span.root, *span.root.ancestors] for span in spans)
    top = next((token for token in up if token in down), None)
    if top is None:
        return ["D"]
    up, down = up[: up.index(top)], down[: down.index(top)][::-1]
    arcs = [f"{token.dep_}↑" for token in up] + [f"{token.dep_}↓" for token in down]
    inner = [token.lower_ for token in (*up, top, *down)][1:-1]
    steps = [f"{arc} {word}" for arc, word in zip(arcs, [*inner, "$"], strict=False)]
    return [
        f"D{' '.join(steps)}",
        f"A{' '.join(arcs)}",
        f"N{len(arcs)}",
        *(f"d{word}" for word in inner),
        *(f"e{step}" for step in steps),
        *(f"a{one} {other}" for one, other in itertools.pairwise(["^", *arcs, "$"])),
    ]
