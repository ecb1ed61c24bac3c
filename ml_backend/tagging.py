"""Finds sentences and entities with a spaCy pipeline, and calls their types what a relation set calls them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Final

from gated import spelling
from ml_backend.languages import SEVERAL
from ml_backend.syntax import pipeline
from task_templates.shared.span_fields import entity_type

if TYPE_CHECKING:
    from ml_backend.passages import Passage

UNNAMED: Final = frozenset({"CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"})
"""Entities that fill only an argument that asks for their type."""
ALSO_CALLED: Final = {
    "NORP": ("NATIONALITY", "LOCATION"),  # Liu et al. 2016 ask about "the French chef" as about a place
    "CARDINAL": ("NUMBER",),
}


class Tagger:
    """A pipeline with its `language`.

    :param types: the relation set's names for types of entity.
    :param renamed: the type for a label of the pipeline's, where that is not a usual name for it.
    :param mend: what the user can do if the pipeline cannot be loaded, besides installing it.
    """

    def __init__(self, name: str, types: Iterable[str], renamed: Mapping[str, str], mend: str) -> None:
        self.nlp, self.renamed = pipeline(name, mend), renamed
        self.language: str = SEVERAL if self.nlp.lang == "xx" else self.nlp.lang
        self._types = {spelling(kind): kind for kind in types}
        self._usual = {entity_type(kind): kind for kind in self._types.values()}

    def sentences(self, passages: Iterable[Passage]) -> Iterator[tuple[Passage, Any]]:
        """Give each sentence as a spaCy span with its entities, beside the passage that it is from."""
        texts = ((passage.text, passage) for passage in passages)
        for doc, passage in self.nlp.pipe(texts, as_tuples=True, batch_size=16):
            if not doc.has_annotation("SENT_START"):
                doc = self.nlp.create_pipe("sentencizer")(doc)
            yield from ((passage, sentence) for sentence in doc.sents)

    def type_of(self, label: str) -> str:
        """Give the relation set's name for a label, such as Person for PER, or else the label itself."""
        names = [self.renamed[label]] if label in self.renamed else [label, *ALSO_CALLED.get(label, ())]
        own = (self._types[name] for name in map(spelling, names) if name in self._types)
        return next(own, None) or self._usual.get(entity_type(names[0]), names[0])
