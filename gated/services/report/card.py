"""What the report needs as a data set card: the Hugging Face Hub's front matter, and users' text as Markdown."""

from __future__ import annotations

import re
from typing import Final

from gated.config.version import Config
from gated.models import Record

SIZES: Final = {
    10**3: "n<1K",
    10**4: "1K<n<10K",
    10**5: "10K<n<100K",
    10**6: "100K<n<1M",
    10**7: "1M<n<10M",
}
MARKS: Final = re.compile(r"([\\`*_\[\]<>|#&!~])")


def front_matter(facts: Record) -> Record:
    """Give the Hub's metadata, in its own vocabulary. The licence is for the manager to add."""
    config: Config = facts["config"]
    shape, language, size = config.template.question({}).shape, config.project.language, facts["figures"].exported
    creators = {"crowdsourced": facts["crowd"]["groups"], "expert-generated": facts["adjudications"].total()}
    task = (
        "text-classification"
        if shape.categorical
        else "other"
        if shape.intervals([]) is None
        else "token-classification"
    )
    return {
        "pretty_name": config.project.title,
        "language": [re.split("[-_]", language)[0].lower()],
        "annotations_creators": [name for name, any_did in creators.items() if any_did],
        "task_categories": [task],
        "size_categories": [next((name for limit, name in SIZES.items() if size < limit), "10M<n<100M")],
        "tags": ["gated-instruction", "label-studio"],
    }


def plain(text: object) -> str:
    """Write text on one line, so that nothing in it is read as Markdown or HTML."""
    return MARKS.sub(r"\\\1", " ".join(str(text).split()))


def quoted(text: str) -> str:
    """Quote the manager's Markdown. As on workers' pages, HTML in it stays text and it loads no image."""
    return "\n".join(
        f"> {line}".rstrip() for line in text.strip().replace("<", "&lt;").replace("![", "\\![").splitlines()
    )
