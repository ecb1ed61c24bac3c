"""Events, and the webhooks that are told of them. An event is queued in the transaction that causes it."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Final

from gated.files import exact_json
from gated.models import Record, Worker
from gated.plugins.state import StateMap
from gated.store.messages import MessageQueries

if TYPE_CHECKING:
    from gated.engine.transaction import Transaction

LABELS_SETTLED: Final = "labels.settled"
LABELS_WITHDRAWN: Final = "labels.withdrawn"
WORKER_STOPPED: Final = "worker.stopped"
OWN_EVENTS: Final = {
    LABELS_SETTLED: "Items got a label, or another one. `labels` has their rows of the labels export.",
    LABELS_WITHDRAWN: "Items lost their label. `ids` names them.",
    WORKER_STOPPED: "A worker was stopped or screened out. It has the `worker`, the `kind` of stop, `by` whom or what, "
    "the `reason`, and the `stage` that they failed if they may go on in others.",
}


@dataclass(frozen=True)
class Webhook:
    """An address that is told of some `events`, or of all if none is named, in messages signed with `secret`.

    :param failures: how many tries in a row have failed. The next is `due` at that time.
    :param failure: why the last failed try did, at the time `failed`.
    :param taken: when a message was last taken.
    """

    id: str
    url: str
    events: tuple[str, ...]
    secret: str
    created: float
    failures: int = 0
    due: float = 0
    failure: str | None = None
    failed: float | None = None
    taken: float | None = None


WEBHOOKS: Final = StateMap("webhooks", Webhook)


def listeners(tx: Transaction, *events: str) -> list[str]:
    """Give the ids of the webhooks that want any of these events."""
    return [one.id for one in WEBHOOKS.all(tx).values() if not one.events or not set(events).isdisjoint(one.events)]


def announce(tx: Transaction, event: str, data: Record, about: Worker | None = None) -> None:
    """Tell the project's webhooks of an event, if the transaction commits. Nobody waits for them.

    :param event: a name that the hook `event_types` gives, such as `model.trained`.
    :param data: the event's fields, as JSON.
    :param about: a worker whom `data` names. The message is dropped if they are erased before it is taken.
    """
    if webhooks := listeners(tx, event):
        time = datetime.fromtimestamp(tx.now, UTC).isoformat(timespec="seconds")
        queue = MessageQueries(tx)
        body = {"type": event, "timestamp": time, "project": queue.project(), "data": data}
        queue.add(webhooks, exact_json.dumps(body).decode(), about.id if about else None)
