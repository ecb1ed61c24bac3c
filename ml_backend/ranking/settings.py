"""Settings: how documents become candidate pairs, and how those are ranked."""

from __future__ import annotations

from gated import Section, setting
from ml_backend.settings import AUTO


class Candidates(Section):
    """How documents are split into entity pairs, and in what order those are asked."""

    language: str = setting(
        AUTO,
        'The language of the documents, or "mul" for several. "auto" is that of a named pipeline, or the project\'s.',
        min_length=2,
    )
    pipeline: str = setting(
        AUTO, 'The spaCy pipeline that finds entities: a package or a folder. "auto" is the language\'s small one.'
    )
    types: list[str] = setting(
        [], 'What the pipeline\'s entity labels are called in labels.toml, such as ["FAC=LOCATION"].'
    )
    most_entities: int = setting(20, "A sentence with more entities than this, such as a list, is left out.", ge=2)
    rank: bool = setting(True, "Ask first about the pairs from documents that are likeliest to have a relation.")
    random_share: float = setting(
        0.05, "The share of ranked questions that are drawn at random, to measure what is left behind.", ge=0, le=1
    )
