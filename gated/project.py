"""A project, as the gateway, the command line, the simulator and scripts drive it."""

from __future__ import annotations

import itertools
import logging
import math
import os
import random
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Final, Self

from gated.config import wording
from gated.config.folder import Folder, read_deployment
from gated.config.settings import Deployment
from gated.config.version import Config
from gated.engine import answering, edits, loading, stepping
from gated.engine.access import access_of
from gated.engine.even_time import EvenTime
from gated.engine.history import Acting
from gated.engine.line import DEADLINES, PROVISIONAL_SECONDS
from gated.engine.media import take_in_own_media
from gated.engine.relabelling.applying import Relabelling
from gated.engine.relabelling.edits import may_change_labels, read_edit
from gated.engine.transaction import Transaction
from gated.engine.turn import Turn
from gated.engine.workers import check_name
from gated.errors import GatedError, InputError, PluginError, StoreError, UnknownWorkerError
from gated.language import ENGLISH, Language, gettext, speaking
from gated.models import Record, Reply, Step, Worker, WorkerKey
from gated.store import configs, marker
from gated.store.database import Database
from gated.store.feed import FRESHNESS
from gated.store.locks import folder_lock
from gated.store.read_only import open_for_reading
from gated.store.session import Session, travel_time
from gated.store.versions import upgrade
from gated.template import Stage

BREAK_SECONDS: Final = 600
STEPS_PER_REFRESH: Final = 5

log = logging.getLogger(__name__)


class Project:
    """An open project. Threads may share one, and any number of processes may each open their own."""

    def __init__(
        self,
        database: Database,
        path: Path | None,
        deployment: Deployment,
        clock: Callable[[], float],
        seed: int | None,
    ) -> None:
        self.database: Final = database
        self.media_store = database
        self.path: Final = path
        self.deployment: Final = deployment
        self.clock: Final = clock
        self._rng: Final = random.SystemRandom() if seed is None else random.Random(seed)
        self._loaded: tuple[int, Config, dict[object, Any]] | None = None
        self._moved_on: Final[set[str | WorkerKey]] = set()  # those who last answered here, and so need a new step
        self._next_deadline = math.inf  # the earliest that this process knows of, among provisional answers
        self._steps_by_name: Final = itertools.count()
        self._even_time: Final = EvenTime()
        upgrade(database)
        with database.read() as db:
            self.id, self.secret = configs.identity(db)

    @classmethod
    def open(
        cls,
        where: str | os.PathLike[str],
        clock: Callable[[], float] = time.time,
        *,
        seed: int | None = None,
        durable: bool = True,
        reading: bool = False,
    ) -> Self:
        """Open a project, taking in any change to its files.

        :param where: its folder or, on a machine without the folder, its database URL.
        :param clock: gives the time in seconds, for leases and answer times.
        :param seed: makes step ids, order and gold repeatable. For tests and simulations only.
        :param durable: false skips waiting for the disk. For scratch copies only.
        :param reading: the caller only reads. No answer is followed up, and a read-only store is read from a copy.
        :raises GatedError: if its files or its store cannot be used.
        """
        if "://" in str(where):
            with ExitStack() as on_failure:
                database = on_failure.enter_context(closing(Database(str(where), durable=durable)))
                project = cls(database, None, read_deployment({}), clock, seed)
                on_failure.pop_all()
            return project
        with folder_lock(Path(where)), ExitStack() as on_failure:
            folder = Folder.read(Path(where))
            connect = open_for_reading if reading else Database
            database = on_failure.enter_context(closing(connect(folder.database_url(), durable=durable)))
            project = cls(database, folder.path, folder.deployment, clock, seed)
            project._load(folder)
            if not reading:
                project._catch_up()
            marker.write(folder.path, project.id)
            on_failure.pop_all()
        return project

    def next_step(self, worker: str | WorkerKey) -> Step:
        """Give what the worker sees now. Until they answer it, that stays the same step.

        For a worker who is given by name, as in a script, it now and then brings the queue's order up to date first.
        """
        if isinstance(worker, str) and not next(self._steps_by_name) % STEPS_PER_REFRESH:
            self.config.hook.refresh_queue(project=self)
        return self.step_in_context(worker)[0]

    def step_in_context(self, worker: str | WorkerKey) -> tuple[Step, Config, Stage]:
        """Give the worker's next step, the version of the project's files under which it is shown, and its stage.

        A step that the worker has open already is shown again without waiting for any writer.
        """
        if worker not in self._moved_on:
            with suppress(UnknownWorkerError), self.read_turn(worker) as turn:
                if turn.tx.now - turn.worker.seen <= BREAK_SECONDS / 2 and (step := stepping.open_step(turn)):
                    return step, turn.config, turn.stage
        self._moved_on.discard(worker)
        with self.turn(worker) as turn:
            return stepping.next_step(turn), turn.config, turn.stage

    def answer(
        self,
        worker: str | WorkerKey,
        step_id: int | None,
        value: object,
        *,
        request: str | None = None,
        browser: Mapping[str, object] | None = None,
        seconds: float | None = None,
        provisional: bool = False,
    ) -> Reply:
        """Take an answer. An accepted one is on disk when this returns, and sending it again changes nothing.

        :param value: the answer, or a function that reads it given the step's stage.
        :param request: stands for the message that carried the answer, so that a resend uses up no try.
        :param browser: what plugins' scripts measured in the worker's browser. The gateway always gives it.
        :param seconds: how long the step was on screen. It counts up to the time since the step was issued.
        :param provisional: an answer that gets no feedback waits for `confirm`, or the worker's next answer, skip or
            `next_step`, or a few seconds. Until then it can be taken back, and no plugin acts on it.
        :raises UnknownStepError: if the worker was not shown that step.
        """
        delivery = answering.Delivery(request, seconds, provisional)
        try:
            with self.turn(worker) as turn:
                self._moved_on.add(worker)
                turn.browser = browser
                if provisional:
                    self._next_deadline = min(self._next_deadline, turn.tx.now + PROVISIONAL_SECONDS)
                return _worded(answering.answer(turn, step_id, value, delivery, defer=False))
        except PluginError:
            log.exception("Storing an answer without following it up")
            with self.turn(worker) as turn:
                turn.browser = browser
                return _worded(answering.answer(turn, step_id, value, delivery, defer=True))

    def steps_in_line(self, worker: str | WorkerKey) -> stepping.InLine:
        """Give the worker's step and the question after it, for a page that shows that one without asking."""
        with self.turn(worker) as turn:
            return stepping.in_line(turn)

    def confirm(self, worker: str | WorkerKey, step_id: int) -> stepping.InLine:
        """Make a provisional answer to this step final, and give `steps_in_line`."""
        with self.turn(worker) as turn:
            answering.confirm(turn, step_id)
            return stepping.in_line(turn)

    def take_back(self, worker: str | WorkerKey, step_id: int) -> stepping.InLine:
        """Forget a provisional answer to this step, unless it is too late, and give `steps_in_line`."""
        with self.turn(worker) as turn:
            answering.take_back(turn, step_id)
            return stepping.in_line(turn)

    def confirm_overdue(self) -> None:
        """Make final the provisional answers that can no longer be taken back, since their pages may be closed."""
        self._next_deadline = math.inf
        for worker, deadline in self._deadlines().items():
            if deadline <= self.clock():
                self._confirm_for(worker, deadline)
            else:
                self._next_deadline = min(self._next_deadline, deadline)

    def confirm_all(self, *workers: int) -> None:
        """Make final the provisional answers of these workers, or of all, before a decision that must count them."""
        for worker, deadline in self._deadlines().items():
            if worker in workers or not workers:
                self._confirm_for(worker, deadline)

    def skip(self, worker: str | WorkerKey, step_id: int | None) -> Reply:
        """Pass a question by."""
        with self.turn(worker) as turn:
            return _worded(answering.skip(turn, step_id, None))

    def report(self, worker: str | WorkerKey, step_id: int | None, reason: str = "") -> Reply:
        """Pass a question by, and tell the manager what is wrong with it."""
        with self.turn(worker) as turn:
            return _worded(answering.skip(turn, step_id, reason))

    @contextmanager
    def turn(self, worker: str | WorkerKey) -> Iterator[Turn]:
        """Write on behalf of a worker, who is added if they are new.

        For one who is signed in, it takes as long with work as with hidden gold.
        """
        if self._next_deadline <= self.clock():  # where no job runs, before such an answer's lease can run out
            self.confirm_overdue()
        started = time.thread_time()
        with self._transaction(self._store(write=True).write(), worker=worker, changing=True) as tx:
            found = tx._header.worker or (None if isinstance(worker, WorkerKey) else tx.workers.enrol(worker))
            found = _known(found, worker)
            longest = max(BREAK_SECONDS, 60 * tx.config.project.lease_minutes)  # one question may take that long
            if found.step and not found.ending and 0 < (gap := tx.now - found.seen) <= longest:
                found.seconds += gap
            turn = Turn(tx, found)
            with speaking(tx.config.language):
                yield turn
            turn.worker.seen = tx.now
            tx.workers.save(turn.worker)
            travel = travel_time(tx._db)
        if isinstance(worker, WorkerKey):
            self._even_time.wait(time.thread_time() - started + travel, tx._met_gold)

    @contextmanager
    def read_turn(self, worker: str | WorkerKey) -> Iterator[Turn]:
        """Read on behalf of a worker who is known already. Nobody waits for it, and nothing is saved."""
        with self._transaction(self._store(write=False).read(), worker=worker) as tx, speaking(tx.config.language):
            yield Turn(tx, _known(tx._header.worker, worker))

    def write(self, *, keeps_labels: bool = False) -> AbstractContextManager[Transaction]:
        """Change the store in one transaction. Annotators wait for it, so keep it short.

        :param keeps_labels: no label can depend on what is written, so the API need not look for changed ones.
        """
        return self._transaction(self._store(write=True).write(), changing=not keeps_labels)

    def read(self) -> AbstractContextManager[Transaction]:
        """Read one moment of the store. Nobody waits for it."""
        return self._transaction(self._store(write=False).read())

    def claim(self, name: str) -> AbstractContextManager[bool]:
        """Try to be the only one, on any machine, who runs the job of this name, and say whether that worked."""
        return self.database.claim(name)

    @property
    def config(self) -> Config:
        """The version of the project's files that is in force."""
        with self.read() as tx:
            return tx.config

    @property
    def language(self) -> Language:
        """The workers' language when the store was last read, so that it is known while the store is down."""
        return self._loaded[1].language if self._loaded else ENGLISH

    @property
    def folder(self) -> Path:
        """The project's folder, for work that needs its files."""
        if self.path is None:
            raise InputError("This needs the project's files. Run it on the machine that has the project's folder.")
        return self.path

    def reload(self) -> None:
        """Take in any change to the project's files, for every process. A refused change has no effect."""
        with folder_lock(self.folder):
            self._load(Folder.read(self.folder))
        self._catch_up()

    @contextmanager
    def taking_in(self, folder: Folder, *, dry_run: bool = False, actor: Acting = edits.BY_HAND) -> Iterator[None]:
        """Check a version of the files, run the block, and only then put that version in force, as the `actor`'s.

        The caller holds the folder's lock. To change files, use `gated.services.editing`.
        """
        with self.database.read() as db:
            news = folder.is_news(db)
        if not news:
            yield
            return
        relabelling = self._relabelling(folder)
        folder = relabelling.edit.folder if relabelling else folder
        config = relabelling.edit.new if relabelling else Config(folder.files)
        config.hook.check_config(config=config)
        gold = loading.folder_gold(folder, config)
        if not dry_run:
            self._take_in_media(folder, config, gold)
            if relabelling:
                self.confirm_all()
        with suppress(_DryRunError), relabelling or nullcontext():
            with self._transaction(self.database.write(), config, changing=True) as tx:
                if news := folder.is_news(tx._db):  # another machine may have been first
                    with edits.recording(tx, actor):
                        loading.load(tx, folder, gold, relabelling.apply if relabelling else None)
                yield
                if dry_run:
                    raise _DryRunError
                if news:
                    folder.taken_in(tx._db)
                    if relabelling:
                        relabelling.write_files()
            if news:
                self._loaded = tx.versions["config"], config, {}
                if relabelling and relabelling.outcome and actor is edits.BY_HAND:
                    log.warning("The labels were edited by hand. %s", " ".join(relabelling.outcome.sentences()))

    def close(self) -> None:
        """Close the store."""
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _store(self, write: bool) -> Database:
        """Give the store that a transaction goes to."""
        return self.database

    @contextmanager
    def _transaction(
        self,
        session: AbstractContextManager[Session],
        config: Config | None = None,
        worker: str | WorkerKey | None = None,
        changing: bool = False,
    ) -> Iterator[Transaction]:
        if not (worker is None or isinstance(worker, WorkerKey)):
            check_name(worker)
        with session as db:
            header = configs.header(db, worker)
            config, cache = (config, {}) if config else self._version(db, header.versions["config"])
            try:
                tx = Transaction(db, config, header, self.clock(), self._rng, cache)
                if changing and FRESHNESS.get(tx):
                    FRESHNESS.set(tx, None)
                yield tx
            except Exception as error:
                ours = isinstance(error, GatedError | self.database.driver_error)
                if not ours and (blamed := config.blame(error)):
                    raise blamed from error
                raise

    def _relabelling(self, folder: Folder) -> Relabelling | None:
        """Find what a folder does to the labels in force, if it changes them."""
        with ExitStack() as stack:
            with self.database.read() as db:
                if not may_change_labels(configs.files(db, configs.header(db).versions["config"]), folder):
                    return None
            try:
                tx = stack.enter_context(self._transaction(self.database.read()))
            except GatedError:  # the version in force no longer loads, which the folder may be mending
                return None
            return Relabelling(edit) if (edit := read_edit(tx, folder)) else None

    def _take_in_media(self, folder: Folder, config: Config, gold: list[Record]) -> None:
        take_in_own_media(self.database, folder, config, gold)

    def _deadlines(self) -> dict[int, float]:
        with self.read() as tx:
            return {int(worker): deadline for worker, deadline in DEADLINES.all(tx).items()}

    def _confirm_for(self, worker: int, deadline: float) -> None:
        try:
            with self.write() as tx:
                answering.confirm_for(tx, worker, deadline, defer=False)
        except PluginError:
            log.exception("Storing an answer without following it up")
            with suppress(PluginError), self.write() as tx:  # an expert's cannot be stored without its plugin
                answering.confirm_for(tx, worker, deadline, defer=True)

    def _catch_up(self) -> None:
        """Follow up answers that came while a plugin was failing, since their workers may never be back."""
        self.confirm_overdue()
        with self.read() as tx:
            waiting = answering.WAITING.all(tx)
        for worker in waiting:
            with suppress(PluginError, UnknownWorkerError), self.turn(WorkerKey(worker)) as turn:
                answering.catch_up(turn)

    def _version(self, db: Session, version: int) -> tuple[Config, dict[object, Any]]:
        loaded = self._loaded
        if loaded is None or loaded[0] != version:
            files = configs.files(db, version)
            if files is None:
                raise StoreError(f"The store at {self.database} holds no project. Open its folder once first.")
            loaded = self._loaded = version, Config(files), {}
        return loaded[1], loaded[2]

    def _load(self, folder: Folder) -> None:
        with self.taking_in(folder):
            pass


def _worded(reply: Reply) -> Reply:
    """Translate a reply that is a constant."""
    return replace(reply, explanation=gettext(reply.explanation)) if reply.explanation else reply


def _known(worker: Worker | None, key: str | WorkerKey) -> Worker:
    nonce = key.nonce if isinstance(key, WorkerKey) else None
    if worker is None or worker.name is None or nonce not in (None, access_of(worker).nonce):
        raise UnknownWorkerError(wording.UNKNOWN_WORKER)
    return worker


class _DryRunError(Exception):
    """Rolls a transaction back."""
