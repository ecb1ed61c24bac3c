"""What the built-in controls make of several answers."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from task_templates.controls import MultipleChoice, SingleChoice, Spans

NAMES = ["c", "a", "b"]
DATA = {"text": "x" * 12}
CHOICES = st.lists(st.sampled_from(NAMES), unique=True).map(lambda names: [n for n in NAMES if n in names])


def span(start, end, label="a"):
    return {"start": start, "end": end, "label": label}


@st.composite
def spans(draw):
    edges = sorted(draw(st.sets(st.integers(0, 12), max_size=6)))
    return [span(start, end, draw(st.sampled_from(NAMES))) for start, end in zip(edges[::2], edges[1::2], strict=False)]


CONTROLS = [
    (SingleChoice(str), CHOICES.map(lambda names: names[:1])),
    (MultipleChoice(str), CHOICES),
    (Spans(), spans()),
]


@pytest.mark.parametrize(("shape", "answer"), CONTROLS)
@given(st.data())
def test_each_answer_is_rebuilt_from_its_aligned_parts(shape, answer, data):
    answers = data.draw(st.lists(answer, min_size=1, max_size=5))
    parts = shape.align(answers)
    for number, own in enumerate(answers):
        picked = [labels[number] for labels in parts.labels]
        assert shape.restrict(shape.assemble(parts, picked, answers, [1] * len(answers)), NAMES) == own


@pytest.mark.parametrize(("shape", "answer"), CONTROLS)
@given(st.data())
def test_a_merge_is_an_answer_in_any_order_and_follows_the_weight(shape, answer, data):
    votes = data.draw(st.lists(st.tuples(answer, st.integers(1, 9)), min_size=1, max_size=5))

    def merged(votes):
        return shape.restrict(shape.merge(*zip(*votes, strict=True)), NAMES)

    assert shape.clean(merged(votes), NAMES, DATA) == merged(votes) == merged(votes[::-1])
    assert merged([*votes, (votes[0][0], 100)]) == votes[0][0]


@given(st.lists(spans(), min_size=1, max_size=5), st.randoms())
def test_spans_that_are_left_after_clashes_do_not_overlap(answers, rng):
    shape = Spans()
    parts = shape.align(answers)
    picked = shape.drop_clashes(parts, [rng.choice(row) for row in parts.labels], [rng.random() for _ in parts.labels])
    label = shape.assemble(parts, picked, answers, [1] * len(answers))
    assert shape.clean(label, NAMES, DATA) == label


def test_nearness_is_graded_and_only_equal_answers_agree():
    assert MultipleChoice(str).nearness(["a", "b"], ["a", "c"]) == 0.5
    assert Spans().nearness([span(0, 2), span(3, 5)], [span(0, 2), span(3, 6)]) == 0.5
    assert not MultipleChoice(str).agree(["a", "b"], ["a"])


def test_renaming_changes_labels_and_nothing_else():
    assert Spans().rename([span(0, 2), span(3, 5, "b")], {"a": "z", "start": "y"}) == [span(0, 2, "z"), span(3, 5, "b")]
    assert MultipleChoice(str).rename(["a", "b"], {"a": "b", "b": "a"}) == ["b", "a"]
