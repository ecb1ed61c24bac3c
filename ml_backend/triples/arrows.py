"""Pre-annotates raw text in a Label Studio config with Labels and Relations, in that config's own names."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self
from xml.etree import ElementTree

from gated import Record, spelling
from ml_backend.extractor import Extractor
from ml_backend.results import SPANS, ControlTag, marking
from ml_backend.triples.extracting import Triple, located, of_texts
from ml_backend.triples.finders import Entity, Sentence, finder_of
from task_templates.shared.span_fields import entity_type


@dataclass(frozen=True)
class ArrowConfig:
    """A config's `tags` for the spans of one text, and the names that it has for `relations`."""

    tags: Sequence[ControlTag]
    relations: Sequence[str]

    @classmethod
    def of(cls, config: object) -> Self | None:
        """Read a labelling config, or give None if it marks no spans."""
        if not (tags := [tag for tag in ControlTag.all_in(config) if tag.type == SPANS]):
            return None
        named = (tag.get("value") for tag in ElementTree.fromstring(str(config)).iter("Relation"))
        return cls([tag for tag in tags if tag.to_name == tags[0].to_name], list(filter(None, named)))

    def text(self, data: Record) -> str:
        """Take the text out of a task's data, or raise ValueError."""
        if not isinstance(text := data.get(self.tags[0].variable), str):
            raise ValueError(f"it has no text in `{self.tags[0].variable}`")
        text.encode()  # JSON can carry half of a surrogate pair
        return text

    def predict(self, model: Extractor, texts: Sequence[str]) -> list[Record]:
        """Give each text's `result`, with a `score`: the mean confidence of its triples, or else of its entities."""
        results: list[list[Record]] = [[] for _ in texts]
        chances: list[tuple[list[float], list[float]]] = [([], []) for _ in texts]
        for place, sentence, triples in of_texts(model, finder_of(model), texts):
            regions = {one: found for one in sentence.entities if (found := self._region(texts[place], sentence, one))}
            results[place] += [*regions.values(), *self._arrows(triples, regions)]
            chances[place][0].extend(triple.confidence for triple in triples)
            chances[place][1].extend(one.chance for one in regions)
        return [
            {"result": result, "score": round(fmean(related or marked or [1]), 4)}
            for result, (related, marked) in zip(results, chances, strict=True)
        ]

    def _region(self, text: str, sentence: Sentence, entity: Entity) -> Record | None:
        """Mark an entity with the config's label for its type. The only label, or the first, serves for no type."""
        labels = list(dict.fromkeys(label for tag in self.tags for label in tag.values.items()))
        alike = [own for name, own in labels if spelling(name) == spelling(entity.type)]
        alike += [own for name, own in labels if entity_type(name) == entity_type(entity.type)]
        alike += [own for _, own in labels if not entity.type or len({own for _, own in labels}) == 1]
        place = located(sentence, entity)
        return next(iter(marking(self.tags, text, [(place["start"], place["end"], [*alike, entity.type][0])])), None)

    def _arrows(self, triples: Iterable[Triple], regions: Mapping[Entity, Record]) -> list[Record]:
        """Draw one arrow for each related pair. A relation that the config lacks is left out, unless it names none."""
        short = {spelling(name.rpartition(":")[2]): name for name in self.relations}  # org:founded_by is founded_by
        ours = short | {spelling(name): name for name in self.relations}
        arrows: dict[tuple[str, str], list[str]] = {}
        for subject, relation, target, _ in triples:
            name = ours.get(spelling(relation)) or short.get(spelling(relation.rpartition(":")[2]))
            if subject in regions and target in regions and (name or not ours):
                arrows.setdefault((regions[subject]["id"], regions[target]["id"]), []).extend(filter(None, [name]))
        return [
            {"type": "relation", "from_id": start, "to_id": end, "direction": "right", "labels": labels}
            for (start, end), labels in arrows.items()
        ]
