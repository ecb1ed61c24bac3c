"""What a recipe's "auto" comes to, and whether it suits a corpus."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from gated import InputError
from ml_backend.examples import Item
from ml_backend.kind import Kind
from ml_backend.languages import ENGLISH, SEVERAL, check_language, pipeline_for, primary
from ml_backend.pretrained import (
    ENGLISH_CHECKPOINT,
    ENGLISH_ENCODER,
    MULTILINGUAL_CHECKPOINT,
    MULTILINGUAL_ENCODER,
    WEIGHTS,
    parts,
)
from ml_backend.settings import AUTO, NONE, Recipe
from ml_backend.syntax import chosen_parser


def settled(recipe: Recipe) -> Recipe:
    """Choose the encoder, parser and checkpoint by the language, and give a parser's folder by its full path.

    A recipe that names no language and has no part for English suits any texts, and its language becomes "mul".
    Its checkpoint is still the English one, unless it brings an encoder of its own.
    """
    language = ENGLISH if recipe.language == AUTO else recipe.language
    suited = ENGLISH_ENCODER if primary(language) == ENGLISH else f"{MULTILINGUAL_ENCODER}:{WEIGHTS}"
    encoder, parser = suited if recipe.encoder == AUTO else recipe.encoder, chosen_parser(recipe.parser, language)
    english = parts(encoder)[0] == ENGLISH_ENCODER
    if english and primary(language) not in (ENGLISH, SEVERAL):
        raise InputError(f'The encoder {ENGLISH_ENCODER} reads only English, not {language}. Set it to "auto".')
    if recipe.language == AUTO and not english and parser != pipeline_for(ENGLISH):
        language = SEVERAL
    if recipe.checkpoint == AUTO:
        is_english = primary(language) == ENGLISH or (recipe.language, encoder) == (AUTO, NONE)
        recipe = recipe.model_copy(update={"checkpoint": ENGLISH_CHECKPOINT if is_english else MULTILINGUAL_CHECKPOINT})
    if parser != NONE and Path(parser).is_dir():
        parser = str(Path(parser).resolve())
    chosen = {name: getattr(recipe, name) for name in Recipe.model_fields}
    return Recipe(**chosen | {"language": language, "encoder": encoder, "parser": parser})


def check_corpus(items: Iterable[Item], kind: Kind, recipe: Recipe) -> None:
    """Raise InputError if the items are plainly not in the language of the model that this recipe would make."""
    check_language([item.text for item in items], settled(kind.suited(recipe)).language)
