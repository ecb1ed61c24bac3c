"""Sends a variant that fits, but has words that the dictionary lacks, to the crowd (Rothwell et al. 2015)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from gated import Record, Task, Transaction, hookimpl
from task_templates.elicitation.rounds import FITS, SPELLING, VALIDATE
from task_templates.elicitation.task import Elicitation


@hookimpl
def route_item(tx: Transaction, record: Record, tasks: Mapping[str, Task]) -> Sequence[str] | None:
    template, checked = tx.config.template, tasks.get(VALIDATE)
    fits = checked and checked.state == "settled" and checked.label == [FITS.name]
    return (VALIDATE, SPELLING) if fits and isinstance(template, Elicitation) and template.suspects(record) else None
