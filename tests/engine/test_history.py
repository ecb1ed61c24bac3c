"""The queries that plugins are given, on both databases."""

import pytest
from support.crowd import Annotator, in_batch

from gated import History, Stop


@pytest.fixture(params=["sqlite", "postgres"])
def make(request, make_project):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgres" else ""
    return lambda *arguments, **values: make_project(*arguments, deployment__database_url=url, **values)


def test_answers_and_votes(make):
    project = make(30, tutorial__enabled=False, screening__tries=2)
    Annotator(project, "a", errs=lambda step: not in_batch(step)).work(10)
    Annotator(project, "b").work(4)
    with project.write() as tx:
        history, a, b = History(tx), tx.workers.find("a"), tx.workers.find("b")
        answers = history.answers(a.id)
        assert [answer.number for answer in answers] == [None] * 5 + list(range(1, 11))
        assert history.answers(a.id, limit=3) == history.answers(a.id, after=answers[-4].id) == answers[-3:]
        assert history.answer_range(a.id, 2, 20) == (answers[6].id, history.last_answer(a.id))
        assert history.last_answer() == history.last_vote() == history.last_answer(b.id)

        pool = tx.gold.pool("relations")
        for found, right in ((history.first_tries("relations"), 5), (history.gold_answers("relations"), 10)):
            assert len(found) == 10 and sum(one.value == pool[one.gold].expected for one in found) == right
        assert history.answers_to(answers[0].gold, "relations")[0] == answers[0]

        pairs, votes = history.peer_votes(b.id), history.recent_votes("relations", 100)
        assert len(votes) == 14 and [vote.worker for _, vote in pairs] == [a.id] * 4
        assert len(history.votes_on([vote.task for _, vote in pairs])) == 8
        settled = list(history.settled_votes("relations", unseen_by=0, last=history.last_vote(), among=100))
        assert len(settled) == 2 * history.count_tasks("settled") == 8
        assert all(vote.value == label for vote, label in settled)
        assert not list(history.settled_votes("relations", unseen_by=b.id, last=history.last_vote(), among=100))

        tx.workers.stop(a, Stop("gating", "Too many misses.", withdraw_from=0))
        assert {one.worker for one in history.gold_answers("relations") + history.recent_votes("relations", 99)} == {
            b.id
        }


def test_items_and_gold(make):
    with make(30).write() as tx:
        history = History(tx)
        assert [item["id"] for item in history.sample_items(3)] == ["s0", "s10", "s20"]
        assert len(history.sample_items(500)) == 30
        assert [item["id"] for item in history.newest_items(2)] == ["s29", "s28"]
        tx.gold.promote(1, {"relations": ["nationality"]})
        tx.gold.flag(2, "Most fail it.")
        assert history.was_ever_gold(1) and not history.was_ever_gold(2)
        assert history.unused_gold() == [2] and history.gold_records()[-1]["id"] == "s0"
