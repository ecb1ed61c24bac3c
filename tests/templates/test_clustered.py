"""Super-clusters, subsets, exams and wrong types, through the Python API."""

import itertools
import json
from collections import Counter

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.crowd import table, write_jsonl
from support.knowing import Knowing

from gated import check

CLUSTERS = [
    "org2miscmulti",
    "org2locmulti",
    "org2org",
    "org2per",
    "per2miscmulti",
    "per2locmulti",
    "per2org",
    "per2per",
]


def pair(number, subject="PERSON", target="CITY", relations=(), true_cluster=None, name=None):
    return {
        "id": f"s{number}",
        "text": f"<e1>{name or f'First{number}'}</e1> goes with <e2>Second{number}</e2>.",
        "subject_type": subject,
        "object_type": target,
        "relations": list(relations),
        "true_cluster": true_cluster,
    }


@pytest.fixture
def crowd(make_project):
    def make(items, preset="base", **values):
        bare = [{k: v for k, v in item.items() if k not in ("relations", "true_cluster")} for item in items]
        return Knowing(make_project(bare, preset, "relations-clustered", **values), items)

    return make


def stages(crowd):
    return [stage for stage, _ in itertools.groupby(step.stage for step in crowd.work)]


def test_the_set_has_the_published_clusters_and_labels(make_project):
    template = make_project(0, None, "relations-clustered").config.template
    assert list(template.clusters) == CLUSTERS
    assert sum(len(c.subject_types) * len(c.object_types) for c in template.clusters.values()) == 27
    assert [len(template.members[name]) for name in CLUSTERS] == [6, 5, 4, 3, 8, 10, 2, 6]
    assert len({name for stage in template.stages for name in stage.names} - {"wrong_type"}) == 39
    for stage in template.stages:
        assert stage.names[-1] == "wrong_type"
        assert len(stage.names) <= 10
        assert all(option.definition for option in stage.options)


@pytest.mark.parametrize("preset", ["retacred", "adaptive", "liu2016"])
def test_right_workers_pass_every_exam_and_label_the_sample(make_project, preset):
    sample = list(make_project(0, preset, "relations-clustered").config.template.sample(None))
    project = make_project([row | {"relations": None} for row in sample], preset, "relations-clustered")
    assert [problem.message for problem in check(project) if "starter" not in problem.message] == []
    template = project.config.template
    truths = [row | {"true_cluster": template.verdict(template.parse_gold(row))["cluster"]} for row in sample]
    crowd = Knowing(project, truths)
    crowd.finish("abcdef")
    assert {row["id"]: row["relations"] for row in table(project, "labels")} == {
        row["id"]: row["relations"] for row in sample
    }
    assert {row["reason"] for row in table(project, "workers")} == {None}


def test_types_choose_the_cluster_however_they_are_spelled(crowd):
    crowd = crowd([pair(1, "org", "State or province"), pair(2, "PER", "person")], votes=1, shuffle=False)
    crowd.finish("a")
    assert stages(crowd) == ["org2locmulti", "per2per"]
    assert crowd.work[0].data["subject"] == {"start": 0, "end": 6, "text": "First1", "kind": "organisation"}


def test_none_moves_to_the_next_subset_and_is_no_relation_only_after_the_last(crowd):
    crowd = crowd([pair(1)], votes=1)
    first = crowd.vote("a", [])
    assert table(crowd.project, "labels") == []
    second = crowd.vote("a", [])
    assert set(first.options) & set(second.options) == {"wrong_type"}
    [label] = table(crowd.project, "labels")
    assert (label["relations"], label["cluster"], label["votes"]) == ([], "per2locmulti", 2)


def test_a_relation_ends_the_passage_and_corrects_a_type_within_the_cluster(crowd):
    crowd = crowd([pair(1, target="COUNTRY", relations=["per:city_of_birth"])], votes=1)
    crowd.finish("a")
    [label] = table(crowd.project, "labels")
    assert (label["object"]["type"], label["old_object"]["type"], label["votes"]) == ("CITY", "COUNTRY", 1)
    assert "moved_from" not in label


def test_wrong_type_moves_to_the_likeliest_cluster_and_corrects_the_type(crowd):
    crowd = crowd([pair(1, relations=["org:city_of_branch"], true_cluster="org2locmulti")], votes=1)
    crowd.finish("a")
    assert stages(crowd) == ["per2locmulti", "org2locmulti"]
    [label] = table(crowd.project, "labels")
    assert (label["cluster"], label["moved_from"]) == ("org2locmulti", "per2locmulti")
    assert (label["subject"]["type"], label["object"]["type"]) == ("ORGANIZATION", "CITY")


def test_moves_that_ended_well_guide_later_ones(crowd):
    crowd = crowd([pair(n, true_cluster="per2per") for n in range(3)], votes=1, super_clusters__stay=1)
    crowd.finish("a")
    first, *later = Counter(step.text for step in crowd.work).values()
    assert first > 2
    assert later == [2, 2]


def test_a_name_that_proved_mistyped_outweighs_the_usual_confusion(crowd):
    usual = [pair(n, true_cluster="per2per") for n in range(4)]
    firm = [pair(n, true_cluster="org2locmulti", name="Ann Lee Shoes") for n in (5, 6)]
    crowd = crowd(usual + firm, votes=1, shuffle=False, super_clusters__stay=1)
    crowd.finish("a")
    assert [step.stage for step in crowd.work if "Second6" in step.text] == ["per2locmulti", "org2locmulti"]


@pytest.mark.parametrize(
    ("values", "visited"), [({}, 8), ({"wrong_type__max_moves": 2}, 3), ({"wrong_type__enabled": False}, 1)]
)
def test_an_item_that_fits_nowhere_goes_to_the_manager(crowd, gated, values, visited):
    crowd = crowd([pair(1, true_cluster="nowhere")], votes=1, **values)
    crowd.finish("a")
    assert len(crowd.work) == len(set(stages(crowd))) == visited
    assert table(crowd.project, "labels") == []
    [row] = table(crowd.project, "unresolved")
    assert row["status"] == "unresolved"
    assert "types wrong" in row["reason"]
    assert json.loads(gated("status", crowd.project.path, "--json").stdout)["items"]["unresolved"] == 1


def test_withdrawn_votes_undo_a_move_and_restored_ones_make_it_again(crowd):
    crowd = crowd([pair(1)], votes=1)
    crowd.vote("a", ["wrong_type"])
    crowd.vote("b", ["org:city_of_branch"])
    with crowd.project.write() as tx:
        decision = tx.workers.withdraw(tx.workers.find("a"), "manager", "Careless.")
    assert [(row["status"], row["cluster"]) for row in table(crowd.project, "unresolved")] == [("open", "per2locmulti")]
    with crowd.project.write() as tx:
        tx.workers.undo(tx.workers.find("a"), decision)
    assert [row["relations"] for row in table(crowd.project, "labels")] == [["org:city_of_branch"]]


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(random=st.randoms(use_true_random=False))
def test_whatever_workers_say_every_item_ends_and_its_label_is_of_its_cluster(crowd, random):
    crowd = crowd([pair(n, random.choice(["PERSON", "ORGANIZATION"])) for n in range(4)], votes=1)
    crowd.finish("ab", lambda step: random.choice([[], ["wrong_type"], ["wrong_type"], [random.choice(step.options)]]))
    assert max(Counter((step.text, step.stage) for step in crowd.work).values()) == 1
    assert {row["status"] for row in table(crowd.project, "unresolved")} <= {"unresolved"}
    for row in table(crowd.project, "labels"):
        assert set(row["relations"]) <= crowd.template.members[row["cluster"]]


def test_check_names_type_pairs_with_no_cluster_and_adding_one_places_their_items(crowd, gated):
    project = crowd([pair(1, "PERSON", "SHIP"), pair(2, "PERSON", "SHIP"), pair(3, None, None)]).project
    output = gated("check", project.path).output
    assert "PERSON → SHIP have no cluster, so 2 items" in output
    assert "no type → no type" in output
    assert project.next_step("a").kind == "finished"
    assert {row["reason"] for row in table(project, "unresolved")} == {"Its entity types fit no one cluster."}
    labels = project.path / "labels.toml"
    labels.write_text(labels.read_text("utf-8").replace('"DURATION", "MISC"', '"DURATION", "MISC", "SHIP"'), "utf-8")
    assert "SHIP" not in gated("check", project.path).output
    assert project.next_step("a").stage == "per2miscmulti"


@pytest.mark.parametrize(("types", "values"), [(("CITY", "CITY"), {}), ((None, None), {"task__unmatched": "nearest"})])
def test_workers_can_find_the_cluster_of_an_item_whose_types_have_none(crowd, gated, types, values):
    crowd = crowd([pair(1, *types, ["per:city_of_birth"], "per2locmulti")], votes=1, **values)
    assert "start in the nearest" in gated("check", crowd.project.path).output
    crowd.finish("a")
    [label] = table(crowd.project, "labels")
    assert (label["subject"]["type"], label["object"]["type"]) == ("PERSON", "CITY")


def test_an_item_without_types_can_name_its_cluster(crowd):
    assert crowd([pair(1, None, None) | {"cluster": "per2org"}]).project.next_step("a").stage == "per2org"


def test_a_worker_stays_on_a_cluster_for_a_while(crowd):
    items = [pair(n, target=["PERSON", "ORGANIZATION"][n % 2]) for n in range(40)]
    crowd = crowd(items, votes=1, super_clusters__stay=10)
    crowd.finish("a")
    runs = [len(list(run)) for _, run in itertools.groupby(step.stage for step in crowd.work)]
    assert len(runs) > 2
    assert all(run % 10 == 0 for run in runs)


def test_one_mistake_in_an_exam_bars_the_whole_cluster_and_no_other(crowd):
    crowd = crowd([pair(1), pair(2), pair(3, target="PERSON")], "retacred", votes=1, shuffle=False)
    crowd.vote("other", [])
    crowd.run(
        "a",
        lambda step: crowd.wrong(step) if (step.stage[:7], step.progress) == ("per2loc", "Question 2 of 5") else None,
    )
    own = [step for name, step in crowd.asked if name == "a"]
    assert sum(step.progress.startswith("Question") and step.stage != "per2per" for step in own) == 5
    assert [step.stage for step in own if crowd.is_work(step)] == ["per2per"]


def test_one_question_in_five_is_gold_of_the_cluster(crowd):
    crowd = crowd([pair(n, target="PERSON") for n in range(40)], "retacred")
    crowd.run("a")
    steps = [step for _, step in crowd.asked if step.progress.startswith("Batch")]
    assert [sum(map(crowd.is_work, steps[n : n + 5])) for n in range(0, 45, 5)] == [4] * 9
    assert len({json.dumps([step.options, list(step.data), step.data["object"]["kind"]]) for step in steps}) == 1


def test_a_careless_worker_is_stopped_at_twenty_gold_over_all_clusters_and_not_before(crowd):
    items = [pair(n, target=["PERSON", "ORGANIZATION"][n % 2]) for n in range(200)]
    crowd = crowd(items, "retacred", super_clusters__stay=10)
    end = crowd.run("a", lambda step: crowd.wrong(step) if step.progress.startswith("Batch") else None)
    assert end.kind == "stopped"
    assert len(set(stages(crowd))) == 2
    assert table(crowd.project, "workers")[0]["gold"] == 20


def test_a_worker_who_has_seen_one_clusters_gold_goes_on_in_another(crowd):
    items = [pair(n, target="PERSON") for n in range(200)] + [pair(200, target="ORGANIZATION")]
    crowd = crowd(items, "retacred", shuffle=False)
    crowd.run("a")
    assert stages(crowd)[:2] == ["per2per", "per2org"]
    assert 150 < len(crowd.work) < 200


@pytest.mark.parametrize(
    ("votes", "label"),
    [
        (["spouse", "spouse"], ["per:spouse"]),
        (["spouse", "parents", "spouse"], ["per:spouse"]),
        (["spouse", "parents", "siblings", "spouse", "spouse"], ["per:spouse"]),
        (["spouse", "parents", "siblings", "children", "identity"], None),
    ],
)
def test_two_votes_grow_to_five_on_disagreement(crowd, votes, label):
    crowd = crowd([pair(1, target="PERSON")], "retacred", tutorial__enabled=False)
    for number, vote in enumerate(votes):
        crowd.vote(f"w{number}", [f"per:{vote}"])
    assert crowd.project.next_step("late").kind == "finished"
    assert [row["relations"] for row in table(crowd.project, "labels")] == ([label] if label else [])


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (["per:cities_of_residence"], "not one of the options"),
        (["per:origin", "per:city_of_birth"], "Choose one"),
        (["wrong_type", "none"], "cannot go with"),
        (7, "Choose from"),
    ],
)
def test_a_malformed_answer_is_refused_and_the_question_stays(crowd, value, message):
    project = crowd([pair(1)]).project
    step = project.next_step("a")
    reply = project.answer("a", step.id, value)
    assert not reply.accepted
    assert message in reply.explanation
    assert project.next_step("a").id == step.id


def test_gold_with_wrong_types_is_asked_in_both_clusters_and_never_labels_an_item_wrong_type(crowd, gated, tmp_path):
    project = crowd([pair(1), pair(2)]).project
    gold = [pair(1, relations=["org:city_of_branch"]), pair(2, relations=["wrong_type"])]
    gated("import", project.path, "gold", write_jsonl(tmp_path / "gold.jsonl", gold), "--replace")
    with project.read() as tx:
        assert [gold.expected for gold in tx.gold.pool("per2locmulti").values()] == [["wrong_type"]] * 2
        assert [gold.expected for gold in tx.gold.pool("org2locmulti").values()] == [["org:city_of_branch"]]
    [label] = table(project, "labels")
    assert (label["id"], label["cluster"], label["subject"]["type"]) == ("s1", "org2locmulti", "ORGANIZATION")


@pytest.mark.parametrize(
    ("gold", "message"),
    [
        (pair(1, None, None), "no one cluster fits"),
        (pair(1, relations=["per:hobby"]), "not one of the labels"),
        (pair(1, relations=["wrong_type", "per:origin"]), "cannot go with"),
        (pair(1) | {"refinement": "loose"}, "`refinement`"),
    ],
)
def test_gold_that_no_cluster_can_ask_is_refused(crowd, gated, tmp_path, gold, message):
    path = write_jsonl(tmp_path / "gold.jsonl", [gold])
    assert message in gated("import", crowd([]).project.path, "gold", path, fails=True).output
