"""How an extractor is made. The commands' options and a project's `[model]` both come to this."""

from __future__ import annotations

from typing import Final

from gated import Section, setting

NONE: Final = "none"
AUTO: Final = "auto"
ENGLISH_PIPELINE: Final = "en_core_web_sm"
USER: Final = "gated"
"""The user name that goes with an ML backend's password."""


class Recipe(Section):
    """A learner and the features that it reads."""

    learner: str = setting("kernel", "kernel, finetuned, logistic, multir, miml or an installed one.")
    encoder: str = setting(
        "Xenova/all-MiniLM-L6-v2",
        'An ONNX encoder: its name on huggingface.co, or a folder. "none" keeps to lexical features.',
        min_length=1,
    )
    parser: str = setting(
        AUTO,
        f'A spaCy pipeline for dependency paths, or "none". "auto" is {ENGLISH_PIPELINE} where that is installed.',
        min_length=1,
    )
