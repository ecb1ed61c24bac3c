"""Compares entity types. An empty list of types stands for any, and an entity with no type may be anything."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from gated import Record, spelling
from task_templates.relations.pairs import ROLES
from task_templates.shared.span_fields import entity_type
from task_templates.shared.span_pairs import Typed


def types_of(typed: Typed, role: str) -> Sequence[str]:
    """Give the types that a relation or a cluster takes as its `subject` or `object`."""
    return typed.subject_types if role == "subject" else typed.object_types


def type_pair(record: Record) -> tuple[str | None, str | None]:
    """Give the types of an item's subject and object."""
    return record["subject"]["type"], record["object"]["type"]


def pair_name(pair: Sequence[str | None]) -> str:
    """Write a pair of types for a manager."""
    return " → ".join(name or "no type" for name in pair)


def fits(name: str | None, types: Sequence[str]) -> bool:
    """Say whether an entity's type is among these, however it is spelled."""
    return name is None or not types or type_key(name) in map(type_key, types)


def misfits(pair: Sequence[str | None], typed: Typed) -> int:
    """Count the types of a pair that a relation or a cluster does not take."""
    return sum(not fits(name, types_of(typed, role)) for name, role in zip(pair, ROLES, strict=True))


def overlap(first: Typed, second: Typed) -> bool:
    """Say whether some pair of types fits both."""
    return all(
        not types_of(first, role) or any(fits(name, types_of(second, role)) for name in types_of(first, role))
        for role in ROLES
    )


def any_of(lists: Sequence[Sequence[str]]) -> list[str]:
    """Join lists of types into one that takes whatever any of them takes."""
    return list(dict.fromkeys(name for types in lists for name in types)) if all(lists) else []


def implied(role: str, limits: Sequence[Typed]) -> list[str]:
    """List the types that all of these take in a role."""
    lists = [types for typed in limits if (types := types_of(typed, role))]
    return [name for name in lists[0] if all(fits(name, types) for types in lists)] if lists else []


@functools.lru_cache(maxsize=1024)
def type_key(name: str) -> str:
    """Reduce a type to what matters: `ORG`, `Organisation` and `ORGANIZATION` are one."""
    return spelling(entity_type(name))
