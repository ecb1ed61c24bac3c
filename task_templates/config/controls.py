"""Makes the controls for the tags of a labelling config."""

from __future__ import annotations

import functools
from collections.abc import Mapping

from gated import InputError, Tag, TagControl
from task_templates.config.parsing import installed_controls, is_control
from task_templates.config.per_item import PerItem
from task_templates.config.visibility import shown
from task_templates.controls.regions import Regions


def controls_of(root: Tag, near_enough: Mapping[str, float], scored: Mapping[str, bool]) -> list[TagControl]:
    """Give a config's controls in the order of the file, or raise InputError.

    All that has to do with regions is one control, which comes first.

    :param near_enough: takes the place of some controls' defaults, by the name of the tag.
    :param scored: says of some controls, by name, whether they have a right answer.
    """
    own = {kind for control in installed_controls() for kind in control.tags}
    tags = [tag for tag in root.walk() if is_control(tag)]
    made = [_control(tag) for tag in tags if tag.kind in own]
    if not tags:
        raise root.fault("there is no control in it, such as <Choices>, so workers would have nothing to answer.")
    if unknown := {*near_enough, *scored} - {tag.name for tag in tags}:
        names = ", ".join(tag.name for tag in tags)
        raise InputError(f"the settings name the control {min(unknown)!r}, which it lacks. It has: {names}.")
    for control in made:
        control.near_enough = near_enough.get(control.name, control.near_enough)
        control.has_right_answer = scored.get(control.name, control.has_right_answer)
    markers = [tag for tag in tags if tag.kind not in own]
    details = [control for control in made if control.tag.flag("perRegion")]
    for detail in details:
        if not any(set(marker.targets) & set(detail.tag.targets) for marker in markers):
            raise detail.tag.fault("it is perRegion, but no tag marks regions on its toName.")
    whole = [PerItem(one) if one.tag.flag("perItem") else one for one in made if one not in details]
    links = root.inside("Relations")
    if not markers:
        if links:
            raise links[0].fault("no tag marks regions for it to link.")
        return whole
    regions = Regions([*markers, *links], details, functools.partial(shown, region=True))
    regions.near_enough = min(
        (near_enough[tag.name] for tag in markers if tag.name in near_enough), default=regions.near_enough
    )
    regions.has_right_answer = all(scored.get(tag.name, True) for tag in markers)
    return [regions, *whole]


def details_of(control: TagControl) -> list[TagControl]:
    """Give the `perRegion` controls that the control for regions holds."""
    return list(control.codec.details.values()) if isinstance(control, Regions) else []


def _control(tag: Tag) -> TagControl:
    kinds = [kind for kind in installed_controls() if tag.kind in kind.tags]
    for kind in kinds:
        if not kind.objects or all(target.kind in kind.objects for target in tag.targets):
            return kind(tag)
    fitting = ", ".join(sorted({f"<{name}>" for kind in kinds for name in kind.objects}))
    raise tag.fault(f"it cannot be used on <{tag.targets[0].kind}>, only on {fitting}.")
