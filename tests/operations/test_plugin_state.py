"""Typed state, about a worker and about the project, and what a writer remembers of it."""

import random
from contextlib import suppress
from dataclasses import dataclass, field

import pytest

from gated import PluginError, Project, StateBlob, StateMap, StateValue, WorkerState


@dataclass
class Seen(WorkerState, name="test_seen"):
    count: int = 0
    labels: set[str] = field(default_factory=set)
    times: dict[int, tuple[float, str]] = field(default_factory=dict)


COUNTS = StateMap("test_counts", int)


def test_a_workers_state_comes_back_with_its_types_for_that_worker_and_stage(make_project):
    project = make_project()
    with project.turn("a") as turn:
        seen = Seen.of(turn.worker, "first")
        seen.count, seen.labels, seen.times = 2, {"x"}, {7: (0.5, "y")}
    with project.turn("a") as turn:
        assert Seen.of(turn.worker, "first") == Seen(2, {"x"}, {7: (0.5, "y")})
        assert Seen.of(turn.worker) == Seen()
        Seen.clear(turn.worker, "first")
    for name in "ab":
        with project.turn(name) as turn:
            assert Seen.of(turn.worker, "first") == Seen()


def test_state_that_an_earlier_release_of_the_plugin_wrote_is_read(make_project):
    project = make_project()
    with project.turn("a") as turn:
        turn.worker.state["test_seen"] = {"count": 3, "dropped": True}
    with project.turn("a") as turn:
        assert Seen.of(turn.worker) == Seen(3)


def test_nobody_else_can_take_or_read_a_declared_name(make_project):
    with pytest.raises(TypeError, match="both keep state"):

        class Other(WorkerState, name="test_seen"):
            pass

    with make_project().turn("a") as turn, pytest.raises(PluginError, match="test_seen"):
        turn.state("test_seen")


def test_maps_values_and_blobs_are_kept_apart_and_can_be_deleted(make_project, store):
    project, value, blob = make_project(items=0, **store), StateValue("test", "key", list[int], []), StateBlob("test")
    with project.write() as tx:
        COUNTS.update(tx, {1: 0, "two": 2, 3: None})
        COUNTS.within("stage").set(tx, 1, 9)
        value.set(tx, [2**70])
        blob.set(tx, b"\0\xff")
    with project.write() as tx:
        assert (COUNTS.all(tx), COUNTS.get(tx, 1, 5), COUNTS.get(tx, 3, 5)) == ({"1": 0, "two": 2}, 0, 5)
        assert (value.get(tx), blob.get(tx)) == ([2**70], b"\0\xff")
        value.get(tx).append(1)
        assert value.get(tx) == [2**70]
        COUNTS.clear(tx)
        value.set(tx, None)
        blob.set(tx, None)
    with project.read() as tx:
        assert (COUNTS.all(tx), COUNTS.within("stage").all(tx), value.get(tx), blob.get(tx)) == ({}, {"1": 9}, [], None)


def test_two_processes_that_write_and_roll_back_never_read_stale_state(make_project, store):
    first, rng, truth = make_project(items=0, **store), random.Random(0), {}
    with Project.open(first.path, durable=False) as second:
        for _ in range(300):
            project, draft = rng.choice([first, first, second]), dict(truth)
            with suppress(KeyError):
                with project.write() as tx:
                    for key in rng.sample(range(3), rng.randrange(3)):
                        draft[key] = rng.choice([None, 1, 2])
                        COUNTS.set(tx, key, draft[key])
                    assert [COUNTS.get(tx, key) for key in range(3)] == [draft.get(key) for key in range(3)]
                    if rng.random() < 0.3:
                        raise KeyError
                truth = draft
            with rng.choice([first, second]).read() as tx:
                assert COUNTS.all(tx) == {str(key): value for key, value in truth.items() if value}
