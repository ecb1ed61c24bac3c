"""The relations of `entities-relations` change, and its sentences keep their entities."""

import re

import pytest
from support.crowd import table
from support.relabelling import change, work

from gated import InputError
from gated.services.actors import MANAGER
from gated.services.authoring import relabelling

TYPES = {"Bo": "PERSON", "Eve": "PERSON", "Rome": "LOCATION", "Oslo": "LOCATION"}
RELATION = '[[relations]]\nname = "{}"\nsubject_types = ["PERSON"]\nobject_types = ["{}"]\n'.format


@pytest.fixture
def project(make_project, tmp_path):
    (own := tmp_path / "own.toml").write_text(RELATION("visits", "LOCATION") + RELATION("left", "LOCATION"))
    sentences = [{"id": "a", "text": "Bo visits Rome."}, {"id": "b", "text": "Eve left Oslo."}]
    return make_project(sentences, "base", "entities-relations", str(own), votes=1, batches__enabled=False)


def reading(**means):
    def answer(step):
        if step.stage != "entities":
            return [means.get(verb := step.data["text"].split()[1], verb)]
        found = re.finditer("|".join(TYPES), step.text)
        return [{"start": one.start(), "end": one.end(), "label": TYPES[one[0]]} for one in found]

    return answer


def relations(project):
    return sorted(name for row in table(project, "labels") for name in row["relations"])


def test_only_pairs_are_asked_again(project):
    work(project, "w", reading())
    marked = table(project, "entities")
    change(project, renamed={"visits": "travel"})
    assert relations(project) == ["left", "travel"]
    text = (project.path / "labels.toml").read_text() + RELATION("fled", "LOCATION")
    text += '[changes]\nsplit_from = {fled = ["left"]}\n'
    (project.path / "labels.toml").write_text(text)
    project.reload()
    steps = work(project, "w", reading(left="fled"))
    assert [step.stage for step in steps if step.kind == "question"] == ["relations"]
    change(project, retired=["left"])
    assert relations(project) == ["fled", "travel"] and table(project, "entities") == marked


def test_the_types_that_workers_mark_are_fixed_once_they_have_begun(project):
    relabelling.save(project, RELATION("visits", "CITY") + RELATION("left", "CITY"), actor=MANAGER)
    assert project.config.stages["entities"].names == ["PERSON", "CITY"]
    project.next_step("w")
    with pytest.raises(InputError, match="would add or drop DRUG"):
        relabelling.save(project, RELATION("visits", "CITY") + RELATION("left", "DRUG"), actor=MANAGER)
    with pytest.raises(InputError, match="'CITY' is not one of the labels"):
        change(project, renamed={"CITY": "TOWN"})
    with pytest.raises(InputError, match="Give each relation its subject_types"):
        change(project, added=["fled"])
