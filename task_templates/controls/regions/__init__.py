"""The control for all that is marked on an item: intervals, areas, points, their labels and values, and links."""

from task_templates.controls.regions.control import Regions
from task_templates.controls.regions.tools import TAGS

__all__ = ["TAGS", "Regions"]
