import json

import pytest
from support.crowd import RELATIONS, Annotator, item, made_up_truth, table, write_jsonl

from gated import ImportRequest, InputError, add_sample, import_files
from gi_plugins.labelling import aggregation, metrics
from gi_plugins.votes.stages import Aggregate

ON = {"aggregation__enabled": True}


@pytest.fixture
def voted(make_project, write):
    """Make a project and import rows of item number, worker and label."""

    def voted(rows, items=None, preset="base", **values):
        project = make_project(items or 1 + max(row[0] for row in rows), preset, **ON | values)
        add(project, rows)
        return project

    def add(project, rows):
        text = "".join(f"s{number},{worker},{label}\n" for number, worker, label in rows)
        return import_files(project, "answers", ImportRequest([write("item,worker,label\n" + text)]))

    voted.add = add
    return voted


def cast(project, number, worker, label):
    """Count one vote as a worker's answer does, without the refresh that follows an import."""
    with project.write() as tx:
        (task,) = tx.tasks.of_item(number + 1).values()
        tx.votes.add(task, tx.workers.enrol(worker).id, [label])


def truth(number):
    return "|".join(made_up_truth(item(number)["text"])) or "none"


def history(count=60):
    """Two sound workers, and one who is seldom right."""
    wrong = [(n, "careless", truth(n + 1 + n // 6 % 5) if n % 5 else truth(n)) for n in range(count)]
    return [(n, worker, truth(n)) for n in range(count) for worker in ("ann", "bo")] + wrong


def rows(project, name):
    return {row["id"]: row for row in table(project, name)}


def test_a_tiny_project_keeps_unanimous_labels_and_real_ties(voted):
    project = voted([(0, "a", "travel"), (0, "b", "travel"), (1, "a", "travel"), (1, "b", "none")], votes=2)
    label, tie = rows(project, "labels")["s0"], rows(project, "unresolved")["s1"]
    assert label["relations"] == ["travel"] and 0.8 < label["confidence"] < 1
    assert label["soft_label"].keys() >= set(RELATIONS) and label["soft_label"]["travel"] > 0.9
    assert (tie["tie"], tie["open"]) == (True, ["travel"])


@pytest.mark.parametrize("agreement, settled", [("majority", True), ("unanimous", False)])
def test_a_sound_worker_settles_a_split_with_a_careless_one(voted, agreement, settled):
    split = [(120, "ann", "travel"), (120, "careless", "none")]
    project = voted(history(120) + split, votes=2, redundancy__agreement=agreement)
    assert rows(project, "labels").get("s120", {}).get("relations") == (["travel"] if settled else None)


def test_unanimous_votes_are_never_overturned(voted):
    liar = [
        (n, who, ("none", "travel")[(n + (who == "liar")) % 2]) for n in range(80) for who in ("a", "b", "c", "liar")
    ]
    label = rows(voted([*liar, (80, "liar", "travel")], votes=1), "labels")["s80"]
    assert label["relations"] == ["travel"] and label["confidence"] < 0.5


def test_an_adaptive_task_at_its_cap_stays_with_the_manager(voted):
    split = [(60, "ann", "travel"), (60, "careless", "none")]
    project = voted(history() + split, preset="adaptive", adaptive_votes__max_votes=2, adaptive_votes__confidence=0.97)
    assert rows(project, "unresolved")["s60"]["status"] == "unresolved"


def test_a_label_never_breaks_an_exclusion(voted):
    first, second = "lived_in", "travel"
    project = voted([(0, "a", first), (0, "b", second), (0, "c", first)], votes=3)
    with project.read() as tx:
        stage, task = tx.config.template.stages[0], tx.tasks.get(1)
        stage.shape.exclusive = [(first, second)]
        both = Aggregate([first, second], 0.99, False, {}, True)
        assert aggregation._refined(tx, stage, task, tx.votes.of_task(1), both).label == [first]


def test_the_job_is_idempotent_and_exports_do_not_depend_on_it(voted):
    votes = history(24)
    alone, project = voted(votes, votes=3), voted(votes[:60], items=24, votes=3)
    (job,) = aggregation.jobs()
    job.run(project)
    voted.add(project, votes[60:])
    job.run(project)
    assert table(project, "labels") == table(alone, "labels")
    aggregation.refresh_labels(project)
    project.write = None
    job.run(project)
    aggregation.refresh_labels(project)


def test_a_task_whose_votes_change_meanwhile_is_left_alone(voted, monkeypatch):
    project, write_each = voted([(1, "a", "travel")], votes=1), aggregation.write_each
    cast(project, 0, "d", "travel")

    def interrupted(*arguments, **options):
        cast(project, 0, "b", "lived_in")
        cast(project, 0, "c", "lived_in")
        write_each(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(aggregation, "write_each", interrupted)
        aggregation.refresh_labels(project)
    with project.read() as tx:
        assert tx.tasks.get(1).label == ["lived_in"]
    assert rows(project, "labels")["s0"]["soft_label"]["lived_in"] > 0.5


def test_hidden_gold_anchors_skill(make_project):
    project = make_project(
        15, votes=3, gating__enabled=False, screening__pass_share=0, gold_injection__schedule="every", **ON
    )
    for name in ("bad1", "bad2"):
        Annotator(project, name, errs=lambda step: True).run()
    Annotator(project, "good").run()
    labels = table(project, "labels")
    assert len(labels) == 15 and all(row["relations"] == made_up_truth(row["text"]) for row in labels)


def test_an_unknown_method_is_refused(make_project):
    with pytest.raises(InputError, match="dawid-skene"):
        make_project(aggregation__method="best")


def test_spans_are_imported_and_refined(make_project, write):
    project = make_project([{"id": "t", "text": "Ada met Bo"}], "base", "entities", votes=3, **ON)
    ada, bo = (
        {"start": a, "end": b, "label": project.config.template.stages[0].names[0]} for a, b in [(0, 3), (8, 10)]
    )
    lines = (json.dumps({"item": "t", "worker": f"w{n}", "spans": s}) for n, s in enumerate([[ada, bo], [ada], [ada]]))
    import_files(project, "answers", ImportRequest([write("\n".join(lines), "spans.jsonl")]))
    (label,) = table(project, "labels")
    assert label["spans"] == [ada]
    with project.read() as tx:
        soft = tx.tasks.of_item(1)[project.config.template.stages[0].name].detail["soft_label"]
    assert [one["probability"] > 0.5 for one in soft] == [True, False]


def test_metrics_are_left_for_the_console_and_exported(voted, gated, write):
    project = voted(history(12), votes=3)
    project.config.hook.refresh_figures(project=project)
    with project.read() as tx:
        (overview,) = metrics.overview_panels(tx)
        (report,), (scores,) = metrics.report_sections(tx), metrics.worker_scores(tx)
        quality = {tx.workers.get(number).name: value for number, value in scores.values.items()}
        clarity = [panel.content[0].value for number in range(1, 13) for panel in metrics.item_panels(tx, number)]
        titles = {option.title for option in tx.config.template.stages[0].options}
    assert "the 36 votes" in report.content[0] and {row[0] for row in report.content[1].rows} >= titles
    assert overview.content[0].title == "Whole answers" and 0 < overview.content[0].value < 1
    assert quality["careless"] < quality["ann"] and len(clarity) == 12 and min(clarity) < 1
    assert {row["worker"]: round(row["quality"], 2) for row in table(project, "worker-quality")} == quality
    assert table(project, "item-quality")[0]["scores"] == {"nationality": 1}

    expert = write('{"id": "s0", "relations": ["nationality"]}\n{"id": "s5", "relations": []}\n', "expert.jsonl")
    report = json.loads(gated("metrics", project.folder, "--truth", expert, "--json").stdout)
    assert report["expert"]["accuracy"] == 1 and report["expert"]["items"] == 2
    for name in ("answers.csv", "answers.jsonl"):
        gated("export", project.folder, "answers", "-o", expert.with_name(name))
        again = json.loads(gated("metrics", expert.with_name(name), "--json").stdout)["questions"][0]
        assert again["agreement"]["fleiss_kappa"] == pytest.approx(report["questions"][0]["agreement"]["fleiss_kappa"])


def test_imported_answers_count_once_and_fill_their_places(voted):
    votes = [(0, "a", "[LIVED_IN]"), (0, "b", "Lived in"), (0, "b", "none|lived_in"), (1, "a", "none")]
    project = voted(votes, votes=2)
    assert voted.add(project, votes).startswith("Imported 0 answers; 1 repeat")
    assert [(row["id"], row["relations"], row["votes"]) for row in table(project, "labels")] == [
        ("s0", ["lived_in"], 2)
    ]
    assert not any(float(row["earned"]) for row in table(project, "payments"))
    assert project.next_step("a").kind != "question"
    assert project.next_step("c").text == item(1)["text"]


@pytest.mark.parametrize(
    "row, cause", [((9, "a", "travel"), "no item 's9'"), ((0, "b", "flew"), "not one of the options")]
)
def test_one_faulty_row_imports_nothing(voted, make_project, row, cause):
    project = make_project(2, "base", **ON)
    with pytest.raises(InputError, match=f"row 3: .*{cause}"):
        voted.add(project, [(0, "a", "travel"), row])
    assert table(project, "answers") == []


def test_yes_and_no_to_each_relation_make_one_answer(make_project, gated, write):
    project = make_project(1, "base", votes=1, **ON)
    lines = [
        "item,question,worker,label",
        *(f"s0,{name},a,{'yes' if name == 'travel' else 'no'}" for name in RELATIONS),
    ]
    assert "yes or no" in gated("import", project.folder, "answers", write("\n".join(lines[:-1])), fails=True).output
    gated("import", project.folder, "answers", write("\n".join(lines)))
    assert [row["value"] for row in table(project, "answers")] == [["travel"]]


def test_whole_labels_are_shared_out_among_stages(make_project, gated, tmp_path):
    project = make_project(0, "base", "relations-clustered", votes=2)
    add_sample(project)
    sample = [row for row in project.config.template.sample(None) if row.get("relations") == []]
    votes = [{"item": row["id"], "worker": worker, "label": []} for row in sample for worker in "ab"]
    gated("import", project.folder, "answers", write_jsonl(tmp_path / "votes.jsonl", votes))
    assert sample and {row["id"] for row in sample} <= rows(project, "labels").keys()


def test_a_platforms_results_are_matched_by_the_items_own_ids(make_project, gated, write):
    project = make_project(1, "base", **ON)
    gated("import", project.folder, "answers", write("HITId,WorkerId,Input.id,Answer.Q\nH1,a,s0,travel\n"))
    assert [row["item"] for row in table(project, "answers")] == ["s0"]


def test_the_job_rests_in_proportion_to_its_last_fit_and_an_export_does_not(voted, clock, monkeypatch):
    project, fits = voted([(0, "a", "travel")], items=4, votes=1), []

    def slow_fit(*_):
        fits.append(clock.now)
        clock.now += 100
        return []

    monkeypatch.setattr(aggregation, "_changes", slow_fit)
    (job,) = aggregation.jobs()
    cast(project, 1, "b", "travel")
    job.run(project)
    cast(project, 2, "c", "travel")
    clock.now += 800
    job.run(project)
    assert len(fits) == 1
    clock.now += 101
    job.run(project)
    assert len(fits) == 2
    aggregation.refresh_labels(project)
    assert len(fits) == 3
