"""An audit and a certificate across changes of labels."""

import random

from support.auditing import Corpus
from support.relabelling import change


def test_a_certificate_outlives_a_new_name_and_not_a_new_label(make_project):
    made = Corpus(make_project(120, "base", votes=1, target__accuracy=0.8), random.Random(0))
    made.vote(0.95)
    made.expert()
    before = made.accuracy
    assert before["certified"]
    change(made.project, renamed={"travel": "visited"})
    assert made.accuracy == before
    assert {name for row in made.labels for name in row["relations"]} >= {"visited"}
    assert made.project.next_step("eve").kind == "finished"

    change(made.project, added=["studied_in"], split_from={"studied_in": ["lived_in"]})
    assert not made.accuracy["certified"] and made.accuracy["estimate"] is None
    assert all("lived_in" not in row["relations"] for row in made.labels) and len(made.labels) > 80
