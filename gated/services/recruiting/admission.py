"""Who may become a worker by the open link. An id is only a claim, so it belongs to the first browser that makes it."""

from __future__ import annotations

import hmac
import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Final

from gated import limits
from gated.engine.transaction import Transaction
from gated.errors import GatedError
from gated.models import Worker
from gated.plugins.state import StateValue, WorkerState
from gated.project import Project
from gated.services.recruiting.opening import is_open
from gated.services.recruiting.profiles import LINK
from gated.store.profiles import Profiles

ID: Final = re.compile(r"(?!(?i:erased-))[A-Za-z0-9][\w.@+-]{0,99}", re.ASCII)
HOUR: Final = 3600
Arrivals = list[tuple[float, str | None]]
ARRIVALS: Final = StateValue[Arrivals]("recruiting", "arrivals", Arrivals, [])
"""The time of each of the last hour's arrivals, and a keyed hash of its network."""


@dataclass
class Browser(WorkerState, name="browser"):
    """A keyed hash of the secret of the browser in which a worker's id was first used."""

    digest: str = ""


class AdmissionError(GatedError):
    """The open link refuses someone. The message is written for them, and `status` is HTTP's."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def require_open(tx: Transaction) -> None:
    """Refuse a newcomer while the link is shut."""
    if not is_open(tx):
        raise AdmissionError(403, "This study is not taking new people. If a platform sent you, return the task there.")


def admit(project: Project, name: str, values: Mapping[str, str], browser: str, address: str) -> int:
    """Add a worker and return their number, or raise AdmissionError.

    :param values: the link's parameters.
    :param browser: a secret of the browser's, by which it may repeat a request whose reply was lost.
    :param address: the network address that the request came from.
    """
    if not ID.fullmatch(name):
        raise AdmissionError(422, "That is not an id. Copy yours from the platform: it has no spaces or brackets.")
    with project.write() as tx:
        if alike := tx.workers.alike(name):
            for known in alike:
                if hmac.compare_digest(Browser.of(known).digest, _keyed_hash(project, browser)):
                    return known.id
            raise AdmissionError(
                409,
                "This id has started in another browser. Go on there, or ask the people who run the study "
                "for a personal link. Your work and your pay are safe.",
            )
        require_open(tx)
        _count_arrival(tx, _keyed_hash(project, _network(address))[:8])
        worker = tx.workers.enrol(name)
        Browser.of(worker).digest = _keyed_hash(project, browser)
        tx.workers.save(worker)
        Profiles(tx).put(LINK, {name: _kept(tx, values)})
        return worker.id


def forget_arrival(tx: Transaction, worker: Worker) -> None:
    """Drop the hashes of a worker's browser and network. The worker is still to be saved."""
    Browser.clear(worker)
    ARRIVALS.set(tx, [(time, None if time == worker.created else network) for time, network in ARRIVALS.get(tx)])


def _kept(tx: Transaction, values: Mapping[str, str]) -> dict[str, str]:
    wanted = tx.config.recruiting.keep_parameters
    return {name: values[name][: limits.NAME_CHARACTERS] for name in wanted if name in values}


def _count_arrival(tx: Transaction, network: str) -> None:
    settings = tx.config.recruiting
    recent = [arrival for arrival in ARRIVALS.get(tx) if arrival[0] > tx.now - HOUR]
    if len(recent) >= settings.ids_per_hour or sum(seen == network for _, seen in recent) >= settings.ids_per_address:
        raise AdmissionError(429, "Too many new people have arrived in the last hour. Please try again later.")
    ARRIVALS.set(tx, [*recent, (tx.now, network)])


def _network(address: str) -> str:
    """One household has a whole /64 of IPv6 addresses."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or int(parsed) >> 64)


def _keyed_hash(project: Project, text: str) -> str:
    return hmac.new(project.secret.encode(), text.encode(errors="replace"), "sha256").hexdigest()[:32]
