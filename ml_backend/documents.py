"""Imports documents: as the entity pairs that some relation could hold between, or as sentences for workers to tag."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, Final, cast

from gated import ImportRequest, InputError, Project, Record, Row, add_items, fingerprint
from ml_backend import progress
from ml_backend.languages import pipeline_for
from ml_backend.passages import Passage, read_passages
from ml_backend.ranking.settings import Candidates
from ml_backend.settings import AUTO
from ml_backend.tagging import UNNAMED, Tagger
from task_templates.entities_relations.task import EntitiesRelations
from task_templates.relations.candidate_ids import candidate_id
from task_templates.relations.task import Relations

OTHER_LANGUAGE: Final = 'Set language = "{code}", or candidates.language if workers read another'


def import_text(project: Project, request: ImportRequest, settings: Candidates) -> str:
    """Add an item for each pair, or each sentence if workers mark the entities, and say what that did."""
    config = project.config
    language = config.project.language if settings.language == AUTO else settings.language
    if isinstance(config.template, EntitiesRelations):
        return add_items(project, _sentences(request, language), request.replace)
    splitter = _Splitter(settings, cast(Relations, config.template), language)
    if settings.pipeline != AUTO and settings.language == AUTO:
        language = splitter.tagger.language
    mend = f"{OTHER_LANGUAGE}{'' if settings.pipeline == AUTO else ', and name a candidates.pipeline for it'}."
    with progress.shown():
        passages = progress.track(read_passages(request.paths, request.columns, language, mend), "Paragraphs")
        summary = add_items(project, splitter.rows(passages), request.replace)
    crowded = f"{splitter.crowded:,} sentences have too many entities, and were left out." if splitter.crowded else ""
    return " ".join(filter(None, [summary, crowded]))


def _sentences(request: ImportRequest, language: str) -> Iterator[Row]:
    """Give a row for each sentence, named by its text so that a repeated one is marked once."""
    for passage in read_passages(request.paths, request.columns, language, f"{OTHER_LANGUAGE}."):
        for start, end in passage.sentences(language):
            if any(map(str.isalpha, text := passage.text[start:end])):
                key = f"s{fingerprint(text) % 2**64:016x}"
                yield passage.row._replace(fields={"id": key, "text": text} | passage.row.fields)


class _Splitter:
    def __init__(self, settings: Candidates, template: Relations, language: str) -> None:
        self.settings, self.relations = settings, template.set.relations
        self.types = list(dict.fromkeys(name for r in self.relations for name in (*r.subject_types, *r.object_types)))
        renamed = {old.strip(): new.strip() for old, _, new in (entry.partition("=") for entry in settings.types)}
        name = pipeline_for(language) if settings.pipeline == AUTO else settings.pipeline
        self.tagger = Tagger(name, self.types, renamed, "name another in candidates.pipeline")
        self.labels = Counter[str]()
        self.crowded = 0

    def rows(self, passages: Iterable[Passage]) -> Iterator[Row]:
        found = False
        for passage, sentence in self.tagger.sentences(passages):
            for pair in self._pairs(sentence):
                found = True
                yield passage.row._replace(fields=passage.row.fields | pair | {"id": candidate_id(pair)})
        if not found:
            raise InputError(
                "No sentence has two entities that fit a relation. The pipeline found: "
                f"{', '.join(self.labels) or 'none'}. The relations take: {', '.join(self.types) or 'any'}. "
                "Match them up in candidates.types, or name another candidates.pipeline."
            )

    def _pairs(self, sentence: Any) -> Iterator[Record]:
        spans, offset, kind = sentence.ents, sentence.start_char, self.tagger.type_of
        self.labels.update(span.label_ for span in spans)
        entities = [
            {"start": span.start_char - offset, "end": span.end_char - offset, "type": kind(span.label_)}
            for span in spans
        ]
        if len(entities) > self.settings.most_entities:
            self.crowded += 1
            return
        for subject, target in itertools.permutations(entities, 2):
            if any(_fits(subject, r.subject_types) and _fits(target, r.object_types) for r in self.relations):
                yield {"text": sentence.text, "subject": subject, "object": target}


def _fits(entity: Record, types: list[str]) -> bool:
    return entity["type"] in types if types else entity["type"] not in UNNAMED
