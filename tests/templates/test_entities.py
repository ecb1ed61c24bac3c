import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.crowd import table
from support.scripted import Scripted, known_answers

from gated import AnswerError, InputError, add_sample, check
from task_templates.controls import Spans

TEXT = "Ada joined Bank of England in May"
NAMES = ["person", "location"]


def span(start, end, label="person"):
    return {"start": start, "end": end, "label": label}


ADA, BANK, ENGLAND = span(0, 3), span(11, 26, "corporation"), span(19, 26, "location")


@pytest.fixture
def plain(make_project):
    """One text, with no teaching and no gold."""
    return lambda items=None, votes=1, **values: make_project(
        items or [{"id": "t", "text": TEXT}], "base", "entities", votes=votes, **values
    )


def tag(project, name, *spans):
    Scripted(project, name, lambda step: [one for one in spans if one["label"] in step.options]).run()


@pytest.mark.parametrize("preset", ["adaptive", "liu2016"])
def test_the_sample_ends_with_its_true_spans(make_project, preset):
    project = make_project(0, preset, "entities")
    add_sample(project)
    assert [problem.message for problem in check(project) if "starter gold" not in problem.message] == []
    sample = list(project.config.template.sample(None))
    key = known_answers(project, sample)
    workers = [Scripted(project, f"w{n}", key=key) for n in range(4)]
    assert {worker.run().kind for worker in workers} == {"finished"}
    assert {row["text"]: row["spans"] for row in table(project, "labels")} == {r["text"]: r["spans"] for r in sample}
    assert max(len(step.options) for worker in workers for step in worker.steps) == 3


def test_newcomers_are_spread_over_the_subsets_and_stay_in_theirs(plain):
    project = plain([{"text": f"text {n}"} for n in range(20)], votes=2)
    workers = [Scripted(project, f"w{n}", lambda step: []) for n in range(4)]
    for worker in workers:
        worker.run(lambda step, worker=worker: len(worker.steps) == 5)
    assert [{step.stage for step in worker.steps} for worker in workers] == [{"subset-1"}, {"subset-2"}] * 2


def test_feedback_gives_the_right_spans_and_blocks_until_they_are_marked(make_project):
    worker = Scripted(make_project([{"text": TEXT}], template="entities"), "w")
    step = worker.run(lambda step: step.kind == "question")
    reply = worker.answer(step, [span(0, 21)])
    assert not reply.accepted
    assert reply.expected == [span(10, 21), span(31, 42, "location")]
    assert "“Noor Haddad” as Person, “New Zealand” as Place" in reply.explanation
    assert worker.next().id == step.id
    assert worker.answer(step, reply.expected[::-1]).accepted


def test_gold_is_scored_span_by_span():
    expected = [span(0, 3), span(4, 10), span(19, 26, "location")]
    scores = Spans().score([span(0, 3), span(4, 9), ENGLAND], expected, NAMES)
    assert (scores["person"], scores["location"]) == (False, True)
    assert sorted(scores.values()) == [False, False, True, True]
    assert not any(Spans().score([], expected, NAMES).values())
    assert all(Spans().score([], [BANK], NAMES).values())


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (None, "a list of spans"),
        ("Ada", "a list of spans"),
        (["person"], "whole numbers"),
        ([span("0", 3)], "whole numbers"),
        ([span(False, True)], "whole numbers"),
        ([span(0, 3.5)], "whole numbers"),
        ([span(0, 3, ["person"])], "and a label"),
        ([span(-1, 3)], "within the text's 33 characters"),
        ([span(3, 3)], "within the text"),
        ([span(30, 34)], "within the text"),
        ([span(3, 4)], "nothing but spaces"),
        ([BANK], "“corporation” is not one of the labels"),
        ([span(0, 10), span(4, 15, "location")], "“Ada joined” and “joined Bank” overlap"),
    ],
)
def test_a_malformed_answer_is_refused_and_the_question_stays(plain, answer, message):
    project = plain()
    step = project.next_step("w")
    reply = project.answer("w", step.id, answer)
    assert not reply.accepted and message in reply.explanation
    assert project.next_step("w").id == step.id and table(project, "answers") == []


def test_spaces_at_the_ends_and_repeats_are_dropped():
    assert Spans().clean([span(18, 27, "location"), span(0, 4), ADA], NAMES, {"text": TEXT}) == [ADA, ENGLAND]


def test_the_longer_span_of_two_subsets_stands(plain):
    project = plain()
    tag(project, "w", ADA, BANK, ENGLAND)
    [label] = table(project, "labels")
    assert label["spans"] == [ADA, BANK]
    assert label["overruled"] == [ENGLAND | {"tie": False}]


def test_of_two_equal_spans_the_surer_stands_and_a_tie_is_marked(plain):
    firm = span(0, 3, "corporation")
    project = plain(votes=3)
    for name, spans in {"a": [ADA, firm], "b": [ADA, firm], "c": [firm]}.items():
        tag(project, name, *spans)
    assert table(project, "labels")[0]["spans"] == [firm]

    project = plain()
    tag(project, "w", ADA, firm)
    [label] = table(project, "labels")
    assert (label["spans"], label["overruled"]) == ([ADA], [firm | {"tie": True}])


def test_conflicts_can_go_to_the_manager(plain):
    project = plain(task__conflicts="manager")
    tag(project, "w", BANK, ENGLAND)
    assert table(project, "labels") == []
    assert table(project, "unresolved")[0]["agreed"] == [BANK, ENGLAND]


def test_a_disputed_span_leaves_the_item_unresolved_with_what_every_subset_agreed(plain):
    project = plain(votes=2)
    tag(project, "a", ADA, BANK, span(30, 33))
    tag(project, "b", ADA, BANK)
    [row] = table(project, "unresolved")
    assert (row["agreed"], row["open"]) == ([ADA, BANK], ["person"])


def test_three_different_ends_are_a_dispute_and_not_an_empty_label():
    agreed = Spans().consensus([[span(0, 3)], [span(0, 10)], [span(0, 15)]], 2)
    assert (agreed.label, agreed.open) == ([], ["person"])
    assert Spans().consensus([[span(0, 3)], [span(0, 3)], [span(0, 15)]], 2).open == []


ANSWERS = st.lists(st.builds(span, st.integers(-1, 34), st.integers(-1, 34), st.sampled_from(NAMES)), max_size=3)


@given(st.lists(ANSWERS, min_size=1, max_size=6), st.integers(1, 3))
def test_any_consensus_is_a_valid_answer_that_survives_the_editor(answers, needed):
    shape, data, clean = Spans(), {"text": TEXT}, [[]]
    for answer in answers:
        try:
            clean.append(shape.clean(answer, NAMES, data))
        except AnswerError:
            continue
    label = shape.consensus(clean, needed).label
    assert shape.clean(shape.from_result(shape.to_result(label, data)), NAMES, data) == label
    assert all(sum(one in answer for answer in clean) >= needed for one in label)
    assert shape.consensus(clean[::-1], needed).label == label


SLOTS = """
labels = [{ name = "city" }, { name = "time" }, { name = "artist" }]
subsets = [
  { name = "weather", labels = ["city", "time"], when = { intent = "weather" } },
  { name = "music", labels = ["artist", "time"], when = { intent = ["play", "queue"] } },
]
gold = [{ marked = "rain in [Oslo](city)?", intent = "weather" }]
"""


def test_a_managers_subsets_can_each_take_their_own_items(plain, tmp_path):
    (tmp_path / "slots.toml").write_text(SLOTS)
    items = [{"id": intent, "text": f"{intent} now", "intent": intent} for intent in ("weather", "queue", "other")]
    project = plain(items, label_set=str(tmp_path / "slots.toml"))
    worker = Scripted(project, "w", lambda step: [])
    worker.run()
    assert [(step.text, step.options) for step in worker.steps] == [
        ("weather now", ["city", "time"]),
        ("queue now", ["time", "artist"]),
    ]
    assert [(row["id"], row["status"]) for row in table(project, "unresolved")] == [("other", "unresolved")]
    with project.read() as tx:
        assert (len(tx.gold.pool("weather")), len(tx.gold.pool("music"))) == (1, 0)


def test_many_labels_are_dealt_into_even_subsets(plain, tmp_path):
    (tmp_path / "many.toml").write_text("".join(f"[[labels]]\nname = {json.dumps(name)}\n" for name in "abcdefg"))
    stages = plain(label_set=str(tmp_path / "many.toml")).config.stages.values()
    assert ["".join(stage.names) for stage in stages] == ["ab", "cd", "efg"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('labels = [{name = "a"}, {name = "a"}]', "two labels are called a"),
        ('labels = [{name = "a"}]\nsubsets = [{name = "s", labels = ["b"]}]', "has b, which is not among"),
        ('labels = [{name = "a"}]\ngold = [{marked = "[x](b)"}]', "“b” is not one of the labels"),
    ],
)
def test_a_faulty_label_set_is_named(plain, tmp_path, text, message):
    (tmp_path / "set.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        plain(label_set=str(tmp_path / "set.toml"))


def test_soft_labels_of_every_subset_are_exported(plain):
    project = plain(votes=2, aggregation__enabled=True)
    for name in "ab":
        tag(project, name, ADA, BANK)
    (row,) = table(project, "labels")
    assert all(one.pop("probability") > 0.5 for one in row["soft_label"])
    assert row["soft_label"] == row["spans"] == [ADA, BANK]
