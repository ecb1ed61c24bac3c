"""Public queries on what has happened in a project, for plugins."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from gated.models import Answer, Record, TaskState, Vote
from gated.store.database import dump, parse
from gated.store.label_history import LabelHistory
from gated.store.queries import Queries
from gated.store.votes import OF_VOTE, VOTE, votes_from

RECENT_STEPS: Final = 20_000

ANSWER: Final = """SELECT answers.id, steps.worker, steps.stage, steps.gold, answers.number, answers.seconds,
                          answers.created, steps.attempts, answers.value, steps.suggestion, steps.options,
                          steps.detail, steps.config"""
BY_WORKER: Final = "(SELECT role FROM workers WHERE workers.id = steps.worker) = 'worker'"
INDEPENDENT: Final = f"(steps.suggestion IS NULL OR steps.suggestion <> answers.value) AND {BY_WORKER}"


class PastAnswer(NamedTuple):
    """An answer with the step that it was given to. Its JSON is only read when a property asks for it.

    `gold` is the id of the gold that was asked, if one was. `number` is the answer's place among the worker's work and
    hidden gold, from 1. `attempts` counts all the tries at the step.
    """

    id: int
    worker: int
    stage: str
    gold: int | None
    number: int | None
    seconds: float
    created: float
    attempts: int
    value_json: str
    suggestion_json: str | None
    options_json: str
    detail_json: str | None

    @property
    def value(self) -> Answer:
        """What the worker answered."""
        return parse(self.value_json)

    @property
    def suggestion(self) -> Answer:
        """What was filled in for the worker, or None."""
        return parse(self.suggestion_json)

    @property
    def options(self) -> list[str]:
        """The labels that were on offer."""
        return list(parse(self.options_json))

    @property
    def note(self) -> Record:
        """The note of the `Offer`."""
        return dict((parse(self.detail_json) or {}).get("note", {}))


class History(Queries):
    """Reads answers, votes, gold and items, as in `History(turn.tx).answers(turn.worker.id)`.

    Each call is one statement, and changes nothing. Workers, answers, tasks and gold are named by their ids, which
    rise with time. A vote is *independent* unless it is the suggestion that its worker was shown, or a model's.
    Answers have today's labels, and those that a change of labels has left nothing to judge by are left out.
    """

    # Answers

    def last_answer(self, worker: int | None = None) -> int:
        """Give the id of the newest answer, of one worker or of anyone, or 0."""
        if worker is None:
            return self._db.value("SELECT MAX(id) FROM answers") or 0
        return self._db.value("SELECT MAX(id) FROM answers WHERE worker = :worker", worker=worker) or 0

    def answers(self, worker: int, after: int = 0, limit: int = 2**62) -> list[PastAnswer]:
        """List a worker's scored answers to work and gold, screening included, oldest first.

        :param after: leave out the answers up to this id.
        :param limit: keep only so many of the latest.
        """
        return self._answers(
            f"""{ANSWER} FROM answers JOIN steps ON steps.id = answers.step
                WHERE answers.worker = :worker AND answers.id > :after AND steps.answer = answers.id
                  AND (number IS NOT NULL OR gold IS NOT NULL) ORDER BY answers.id DESC LIMIT :limit""",
            worker=worker,
            after=after,
            limit=limit,
        )

    def first_version(self, worker: int, stage: str) -> int | None:
        """Give the version of the project's files under which a worker first got a step in a stage, if they have."""
        sql = "SELECT MIN(config) FROM steps WHERE worker = :worker AND stage = :stage"
        version: int | None = self._db.value(sql, worker=worker, stage=stage)
        return version

    def answer_range(self, worker: int, first: int, last: int) -> tuple[int, int]:
        """Turn the `number`s of a worker's first and last answer in some stretch, such as a batch, into their ids."""
        sql = "SELECT MIN(id), MAX(id) FROM answers WHERE worker = :worker AND number BETWEEN :first AND :last"
        low, high = self._db.one(sql, worker=worker, first=first, last=last)
        return low or 0, high or 0

    def answers_to(self, gold: int, stage: str, after: int = 0, limit: int = 2**62) -> list[PastAnswer]:
        """List workers' scored answers to one gold in a stage, oldest first. The bounds are as in `answers`."""
        return self._answers(
            f"""{ANSWER} FROM steps JOIN answers ON answers.id = steps.answer
                WHERE steps.gold = :gold AND steps.stage = :stage AND answers.id > :after AND {BY_WORKER}
                ORDER BY steps.id DESC LIMIT :limit""",
            gold=gold,
            stage=stage,
            after=after,
            limit=limit,
        )

    def gold_answers(self, stage: str, among: int = RECENT_STEPS) -> list[PastAnswer]:
        """List active workers' scored answers to a stage's gold, `among` the project's latest steps, oldest first."""
        return self._answers(
            f"""{ANSWER} FROM steps JOIN answers ON answers.id = steps.answer JOIN workers ON workers.id = steps.worker
                WHERE steps.id > (SELECT MAX(id) FROM steps) - :among AND steps.gold IS NOT NULL
                  AND steps.stage = :stage AND workers.status = 'active' AND workers.role = 'worker'""",
            among=among,
            stage=stage,
        )

    def first_tries(self, stage: str, among: int = RECENT_STEPS) -> list[PastAnswer]:
        """List every worker's first tries at a stage's gold, `among` the project's latest steps, oldest first.

        A first try is not the scored answer where a second was allowed, but it is the one that no feedback helped.
        """
        return self._answers(
            f"""{ANSWER} FROM steps JOIN answers ON answers.id = CASE WHEN steps.attempts <= 1 THEN steps.answer ELSE
                  (SELECT MIN(id) FROM answers AS tried WHERE tried.worker = steps.worker AND tried.step = steps.id) END
                WHERE steps.id > (SELECT MAX(id) FROM steps) - :among AND steps.gold IS NOT NULL
                  AND steps.answer IS NOT NULL AND steps.stage = :stage AND {BY_WORKER}""",
            among=among,
            stage=stage,
        )

    # Votes

    def last_vote(self) -> int:
        """Give the id of the answer that is the newest vote, or 0."""
        return self._db.value("SELECT MAX(answer) FROM votes") or 0

    def recent_votes(self, stage: str, among: int) -> list[Vote]:
        """List a stage's independent votes, late ones too, `among` the project's latest votes, oldest first."""
        sql = f"""{VOTE} FROM (SELECT * FROM votes ORDER BY answer DESC LIMIT :among) AS votes {OF_VOTE}
                  WHERE votes.status IN ('counted', 'late')
                    AND steps.stage = :stage AND {INDEPENDENT} ORDER BY votes.answer"""
        return list(votes_from(self._tx, self._db.all(sql, among=among, stage=stage)))

    def votes_on(self, tasks: Sequence[int]) -> list[Vote]:
        """List the independent votes on some tasks."""
        sql = f"""{VOTE} FROM votes {OF_VOTE}
                  WHERE votes.status = 'counted' AND {INDEPENDENT} AND votes.task IN (:values)"""
        return list(votes_from(self._tx, self._db.among(sql, tasks)))

    def peer_votes(self, worker: int, first: int = 0) -> list[tuple[int, Vote]]:
        """Pair the id of each of a worker's votes, from the answer `first` on, with each independent vote beside it."""
        rows = self._db.all(
            f"""{VOTE}, own.answer FROM votes AS own JOIN votes ON votes.task = own.task {OF_VOTE}
                WHERE own.worker = :worker AND own.answer >= :first AND own.status <> 'outdated'
                  AND votes.status = 'counted' AND votes.worker <> :worker AND {INDEPENDENT}""",
            worker=worker,
            first=first,
        )
        return [(row[-1], vote) for row, vote in zip(rows, votes_from(self._tx, rows), strict=True)]

    def settled_votes(self, stage: str, unseen_by: int, last: int, among: int) -> Iterator[tuple[Vote, Answer]]:
        """Give the independent votes on settled tasks that a worker has not seen, each with its task's label.

        They are sought `among` so many of other workers' votes, going back from the answer `last`.
        """
        rows = self._db.all(
            f"""{VOTE}, tasks.label
                FROM (SELECT * FROM votes WHERE answer <= :last AND worker <> :worker AND status = 'counted'
                      ORDER BY answer DESC LIMIT :among) AS votes
                CROSS JOIN tasks CROSS JOIN answers CROSS JOIN steps
                WHERE tasks.id = votes.task AND answers.id = votes.answer AND steps.id = answers.step
                  AND tasks.stage = :stage AND tasks.state = 'settled' AND {INDEPENDENT}
                  AND NOT EXISTS (SELECT 1 FROM steps AS seen WHERE seen.task = tasks.id AND seen.worker = :worker)""",
            last=last,
            among=among,
            worker=unseen_by,
            stage=stage,
        )
        rows.sort(reverse=True)
        return ((vote, parse(row[-1])) for row, vote in zip(rows, votes_from(self._tx, rows), strict=True))

    def was_suggested(self, task: int) -> bool:
        """Say whether a worker was shown a task with a suggestion, and did not skip or report it."""
        sql = """SELECT 1 FROM steps WHERE task = :task AND suggestion IS NOT NULL
                 AND state NOT IN ('skipped', 'reported') LIMIT 1"""
        return bool(self._db.value(sql, task=task))

    # Gold

    def gold_records(self) -> list[Record]:
        """Read all gold that is not retired, flagged or not, oldest first."""
        return [parse(data) for (data,) in self._db.all("SELECT data FROM gold WHERE retired = 0 ORDER BY id")]

    def unused_gold(self) -> list[int]:
        """List the gold that is retired or flagged."""
        return [
            gold for (gold,) in self._db.all("SELECT id FROM gold WHERE retired = 1 OR flag IS NOT NULL ORDER BY id")
        ]

    def was_ever_gold(self, item: int) -> bool:
        """Say whether any gold, in use or not, has the same content as an item."""
        sql = "SELECT 1 FROM gold JOIN items ON items.digest = gold.digest WHERE items.id = :item"
        return bool(self._db.value(sql, item=item))

    def adjudicated_gold(self) -> list[tuple[int, Record, Record]]:
        """List promoted gold whose item has been adjudicated: its id, its record and the adjudication's fields."""
        rows = self._db.all(
            """SELECT gold.id, gold.data, verdict FROM gold JOIN items ON items.id = gold.item
               WHERE origin = 'promoted' AND retired = 0 AND verdict IS NOT NULL"""
        )
        return [(gold, parse(record), parse(fields)) for gold, record, fields in rows]

    # Items and tasks

    def sample_items(self, size: int) -> list[Record]:
        """Read up to `size` items, evenly spaced through the corpus."""
        rows = self._db.all(
            """WITH RECURSIVE places (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM places WHERE n + 1 < :size)
               SELECT data FROM items WHERE removed = 0
                 AND id IN (SELECT 1 + n * (SELECT MAX(id) FROM items) / :size FROM places) ORDER BY id""",
            size=size,
        )
        return [parse(data) for (data,) in rows]

    def newest_items(self, size: int) -> list[Record]:
        """Read the last `size` items that were added, newest first."""
        rows = self._db.all("SELECT data FROM items WHERE removed = 0 ORDER BY id DESC LIMIT :size", size=size)
        return [parse(data) for (data,) in rows]

    def count_adjudicated(self) -> int:
        """Count the items that were given their label outright."""
        return int(self._db.value("SELECT COUNT(verdict) FROM items"))

    def voted_tasks(self) -> list[tuple[int, int, str]]:
        """List the tasks that have votes, closed ones too: the id of each, and the id and the key of its item."""
        return self._db.all("SELECT tasks.id, item, key FROM tasks JOIN items ON items.id = tasks.item WHERE votes > 0")

    def count_tasks(self, state: TaskState, stage: str | None = None) -> int:
        """Count the tasks that are in a state, in one stage or in all."""
        sql = f"SELECT COUNT(*) FROM tasks WHERE state = :state {'AND stage = :stage' if stage else ''}"
        return int(self._db.value(sql, state=state, stage=stage))

    def _answers(self, sql: str, /, **params: object) -> list[PastAnswer]:
        rows, labels = sorted(self._db.all(sql, **params)), LabelHistory(self._tx)
        if not labels.changes():
            return [PastAnswer._make(row[:-1]) for row in rows]
        return [answer for *row, version in rows if (answer := self._today(labels, version, PastAnswer._make(row)))]

    def _today(self, labels: LabelHistory, version: int, answer: PastAnswer) -> PastAnswer | None:
        """Read an answer through the changes of labels since its version. Give None if it can no longer be judged."""
        stage, value = self._tx.config.stages[answer.stage], answer.value
        if gold := self._tx.gold.pool(stage.name).get(answer.gold or 0):
            if not labels.can_score(version, stage, gold, value, answer.options):
                return None
        elif labels.carried(version, stage, value) is None:
            return None
        if not labels.changes(version):
            return answer
        return answer._replace(
            value_json=dump(labels.read(version, stage, value)) or "",
            suggestion_json=dump(labels.read(version, stage, answer.suggestion)),
            options_json=dump(labels.offered(version, answer.options)) or "",
        )
