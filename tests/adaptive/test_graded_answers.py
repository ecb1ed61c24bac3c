"""The model of quality, and simulated workers, on a control whose answers are near one another without being equal."""

import random
from statistics import median

from gated import AnswerError, Control, Stage
from gated.simulation.guessing import ShownQuestion
from gi_plugins.quality.classes import Classes
from gi_plugins.quality.model import Crowd, Voter, weigh


class Percent(Control):
    labelling_config, near_enough = "", 0.95
    describe = task_data = to_result = from_result = None

    def clean(self, value, options, data):
        if not isinstance(value, int) or not 0 <= value <= 100:
            raise AnswerError("Give a whole number from 0 to 100.")
        return value

    def nearness(self, one, other):
        return 1 - abs(one - other) / 100

    def merge(self, answers, weights):
        return round(median(answers))

    def guess(self, rng, options, data):
        return rng.randint(-20, 120)

    def vary(self, rng, right, options, data):
        return right + rng.randint(-2, 2)


STAGE = Stage("share", "Share", Percent())


def estimate(*answers):
    classes = Classes(STAGE)
    crowd = Crowd.unchecked(classes.size, classes.may_be_empty)
    return weigh(classes, crowd, answers, [Voter(crowd, {})] * len(answers))


def test_near_answers_back_each_other_and_an_outlier_has_no_say():
    found = estimate(40, 90, 43, 41)
    assert found.label == 41 and found.reaches(0.99)
    assert estimate(41, 43, 90, 40) == found


def test_one_answer_or_two_far_apart_settle_nothing():
    assert not estimate(40).reaches(0.84)
    assert estimate(40, 90).tie


def test_a_slip_is_never_near_enough_and_a_careful_answer_always_is():
    question, rng = ShownQuestion(STAGE, [], {}), random.Random(0)
    for right in range(101):
        slip, careful = question.slip(rng, right), question.vary(rng, right)
        assert 0 <= slip <= 100 and not STAGE.shape.agree(slip, right)
        assert 0 <= careful <= 100 and STAGE.shape.agree(careful, right)
