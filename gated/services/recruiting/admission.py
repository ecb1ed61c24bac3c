"""Who may become a worker by the open link.

With the platform's API, each arrival must prove a submission of theirs, and may do so in any browser. Without it an id
is only a claim, so it belongs to the first browser that makes it.
"""

from __future__ import annotations

import hmac
import ipaddress
import logging
import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Final

from gated import limits
from gated.engine import endings
from gated.engine.transaction import Transaction
from gated.errors import GatedError
from gated.language import gettext
from gated.models import Worker
from gated.plugins.platform import PlatformClient, PlatformError, Submission, platform_of
from gated.plugins.state import StateValue, WorkerState
from gated.project import Project
from gated.services.platforms import records
from gated.services.platforms.submissions import outcome_of, take_in
from gated.services.recruiting import following, opening
from gated.store.profiles import LINK, SUBMISSION, Profiles

ID: Final = re.compile(r"(?!(?i:erased-))[A-Za-z0-9][\w.@+-]{0,99}", re.ASCII)
HOUR: Final = 3600
Arrivals = list[tuple[float, str | None]]
ARRIVALS: Final = StateValue[Arrivals]("recruiting", "arrivals", Arrivals, [])
"""The time of each of the last hour's arrivals, and a keyed hash of its network."""
LOOKUPS: Final = threading.BoundedSemaphore(2)
"""The requests that may wait for the platform at once, so that its silence never holds up those who are at work."""

log = logging.getLogger(__name__)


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
    if not opening.is_open(tx):
        raise AdmissionError(
            403, gettext("This study is not taking new people. If a platform sent you, return the task there.")
        )


def greet(project: Project, name: str) -> None:
    """Refuse someone at once who could not be admitted, however they prove their id."""
    verifies = records.client_of(project) is not None
    with project.read() as tx:
        if not (verifies and name and tx.workers.find(name)):
            require_open(tx)


def refuse_repeat(tx: Transaction, worker: Worker, values: Mapping[str, str]) -> None:
    """Refuse a known worker who comes by another study, or by another submission once they were shown a code.

    They would be paid a second reward for the same work.
    """
    platform, profiles = platform_of(tx.config), Profiles(tx)
    link, report = profiles.get(worker.name, LINK) or {}, profiles.get(worker.name, SUBMISSION) or {}

    def differs(parameter: str, field: str) -> bool:
        known = link.get(parameter) or report.get(field)
        return bool(known and values.get(parameter) and values[parameter][: limits.NAME_CHARACTERS] != known)

    if differs(platform.study_parameter, "study") or (
        endings.shown(worker) and differs(platform.submission_parameter, "id")
    ):
        raise AdmissionError(
            409,
            gettext(
                "You have taken part in this task before, and it can be done only once. Please return this submission "
                "on the platform. Your earlier work and your pay for it are safe."
            ),
        )


def admit(project: Project, name: str, values: Mapping[str, str], browser: str, address: str) -> int:
    """Add a worker and return their number, or raise AdmissionError.

    :param values: the link's parameters.
    :param browser: a secret of the browser's, by which it may repeat a request whose reply was lost.
    :param address: the network address that the request came from.
    """
    if not ID.fullmatch(name):
        raise AdmissionError(
            422, gettext("That is not an id. Copy yours from the platform: it has no spaces or brackets.")
        )
    if client := records.client_of(project):
        greet(project, name)
        return _admit_verified(project, _verify(project, client, name, values), values)
    with project.write() as tx:
        if alike := tx.workers.alike(name):
            for known in alike:
                if hmac.compare_digest(Browser.of(known).digest, _keyed_hash(project, browser)):
                    refuse_repeat(tx, known, values)
                    return known.id
            refuse_repeat(tx, alike[0], values)
            raise AdmissionError(
                409,
                gettext(
                    "This id has started in another browser. Go on there, or ask the people who run the study "
                    "for a personal link. Your work and your pay are safe."
                ),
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


def _verify(project: Project, client: PlatformClient, name: str, values: Mapping[str, str]) -> Submission:
    """Find the submission that the link proves to be this id's, in one of the project's studies."""
    title = platform_of(project.config).title
    wait = AdmissionError(
        503,
        gettext(
            "We cannot reach {platform} to confirm your id just now. You lose nothing: wait a minute, and press Start.",
            platform=title,
        ),
    )
    with project.read() as tx:
        known = [one.listing.id for one in records.studies(tx)]
    if not LOOKUPS.acquire(timeout=1):
        raise wait
    try:
        found = client.identify(opening.address(project), values, known)
        if found and found.worker == name and following.adopt(project, client, found.study):
            return found
    except PlatformError as error:
        log.warning("An arrival could not be verified. %s", error)
        raise wait from None
    finally:
        LOOKUPS.release()
    raise AdmissionError(
        403, gettext("{platform} does not confirm this link. Open the study from your own page there.", platform=title)
    )


def _admit_verified(project: Project, found: Submission, values: Mapping[str, str]) -> int:
    with project.write() as tx:
        platform, profiles = platform_of(tx.config), Profiles(tx)
        values = {**values, platform.study_parameter: found.study, platform.submission_parameter: found.id}
        if worker := tx.workers.find(found.worker):
            refuse_repeat(tx, worker, values)
        elif outcome_of(platform, found.status) != "open":
            raise AdmissionError(
                403,
                gettext(
                    "Your submission has ended on {platform}, so you cannot start it here.", platform=platform.title
                ),
            )
        else:
            require_open(tx)
            worker = tx.workers.enrol(found.worker)
            profiles.put(LINK, {found.worker: _kept(tx, values)})
            records.take_place(tx, worker.id, found.study)
        if profiles.get(found.worker, SUBMISSION) is None and not take_in(tx, [found]):
            raise AdmissionError(
                409, gettext("Someone else has used your id here. Please tell the people who run the study.")
            )
        return worker.id


def _kept(tx: Transaction, values: Mapping[str, str]) -> dict[str, str]:
    platform = platform_of(tx.config)
    wanted = (platform.study_parameter, platform.submission_parameter, *tx.config.recruiting.keep_parameters)
    return {name: values[name][: limits.NAME_CHARACTERS] for name in wanted if name and name in values}


def _count_arrival(tx: Transaction, network: str) -> None:
    settings = tx.config.recruiting
    recent = [arrival for arrival in ARRIVALS.get(tx) if arrival[0] > tx.now - HOUR]
    if len(recent) >= settings.ids_per_hour or sum(seen == network for _, seen in recent) >= settings.ids_per_address:
        raise AdmissionError(429, gettext("Too many new people have arrived in the last hour. Please try again later."))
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
