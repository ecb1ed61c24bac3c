"""The tags that draw regions or label them, and the kind of place that each draws."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Final

from gated import AnswerError, Option, Record, Tag, gettext
from task_templates.controls.regions.audio import AudioSpan
from task_templates.controls.regions.brush import Brush
from task_templates.controls.regions.ellipse import Ellipse
from task_templates.controls.regions.geometry import Geometry
from task_templates.controls.regions.hypertext import HtmlSpan
from task_templates.controls.regions.keypoint import KeyPoint
from task_templates.controls.regions.paragraphs import ParagraphSpan
from task_templates.controls.regions.polygon import Polygon
from task_templates.controls.regions.rectangle import Rectangle
from task_templates.controls.regions.series import SeriesSpan
from task_templates.controls.regions.text import TextSpan
from task_templates.controls.regions.timeline import FrameSpan
from task_templates.controls.regions.track import Track

SHAPES: Final[Mapping[str, type[Geometry]]] = {
    "Rectangle": Rectangle,
    "Ellipse": Ellipse,
    "Polygon": Polygon,
    "Brush": Brush,
    "KeyPoint": KeyPoint,
}
GEOMETRIES: Final[Mapping[str, Mapping[str, type[Geometry] | None]]] = {
    "Labels": {
        "Text": TextSpan,
        "HyperText": HtmlSpan,
        "Paragraphs": ParagraphSpan,
        "Audio": AudioSpan,
        "AudioPlus": AudioSpan,
        "TimeSeries": SeriesSpan,
        "Image": None,
        "Video": None,
    },
    "HyperTextLabels": {"HyperText": HtmlSpan},
    "ParagraphLabels": {"Paragraphs": ParagraphSpan},
    "TimeSeriesLabels": {"TimeSeries": SeriesSpan},
    "TimelineLabels": {"Video": FrameSpan},
    "VideoRectangle": {"Video": Track},
    **{name + form: {"Image": shape} for name, shape in SHAPES.items() for form in ("", "Labels")},
}
"""For each tag, what it draws on each kind of medium. With None, it only labels what another tag drew."""

TAGS: Final = frozenset({*GEOMETRIES, "Relations"})


class Tool:
    """One such tag. `key` is its entries' type, and the field of their value that holds any labels."""

    def __init__(self, tag: Tag) -> None:
        media = GEOMETRIES[tag.kind]
        if not tag.targets or tag.targets[0].kind not in media:
            raise tag.fault(f"its toName must name one of these tags: {', '.join(media)}.")
        self.tag, self.name, self.key, self.target = tag, tag.name, tag.kind.lower(), tag.targets[0]
        kind = media[self.target.kind]
        self.geometry = kind(self.target) if kind else None
        self.has_labels = tag.kind.endswith("Labels")
        self.multiple = tag.get("choice") == "multiple"
        listed = {label.get("alias") or label.get("value"): label for label in tag.inside("Label")}
        self.options = {name: Option(name, label.get("value")) for name, label in listed.items()}
        usual = tag.number("maxUsages")
        self.most = {name: most for name, label in listed.items() if (most := label.number("maxUsages") or usual)}
        self.rides = self.target.kind == "Video" and not self.geometry
        """On a video, the editor puts a track's labels into the track's own entry."""

    def offered(self, data: Record) -> list[str]:
        """Name the labels of the config, and those that come with the item."""
        more = self.tag.resolve(data) if self.tag.get("value") else None
        named = (
            (one.get("alias") or one.get("value") for one in more or () if isinstance(one, dict))
            if isinstance(more, list)
            else ()
        )
        return [*dict.fromkeys([*self.options, *map(str, named)])]

    def check_labels(self, given: object, data: Record) -> tuple[str, ...]:
        """Give a region's labels in the order in which they are offered, or raise AnswerError."""
        offered = self.offered(data)
        if not isinstance(given, list) or not all(isinstance(name, str) for name in given):
            raise AnswerError(gettext("A region needs a list of labels in `{name}`.", name=self.key))
        if unknown := set(given).difference(offered):
            name, known = min(unknown)[:80], ", ".join(offered)
            raise AnswerError(gettext("“{name}” is not one of the labels: {known}.", name=name, known=known))
        if len(set(given)) > 1 and not self.multiple:
            raise AnswerError(gettext("A region can have only one of these labels. Keep the one that fits best."))
        return tuple(name for name in offered if name in given)
