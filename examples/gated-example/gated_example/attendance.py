"""Keeps the days on which each worker answered in a table of its own, and shows their number on a worker's record."""

import sqlalchemy as sa

from gated import Figure, Panel, hookimpl

DAYS = sa.Table("attendance", sa.MetaData(), sa.Column("day", sa.Integer), sa.Column("worker", sa.BigInteger))


@hookimpl
def answer_accepted(turn):
    turn.tx.tables.insert_new(DAYS, [{"day": int(turn.tx.now // 86_400), "worker": turn.worker.id}])


@hookimpl
def worker_panels(tx, worker):
    days = tx.tables.execute(sa.select(sa.func.count()).where(DAYS.c.worker == worker.id)).scalar()
    yield Panel("Attendance", [Figure("Days worked", days)])
