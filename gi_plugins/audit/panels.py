"""Shows what experts found, in the console and in the report."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from gated import DataTable, Figure, LineChart, Panel, Transaction
from gi_plugins.audit import certificate
from gi_plugins.audit.summary import Share, Summary

TITLE: Final = "Accuracy"
NOT_MEASURED: Final = "Accuracy is not measured. Votes cannot show a mistake that the crowd shares; an audit can."
INVITE: Final = "Next, invite an expert on the Recruiting page. They answer a random sample of the items blind."
INVITED: Final = "An expert is invited. Their link gives them a random sample of the items, as those get labels."


def overview(tx: Transaction, found: Summary | None) -> Iterator[Panel]:
    """Give the accuracy and what more of the expert's work would buy, or ask for an audit."""
    if found is None or found.accuracy is None:
        invited = any(voter.role == "expert" and voter.name for voter in tx.workers.voters())
        yield Panel(TITLE, [NOT_MEASURED, INVITED if invited else INVITE, *_standing(tx, found)])
        return
    interval = f"{found.accuracy.low:.1%} to {found.accuracy.high:.1%}"
    tiles = [Figure("Labels right", f"{found.accuracy.estimate:.1%}", about=interval), Figure("Audited", found.audited)]
    yield Panel(TITLE, [*tiles, _measured(found, found.accuracy), *_standing(tx, found)])
    lines = {"Forecast": found.curve}
    if (asked := certificate.target(tx)) and found.curve:
        lines["Target"] = [(found.curve[0][0], asked[0]), (found.curve[-1][0], asked[0])]
    chart = LineChart(lines, y="percent", top=1, x_title="More answers by an expert", empty="Every item is decided.")
    yield Panel("Cost against accuracy", [chart], "All items, if an expert answers the most doubtful first")


def details(tx: Transaction, found: Summary | None) -> Iterator[Panel]:
    """Give the accuracy in words, and the tables of labels and confusions."""
    if found is None or found.accuracy is None:
        yield Panel(TITLE, [NOT_MEASURED, *_standing(tx, found)])
        return
    yield Panel(TITLE, [_measured(found, found.accuracy), *_standing(tx, found)])
    if found.scores:
        rows = [(title, _words(precision), _words(recall)) for title, precision, recall in found.scores]
        about = "By item, before the expert mended any, with 95% intervals"
        yield Panel("Precision and recall", [DataTable(("Label", "Precision", "Recall"), rows)], about)
    if found.confusions:
        table = DataTable(("The expert gave", "The votes gave", "Items"), found.confusions, {"Items": "count"})
        yield Panel("What is confused", [table], "Among the items that the expert answered")


def _measured(found: Summary, accuracy: Share) -> str:
    labels = f"{found.labels:,} labels" if found.settled else f"{found.labels:,} proposed labels, settled or not"
    return (
        f"Of {labels}, an estimated {accuracy.estimate:.1%} are right (95% interval: {accuracy.low:.1%} to "
        f"{accuracy.high:.1%}). Experts answered {found.audited:,} items blind, and those count as mended."
    )


def _standing(tx: Transaction, found: Summary | None) -> list[str]:
    if not (asked := certificate.target(tx)):
        return []
    if found and found.certified:
        return [f"Certified: at least {asked[0] * 100:g}% of the labels are right, at a risk of {asked[1] * 100:g}%."]
    left = f" Items that still need an expert or votes: {found.astray:,}." if found and found.astray else ""
    return [f"The target of {asked[0] * 100:g}% is not certified.{left}"]


def _words(share: Share | None) -> str | None:
    return None if share is None else f"{share.estimate:.0%} ({share.low:.0%} to {share.high:.0%})"
