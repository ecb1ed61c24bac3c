import json

import pytest
from support.crowd import table, write_jsonl
from support.scripted import Scripted, known_answers

from gated import InputError, add_sample, check
from task_templates.entity_check.hooks import Mention
from task_templates.entity_check.plugins import filter_capitals, filter_majority, filter_verbs

ONE = {"id": "e", "text": "Google bought it.", "entity": {"start": 0, "end": 6, "type": "PERSON"}}


@pytest.fixture
def plain(make_project):
    return lambda items=(ONE,), **values: make_project(items, "base", "entity-check", **values)


def vote(project, *answers):
    for number, answer in enumerate(answers):
        assert project.answer(f"w{number}", project.next_step(f"w{number}").id, [answer]).accepted


def judged_sample(make_project, preset, **values):
    project = make_project(0, preset, "entity-check", **values)
    add_sample(project)
    sample = list(project.config.template.sample(None))
    key = known_answers(project, sample)
    assert {Scripted(project, f"w{n}", key=key).run().kind for n in range(3)} == {"finished"}
    return project, sample


@pytest.mark.parametrize("preset", ["adaptive", "liu2016"])
def test_the_sample_ends_with_its_true_verdicts(make_project, preset):
    project, sample = judged_sample(make_project, preset)
    assert [problem.message for problem in check(project) if "starter gold" not in problem.message] == []
    assert [(row["verdict"], row["votes"]) for row in table(project, "labels")] == [(r["verdict"], 3) for r in sample]


def test_a_worker_sees_four_options_and_not_the_taggers_type(plain):
    step = plain().next_step("w")
    assert step.options == ["person", "organization", "neither", "dont_know"]
    assert step.data == {"text": "Google bought it.", "entity": {"start": 0, "end": 6, "text": "Google"}}


@pytest.mark.parametrize(
    ("answers", "verdicts"),
    [
        (["organization", "person", "organization"], [["organization"]]),
        (["dont_know", "person", "person"], [["person"]]),
        (["neither", "none", "person"], [["neither"]]),
        (["person", "organization", "neither"], []),
        (["dont_know", "dont_know", "person"], []),
    ],
)
@pytest.mark.parametrize("preset", ["base", "adaptive"])
def test_two_of_three_decide(make_project, preset, answers, verdicts):
    project = make_project([ONE], preset, "entity-check")
    for number, answer in enumerate(answers):
        Scripted(project, f"w{number}", lambda step, answer=answer: [answer]).run()
    assert [row["verdict"] for row in table(project, "labels")] == verdicts
    assert [row["status"] for row in table(project, "unresolved")] == ["unresolved"] * (not verdicts)


@pytest.mark.parametrize(
    ("answer", "message"),
    [(["location"], "not one of the options"), (["person", "neither"], "one option"), (7, "from the options")],
)
def test_a_malformed_answer_is_refused(plain, answer, message):
    project = plain()
    assert message in project.answer("w", project.next_step("w").id, answer).explanation


def test_types_are_a_setting_and_the_gold_follows_it(plain):
    def verdict_on_reno(project):
        return next(row["verdict"] for row in table(project, "gold") if "Reno" in row["text"])

    assert verdict_on_reno(plain()) == ["neither"]
    project = plain(task__types=["PER", "location"])
    assert project.next_step("w").options == ["person", "location", "neither", "dont_know"]
    assert verdict_on_reno(project) == ["location"]
    with pytest.raises(InputError, match=r"Define any other type in labels\.toml"):
        plain(task__types=["gene"])


def test_a_managers_own_types(plain, tmp_path):
    (tmp_path / "genes.toml").write_text(
        'labels = [{name = "gene", tags = ["DNA"]}]\ngold = [{marked = "[TP53](DNA) is lost.", verdict = "gene"}]'
    )
    project = plain([{"text": "BRCA1 binds.", "spans": [[0, 5, "DNA"]]}], label_set=str(tmp_path / "genes.toml"))
    assert project.next_step("w").options == ["gene", "neither", "dont_know"]


def test_a_document_gives_an_item_for_each_entity_in_its_own_paragraph(plain, gated, tmp_path):
    marked = (
        'Sales &amp; costs rose.\r\n\r\n<ENAMEX TYPE="PERSON">Ada</ENAMEX> left\r\n'
        '<ENAMEX TYPE="LOCATION">Oslo</ENAMEX>.\r\n\r\n<ENAMEX TYPE="ORGANIZATION">AT&amp;T</ENAMEX> fell.'
    )
    project, file = plain(0), write_jsonl(tmp_path / "tagged.jsonl", [{"id": "d", "text": marked}])
    assert "Imported 2 items; 1 entities are of types" in gated("import", project.path, "items", file).output
    assert [(r["id"], r["text"], r["offset"], r["entity"]) for r in table(project, "unresolved")] == [
        ("d-1", "Ada left\r\nOslo.", 23, {"start": 0, "end": 3, "type": "PERSON"}),
        ("d-3", "AT&T fell.", 42, {"start": 0, "end": 4, "type": "ORGANIZATION"}),
    ]


def test_a_long_paragraph_is_cut_between_words(plain):
    project = plain([{"text": "word " * 5000 + "Ada" + " word" * 5000, "spans": [[25000, 25003, "PER"]]}])
    step = project.next_step("w")
    assert len(step.text) < 2100 and set(step.text.split()) == {"word", "Ada"} and step.data["entity"]["text"] == "Ada"


def test_a_table_of_entities_goes_in_and_out(plain, gated, tmp_path):
    project, other = plain(0), plain(0)
    (tmp_path / "in.csv").write_text("ID;Text;Entity;Entity Type\ne;Google bought it.;Google;PERSON\n")
    gated("import", project.path, "items", tmp_path / "in.csv")
    vote(project, *["organization"] * 3)
    gated("export", project.path, "labels", "-o", tmp_path / "out.csv")
    gated("import", other.path, "gold", tmp_path / "out.csv", "--replace")
    [gold] = table(other, "gold")
    assert (gold["entity"], gold["verdict"]) == (ONE["entity"], ["organization"])


def test_a_taggers_guess_never_becomes_gold(plain, gated, tmp_path):
    file = write_jsonl(tmp_path / "tagged.jsonl", [{"text": "Ada left.", "spans": [[0, 3, "PER"]]}])
    assert "no `verdict` field" in gated("import", plain().path, "gold", file, fails=True).output


def mention(marked, kind="person"):
    return Mention(marked.replace("[", "").replace("]", ""), marked.index("["), marked.index("]") - 1, kind)


@pytest.mark.parametrize(
    ("rule", "removed", "kept"),
    [
        (filter_verbs, ["[Bill Gates danced] all night."], ["[Will Smith] sang.", "[Bank of England] said so."]),
        (
            filter_capitals,
            ["The [help desk] shut.", "[Prices] fell, and prices rose."],
            ["[ada] left", "Buy on [eBay].", "[Ada] left.", "It hit [Apple] and an apple.", "他在[北京] Co."],
        ),
    ],
)
def test_a_filter_removes_only_what_its_rule_names(rule, removed, kept):
    verdicts = rule.filter_entities([mention(marked) for marked in removed + kept]).removes
    assert verdicts == [True] * len(removed) + [False] * len(kept)


def test_the_majority_filter_removes_the_rarer_type_and_leaves_a_tie():
    kinds = [
        ("[Google]", "person"),
        *[("[Google]", "organization")] * 2,
        ("[Ford]", "person"),
        ("[Ford]", "organization"),
    ]
    assert filter_majority.filter_entities([mention(*kind) for kind in kinds]).removes == [True] + [False] * 4


def test_the_report_gives_figures_that_can_be_worked_out_by_hand(plain, gated):
    truth = {
        "[Ada](PER) spoke.": "person",
        "[Ada](PER) left.": "person",
        "[Ada](ORG) came.": "person",
        "[Bo Li danced](PER) on.": "neither",
        "The [big desk](ORG) shut.": "neither",
        "We met [danah boyd](PER).": "person",
        "[Oslo](ORG) froze.": None,
    }
    project = plain([{"marked": marked, "verdict": verdict or "neither"} for marked, verdict in truth.items()])
    by_text = dict(zip((row["text"] for row in table(project, "unresolved")), truth.values(), strict=True))
    for split in ("person", "organization", "dont_know"):
        Scripted(project, split, lambda step, split=split: [by_text[step.text] or split]).run()

    report = json.loads(gated("entity-report", project.path, "--json").stdout)
    assert [tuple(step.values()) for step in report["steps"]] == [
        ("tagger", 7, 3, 0.4286, 1.0, 0.6),
        ("capitals", 5, 2, 0.4, 0.6667, 0.5),
        ("majority", 4, 2, 0.5, 0.6667, 0.5714),
        ("verbs", 3, 2, 0.6667, 0.6667, 0.6667),
    ]
    assert [step["kept"] for step in report["each_alone"]] == [5, 6, 6]
    assert report["undecided"] == 1
    # Of the 21 votes, 13 are person, 6 neither, 1 organization and 1 don't know.
    assert report["agreement"]["fleiss_kappa"] == pytest.approx((6 / 7 - 207 / 441) / (1 - 207 / 441), abs=1e-4)
    assert report["agreement"]["cohen_kappa_with_known"] == 1
    assert report["cost"] == {"answers": 21, "total": "0.54", "per_entity": 0.0771, "currency": "USD"}
    assert table(project, "entity-report") == report["steps"]
    assert [row["removed_by"] for row in table(project, "filtered")][2:5] == [["majority"], ["verbs"], ["capitals"]]
    assert "66.7%" in gated("entity-report", project.path).stdout


def test_a_filter_can_be_switched_off_and_the_report_needs_no_votes(plain, gated):
    project = plain(filter_verbs__enabled=False)
    assert [(row["step"], row["precision"]) for row in table(project, "entity-report")] == [
        ("tagger", None),
        ("capitals", None),
        ("majority", None),
    ]
    assert "0 of 1" in gated("entity-report", project.path).stdout


def test_the_report_names_a_project_of_another_kind(make_project, gated):
    assert "this one is relations" in gated("entity-report", make_project().path, fails=True).output
