"""A control: a rating from 1 to 5, where one star off is near enough."""

from gated import AnswerError, Control


class Stars(Control):
    near_enough = 0.75
    labelling_config = """<View>
      <HyperText name="shown" value="$html" inline="true" selectionEnabled="false"/>
      <Rating name="stars" toName="shown" maxRating="5" size="large"/>
    </View>"""

    def __init__(self, render):
        self.render = render

    def clean(self, value, options, data):
        if type(value) is not int or not 1 <= value <= 5:
            raise AnswerError("Give from 1 to 5 stars.")
        return value

    def nearness(self, one, other):
        return 1 - abs(one - other) / 4

    def merge(self, answers, weights):
        return round(sum(stars * weight for stars, weight in zip(answers, weights, strict=True)) / sum(weights))

    def describe(self, answer, options, data):
        return f"{answer} of 5 stars"

    def guess(self, rng, options, data):
        return rng.randint(1, 5)

    def slip(self, rng, right, options, data):
        return right + rng.choice((-2, 2))

    def vary(self, rng, right, options, data):
        return right + rng.choice((-1, 0, 0, 0, 0, 0, 0, 1))

    def task_data(self, data, options):
        return {"html": self.render(data)}

    def to_result(self, answer, data):
        return [{"from_name": "stars", "to_name": "shown", "type": "rating", "value": {"rating": answer}}]

    def from_result(self, result):
        return next((part["value"]["rating"] for part in result if part["type"] == "rating"), None)
