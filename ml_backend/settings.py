"""Settings: how an extractor is made, and how a project keeps one trained."""

from __future__ import annotations

from typing import Final, Self

from gated import Config, Section, fingerprint, setting
from ml_backend.languages import ENGLISH

NONE: Final = "none"
AUTO: Final = "auto"
LANGUAGE_CODE: Final = r"^(auto|[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8})*)$"
USER: Final = "gated"
"""The user name that goes with an ML backend's password."""


class Recipe(Section):
    """A learner and the features that it reads."""

    learner: str = setting(
        AUTO,
        'kernel, staged, finetuned, logistic, multir, miml or an installed one. "auto" is kernel, or staged for spans.',
    )
    language: str = setting(
        AUTO,
        'The language of the texts, or "mul" for several. "auto" is the project\'s, and English outside one.',
        pattern=LANGUAGE_CODE,
    )
    encoder: str = setting(
        AUTO,
        'An encoder\'s name on huggingface.co, with any @revision, or a folder. "auto" is a MiniLM for the language, '
        'and "none" keeps to lexical features.',
        min_length=1,
    )
    parser: str = setting(
        AUTO,
        'A spaCy pipeline for dependency paths, or "none". "auto" is the language\'s small one, if it is installed.',
        min_length=1,
    )
    checkpoint: str = setting(
        AUTO,
        'The encoder that `finetuned` trains: a name on huggingface.co or a folder. "auto" is RoBERTa base, or '
        "XLM-RoBERTa base for a language but English.",
        min_length=1,
    )

    def within(self, config: Config) -> Self:
        """Give these settings as they hold in a project, whose language is the texts' unless they say otherwise."""
        inherits = self.language == AUTO and config.project.language != ENGLISH  # which "auto" is already
        return self.model_copy(update={"language": config.project.language}) if inherits else self


class Retraining(Recipe):
    """When a project trains its model, on what, and how the model orders its items."""

    ordering: str = setting("entropy", "Which items go first: entropy, sample-js, random or an installed ordering.")
    start: bool = setting(
        True, "Also learn from the gold, the tutorial's practice, the definitions and model voters' answers."
    )
    retrain_every: int = setting(100, "Train and score again after this many new labels.", ge=1)
    held_out: float = setting(
        0.05,
        "The random share of sentences that get no suggestion, are never trained on, and measure F1.",
        fixed=True,
        ge=0,
        le=0.5,
    )
    most_scored: int = setting(50_000, "Open items scored at a time. The rest wait behind them.", ge=1)
    most_distant: int = setting(50_000, "Distantly labelled items trained on, in whole bags.", ge=0)
    port: int = setting(0, "The loopback port of the ML backend that `gated serve` starts. 0 is any.", ge=0, le=65535)
    backend_url: str | None = setting(
        None,
        "Another Label Studio ML backend that scores items, in place of our own model.",
        pattern=r"^https?://[^\s@]+$",
    )

    def holds_out(self, text: str) -> bool:
        """Say whether a sentence, with all its pairs, is in the share that measures F1."""
        return fingerprint(text) % 10_000 < self.held_out * 10_000
