"""Relations between regions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from gated import AnswerError, Option, Record, Tag, gettext
from task_templates.controls.regions.marking import Link, Region


class Links:
    """The `Relations` tags of a config. The editor lets any two regions be linked, even where there is none."""

    def __init__(self, tags: Sequence[Tag]) -> None:
        self.tags = tags
        names = [relation.get("value") for tag in tags for relation in tag.inside("Relation")]
        self.options = {name: Option(name, name) for name in names}
        self.multiple = all(tag.get("choice") != "single" for tag in tags)

    def check(self, entry: Record, regions: Mapping[object, Region]) -> Link:
        """Read a relation's entry, or raise AnswerError. An arrow to the left becomes one to the right."""
        source, target = (regions.get(str(entry.get(end))) for end in ("from_id", "to_id"))
        way, labels = entry.get("direction", "right"), entry.get("labels") or []
        if source is None or target is None or source is target:
            raise AnswerError(gettext("A relation must join two regions of this answer. Remove it and draw it again."))
        if way not in ("right", "left", "bi"):
            raise AnswerError(gettext("A relation's direction is right, left or bi."))
        if not isinstance(labels, list) or not all(isinstance(name, str) and name in self.options for name in labels):
            known = ", ".join(self.options) or gettext("none")
            raise AnswerError(gettext("A relation can have only these labels: {known}.", known=known))
        if len(set(labels)) > 1 and not self.multiple:
            raise AnswerError(gettext("A relation can have only one label. Keep the one that fits best."))
        if way == "left":
            source, target = target, source
        return Link(source, target, way == "bi", tuple(name for name in self.options if name in labels))
