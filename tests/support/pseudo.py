"""A pseudo-language, made from the sentences that the source marks."""

import contextlib
import functools
import re
import string
from pathlib import Path
from unittest import mock

from babel.messages import Catalog, pofile

from gated.language import catalogues
from gated.language.extraction import find_sentences

ROOT = Path(__file__).parents[2]
PACKAGES = [ROOT / name for name in ("gated", "gi_plugins", "task_templates", "relations", "ml_backend")]
CODE = "ru"  # has formats and plural rules that are not English, and no catalogue of ours
LETTERS = "абцдефгхийклмнопярстувшжыз"
CYRILLIC = str.maketrans(string.ascii_letters, LETTERS + LETTERS.upper())


@functools.cache
def marked():
    """Give the catalogue of the sentences that are in the source now."""
    return find_sentences(PACKAGES)


def disguised(text):
    """Write a text in Cyrillic letters, but for its placeholders."""
    return re.sub(
        r"\{\w+\}|[a-zA-Z]", lambda found: found[0] if len(found[0]) > 1 else found[0].translate(CYRILLIC), text
    )


def english(text):
    """List the words of a text that are in Latin letters."""
    return re.findall("[A-Za-z]{2,}", text)


@contextlib.contextmanager
def installed(folder):
    """Find the catalogues in a folder too, as if a package had brought them."""

    def forget():
        catalogues.sentences.cache_clear()
        catalogues.translations.cache_clear()

    forget()
    with mock.patch.object(catalogues, "folders", return_value=[*catalogues.folders(), folder]):
        yield
    forget()


@contextlib.contextmanager
def pseudo_language(folder):
    catalog = Catalog(CODE, fuzzy=False)
    for message in filter(lambda message: message.id, marked()):
        forms = (disguised(message.id[1]),) * catalog.num_plurals if message.pluralizable else disguised(message.id)
        catalog.add(message.id, forms, message.locations, context=message.context)
    with (folder / f"{CODE}.po").open("wb") as file:
        pofile.write_po(file, catalog)
    with installed(folder):
        yield CODE
