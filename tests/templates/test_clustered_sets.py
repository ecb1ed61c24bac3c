"""A manager's own clusters, and the refinements of a relation set."""

import pytest
from support.crowd import item, table
from support.knowing import Knowing

from gated import InputError, check

RELATIONS = """
[[relations]]
name = "born_in"
subject_types = ["PERSON"]
object_types = ["CITY"]
excludes = ["lives_in", "died_in"]

[[relations]]
name = "lives_in"
subject_types = ["PERSON"]
object_types = ["CITY", "COUNTRY"]

[[relations]]
name = "died_in"
subject_types = ["PERSON"]
object_types = ["COUNTRY", "CITY"]

[[relations]]
name = "owns"
subject_types = ["PERSON"]
object_types = ["SHIP"]
"""
ITEM = {"id": "s1", "text": "<e1>Ada</e1> of <e2>Bath</e2>", "subject_type": "PERSON", "object_type": "CITY"}


@pytest.fixture
def own(make_project, tmp_path):
    def make(text, **values):
        (tmp_path / "own.toml").write_text(text)
        return make_project([ITEM], "base", "relations-clustered", str(tmp_path / "own.toml"), votes=1, **values)

    return make


def switched_off(make_project, name):
    project = make_project(0, None, "relations-clustered")
    labels = project.path / "labels.toml"
    labels.write_text(labels.read_text("utf-8").replace(f"\n{name} = true\n", f"\n{name} = false\n", 1), "utf-8")
    project.reload()
    assert not any(problem.fatal for problem in check(project))
    return project


def gold_of(project, stage):
    with project.read() as tx:
        return [gold.record for gold in tx.gold.pool(stage).values()]


def test_relations_that_share_types_make_a_cluster_when_none_is_defined(own):
    assert {name: stage.names for name, stage in own(RELATIONS).config.stages.items()} == {
        "person2city": ["born_in", "lives_in", "died_in", "wrong_type"],
        "person2ship": ["owns", "wrong_type"],
    }


def test_a_plain_set_works_with_its_tutorial_and_gold(make_project):
    items = [item(n) | {"relations": ["travel"]} for n in range(5)]
    project = make_project(items, "retacred", "relations-clustered", "person-location")
    assert not any(problem.fatal for problem in check(project))
    Knowing(project, items).finish()
    assert [row["relations"] for row in table(project, "labels")] == [["travel"]] * 5


def test_a_large_cluster_is_divided_evenly(own):
    stages = own("".join(f'[[relations]]\nname = "r{n}"\n' for n in range(19))).config.stages
    assert {name: len(stage.names) - 1 for name, stage in stages.items()} == {
        "any2any": 6,
        "any2any/2": 6,
        "any2any/3": 7,
    }


def test_check_names_the_types_of_a_relation_that_no_cluster_covers(own):
    project = own(f'{RELATIONS}[[clusters]]\nname = "all"\nobject_types = ["CITY", "SHIP"]')
    assert "The types PERSON → COUNTRY have no cluster that offers lives_in." in [p.message for p in check(project)]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ('[[clusters]]\nname = "a"\n[[clusters]]\nname = "b"\nobject_types = ["CITY"]', "a and b share a pair"),
        ('[[clusters]]\nname = "a"\n[[clusters]]\nname = "a"', "two clusters are called a"),
        ('[[clusters]]\nname = "a"\nobject_types = ["CITY"]', "owns is in no cluster"),
        ('[[clusters]]\nname = "a"\nsubsets = [["sold"]]', "lists sold, which is not a relation"),
        ('[[clusters]]\nname = "a"\nobject_types = ["DATE"]', "has no relation"),
        ('[[relations]]\nname = "Wrong type"', "offers wrong_type already"),
        ('merges = ["x"]\n[[relations]]\nname = "has"\nmerges = ["owns"]', "both merges and is merged"),
        ('merges = ["x"]\n[[relations]]\nname = "has"\nmerges = ["x"]', "x is merged twice"),
    ],
)
def test_a_set_that_cannot_work_is_refused_with_the_cause(own, more, message):
    with pytest.raises(InputError, match=message):
        own(RELATIONS + more)


@pytest.mark.parametrize("answer", [["born_in", "lives_in"], ["born_in", "wrong_type"]])
def test_exclusion_is_enforced_on_answers(own, answer):
    project = own(RELATIONS)
    assert "cannot both hold" in project.answer("a", project.next_step("a").id, answer).explanation


@pytest.mark.parametrize("exclusive", [True, False])
def test_exclusion_is_enforced_on_labels_from_two_subsets(own, exclusive):
    project = own(f"{RELATIONS}[refinements]\nexclusive = {str(exclusive).lower()}", task__max_relations=2)
    crowd = Knowing(project)
    crowd.vote("a", ["born_in"])
    crowd.vote("a", ["died_in"])
    if exclusive:
        assert "born_in and died_in, which exclude each other" in table(project, "unresolved")[0]["reason"]
    else:
        assert table(project, "labels")[0]["relations"] == ["born_in", "died_in"]


def test_a_merged_relation_takes_the_others_definition_and_gold(make_project):
    template = make_project(0, None, "relations-clustered").config.template
    assert "subsidiary" in template.set.offered["org:member_of"].definition
    gold = ITEM | {"subject_type": "ORG", "object_type": "ORG", "relations": ["org:parents"]}
    assert template.parse_gold(gold)["relations"] == ["org:member_of"]


def test_merging_can_be_switched_off(make_project):
    project = switched_off(make_project, "merged")
    assert {"org:parents", "org:subsidiaries"} < set(project.config.stages["org2org"].names)
    assert "subsidiary" not in project.config.template.set.offered["org:member_of"].definition
    assert not any("subsidiary" in gold["text"] for gold in gold_of(project, "org2org"))


def test_identity_can_be_switched_off(make_project):
    project = switched_off(make_project, "identity")
    assert "per:identity" not in project.config.stages["per2per"].names
    assert "per:alternate_names" in project.config.stages["per2per"].names
    assert ["per:identity"] not in [gold["relations"] for gold in gold_of(project, "per2per")]


def test_relaxed_definitions_can_be_switched_off(make_project):
    relaxed, strict = make_project(0, None, "relations-clustered"), switched_off(make_project, "relaxed")
    assert "any office" in relaxed.config.stages["org2locmulti"].options[0].definition
    assert "Other offices do not count" in strict.config.stages["org2locmulti"].options[0].definition
    kept = [gold for gold in gold_of(relaxed, "org2locmulti") if gold.get("refinement") != "relaxed"]
    assert gold_of(strict, "org2locmulti") == kept != gold_of(relaxed, "org2locmulti")


def test_the_cluster_plugins_name_the_template_that_they_need(make_project):
    with pytest.raises(InputError, match="need the template relations-clustered"):
        make_project(0, "retacred", wrong_type__enabled=True)


@pytest.mark.parametrize(
    ("subject", "target", "relation", "narrowed"),
    [
        ("ORGANIZATION", "COUNTRY", "org:members", None),
        ("ORGANIZATION", "LOCATION", "org:members", None),
        ("ORGANIZATION", "COUNTRY", "org:member_of", None),
        ("ORGANIZATION", "LOCATION", "org:member_of", None),
        ("ORGANIZATION", "STATE_OR_PROVINCE", "org:member_of", None),
        ("ORGANIZATION", "MISC", "org:alternate_names", None),
        ("ORGANIZATION", "LOCATION", "org:city_of_branch", "CITY"),
        ("PERSON", "MISC", "per:identity", None),
        ("PERSON", "LOCATION", "per:origin", None),
        ("PERSON", "NATIONALITY", "per:countries_of_residence", None),
    ],
)
def test_tacreds_rarer_pairs_of_types_can_get_their_labels(make_project, subject, target, relation, narrowed):
    items = [ITEM | {"subject_type": subject, "object_type": target, "relations": [relation]}]
    project = make_project(items, "base", "relations-clustered", votes=1)
    Knowing(project, items).finish("a")
    (row,) = table(project, "labels")
    assert (row["relations"], row["object"]["type"]) == ([relation], narrowed or target)
