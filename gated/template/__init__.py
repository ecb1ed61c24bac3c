"""What a plugin implements to bring a new kind of task (a template) or a new kind of answer (a control)."""

from gated.template.control import Control
from gated.template.label_change import LabelChange, LabelIntent
from gated.template.shape import Alignment, Consensus, Option, Shape
from gated.template.tag import Tag
from gated.template.tag_control import TagControl
from gated.template.template import Stage, Template, Writer

__all__ = [
    "Alignment",
    "Consensus",
    "Control",
    "LabelChange",
    "LabelIntent",
    "Option",
    "Shape",
    "Stage",
    "Tag",
    "TagControl",
    "Template",
    "Writer",
]
