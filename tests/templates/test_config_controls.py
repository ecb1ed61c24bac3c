"""What each tag's control takes, how near its answers are, and how they merge."""

import itertools
import random

import pytest
from scipy.stats import kendalltau

from gated import AnswerError, check_control
from task_templates.config.composite import Composite

DATA = {
    "text": "Some words",
    "pages": ["data:,1", "data:,2"],
    "entries": [{"id": key} for key in "abcde"],
    "options": [{"value": "Cat", "alias": "cat"}, {"value": "Dog"}],
}
OBJECTS = '<Text name="t" value="$text"/><Image name="i" valueList="$pages"/><List name="l" value="$entries"/>'
YES_NO = '<Choice value="Yes" alias="y"/><Choice value="No"/>'
TREE = """<Taxonomy name="x" toName="t" {}><Choice value="Animal"><Choice value="Cat"/><Choice value="Dog"/></Choice>
<Choice value="Plant"/></Taxonomy>"""
BUCKETS = '<Ranker name="x" toName="l"><Bucket name="good"/><Bucket name="bad"/></Ranker>'
KEYS = {"pairwise": "selected", "textarea": "text"}


class Form:
    """A config whose answers are written as `{name of a control: its value}`."""

    def __init__(self, inside, **settings):
        self.shape = Composite(f"<View>{OBJECTS}{inside}</View>", **settings)
        self.names = [option.name for option in self.shape.options]
        self.kinds = {one.name: one.tag.kind.lower() for one in self.shape.controls}

    def entry(self, name, value, **more):
        kind = self.kinds[name]
        return {"id": "abc", "from_name": name, "type": kind, "value": {KEYS.get(kind, kind): value}} | more

    def clean(self, result):
        return self.shape.clean(result, self.names, DATA)

    def answer(self, **values):
        return self.clean([self.entry(name, value) for name, value in values.items()])

    def right(self, given, expected):
        return self.shape.is_right(self.answer(**given), self.answer(**expected), self.names)

    def merged(self, values, weights):
        return self.clean(self.shape.merge([self.answer(x=value) for value in values], weights))


@pytest.mark.parametrize(
    ("tag", "right", "near", "far", "refused"),
    [
        (f'<Choices name="x" toName="t">{YES_NO}</Choices>', ["y"], ["y"], ["No"], [["Yes"], ["y", "No"], "y", []]),
        ('<Choices name="x" toName="t" value="$options"/>', ["cat"], ["cat"], ["Dog"], [["Cat"], ["Bird"]]),
        ('<Pairwise name="x" toName="t,l"/>', "left", "left", "right", ["up", ["left"]]),
        ('<Rating name="x" toName="t"/>', 4, 5, 2, [6, 2.5, True, "many"]),
        ('<Rating name="x" toName="t" maxRating="10"/>', 4, 6, 7, [11]),
        ('<Rating name="x" toName="t" maxRating="3"/>', 2, 2, 3, [4]),
        ('<Number name="x" toName="t" min="0" max="50" step="0.5"/>', 20, 24.5, 26, [51, -1, 0.3, 10**400]),
        ('<Number name="x" toName="t" min="1" max="5"/>', 3, 4, 5, [0, 6]),
        ('<Number name="x" toName="t"/>', 1000, 950, 800, ["nan", [1]]),
        (
            '<DateTime name="x" toName="t" only="date" min="2020-01-01"/>',
            *("2024-02-29", "2024-02-29", "2024-03-01", ["2023-02-29", "2019-12-31", "29/02/2024"]),
        ),
        ('<DateTime name="x" toName="t" only="time"/>', "10:00", "10:05", "10:06", ["25:00"]),
        (TREE.format('leafsOnly="true"'), *[[["Animal", "Cat"]]] * 2, [["Animal", "Dog"]], [[["Animal"]], [["Cat"]]]),
        (
            '<Ranker name="x" toName="l"/>',
            *({"x": list(order)} for order in ("abcde", "bacde", "cbade")),
            [{"x": list("abcd")}, {"x": list("abcdd")}, {"y": list("abcde")}],
        ),
        (BUCKETS, {"good": ["a", "b"]}, {"good": ["b", "a"]}, {"_": list("abcde")}, [{"good": ["z"]}]),
    ],
)
def test_a_careful_answer_passes_a_wrong_one_fails_and_a_malformed_one_is_refused(tag, right, near, far, refused):
    form = Form(tag)
    assert form.right({"x": near}, {"x": right}) and not form.right({"x": far}, {"x": right})
    for value in refused:
        with pytest.raises(AnswerError):
            form.answer(x=value)
    check_control(form.shape, DATA, form.shape.options)


def test_merging_weighs_the_voters():
    for tag, values, weights, merged in [
        ('<Rating name="x" toName="t"/>', [1, 5, 5], [6, 1, 1], 2),
        ('<Number name="x" toName="t"/>', [10, 11, 1100], [1, 1, 1], 11),
        ('<Number name="x" toName="t" min="0" max="100"/>', [10, 20], [3, 1], 12.5),
        (TREE.format(""), [[["Animal", "Cat"]], [["Animal", "Dog"]], [["Plant"]]], [1, 1, 1], [["Animal"]]),
        ('<Ranker name="x" toName="l"/>', [{"x": list(one)} for one in ("bacde", "acbde", "abced")], [1, 1, 1], None),
        (BUCKETS, [{"good": ["a", "b"]}, {"good": ["a"], "bad": ["b"]}], [1, 2], {"good": ["a"], "bad": ["b"]}),
    ]:
        form = Form(tag)
        assert form.merged(values, weights) == form.answer(x=merged or {"x": list("abcde")})


def test_a_wrong_leaf_on_the_right_branch_earns_part_credit():
    form = Form(TREE.format(""))
    cat, dog, plant = (form.answer(x=[path]) for path in (["Animal", "Cat"], ["Animal", "Dog"], ["Plant"]))
    assert (form.shape.nearness(cat, dog), form.shape.nearness(cat, plant)) == (0.5, 0)


def test_the_nearness_of_orders_is_kendalls_tau():
    form, rng = Form('<Ranker name="x" toName="l"/>'), random.Random(0)
    for _ in range(20):
        one, other = (rng.sample("abcde", 5) for _ in range(2))
        tau = kendalltau([*map(one.index, "abcde")], [*map(other.index, "abcde")]).statistic
        near = form.shape.nearness(form.answer(x={"x": one}), form.answer(x={"x": other}))
        assert near == pytest.approx((tau + 1) / 2)


def test_a_transcript_is_scored_and_merged_and_a_comment_is_only_kept():
    form = Form('<TextArea name="transcript" toName="t"/><TextArea name="comment" toName="t"/>')
    said = ["the cat sat on the mat", "the cat sat on a mat", "a cat sat on the mat", "the cat sit on the mat"]
    answers = [form.answer(transcript=[text], comment=[f"Note {n}"]) for n, text in enumerate(said)]
    assert form.shape.is_right(answers[1], answers[0], [])
    assert not form.right({"transcript": ["a dog"]}, {"transcript": said[:1]})
    assert form.shape.merge(answers[1:], [1, 1.5, 1]) == form.answer(transcript=said[:1], comment=["Note 2"])
    assert not Form('<TextArea name="transcript" toName="t"/>', scored={"transcript": False}).shape.has_right_answer


def test_required_and_visible_when_hold_as_in_the_editor():
    form = Form(
        f"""<Choices name="first" toName="t">{YES_NO}</Choices>
        <View visibleWhen="choice-selected" whenTagName="first" whenChoiceValue="Yes">
          <Choices name="second" toName="t" required="true" requiredMessage="And the second?">{YES_NO}</Choices>
          <Choices name="third" toName="t" visibleWhen="choice-selected" whenTagName="second">{YES_NO}</Choices>
        </View>"""
    )
    with pytest.raises(AnswerError, match="And the second"):
        form.answer(first=["y"])
    assert form.answer(first=["No"], second=["y"], third=["y"]) == form.answer(first=["No"])
    assert form.shape.labels(form.answer(first=["y"], second=["No"])) == {"first: y", "second: No"}
    answers = [
        form.answer(first=["No"]),
        form.answer(first=["y"], second=["y"]),
        form.answer(first=["y"], second=["No"]),
    ]
    for weights in itertools.product((1, 2, 3), repeat=3):
        merged = form.shape.merge(answers, weights)
        assert form.clean(merged) == merged
    check_control(form.shape, DATA, form.shape.options)


def test_per_item_takes_one_answer_for_each_page():
    form = Form('<Rating name="x" toName="i" perItem="true" required="true"/>')

    def pages(*stars):
        return form.clean([form.entry("x", count, item_index=page) for page, count in enumerate(stars)])

    for stars, words in (([3], "on page 2 too"), ([3, 3, 3], "a page that the item does not have")):
        with pytest.raises(AnswerError, match=words):
            pages(*stars)
    assert form.shape.is_right(pages(2, 5), pages(1, 5), []) and not form.shape.agree(pages(1, 2), pages(1, 5))
    assert form.shape.merge([pages(1, 5), pages(3, 3)], [1, 1]) == pages(2, 4)
    check_control(form.shape, DATA, form.shape.options)


def test_gold_checks_only_the_controls_of_which_it_says_something():
    form = Form(
        '<Rating name="a" toName="t"/><Rating name="b" toName="t"/>'
        f'<Choices name="c" toName="t" choice="multiple">{YES_NO}</Choices>'
    )
    assert form.right({"a": 3, "b": 1}, {"a": 3})
    assert not form.right({"a": 3}, {"a": 3, "b": 1})
    assert not form.right({"a": 3, "c": ["y"]}, {"a": 3})  # ticking nothing is an answer
