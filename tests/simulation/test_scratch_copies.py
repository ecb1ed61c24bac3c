"""Which plugins run in a scratch copy."""

from gated.simulation.scratch import Source
from gi_plugins.labelling import aggregation


def running(source):
    with source.copy(0) as (copy, _):
        return copy.config.plugins.keys()


def test_a_plugin_stays_out_of_the_copies_that_it_lists(make_project, monkeypatch):
    source = Source.read(make_project(3, "adaptive").folder, 3)
    assert {"aggregation", "budget", "tutorial"} <= running(source) and "consent" not in running(source)
    assert "budget" not in running(source.meant_for("unlimited"))
    monkeypatch.setattr(aggregation, "OFF_IN", ("simulation",), raising=False)
    assert "aggregation" not in running(source)
