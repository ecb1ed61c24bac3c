"""Lets simulated workers come, work and go, through the same calls that the gateway makes."""

from __future__ import annotations

import heapq
import itertools
import math
import random
from collections.abc import Callable, Iterable
from typing import Final, NamedTuple

from gated.engine import stepping
from gated.engine.turn import Turn
from gated.hookspecs import hookimpl
from gated.models import Answer, Offer, Record, Step
from gated.project import Project
from gated.simulation.crowds import Crowd
from gated.simulation.guessing import ShownQuestion
from gated.simulation.people import Person, arrivals
from gated.simulation.scratch import Clock
from gated.simulation.truths import Truths

TRIES: Final = 8
PATIENCE: Final = 50
"""Recruiting ends after this many workers in a row leave without doing any work."""


class ObservedStep(NamedTuple):
    """A step, and what the engine knows of its question and keeps from a real worker."""

    step: Step
    record: Record | None = None
    is_work: bool = False
    is_gold: bool = False


class Background:
    """Runs the project's regular jobs, each time that the answers have grown by a quarter."""

    def __init__(self, project: Project) -> None:
        config = project.config
        self.project, self.due = project, 100.0
        self.jobs = [job for added in config.hook.jobs(config=config) for job in added if job.every]

    def after(self, answers: int) -> None:
        """Run the jobs if they are due."""
        if answers >= self.due:
            self.due = answers * 1.25
            for job in self.jobs:
                job.run(self.project)


class StandInModel:
    """Suggests answers, as pre-annotation would."""

    def __init__(self, truths: Truths, accuracy: float) -> None:
        self.truths, self.accuracy = truths, accuracy

    @hookimpl
    def suggest_answer(self, turn: Turn, offer: Offer) -> Answer:
        if offer.record is None or offer.options is not None or not turn.stage.shape.has_right_answer:
            return None
        truth = self.truths.of(offer.record, turn.stage)
        return truth.answer if random.Random(truth.hardness).random() < self.accuracy else truth.lure


class Shift:
    """A crowd at work on a project. `answers` counts what the engine was sent, pages included."""

    def __init__(self, project: Project, clock: Clock, crowd: Crowd, seed: int, labelled: Iterable[Record]) -> None:
        self.project, self.clock, self.crowd, self.config = project, clock, crowd, project.config
        with project.read() as tx:
            self.truths = Truths(tx, seed, labelled)
        if crowd.suggestions is not None:
            self.config.manager.register(StandInModel(self.truths, crowd.suggestions))
        self.people: dict[str, Person] = {}
        self.answers = 0
        self.cheated: set[tuple[str, str, object]] = set()  # the worker, stage and item of each answer given unread
        self._arrivals = arrivals(crowd, seed)
        self._idle = 0

    def run(self, after: Callable[[int], object] = int, workers: float = math.inf, until: float = math.inf) -> None:
        """Recruit and work until newcomers find nothing to do, or `workers` have come, or the time is `until`.

        :param after: is called with the count of answers after each one.
        """
        order = itertools.count()
        desks: list[tuple[float, int, Person | None, ObservedStep | None]] = [
            (self.clock.now + seat * self.crowd.seconds, next(order), None, None) for seat in range(self.crowd.at_once)
        ]
        while desks and desks[0][0] < until:
            due, _, person, observed = heapq.heappop(desks)
            self.clock.now = max(due, self.clock.now)
            if person is None:
                if len(self.people) >= workers or self._idle >= PATIENCE:
                    continue
                person = next(self._arrivals)
                self.people[person.name] = person
                self._idle += 1
            if observed:
                goes_on = self._answer(person, observed) and person.answered < person.stays
                after(self.answers)
                if not goes_on:
                    heapq.heappush(desks, (self.clock.now, next(order), None, None))
                    continue
            observed = self._look(person)
            if (step := observed.step).id:
                heapq.heappush(desks, (self.clock.now + person.seconds(), next(order), person, observed))
            elif step.data["reason"] == "held":
                heapq.heappush(desks, (self.clock.now + 4 * self.crowd.seconds, next(order), person, None))
            elif step.kind == "stopped" or person.answered:
                heapq.heappush(desks, (self.clock.now, next(order), None, None))

    def _look(self, person: Person) -> ObservedStep:
        with self.project.turn(person.name) as turn:
            step = stepping.next_step(turn)
            if step.kind != "question":
                return ObservedStep(step)
            shown = turn.tx.assignments.get(turn.worker.step or 0)
            return ObservedStep(step, turn.tx.assignments.record(shown), shown.is_work, bool(shown.gold))

    def _answer(self, person: Person, observed: ObservedStep) -> bool:
        """Answer a step until it is accepted, and say whether the worker is still there."""
        self.answers += 1
        step, record = observed.step, observed.record
        if record is None:
            person.read(step)
            return self.project.answer(person.name, step.id, None).accepted
        stage = self.config.stages[step.stage or ""]
        question = ShownQuestion(stage, step.options, step.data, self.truths.examples(stage))
        truth, told = self.truths.of(record, stage), None
        for _ in range(TRIES):
            value = person.answer(step, question, truth, self.truths) if told is None else told
            reply = self.project.answer(person.name, step.id, value)
            if reply.accepted or reply.stale:
                break
            told = reply.expected
            self.clock.now += person.seconds() / self.crowd.at_once
        if person.kind == "colluder" and observed.is_gold:  # at their luckiest: they learn every gold that they meet
            person.sheet[repr(step.data)] = truth.answer
        if person.cheated and observed.is_work and not observed.is_gold:
            self.cheated.add((person.name, stage.name, record.get("id")))
        if observed.is_work:
            person.answered += 1
            self._idle = 0
        return reply.accepted or reply.stale or self.project.skip(person.name, step.id).accepted
