"""Labels change mid-study: who is asked and taught what, and what old answers come to."""

import json

import pytest
from support.crowd import table
from support.relabelling import change, items_in, label_set, labels, reading, texts, work

from gated import History, InputError, LabelHistory, Offer, Project, change_settings
from gated.services import decisions
from gated.services.actors import MANAGER
from gated.services.authoring import relabelling
from gi_plugins.voters.casting import Prediction
from gi_plugins.voters.importing import WAITING


@pytest.fixture
def pets(make_project, tmp_path):
    def make(*truths, multiple=False, gold=0, preset="base", **values):
        names = label_set(tmp_path / "pets.toml", ["cat", "dog", "fish"], multiple, gold)
        return make_project(texts(*truths), preset, "choices", names, **({"votes": 2} | values))

    return make


@pytest.fixture
def done(pets):
    """Four items, settled by two workers who took a wolf for a dog."""
    project = pets("cat", "dog", "wolf", "fish")
    for name in "ab":
        work(project, name, reading(wolf="dog"))
    return project


def stored_answers(project):
    with project.database.read() as db:
        return db.all("SELECT * FROM answers ORDER BY id")


def edit(project, name, old, new):
    path = project.path / name
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def append(project, text):
    with (project.path / "labels.toml").open("a") as file:
        file.write(text)


def offered_tables(refusal):
    return [part for part in str(refusal.value).split("\n\n") if part.startswith("[changes]")]


def test_a_new_name_reaches_everything_and_nothing_is_asked_again(done):
    before = stored_answers(done)
    assert "No item is asked again" in change(done, renamed={"dog": "hound"})
    assert labels(done) == {"t0": ["cat"], "t1": ["hound"], "t2": ["hound"], "t3": ["fish"]}
    assert {name for row in table(done, "answers") for name in row["value"] + row["options"]} == {
        "cat",
        "hound",
        "fish",
    }
    assert stored_answers(done) == before
    assert 'labels = ["dog"]' not in (done.path / "tutorial.toml").read_text()
    assert not work(done, "a", reading())


def test_a_worker_hears_of_all_the_changes_that_they_missed_once_before_their_next_question(pets):
    project = pets("cat", "cat", "cat")
    work(project, "a", reading(), most=1)
    project.next_step("a")
    change(project, renamed={"dog": "canine"})
    change(project, renamed={"canine": "hound"}, retired=["fish"])
    page, *questions = work(project, "a", reading())
    assert "**dog** is now called **hound**" in page.text and "**fish** is no longer" in page.text
    assert [step.options for step in questions] == [["cat", "hound"]] * 2


def test_two_labels_can_swap_names_and_a_freed_name_can_be_used_anew(done):
    change(done, renamed={"cat": "dog", "dog": "cat"})
    change(done, renamed={"fish": "carp"})
    change(done, added=["fish"], split_from={"fish": []})
    assert labels(done) == {"t0": ["dog"], "t1": ["cat"], "t2": ["cat"], "t3": ["carp"]}


def test_merging_settles_a_tie(pets):
    project = pets("cat", "fish")
    work(project, "a", reading())
    work(project, "b", reading(cat="dog"))
    assert labels(project) == {"t1": ["fish"]}
    change(project, renamed={"cat": "mammal", "dog": "mammal"})
    assert labels(project) == {"t0": ["mammal"], "t1": ["fish"]}
    assert project.config.stages["choices"].options[0].definition == "About cat.\n\nAbout dog."


def test_a_split_asks_the_same_workers_again_about_its_items_only_and_pays_them(done):
    earned = {row["worker"]: row["earned"] for row in table(done, "payments")}
    summary = change(done, {"wolf": {"definition": "A wild dog."}}, added=["wolf"], split_from={"wolf": ["dog"]})
    assert "Items to ask again: 2, which takes about 4 answers and $" in summary
    assert labels(done) == {"t0": ["cat"], "t3": ["fish"]}
    for name in "ab":
        steps = work(done, name, reading())
        assert "A wild dog." in steps[0].text and items_in(steps) == [1, 2]
    assert labels(done) == {"t0": ["cat"], "t1": ["dog"], "t2": ["wolf"], "t3": ["fish"]}
    assert all(float(row["earned"]) > float(earned[row["worker"]]) for row in table(done, "payments"))
    assert [row["value"] for row in table(done, "answers") if row["status"] == "outdated"] == [["dog"]] * 4


def test_an_old_answer_is_no_vote_against_a_new_label(pets):
    project = pets("cat> <bird", multiple=True, votes=3)
    for name in "ab":
        work(project, name, reading())
    change(project, added=["bird"])
    work(project, "c", reading())
    assert labels(project) == {}
    for name in "ab":
        work(project, name, reading())
    assert labels(project) == {"t0": ["cat", "bird"]}


def test_retiring_asks_only_the_items_that_rest_on_the_label(pets):
    project = pets("cat", "fish", multiple=True, votes=3)
    for name in "ab":
        work(project, name, reading())
    work(project, "c", lambda step: sorted({*reading()(step), "fish"}))
    change(project, retired=["fish"])
    assert labels(project) == {"t0": ["cat"]}
    assert items_in(work(project, "a", reading())) == [1]
    assert json.loads((project.path / "set-aside.jsonl").read_text())["text"] == "Practice <fish>"


def test_a_newcomer_is_not_told_of_labels_that_they_never_knew(done):
    change(done, added=["wolf"])
    assert all(step.data.get("title") != "The labels have changed" for step in work(done, "c", reading()))


def test_work_that_was_on_screen_is_taken_in_its_own_labels_and_paid(pets):
    project = pets("dog", votes=1)
    step = project.next_step("a")
    change(project, renamed={"cat": "dog", "dog": "cat"})
    assert project.answer("a", step.id, ["dog"]).accepted
    assert labels(project) == {"t0": ["cat"]}
    assert items_in(work(project, "a", reading())) == []


def test_such_an_answer_is_no_vote_if_a_label_was_added_and_its_worker_is_asked_again(pets):
    project = pets("wolf", votes=1)
    step = project.next_step("a")
    change(project, added=["wolf"])
    assert project.answer("a", step.id, ["dog"]).accepted
    assert labels(project) == {} and table(project, "workers")[0]["answers"] == 1
    assert items_in(work(project, "a", reading())) == [0]


def test_a_withdrawn_vote_does_not_come_back_once_it_is_outdated(done):
    with done.write() as tx:
        decision = tx.workers.withdraw(tx.workers.find("a"), "manager", "Doubted.")
    change(done, added=["wolf"], split_from={"wolf": ["dog"]})
    with done.write() as tx:
        tx.workers.undo(tx.workers.find("a"), decision)
    assert labels(done) == {"t0": ["cat"], "t3": ["fish"]}
    assert {row["item"] for row in table(done, "answers") if row["counted"]} == {"t0", "t3"}


def test_decisions_follow_a_name_and_lapse_where_a_new_label_may_apply(done):
    def decide(item, name):
        with done.read() as tx:
            record = tx.items.record(item)
        decisions.decide(done, item, record | {"labels": [name]}, actor=MANAGER)

    decide(1, "fish"), decide(1, "dog"), decide(4, "cat")
    change(done, renamed={"dog": "hound", "fish": "carp"})
    assert labels(done)["t0"] == ["hound"]
    decisions.undo(done, 1, actor=MANAGER)
    assert labels(done)["t0"] == ["carp"]
    assert "no longer stand: 1" in change(done, added=["lynx"], split_from={"lynx": ["cat"]})
    assert "t3" not in labels(done)
    assert json.loads((done.path / "set-aside.jsonl").read_text())["labels"] == ["cat"]


def test_gold_scores_nobody_wrongly_before_or_after_the_manager_has_checked_it(pets):
    project = pets(*["cat", "dog"] * 3, gold=3, preset="liu2016", screening__questions=3)
    work(project, "old", reading())
    change(project, added=["wolf"], split_from={"wolf": ["dog"]})
    with project.read() as tx:
        assert {one.record["labels"][0] for one in relabelling.to_check(tx)} == {"dog"}
        assert "3 gold may have a new label" in " ".join(n for found in tx.hook.notices(tx=tx) for n in found)

    def sees_wolves(step):
        return reading(dog="wolf" if "wolf" in step.options else "dog")(step)

    assert items_in(work(project, "new", sees_wolves))
    assert all(row["right"] for row in table(project, "gold-answers"))
    edit(project, "gold.jsonl", '["dog"]', '["wolf"]')
    project.reload()
    marks = table(project, "gold-answers")
    assert all(row["right"] for row in marks)
    assert {row["worker"] for row in marks if row["expected"] == ["wolf"]} == {"new"}
    with project.read() as tx:
        assert all(one.value != ["dog"] for one in History(tx).first_tries("choices"))


def test_checked_gold_is_scored_in_full_again(pets, gated):
    project = pets("cat", gold=4, preset="liu2016", screening__questions=3)
    work(project, "a", reading())
    change(project, added=["wolf"])
    work(project, "b", lambda step: ["wolf"] if step.text.startswith("Gold") else reading()(step), most=9)
    assert not [row for row in table(project, "gold-answers") if row["worker"] == "b"]
    assert "To check for wolf (practice)" in gated("labels", "show", project.path).output
    assert "15 gold and practice" in gated("labels", "confirm", project.path).output
    assert {row["right"] for row in table(project, "gold-answers") if row["worker"] == "b"} == {False}


def test_the_lesson_has_the_tutorial_s_practice_on_a_merged_label(pets):
    project = pets(*["cat"] * 5, gold=3, preset="liu2016")
    work(project, "a", reading(), most=13)
    change(project, renamed={"cat": "dog"})
    page, *practice = work(project, "a", reading(cat="dog"), most=3)
    assert "**cat**, **dog**" in page.text
    assert [step.text for step in practice] == ["Practice <cat>", "Practice <dog>"]


def test_a_hand_edit_is_never_guessed_at_and_says_how_to_explain_it(done):
    edit(done, "labels.toml", 'name = "dog"', 'name = "dogs"')
    with pytest.raises(InputError, match=r"gone: dog\. These are new: dogs") as refusal:
        done.reload()
    assert labels(done)["t1"] == ["dog"]
    append(done, offered_tables(refusal)[0])
    Project.open(done.path).close()
    assert labels(done)["t1"] == ["dogs"]
    assert "changes" not in (done.path / "labels.toml").read_text()
    with done.read() as tx:
        version = tx.versions["config"]
    done.reload()
    with done.read() as tx:
        assert tx.versions["config"] == version


@pytest.mark.parametrize(("meaning", "asked"), [(0, [0, 1, 2, 3]), (1, [1, 2]), (2, [])])
def test_a_label_that_is_added_by_hand_costs_nothing_until_the_manager_says_what_to_ask_again(done, meaning, asked):
    append(done, '\n[[labels]]\nname = "wolf"\n')
    with pytest.raises(InputError, match=r"new: wolf\. The project has 8 votes \(\$") as refusal:
        done.reload()
    assert len(labels(done)) == 4
    append(done, offered_tables(refusal)[meaning].replace("ANOTHER_LABEL", "dog"))
    done.reload()
    assert items_in(work(done, "a", reading())) == asked


def test_a_label_is_added_by_hand_without_ado_while_nobody_has_voted(pets):
    project = pets("cat")
    project.next_step("a")
    append(project, '\n[[labels]]\nname = "wolf"\n')
    project.reload()
    assert "wolf" in project.config.stages["choices"].names


def test_a_half_saved_file_retires_nothing(done):
    whole = {path: path.read_text() for path in done.path.glob("*.*")}
    path, answers = done.path / "labels.toml", table(done, "answers")
    path.write_text(half := whole[path][: whole[path].rindex("[[labels]]")])
    with pytest.raises(InputError, match=r"gone: fish\. If that was a slip, put them back") as refusal:
        done.reload()
    path.write_text(whole[path])
    done.reload()
    assert table(done, "answers") == answers
    assert {path: path.read_text() for path in done.path.glob("*.*")} == whole
    path.write_text(half + offered_tables(refusal)[0])
    done.reload()
    assert items_in(work(done, "a", reading(fish="cat"))) == [3]


def test_what_was_set_aside_is_in_a_backup(done, gated, tmp_path):
    change(done, retired=["fish"])
    gated("backup", done.path, "-o", tmp_path / "saved.zip")
    gated("restore", tmp_path / "saved.zip", tmp_path / "again")
    assert "Practice <fish>" in (tmp_path / "again" / "set-aside.jsonl").read_text()


def test_an_old_file_that_is_imported_again_does_not_answer_for_a_new_label(pets, gated, tmp_path):
    project = pets("cat", "wolf", votes=1)
    (votes := tmp_path / "votes.csv").write_text("item,worker,label\nt0,a,cat\nt1,a,dog\n")
    (guesses := tmp_path / "guesses.csv").write_text("id,label\nt0,cat\nt1,dog\n")

    def imports(model):
        answers = gated("import", project.path, "answers", votes).output
        return answers + gated("import", project.path, "predictions", guesses, "--voter", model).output

    imports("m")
    change(project, added=["wolf"])
    assert imports("m").count("before the labels changed") == 2
    assert [row["status"] for row in table(project, "answers")] == ["outdated"] * 4
    for file in (votes, guesses):
        file.write_text(file.read_text().replace("dog", "wolf"))
    imports("m2")
    counted = {(row["item"], row["worker"]) for row in table(project, "answers") if row["counted"]}
    assert counted == {("t1", "a"), ("t0", "m2"), ("t1", "m2")}


@pytest.mark.parametrize("kind", ["jsonl", "csv", "parquet"])
def test_an_export_of_answers_is_read_back_without_those_that_do_not_count(done, gated, tmp_path, kind):
    change(done, added=["wolf"], split_from={"wolf": ["dog"]})
    with done.write() as tx:
        tx.workers.withdraw(tx.workers.find("a"), "manager", "Doubted.")
    gated("export", done.path, "answers", "-o", file := tmp_path / f"answers.{kind}")
    output = gated("aggregate", file).output
    assert "6 rows do not count" in output and "t0" in output and "t1" not in output


def test_a_prediction_that_waits_for_its_stage_follows_the_labels(done):
    with done.write() as tx:
        for item, name in enumerate(["cat", "fish"], 1):
            WAITING.set(tx, item, [(9, Prediction("choices", [name]))])
    change(done, renamed={"cat": "lynx"}, retired=["fish"])
    with done.read() as tx:
        assert [one.value for waiting in WAITING.all(tx).values() for _, one in waiting] == [["lynx"]]


def test_a_refused_change_leaves_files_and_store_as_they_were(pets):
    project = pets("cat", gold=2, preset="liu2016")
    work(project, "a", reading())
    before = {path.name: path.read_bytes() for path in project.path.glob("*.*")}
    with pytest.raises(InputError, match="gold cannot go from 6 to 2"):
        change(project, retired=["cat", "dog"])
    assert {path.name: path.read_bytes() for path in project.path.glob("*.*")} == before
    assert [row["status"] for row in table(project, "answers")] == ["counted"]


def test_the_command_says_the_cost_first_and_waits_for_a_yes(done, gated):
    arguments = "labels", "add", done.path, "wolf", "--split-from", "dog"
    assert "Items to ask again: 2" in gated(*arguments, "--dry-run").output
    assert "Items to ask again: 2" in gated(*arguments, fails=True).output
    assert len(labels(done)) == 4
    gated(*arguments, "--yes", "--title", "Wolf")
    gated("labels", "rename", done.path, "cat", "lynx")
    gated("labels", "merge", done.path, "lynx", "fish", "--into", "other", "--yes")
    gated("labels", "retire", done.path, "dog", "--yes")
    assert done.config.stages["choices"].names == ["other", "wolf"]
    assert labels(done) == {"t0": ["other"], "t3": ["other"]}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("rename", "wolf", "fox"), "'wolf' is not one of the labels"),
        (("add", "cat"), "is a label already"),
        (("add", "fox", "--split-from", "wolf"), "'wolf', which was not a label"),
        (("add", "a|b"), "cannot be a name"),
        (("retire", "cat", "dog", "fish"), "at least one label"),
    ],
)
def test_a_change_that_makes_no_sense_is_refused(done, gated, arguments, message):
    assert message in gated("labels", arguments[0], done.path, *arguments[1:], "--yes", fails=True).output
    assert len(labels(done)) == 4


def test_an_expert_s_answers_follow_the_labels_and_do_not_fix_the_terms_of_pay(pets):
    project = pets("cat")
    with project.write() as tx:
        expert = tx.workers.enrol("e", role="expert")
        tx.assignments.issue(expert.id, "choices", Offer("own", record=tx.items.record(1)))
        version = tx.versions["config"]
    change_settings(project, {"pay.currency": "EUR"})
    change(project, renamed={"cat": "lynx"}, retired=["dog"])
    with project.read() as tx:
        carried = [LabelHistory(tx).carried(version, tx.config.stages["choices"], [name]) for name in ("cat", "dog")]
    assert carried == [["lynx"], None]


def test_new_words_alone_leave_the_open_question_and_no_table_in_the_file(pets):
    project = pets("cat")
    step = project.next_step("a")
    for _ in range(2):
        assert change(project, {"cat": {"definition": "It purrs."}}) == "The labels are saved."
        assert "changes" not in (project.path / "labels.toml").read_text()
    assert project.next_step("a").id == step.id


def test_the_history_tells_a_new_name_from_a_removal(done):
    change(done, renamed={"cat": "lynx"})
    (told,) = (row["action"] for row in table(done, "history") if row["kind"] == "labels")
    assert told == "Edited the labels: cat is renamed lynx."
