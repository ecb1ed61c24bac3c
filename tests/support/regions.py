"""A labelling config and an item for each kind of region."""

from task_templates.config.composite import Composite

LABELS = '<Label value="Cat"/><Label value="Dog" alias="dog"/>'
WORDS = " ".join(f"word{n}" for n in range(60))
IMAGE = '<Image name="on" value="$on"/>'
SERIES = '<TimeSeries name="on" value="$on" timeColumn="time" {}><Channel column="v"/></TimeSeries>'
VIDEO = '<Video name="on" value="$on"/>'


def labelled(kind, medium, more="", attributes=""):
    return f'<View>{medium}<{kind} name="tag" toName="on" {attributes}>{LABELS}</{kind}>{more}</View>'


CASES = {
    "text": (labelled("Labels", '<Text name="on" value="$on"/>'), WORDS),
    "html": (labelled("HyperTextLabels", '<HyperText name="on" value="$on"/>'), f"<p>{WORDS}</p>"),
    "paragraphs": (labelled("ParagraphLabels", '<Paragraphs name="on" value="$on"/>'), [{"text": WORDS}] * 3),
    "audio": (labelled("Labels", '<Audio name="on" value="$on"/>', attributes='choice="multiple"'), "a.wav"),
    "dates": (labelled("TimeSeriesLabels", SERIES.format('timeFormat="%Y-%m-%d %H:%M"')), "a.csv"),
    "series": (labelled("TimeSeriesLabels", SERIES.format('valueType="json"')), {"time": [0, 0.5, 1], "v": [1, 2, 3]}),
    "timeline": (labelled("TimelineLabels", VIDEO), "a.mp4"),
    "track": (labelled("Labels", VIDEO, '<VideoRectangle name="box" toName="on"/>'), "a.mp4"),
    "pages": (labelled("RectangleLabels", '<Image name="on" valueList="$on"/>'), ["a.png", "b.png"]),
    "bare": (f'<View>{IMAGE}<Ellipse name="tag" toName="on"/></View>', "a.png"),
    **{
        kind.lower(): (labelled(f"{kind}Labels", IMAGE), "a.png")
        for kind in ("Rectangle", "Ellipse", "Polygon", "Brush", "KeyPoint")
    },
    "ocr": (
        labelled(
            "Labels",
            IMAGE,
            '<Rectangle name="box" toName="on"/><Polygon name="outline" toName="on"/>'
            '<TextArea name="note" toName="on" perRegion="true"/>'
            '<Choices name="size" toName="on" perRegion="true" required="true" whenLabelValue="Cat">'
            '<Choice value="Big"/><Choice value="Small"/></Choices>',
        ),
        "a.png",
    ),
    "links": (
        labelled(
            "Labels",
            '<Text name="on" value="$on"/>',
            '<Relations><Relation value="chases"/><Relation value="feeds"/></Relations>',
        ),
        WORDS,
    ),
}


class Case:
    """The control for one of CASES, with its item."""

    def __init__(self, name):
        xml, shown = CASES[name]
        self.shape, self.data = Composite(xml), {"on": shown}
        self.names = [option.name for option in self.shape.options]

    def clean(self, value):
        return self.shape.clean(value, self.names, self.data)

    def guess(self, rng):
        return self.clean(self.shape.guess(rng, self.names, self.data))

    def vary(self, rng, right):
        return self.clean(self.shape.vary(rng, right, self.names, self.data))

    def slip(self, rng, right):
        return self.clean(self.shape.slip(rng, right, self.names, self.data))

    def is_right(self, answer, expected):
        return self.shape.is_right(answer, expected, self.names)


def box(x, y, width=10, height=10, label="Cat", rotation=0, **fields):
    """Give an entry of the case `rectangle`."""
    value = {"x": x, "y": y, "width": width, "height": height, "rotation": rotation, "rectanglelabels": [label]}
    return {"from_name": "tag", "to_name": "on", "type": "rectanglelabels", "value": value} | fields
