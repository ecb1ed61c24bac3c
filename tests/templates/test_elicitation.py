import altcha
import pytest
from support.crowd import table
from support.scripted import Scripted

from gated import InputError, add_sample, check

RAIN = {"id": "rain", "text": "You want to know whether it will rain tomorrow.", "domain": "weather"}
JAZZ = {"id": "jazz", "text": "You want to hear some jazz."}
WORDS = "apple river cloud paper window garden silver market pencil orange winter doctor bridge candle forest".split()  # noqa: SIM905


@pytest.fixture
def plain(make_project):
    """No teaching, no gold and, unless it is asked for, no CAPTCHA."""

    def make(items=(RAIN,), **values):
        return make_project(items, "base", "elicitation", **{"votes": 1, "captcha__enabled": False} | values)

    return make


def write(project, name, text, **options):
    """Answer the worker's next scenario, passing anything that they are given to check first."""
    worker = Scripted(project, name, lambda step: step.options[:1], key={})
    return worker.answer(worker.run(lambda step: step.stage == "write"), text, **options)


def wordings():
    return (f"{WORDS[n % 15]} {WORDS[n // 15 % 15]} {WORDS[(n + n // 15 * 7 + 3) % 15]}" for n in range(225))


def statuses(project):
    return {row["text"]: row["status"] for row in table(project, "variants")}


@pytest.mark.parametrize("preset", ["adaptive", "liu2016"])
def test_the_sample_is_written_checked_and_exported(make_project, preset):
    project = make_project(0, preset, "elicitation", task__variants=2)
    add_sample(project)
    assert [problem.message for problem in check(project) if "starter gold" not in problem.message] == []
    texts = (text + "zq" * (n % 4 == 0) for n, text in enumerate(wordings()))

    def work(step):
        return {"validate": ["fits"], "spelling": ["misspelt"]}.get(step.stage) or next(texts)

    workers = [Scripted(project, f"w{n}", work) for n in range(5)]
    assert {worker.run().kind for worker in workers * 2} == {"finished"}
    found = statuses(project)
    assert len(found) == 40 and found == {text: "misspelt" if "zq" in text else "kept" for text in found}
    assert {row["text"] for row in table(project, "labels")} == {text for text in found if "zq" not in text}
    assert table(project, "unresolved") == []


def test_every_starter_gold_is_asked_in_one_stage(plain):
    project = plain()
    with project.read() as tx:
        pools = [len(tx.gold.pool(name)) for name in ("validate", "spelling")]
    assert sum(pools) == len(table(project, "gold")) and min(pools) >= 50


def test_a_suspect_is_discarded_only_when_the_crowd_agrees(plain):
    project = plain(task__variants=5, task__known_words=["Zorbo"])
    texts = ["rain tomorow?", "need my Gortexa later", "who won the matsh", "Zorbo's forecast for the 2nd", "wet soon?"]
    for text in texts:  # all five scenarios' places are taken before any variant exists
        project.next_step(text)
    assert all(write(project, text, text).accepted for text in texts)
    assert set(statuses(project).values()) == {"open"}

    def judge(step):
        if step.stage == "validate":
            return ["off_topic" if "won" in step.text else "fits"]
        return ["misspelt" if "tomorow" in step.text else "spelt_right"]

    checker = Scripted(project, "checker", judge)
    checker.run()
    assert {step.text: step.data["suspects"] for step in checker.steps if step.stage == "spelling"} == {
        texts[0]: [[5, 12]],
        texts[1]: [[8, 15]],
    }
    assert [*statuses(project).values()] == ["misspelt", "kept", "off_topic", "kept", "kept"]
    assert [(row["kept"], row["misspelt"], row["off_topic"]) for row in table(project, "scenarios")] == [(3, 1, 1)]
    assert [row["writer"] for row in table(project, "variants")] == texts


@pytest.mark.parametrize("values", [{"task__language": "none"}, {"spelling__enabled": False}])
def test_spelling_can_be_left_unchecked(plain, values):
    project = plain(task__variants=1, **values)
    write(project, "writer", "rain tomorow?")
    Scripted(project, "checker", lambda step: ["fits"]).run()
    assert statuses(project) == {"rain tomorow?": "kept"}


def test_nobody_checks_their_own_text(plain):
    project = plain(task__variants=1)
    write(project, "writer", "rain tomorow?")
    assert project.next_step("writer").kind == "finished"
    assert project.answer("other", project.next_step("other").id, ["fits"]).accepted
    assert project.next_step("writer").kind == "finished"
    assert project.next_step("other").stage == "spelling"


def test_nobody_meets_their_own_text_as_gold(plain):
    project = plain(task__variants=1)
    write(project, "writer", "wet soon?")
    (variant,) = table(project, "variants")
    with project.write() as tx:
        tx.gold.promote(tx.items.find(variant["id"]), {"verdict": ["fits"]})
    with project.write() as tx:
        for name, offered in {"writer": False, "other": True}.items():
            unseen = tx.gold.unseen(tx.workers.enrol(name).id, "validate")
            assert any(gold.origin == "promoted" for gold in unseen) == offered


def test_survivors_go_on_to_tagging(plain, make_project, gated, tmp_path):
    project, tagging = plain([RAIN | {"spans": [[0, 47, "x"]]}], task__variants=1), make_project(0, "base", "entities")
    write(project, "writer", "rain in Paris?")
    Scripted(project, "checker", lambda step: step.options[:1]).run()
    gated("export", project.path, "labels", "-o", tmp_path / "kept.jsonl")
    gated("import", tagging.path, "items", tmp_path / "kept.jsonl")
    assert tagging.next_step("tagger").text == "rain in Paris?"
    assert [(row["domain"], row["scenario_id"]) for row in table(tagging, "unresolved")] == [("weather", "rain")]


def test_variants_written_elsewhere_start_at_the_check(plain):
    step = plain([{"scenario": RAIN["text"], "text": "wet soon?"}]).next_step("w")
    assert (step.stage, step.data) == ("validate", {"text": "wet soon?", "scenario": RAIN["text"]})


def test_replacing_the_scenarios_keeps_what_was_written(plain, gated, tmp_path):
    project = plain(task__variants=1)
    write(project, "writer", "wet soon?")
    (tmp_path / "new.txt").write_text(JAZZ["text"])
    gated("import", project.path, "items", tmp_path / "new.txt", "--replace")
    assert statuses(project) == {"wet soon?": "open"}


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (None, "as text"),
        (["rain"], "as text"),
        (" \n ", "some words"),
        ("?!", "some words"),
        ("rain " * 100, "499 characters long"),
        ("rain\0", "not text"),
        ("rain\ud800", "not text"),
        ("you want to know whether it will rain tomorrow", "copies the scenario"),
        (f"Hey, please: {RAIN['text']} Thanks!", "copies the scenario"),
        ("Do I need an umbrella tomorrow?", "that wording already"),
        ("DO I  NÉED AN UM\u200bBRELLA, TOMORROW", "that wording already"),
        ("do i need a umbrella tomorow", "that wording already"),
    ],
)
def test_a_bad_or_repeated_answer_is_refused_and_can_be_mended(plain, answer, message):
    project = plain()
    write(project, "first", "Do I need an umbrella tomorrow?")
    reply = write(project, "second", answer)
    assert not reply.accepted and message in reply.explanation
    assert write(project, "second", " Should I take\na coat? ").accepted
    assert [*statuses(project)] == ["Do I need an umbrella tomorrow?", "Should I take a coat?"]


def test_one_text_cannot_be_used_for_every_scenario(plain):
    project = plain([RAIN, JAZZ], task__variants=1)
    assert write(project, "lazy", "please do that for me right now 1").accepted
    assert "you wrote before" in write(project, "lazy", "please do that for me right now 2").explanation
    project.skip("lazy", project.next_step("lazy").id)
    assert "that wording already" in write(project, "friend", "Please do that for me right now: 1").explanation


def test_words_that_differ_only_in_their_vowel_signs_are_no_repeat(plain):
    project = plain(task__language="none")
    assert write(project, "first", "दिन").accepted and write(project, "second", "दान").accepted


@pytest.mark.parametrize(("pasted", "accepted"), [(23, False), (10**30, False), (8, True), ("all", True)])
def test_pasted_text_is_refused_but_a_pasted_name_is_not(plain, pasted, accepted):
    assert write(plain(), "w", "any rain in Tauranga?", browser={"pasted": pasted}).accepted == accepted


def test_the_captcha_comes_first_and_then_periodically(plain):
    project = plain([{"text": f"Scenario {n}"} for n in range(7)], captcha__enabled=True, captcha__every=3)
    texts = wordings()
    worker = Scripted(project, "w", lambda step: next(texts))
    worker.run()
    assert "".join(step.kind[0] for step in worker.steps) == "pqqqpqqqpq"


def test_a_browser_passes_the_captcha_only_with_its_own_solution(plain):
    project = plain(captcha__enabled=True, captcha__tries=8)
    mine, other = project.next_step("w"), project.next_step("other")
    solved = [
        altcha.solve_challenge(altcha.Challenge.from_dict(s.data["challenge"])).derived_key for s in (mine, other)
    ]
    prefix = mine.data["challenge"]["parameters"]["keyPrefix"]
    for form in (None, {}, {"key": ""}, {"key": "é"}, {"key": prefix}, {"key": prefix + "0" * 32}, {"key": solved[1]}):
        assert "not finished" in project.answer("w", mine.id, form, browser={}).explanation
    assert project.answer("w", mine.id, {"key": solved[0]}, browser={}).accepted
    assert project.next_step("w").stage == "write"


def test_check_says_that_the_captcha_needs_https(plain):
    for url, faults in {"http://label.example.org": 1, "https://label.example.org": 0, "http://localhost:9": 0}.items():
        assert sum("CAPTCHA" in p.message for p in check(plain(captcha__enabled=True, public_url=url))) == faults


def test_a_writer_whose_variants_are_off_topic_is_stopped_once(plain):
    project = plain([{"text": f"Scenario {n}"} for n in range(30)], task__variants=1, batches__summary=False)
    texts = wordings()
    writer = Scripted(project, "writer", lambda step: next(texts))
    writer.run(lambda step: len(writer.steps) == 9)
    Scripted(project, "checker", lambda step: ["off_topic"]).run(lambda step: step.stage == "write")
    assert writer.run().kind == "stopped" and len(writer.steps) == 10
    assert "9 of their variants off topic" in table(project, "workers")[0]["reason"]
    with project.write() as tx:
        tx.workers.reinstate(tx.workers.find("writer"), "manager", "")
    assert writer.run().kind != "stopped"


def test_a_managers_own_wording(plain, tmp_path):
    (tmp_path / "bank.toml").write_text(
        'ask = "What would you <type>?"\nlabels = [{name = "fits", title = "About banking"}]\n'
        'gold = [{scenario = "You lost your card.", text = "block my card", verdict = "About banking"}]'
    )
    project = plain(label_set=str(tmp_path / "bank.toml"))
    assert "What would you &lt;type&gt;?" in project.config.stages["write"].shape.task_data(RAIN, [])["html"]
    assert table(project, "gold")[0]["verdict"] == ["fits"]


@pytest.mark.parametrize(
    ("gold", "message"),
    [
        ('{text = "hello", verdict = "fits"}', "needs both a `scenario`"),
        ('{scenario = "s", text = "t", verdict = "fits|off_topic"}', "cannot both hold"),
        ('{scenario = "s", text = "t", verdict = "good"}', "not one of the labels"),
    ],
)
def test_faulty_gold_is_named(plain, tmp_path, gold, message):
    (tmp_path / "set.toml").write_text(f"gold = [{gold}]")
    with pytest.raises(InputError, match=message):
        plain(label_set=str(tmp_path / "set.toml"))


def test_a_soft_label_covers_both_checks(plain):
    project = plain([{"scenario": RAIN["text"], "text": "will it rainzq"}], aggregation__enabled=True)
    for name in "ab":
        Scripted(project, name, lambda step: step.options[:1], key={}).run()
    (row,) = table(project, "labels")
    assert row["soft_label"].keys() == {"fits", "off_topic", "spelt_right", "misspelt"}
