"""What a corpus's language chooses, and the refusal of a corpus that is plainly in another."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Sequence
from typing import Any, Final

from gated import InputError, advice

ENGLISH: Final = "en"
SEVERAL: Final = "mul"
"""ISO 639's code for a corpus in several languages. Such a corpus is never refused."""

NEWS: Final = "ca da de el es fi fr hr it ja ko lt mk nb nl pl pt ro ru sl sv uk"
PIPELINES: Final = {code: f"{code}_core_news_sm" for code in NEWS.split()} | {
    "no": "nb_core_news_sm",
    "en": "en_core_web_sm",
    "zh": "zh_core_web_sm",
}
MULTILINGUAL_PIPELINE: Final = "xx_ent_wiki_sm"
"""It finds entities in any language, and does not parse."""

NO_LANGUAGE: Final = "zxx"
SAMPLED: Final = 200
READ: Final = 500
"""The characters of each sampled text that are read."""
FEWEST_BYTES: Final = 200
ODDS: Final = 20
LEAST_CHANCE: Final = 0.25
"""A text for which no language has this chance is in none, as made-up words are."""


def primary(language: str) -> str:
    """Give a code such as pt-BR without its region or script."""
    return language.replace("_", "-").partition("-")[0].lower()


def pipeline_for(language: str) -> str:
    """Name spaCy's small pipeline for a language."""
    return PIPELINES.get(primary(language), MULTILINGUAL_PIPELINE)


def check_language(texts: Sequence[str], language: str, mend: str = "") -> None:
    """Raise InputError if the texts are plainly not in `language`.

    They are so when, for most of an even sample, another language is ODDS times as likely. Names, codes, a kindred
    language and a few short texts do not come to that.

    :param mend: what to do about it, with `{code}` for the language found. By default, to set the language.
    """
    expected = primary(language)
    sample = {text[:READ] for text in texts[:: 1 + len(texts) // SAMPLED]}
    if expected == SEVERAL or sum(len(text.encode()) for text in sample) < FEWEST_BYTES:
        return
    foreign = Counter[str]()
    for ranking in map(_identifier().rank, sorted(sample)):
        best, chance = ranking[0]
        if best != NO_LANGUAGE and chance > max(LEAST_CHANCE, ODDS * dict(ranking).get(expected, 1)):
            foreign[best] += 1
    if foreign.total() > len(sample) / 2:
        found = foreign.most_common(1)[0][0]
        mend = mend or advice(
            command='Set language = "{code}" in project.toml (model.language, if workers read another), or train '
            "with --language {code}.",
            console='Set language = "{code}", or model.language if workers read another.',
        )
        raise InputError(
            f"The texts are in {_name(found)}, and the model's language is {_name(language)}. {mend.format(code=found)}"
        )


def _name(language: str) -> str:
    from babel import Locale

    name: str = Locale(ENGLISH).languages.get(primary(language), language)
    return name


@functools.cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
