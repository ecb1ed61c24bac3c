"""Finds what the workers of a project in another language would still read in English."""

from __future__ import annotations

from collections.abc import Iterator

from gated.config import starters
from gated.config.version import Config
from gated.errors import advice
from gated.language.overrides import WORDING_FILE, untranslated
from gated.models import Problem
from gated.plugins.settings import parse_toml


def problems(config: Config, has_starter_gold: bool) -> Iterator[Problem]:
    """Warn of sentences that have no translation, and of what is left of the template's English starter."""
    if config.language.is_english:
        return
    if missing := untranslated(config.language):
        mend = advice(
            command=f"`gated wording DIR --missing` lists them: translate them in {WORDING_FILE}.",
            console=f"Translate them in {WORDING_FILE}, on the server.",
        )
        yield Problem(
            f"Workers will read English where there is no translation into “{config.language.code}”: "
            f"{len(missing):,} of the sentences, such as “{missing[0].text[:80]}” {mend}",
            fatal=False,
        )
    if parts := [*_starter_parts(config), *(["gold"] if has_starter_gold else [])]:
        mend = advice(
            command=f"in {starters.LABELS_FILE}, {starters.TUTORIAL_FILE} and the gold",
            console="on the Labels, Tutorial and Gold pages",
        )
        yield Problem(
            f"The language is “{config.language.code}”, but workers will read English in the starter's "
            f"{', '.join(parts)}. Write your own {mend}.",
            fatal=False,
        )


def _starter_parts(config: Config) -> Iterator[str]:
    starter, translate = starters.nearest(config), config.language.starter
    options = (option for stage in config.stages.values() for option in stage.options)
    if any(starter.has(option.definition.strip()) for option in options):
        yield "labels"
    table = starters.labels_table(config)
    texts = (table.get(key) for key in ("question", "ask", "guidance"))
    if any(isinstance(text, str) and starter.has(text.strip()) and translate(text) == text for text in texts):
        yield "question or guidance"
    pages = parse_toml(config.files.get(starters.TUTORIAL_FILE, ""), starters.TUTORIAL_FILE).get("pages", [])
    shipped = [page.get("text") for page in starter.pages if page.get("text")]
    if any((text := page.get("text")) in shipped and translate(text) == text for page in pages):
        yield "tutorial pages"
    practice = [record for page in starter.pages for record in page.get("practice", ())]
    if any(record in practice for page in pages for record in page.get("practice", ())):
        yield "practice"
