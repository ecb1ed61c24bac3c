"""Removes an entity whose words the tagger mostly gives another type (Sayeed et al. 2010, section 3.2).

"Google" as a person goes, if it is an organization in most other places.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from gated import hookimpl
from task_templates.entity_check.hooks import Filtered, Mention

AFTER = ("filter_capitals",)


@hookimpl
def filter_entities(mentions: Sequence[Mention]) -> Filtered:
    counts = Counter((mention.words.casefold(), mention.type) for mention in mentions)
    most = {words: count for (words, _), count in reversed(counts.most_common())}
    return Filtered("majority", [counts[m.words.casefold(), m.type] < most[m.words.casefold()] for m in mentions])
