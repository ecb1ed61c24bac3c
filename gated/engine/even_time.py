"""Makes a worker's calls take as long with work as with hidden gold.

Choosing a gold, or following up an answer to one, takes from a tenth of a millisecond to several more than work does,
which a worker on a steady link could measure. So each call waits, after its transaction, until it has taken longer
than nearly all those with gold. Calls are compared by processor time and round trips to the database, since waiting for
the disk or for another writer is the same for both. Only calls with gold set the standard, so a worker cannot lower it
by making cheap ones.
"""

from __future__ import annotations

import time
from collections import deque
from typing import Final

REMEMBERED: Final = 64
QUANTILE: Final = 0.9
MARGIN: Final = 1.5
LONGEST_SECONDS: Final = 0.05


class EvenTime:
    """Remembers what a project's latest calls with hidden gold cost this process. Without any, no call waits."""

    def __init__(self) -> None:
        self._with_gold: Final[deque[float]] = deque(maxlen=REMEMBERED)

    def wait(self, seconds: float, met_gold: bool) -> None:
        """Wait out the rest of a call that has cost so many `seconds`."""
        if met_gold:
            self._with_gold.append(seconds)
        if known := sorted(self._with_gold):
            standard = min(LONGEST_SECONDS, MARGIN * known[int(QUANTILE * (len(known) - 1))])
            time.sleep(max(0.0, standard - seconds))
