"""The order in which plugins are called."""

import itertools
import random
from types import SimpleNamespace

import pytest

from gated import PluginError, hookspecs
from gated.plugins import catalogue
from gated.plugins.ordering import PHASES, in_order

OWN_STEPS_ONLY = {"tutorial", "screening", "reteaching", "captcha"}
NEVER_BOTH_ANSWER = {
    "needs_quality_model": {"aggregation", "gold_promotion"},  # their only answer is the same: True
    "describe_progress": OWN_STEPS_ONLY,
    "refuse_skip": OWN_STEPS_ONLY,
    "review_answer": OWN_STEPS_ONLY | {"repeats"},  # which looks at work only
}


def order(**plugins):
    return in_order({name: SimpleNamespace(**declared) for name, declared in plugins.items()})


def test_phases_come_first_then_declarations_then_the_order_of_sections():
    assert order(z={"PHASE": "fallback"}, y={}, x={}, w={"PHASE": "admission"}) == ["w", "y", "x", "z"]
    assert order(a={"AFTER": ["b", "absent"]}, b={}, c={"BEFORE": ["b", "absent"]}) == ["c", "b", "a"]


@pytest.mark.parametrize(
    ("plugins", "message"),
    [
        ({"a": {"AFTER": ["b"]}, "b": {"AFTER": ["a"]}}, "order clashes: . before . before ."),
        ({"a": {"PHASE": "limits", "AFTER": ["b"]}, "b": {}}, "b must come before a, but its phase"),
        ({"a": {"ORDER": 10}}, "Give it no ORDER"),
        ({"a": {"PHASE": "early"}}, "as its PHASE one of: admission"),
        ({"a": {"AFTER": "b"}}, "lists of names"),
    ],
)
def test_a_clash_is_refused(plugins, message):
    with pytest.raises(PluginError, match=message):
        order(**plugins)


@pytest.mark.parametrize("seed", range(20))
def test_any_order_that_can_be_kept_is(seed):
    rng = random.Random(seed)
    phases = sorted(rng.choices(list(PHASES)[:3], k=10), key=list(PHASES).index)
    plugins = {f"p{n}": {"PHASE": phase, "BEFORE": [], "AFTER": []} for n, phase in enumerate(phases)}
    pairs = rng.sample(list(itertools.combinations(plugins, 2)), 12)
    for first, second in pairs:
        plugins[first]["BEFORE"].append(second) if rng.random() < 0.5 else plugins[second]["AFTER"].append(first)
    found = order(**dict(rng.sample(list(plugins.items()), len(plugins))))
    assert [plugins[name]["PHASE"] for name in found] == phases
    assert all(found.index(first) < found.index(second) for first, second in pairs)


def test_no_two_built_in_plugins_that_could_both_answer_are_ordered_by_chance():
    """Any plugin may be switched off, so the order of two must not rest on a third."""
    plugins = {name.replace("-", "_"): catalogue.load("plugins", name) for name in catalogue.installed("plugins")}
    specs = {hookspecs, *(specs for plugin in plugins.values() for specs in getattr(plugin, "HOOKSPECS", ()))}
    hooks = [name for module in specs for name, spec in vars(module).items() if is_first_result(spec)]
    assert "next_step" in hooks and len(in_order(plugins)) > 30
    by_chance = {
        (hook, a, b)
        for hook in hooks
        for a, b in itertools.combinations(sorted(name for name in plugins if hasattr(plugins[name], hook)), 2)
        if in_order({a: plugins[a], b: plugins[b]}) != in_order({b: plugins[b], a: plugins[a]})
        and len({template_of(plugins[a]), template_of(plugins[b])} - {None}) < 2
        and not {a, b} <= NEVER_BOTH_ANSWER.get(hook, set())
    }
    assert not by_chance, "\n".join(map(str, sorted(by_chance)))


def template_of(plugin):
    package, name, *_ = plugin.__name__.split(".")
    return name if package == "task_templates" else None


def is_first_result(spec):
    return callable(spec) and getattr(spec, "gated_spec", {}).get("firstresult")
