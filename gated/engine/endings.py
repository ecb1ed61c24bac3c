"""The exit at which a worker stands, and those at which they stood before.

An ending is the worker's own if it comes from what they did: they finished, ran out of work, declined or were not
eligible. A wait, a stop or an order to the whole study never replaces it. An exit that a worker has left behind is
remembered, since they may have given its completion code to the platform.
"""

from __future__ import annotations

from typing import Final, Literal

from gated.models import End, Worker

NO_WORK: Final = End("finished", "no_work", "There is no more work for you here. Thank you for taking part.")
STOPS: Final = ("stopped", "screened_out")
IMPOSED: Final = (*STOPS, "closed")
OWN: Final[dict[str, Literal["finished", "stopped"]]] = {  # for stores that did not keep the page
    "complete": "finished",
    "no_work": "finished",
    "no_gold": "finished",
    "declined": "stopped",
    "not_eligible": "stopped",
}
PAGE, EARLIER = "own_end", "exits"  # keys of a worker's state


def own(worker: Worker) -> End | None:
    """Give the worker's own ending, if they stand at one."""
    if worker.ending is None or not (PAGE in worker.state or worker.ending in OWN):
        return None
    kind, text = worker.state.get(PAGE) or (OWN[worker.ending], NO_WORK.text)
    return End(kind, worker.ending, text)


def is_own(end: End) -> bool:
    """Say whether an end comes from what the worker did."""
    return end.kind != "wait" and end.reason not in IMPOSED


def reach(worker: Worker, end: End) -> None:
    """Record that the worker is shown an exit page."""
    if not is_own(end) and (own(worker) or (worker.ending == "closed" and end.reason in STOPS)):
        return
    if end.reason != worker.ending:
        leave(worker)
    worker.ending = end.reason
    if is_own(end):
        worker.state[PAGE] = [end.kind, end.text]


def leave(worker: Worker) -> None:
    """Record that the worker stands at no exit any more."""
    if earlier := shown(worker):
        worker.state[EARLIER] = earlier
    worker.ending = None
    worker.state.pop(PAGE, None)


def shown(worker: Worker) -> list[str]:
    """List the exits whose codes may have earned a platform's reward, the present one included. Waits are left out."""
    reasons = set(worker.state.get(EARLIER, ()))
    if worker.ending == "not_eligible" or (worker.stage and (worker.ending in IMPOSED or own(worker))):
        reasons.add(worker.ending)
    return sorted(reasons)
