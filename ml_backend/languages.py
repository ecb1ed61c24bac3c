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

KIN: Final = ("bs hr sr", "da nb nn no", "id ms", "ar ary arz", "wuu yue zh", "en pcm")
"""Languages that the identifier cannot be trusted to tell apart."""
NO_LANGUAGE: Final = "zxx"
SAMPLED: Final = 200
READ: Final = 500
"""The characters of each sampled text that are read."""
FEWEST_BYTES: Final = 200
SURE: Final = 0.9


def primary(language: str) -> str:
    """Give a code such as pt-BR without its region or script."""
    return language.replace("_", "-").partition("-")[0].lower()


def pipeline_for(language: str) -> str:
    """Name spaCy's small pipeline for a language."""
    return PIPELINES.get(primary(language), MULTILINGUAL_PIPELINE)


def check_language(texts: Sequence[str], language: str, mend: str = "") -> None:
    """Raise InputError if the texts are plainly not in `language`.

    They are so when, in an even sample, one other language has most of the texts and is sure for all of them taken
    together, and `language` has under a tenth. Names, codes and a few short texts never come to that.

    :param mend: what to do about it, with `{code}` for the language found. By default, to set the language.
    """
    expected = _family(primary(language))
    sample = list(dict.fromkeys(text[:READ] for text in texts[:: 1 + len(texts) // SAMPLED]))
    whole = " ".join(sample)
    if expected == SEVERAL or len(whole.encode()) < FEWEST_BYTES:
        return
    identifier = _identifier()
    found, certainty = identifier.classify(whole)
    known = {_family(code) for code in identifier.nb_classes}
    if _family(found) in (expected, NO_LANGUAGE) or certainty < SURE or expected not in known:
        return
    votes = Counter(_family(identifier.classify(text)[0]) for text in sample)
    if votes[_family(found)] > len(sample) / 2 and votes[expected] < len(sample) / 10:
        mend = mend or advice(
            command='Set language = "{code}" in project.toml (model.language, if workers read another), or train '
            "with --language {code}.",
            console='Set language = "{code}", or model.language if workers read another.',
        )
        raise InputError(
            f"The texts are in {_name(found)}, and the model's language is {_name(language)}. {mend.format(code=found)}"
        )


def _family(code: str) -> str:
    return next((kin for kin in KIN if code in kin.split()), code)


def _name(language: str) -> str:
    from babel import Locale

    name: str = Locale(ENGLISH).languages.get(primary(language), language)
    return name


@functools.cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
