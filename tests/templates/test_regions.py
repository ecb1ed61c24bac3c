"""The control for regions: what holds for every kind of place, and then each kind's own rules."""

import copy
import random
from contextlib import suppress

import numpy as np
import pytest
from label_studio_sdk.converter import brush
from support.regions import CASES, IMAGE, Case, box, labelled

from gated import AnswerError, InputError, check_control
from task_templates.config.composite import Composite
from task_templates.controls.regions import rle

every_kind = pytest.mark.parametrize("name", CASES)
JUNK = [None, True, -1, -1e9, 10**400, 0.5, float("nan"), float("inf"), "", "x", "9" * 5000, [], [None], [[]], {}, [{}]]


def entry(name="tag", key="labels", label="Cat", id=None, **value):
    return {"id": id, "from_name": name, "value": value | ({key: [label]} if key else {})}


def link(source, target, label="chases", direction="right"):
    return {"type": "relation", "from_id": source, "to_id": target, "direction": direction, "labels": [label]}


def places(value):
    """Give every container in an answer with each of its first keys."""
    for key in [*value][:12] if isinstance(value, dict) else range(min(len(value), 3)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@every_kind
def test_it_conforms(name):
    case = Case(name)
    check_control(case.shape, case.data, case.shape.options)


@every_kind
def test_a_careful_worker_passes_and_a_guesser_or_a_slip_fails(name):
    case, rng = Case(name), random.Random(name)
    truths = [case.guess(rng) for _ in range(30)]
    assert all(case.is_right(case.vary(rng, truth), truth) for truth in truths)
    assert sum(case.is_right(case.guess(rng), truth) for truth in truths) <= 2
    assert sum(case.is_right(case.slip(rng, truth), truth) for truth in truths) <= 6


@every_kind
def test_ids_and_order_mean_nothing(name):
    case, rng = Case(name), random.Random(name)
    for _ in range(10):
        answer = case.guess(rng)
        renamed = [
            one | {key: f"x{one[key][::-1]}" for key in ("id", "from_id", "to_id") if key in one} for one in answer
        ]
        assert case.clean(rng.sample(renamed, len(renamed))) == answer


@every_kind
def test_careful_workers_outweigh_guessers_in_any_order(name):
    case, rng, right = Case(name), random.Random(name), 0
    for _ in range(12):
        truth = case.guess(rng)
        votes = [(case.vary(rng, truth), 0.9) for _ in range(2)] + [(case.guess(rng), 0.3) for _ in range(3)]
        merged, again = (case.shape.merge(*zip(*rng.sample(votes, 5), strict=True)) for _ in range(2))
        assert case.is_right(merged, again) and case.is_right(case.clean(merged), merged)
        right += case.is_right(merged, truth)
    assert right >= 11


@every_kind
def test_a_damaged_answer_is_refused_or_works(name):
    case, rng = Case(name), random.Random(name)
    truth = max((case.guess(rng) for _ in range(5)), key=len)
    for number in range(len([*places(truth)])):
        for junk in rng.sample(JUNK, 4):
            damaged = copy.deepcopy(truth)
            container, key = [*places(damaged)][number]
            container[key] = junk
            with suppress(AnswerError):
                answer = case.clean(damaged)
                assert case.shape.nearness(answer, answer) == 1 >= case.shape.nearness(answer, truth) >= 0
                assert case.shape.describe(answer, case.shape.options, case.data)


@pytest.mark.parametrize(
    ("name", "answer", "words"),
    [
        ("rectangle", [box(400, 300, 120, 80)], "from -100 to 200"),
        ("rectangle", [box(120, 10)], "outside the image"),
        ("rectangle", [box(5, 5, 0)], "no area"),
        ("rectangle", [box(5, 5, label="Dog")], "not one of the labels: Cat, dog"),
        ("rectangle", [box(5, 5, id="a"), box(50, 5, id="a")], "same id"),
        ("rectangle", [box(n / 10, 5) for n in range(501)], "500 regions at most"),
        ("pages", [box(5, 5, item_index=2)], "from 0 to 1 for `item_index`"),
        ("text", [entry(start=5, end=6)], "no words"),
        ("text", [entry(start=0, end=9999)], "for `end`"),
        ("polygon", [entry(key="polygonlabels", points=[[0, 0], [5, 5], [9, 9]])], "no area"),
        ("polygon", [entry(key="polygonlabels", points=[[n % 2 * 90, n * 37 % 90] for n in range(999)])], "crosses"),
        ("dates", [entry(key="timeserieslabels", start="soon", end="later")], "%Y-%m-%d"),
        ("links", [entry(id="a", start=0, end=5), link("a", "b")], "join two regions"),
        ("ocr", [entry(x=1, y=1, width=5, height=5)], "belongs to no region"),
    ],
)
def test_a_bad_answer_is_told_its_cause(name, answer, words):
    with pytest.raises(AnswerError, match=words):
        Case(name).clean(answer)


def test_a_tag_on_the_wrong_medium_is_refused_by_line():
    with pytest.raises(InputError, match=r"line 1, <RectangleLabels>.*Image"):
        Composite(labelled("RectangleLabels", '<Text name="on" value="$on"/>'))


def test_required_and_most_usages_hold():
    shape = Composite(labelled("RectangleLabels", IMAGE, attributes='required="true" maxUsages="1"'))
    assert shape.clean([box(5, 5), box(50, 5, label="dog")], [], {})
    for answer, words in (([], "at least one"), ([box(5, 5), box(50, 5)], "1 time at most")):
        with pytest.raises(AnswerError, match=words):
            shape.clean(answer, [], {})


def test_a_few_pixels_do_not_fail_a_small_box():
    case = Case("rectangle")
    small = case.clean([box(50, 50, 1.2, 1.2)])  # 12 pixels of 1,000
    assert case.is_right(case.clean([box(50.3, 50.3, 1.2, 1.2)]), small)
    assert not case.is_right(case.clean([box(51.5, 50, 1.2, 1.2)]), small)
    assert not case.is_right(case.clean([box(50, 50, 1.2, 1.2, "dog")]), small)


def test_one_part_in_five_is_forgiven():
    case = Case("rectangle")
    boxes = [box(12 * n, 5) for n in range(8)]
    passes = [
        case.is_right(case.clean(boxes[:found]), case.clean(boxes[:there])) for found, there in ((3, 4), (4, 5), (6, 8))
    ]
    assert passes == [False, True, False]


def test_a_box_turns_in_pixels_about_its_corner():
    case, size = Case("rectangle"), {"original_width": 1000, "original_height": 500}
    upright, turned = case.clean([box(10, 20, 10, 60, **size)]), case.clean([box(20, 20, 30, 20, rotation=90, **size)])
    assert case.shape.nearness(upright, turned) == pytest.approx(1)
    tilted = [case.clean([box(20, 20, 30, 20, rotation=angle)]) for angle in (358, 1, 3)]
    assert case.shape.merge(tilted, [1, 1, 1])[0]["value"]["rotation"] == 1


def test_the_same_box_on_another_page_is_another_region():
    case = Case("pages")
    assert case.shape.nearness(*(case.clean([box(5, 5, item_index=page)]) for page in (0, 1))) == 0


def test_misses_inventions_and_confusions_are_told_apart():
    case = Case("rectangle")
    answers = [[box(5, 5), box(40, 5)], [box(6, 5, label="dog")], [box(5, 6), box(41, 5), box(80, 80)]]
    rows = case.shape.align([*map(case.clean, answers)]).labels
    assert rows == [["Cat", "dog", "Cat"], ["Cat", None, "Cat"], [None, None, "Cat"], [None] * 3]  # and the rest
    agreed = case.shape.consensus([*map(case.clean, answers)], 2)
    assert [(one["value"]["x"], one["value"]["y"]) for one in agreed.label] == [(5, 5), (40.5, 5)] and not agreed.open


def test_masks_are_read_and_written_as_label_studio_does():
    rng = np.random.default_rng(0)
    for mask in (rng.integers(0, 3, (9, 13)) * 120, np.pad(np.full((150, 150), 255), 20), np.ones((3, 3))):
        edges = rle.decode(bytes(brush.mask2rle(mask.astype(np.uint8))), mask.size)
        assert ((brush.decode_rle(rle.encode(edges, mask.size))[3::4] > 0) == (mask.ravel() > 0)).all()
    with pytest.raises(ValueError, match="another size"):
        rle.decode(b"\xff" * 20, 100)


def test_masks_are_merged_pixel_by_pixel():
    case, masks = Case("brush"), np.zeros((3, 40, 60), np.uint8)
    for mask, (top, left) in zip(masks, ((5, 5), (8, 6), (6, 12)), strict=True):
        mask[top : top + 20, left : left + 30] = 255
    size = {"original_width": 60, "original_height": 40}
    answers = [case.clean([entry(key="brushlabels", rle=brush.mask2rle(mask)) | size]) for mask in masks]
    (merged,) = case.shape.merge(answers, [1, 1, 1])
    assert (brush.decode_rle(merged["value"]["rle"])[3::4] == np.median(masks, axis=0).ravel()).all()


def test_a_track_is_its_boxes_whatever_its_keyframes():
    case = Case("track")

    def track(*keys):
        sequence = [{"frame": n, "enabled": on, "x": n / 2, "y": 5, "width": 20, "height": 20} for n, on in keys]
        return case.clean([entry("box", sequence=sequence, framesCount=100)])

    whole = track((1, True), (100, False))
    assert [one["value"]["labels"] for one in whole] == [["Cat"]]
    assert case.shape.nearness(whole, track((1, True), (30, True), (100, True))) == pytest.approx(1)
    assert case.shape.nearness(whole, track((1, True), (40, False))) == pytest.approx(0.4)


def test_a_merged_span_may_be_one_that_nobody_drew():
    case = Case("text")
    answers = [case.clean([entry(start=start, end=end)]) for start, end in ((0, 23), (6, 29), (6, 35), (12, 29))]
    (merged,) = case.shape.merge(answers, [1] * 4)
    assert merged["value"] == {"start": 6, "end": 29, "text": "word1 word2 word3 word4", "labels": ["Cat"]}


def test_spans_that_voters_nest_stay_nested():
    case = Case("text")
    nested = case.clean([entry(start=0, end=29), entry(start=6, end=11)])
    assert case.shape.merge([nested] * 3, [1] * 3) == nested


def test_instants_are_near_by_the_length_of_their_series():
    case = Case("series")
    at = [case.clean([entry(key="timeserieslabels", start=time, end=time)]) for time in (0.5, 0.505, 0.6)]
    assert (case.is_right(at[1], at[0]), case.is_right(at[2], at[0])) == (True, False)


def test_a_relation_has_a_label_and_a_direction():
    case, ends = Case("links"), [entry(id="a", start=0, end=5), entry(id="b", start=12, end=17)]
    right = case.clean([*ends, link("a", "b")])
    assert case.clean([*ends, link("b", "a", direction="left")]) == right
    wrong = [case.clean([*ends, *more]) for more in ([], [link("b", "a")], [link("a", "b", "feeds")])]
    assert not any(case.is_right(answer, right) for answer in wrong)
    assert case.shape.merge([right, wrong[1], right], [1, 1, 1]) == right
    assert "the relation chases from “word0” to “word2”" in case.shape.describe(right, case.shape.options, case.data)


def test_a_value_for_each_region_is_required_scored_and_merged_where_it_is_shown():
    case, place = Case("ocr"), {"x": 5, "y": 5, "width": 20, "height": 20}

    def region(label, size, note="mine"):
        sized = [entry("size", "choices", size, "a", **place)] if size else []
        return case.clean(
            [
                entry("box", None, id="a", **place),
                entry(label=label, id="a", **place),
                entry("note", "text", note, "a", **place),
                *sized,
            ]
        )

    with pytest.raises(AnswerError, match="fill in “size”"):
        region("Cat", None)
    assert region("dog", "Big") == region("dog", None)
    big, small = region("Cat", "Big"), region("Cat", "Small")
    assert case.is_right(region("Cat", "Big", "theirs"), big) and not case.is_right(small, big)
    assert case.shape.merge([small, big, big], [1, 1, 1]) == big
    assert case.shape.consensus([small, big], 2).open
