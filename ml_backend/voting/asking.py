"""Takes a model through a project: first some gold, and then the open tasks in the order that workers get them."""

from __future__ import annotations

import hashlib
import itertools
import math
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Final, NamedTuple

from gated import (
    AnswerError,
    GatedError,
    Gold,
    Offer,
    Project,
    Record,
    Stage,
    StateMap,
    Task,
    Transaction,
    study,
    to_json,
)
from gi_plugins.voters.casting import Prediction, answer_gold, cast, enrol_model, votable
from ml_backend.voting import spending
from ml_backend.voting.backends import BackendClient
from ml_backend.voting.calls import CallError, Client, Refused, Reply
from ml_backend.voting.chat import ChatClient
from ml_backend.voting.settings import Endpoint, Settings
from ml_backend.voting.spending import OutOfMoneyError, Usage

CACHE: Final = StateMap("endpoints.replies", Reply)
"""Every reply, by a hash of its endpoint and request."""

PAUSES: Final = (0.5, 2.0, 8.0)
"""The seconds before each retry, unless the endpoint asks for more, up to LONGEST_PAUSE."""

LONGEST_PAUSE: Final = 60
AT_A_TIME: Final = 16
CAUSE_SHOWN: Final = 300


class Question(NamedTuple):
    """A gold or a task, and what a worker would see of it."""

    view: Record
    gold: Gold | None = None
    task: Task | None = None


def ask(project: Project, name: str, most: float = math.inf, seconds: float = math.inf) -> int:
    """Ask a model until nothing is left, or it has had `most` questions, or the time is up. Count the questions.

    :raises GatedError: if its endpoint fails, or the money runs out. The answers until then are kept.
    """
    config, asked, end = project.config, 0, time.monotonic() + seconds
    endpoint = config.settings(Settings).models[name]
    with project.write() as tx:
        model = enrol_model(tx, name).id
    for stage in filter(votable, config.stages.values()):
        with closing(Asker(project, stage, name, model, endpoint)) as asker:
            while asked < most and time.monotonic() < end:
                with project.read() as tx:
                    count = int(min(max(AT_A_TIME, endpoint.parallel), most - asked))
                    questions = list(itertools.islice(asker.due(tx), count))
                if not questions:
                    break
                asker.ask(questions)
                asked += len(questions)
    return asked


class Asker:
    """Asks one model the questions of one stage. No transaction is open during a call."""

    def __init__(self, project: Project, stage: Stage, name: str, model: int, endpoint: Endpoint) -> None:
        self._project, self._stage, self._name, self._model, self._endpoint = project, stage, name, model, endpoint
        self._config, self._key = project.config, project.deployment.model_keys.get(name)
        kind = ChatClient if endpoint.protocol == "openai" else BackendClient
        self._client: Client = kind(project, stage, endpoint, self._key)
        self._place = (-math.inf, 0)

    def due(self, tx: Transaction) -> Iterator[Question]:
        """List what the model is to be asked next: nothing while the study or the model is stopped, or files change."""
        stage, view, model = self._stage, tx.config.template.view, tx.workers.get(self._model)
        if tx.config is not self._config or study(tx).state != "running" or not model or model.status != "active":
            return
        unseen = tx.gold.unseen(model.id, stage.name)
        wanted = tx.config.settings(Settings).most_gold - len(tx.gold.pool(stage.name)) + len(unseen)
        for gold in sorted(unseen, key=lambda gold: (gold.origin != "file", _hash(gold.id)))[: max(wanted, 0)]:
            yield Question(view(gold.record, stage), gold=gold)
        for task in self._tasks(tx):
            yield Question(view(tx.items.record(task.item), stage), task=task)

    def ask(self, questions: Sequence[Question]) -> None:
        """Ask some questions at once. One that the endpoint turns down is given up only if it took another."""
        failures: list[GatedError] = []

        def attempt(question: Question) -> Question | None:
            try:
                if not any(map(_ends_the_round, failures)):
                    self._store(question, self._answer(question.view))
            except (CallError, OutOfMoneyError) as error:
                failures.append(error)
                return question
            return None

        with ThreadPoolExecutor(self._endpoint.parallel) as pool:
            turned_down = list(filter(None, pool.map(attempt, questions)))
        if error := next(filter(_ends_the_round, failures), failures[0] if len(failures) == len(questions) else None):
            raise self._explained(error) if isinstance(error, CallError) else error
        for question in turned_down:
            self._store(question, None)

    def say(self, request: Record) -> str:
        """Give the reply to a request that asks for no vote. It is paid for, cached and retried like any other."""
        try:
            return self._call(request).text
        except CallError as error:
            raise self._explained(error) from error

    def close(self) -> None:
        """Close the connections."""
        self._client.close()

    def _tasks(self, tx: Transaction) -> Iterator[Task]:
        place = 0
        while reopened := tx.tasks.next_reopened(self._model, self._stage.name, place):
            yield reopened[0]
            place = reopened[1] + 1
        while ranked := tx.tasks.next_ranked(self._model, self._stage.name, *self._place):
            self._place = ranked[1], ranked[0].id + 1
            yield ranked[0]

    def _answer(self, view: Record) -> Prediction | None:
        refused: list[Refused] = []
        for _ in range(self._client.tries):
            reply = self._call(self._client.request(view, refused))
            try:
                return Prediction(self._stage.name, self._client.read(reply.text, view), reply.confidence)
            except AnswerError as error:
                refused.append(Refused(reply.text, str(error)))
        return None

    def _call(self, request: Record) -> Reply:
        """Retry a failure that may pass. Each attempt is held to the budget, and charged if it may be billed."""
        for pause in PAUSES:
            try:
                return self._attempt(request)
            except CallError as error:
                if error.wait is None:
                    raise
                time.sleep(min(max(pause, error.wait), LONGEST_PAUSE))
        return self._attempt(request)

    def _attempt(self, request: Record) -> Reply:
        """Give the cached reply, or pay for one. A request has no more tokens than bytes."""
        key, name = _hash([self._endpoint.url, self._endpoint.model or self._name, request]), self._name
        most = self._endpoint.price(len(to_json(request).encode()), self._endpoint.max_tokens)
        with self._project.write() as tx:
            if cached := CACHE.get(tx, key):
                return cached
            spending.set_aside(tx, name, most)
        try:
            reply, cost = self._client.send(request)
        except CallError as error:
            with self._project.write() as tx:
                spending.note(tx, name, Usage(cents=0 if error.billed else -most))
            raise
        with self._project.write() as tx:
            CACHE.set(tx, key, reply)
            spending.note(tx, name, Usage(calls=1, cents=0 if cost is None else max(cost, 0) - most))
        return reply

    def _store(self, question: Question, prediction: Prediction | None) -> None:
        """Count an answer or, where there is none, note the question as skipped so that it is not asked again."""
        with self._project.write() as tx:
            gold, task = question.gold, question.task and tx.tasks.get(question.task.id)
            if tx.config is not self._config or (task and tx.assignments.exists(self._model, task.id)):
                return
            if prediction is None:
                step = tx.assignments.issue(self._model, self._stage.name, Offer("imported", gold=gold, task=task))
                tx.assignments.release(step, "skipped")
            elif gold:
                answer_gold(tx, self._model, gold, prediction)
            elif task:
                cast(tx, self._model, task, prediction)
            spending.note(tx, self._name, Usage(answers=int(bool(prediction)), failed=int(not prediction)))

    def _explained(self, error: CallError) -> GatedError:
        cause = " ".join((str(error).replace(self._key, "(the key)") if self._key else str(error)).split())
        return GatedError(
            f"The model {self._name} at {self._endpoint.url} failed: {cause[:CAUSE_SHOWN].rstrip('.')}. "
            f"Check that it runs, and check endpoints.models.{self._name} and deployment.model_keys."
        )


def _ends_the_round(error: GatedError) -> bool:
    return not (isinstance(error, CallError) and error.of_request)


def _hash(value: object) -> str:
    return hashlib.sha256(to_json(value).encode()).hexdigest()[:32]
