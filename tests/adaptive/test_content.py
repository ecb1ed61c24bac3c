"""The classifier of the items' content, in a project and beside a table of votes."""

import json
import random
from statistics import fmean

import numpy as np
import pytest
from support.crowd import write_jsonl

from gated import ImportRequest, InputError, Vote, hookimpl, import_files
from gi_plugins.labelling import adaptive_votes
from gi_plugins.quality import content
from gi_plugins.quality.content import Classifier, Content
from gi_plugins.quality.records import Weigher, quality
from gi_plugins.votes import read_votes
from gi_plugins.votes.content import with_content

LABELS = ["lived_in", "travel"]
CUES = [["resides", "dwells", "settled", "stays"], ["toured", "flew", "visited", "sailed"]]


def corpus(count, telling=True):
    """Make pairs whose truth is `number % 2`, which the words between them give away if they are `telling`."""
    rng, items = random.Random(0), []
    for number in range(count):
        text = f"Ada {rng.choice(CUES[number % 2 if telling else rng.randrange(2)])} near Rome, said w{number}x."
        start = text.index("Rome")
        ends = {"subject": {"start": 0, "end": 3}, "object": {"start": start, "end": start + 4}}
        items.append({"id": f"s{number}", "text": text} | ends)
    return items


def noisy_votes(count, each=2):
    rng = random.Random(1)
    return [
        (f"s{number}", f"w{worker}", LABELS[(number + (rng.random() < 0.2)) % 2])
        for number in range(count)
        for worker in rng.sample(range(6), each)
    ]


def voted(make_project, items, rows, plugin=None, **settings):
    project = make_project(items, preset=None, **settings)
    if plugin:
        project.config.manager.register(plugin)
    votes = [dict(zip(("item", "worker", "label"), row, strict=True)) for row in rows]
    import_files(project, "answers", ImportRequest([write_jsonl(project.path.parent / "votes.jsonl", votes)]))
    return project


def lone_vote(project, task, label, suggestion=None):
    with project.read() as tx:
        vote = Vote(0, task, tx.votes.of_task(1)[0].worker, [label], suggestion)
        return Weigher(tx, tx.config.stages["relations"]).weigh([vote])


def test_one_vote_settles_a_new_item_only_if_its_text_agrees_and_no_suggestion_was_kept(make_project):
    project = voted(make_project, corpus(201), noisy_votes(200))
    assert lone_vote(project, 201, "lived_in").reaches(0.84)
    against = lone_vote(project, 201, "travel")
    assert against.label == ["travel"] and against.confidence < 0.5
    assert not lone_vote(project, 201, "lived_in", suggestion=["lived_in"]).reaches(0.84)
    with project.read() as tx:
        assert tx.tasks.get(201).state == "open"


@pytest.mark.parametrize(("telling", "settings"), [(False, {}), (True, {"adaptive_votes__content": False})])
def test_text_has_no_say_if_it_tells_nothing_or_is_turned_off(make_project, telling, settings):
    project = voted(make_project, corpus(201, telling), noisy_votes(200), **settings)
    with project.read() as tx:
        assert quality(tx, tx.config.stages["relations"]).classifier is None


def test_an_encoders_vectors_are_read_through_the_hook(make_project):
    class Encoder:
        @hookimpl
        def item_vectors(self, records):
            return [np.array([int(record["id"][1:]) % 2, 1], np.float16) for record in records]

    project = voted(make_project, corpus(201, telling=False), noisy_votes(200), Encoder())
    adaptive_votes.refresh_labels(project)
    assert lone_vote(project, 201, "lived_in").reaches(0.84)


def test_an_items_scores_owe_nothing_to_its_own_votes_or_its_copys():
    contents = [Content.of(item) for item in corpus(120)]
    contents[2] = Content.of(corpus(1)[0] | {"text": corpus(1)[0]["text"].upper() + " !"})
    truth = np.eye(2)[np.arange(120) % 2]
    classifier, before = content._train(contents, truth)
    truth[[0, 2]] = truth[1]
    _, after = content._train(contents, truth)
    assert after[0] == pytest.approx(before[0]) and np.abs(after - before).max() > 0.01
    assert Classifier.from_bytes(classifier.to_bytes()).scores(contents[0]) == pytest.approx(before[0], abs=1e-5)


def test_a_tables_labels_gain_from_a_file_of_items(gated, tmp_path):
    def accuracy(*options):
        said = gated("aggregate", votes, "-o", tmp_path / "labels.jsonl", *options).output
        rows = map(json.loads, (tmp_path / "labels.jsonl").read_text().splitlines())
        return fmean(row["label"] == LABELS[int(row["item"][1:]) % 2] for row in rows), said

    votes = tmp_path / "votes.csv"
    votes.write_text("item,worker,label\n" + "\n".join(map(",".join, noisy_votes(300))))
    helped, said = accuracy("--items", write_jsonl(tmp_path / "items.jsonl", corpus(290)))
    assert accuracy()[0] < 0.86 and helped > 0.92
    assert "10 items with votes have no content" in said


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ([{"id": "other", "text": "a"}], "None of the items has votes"),
        ([{"id": "s0", "sentence": "a"}], "needs an `id` and a `text`"),
        ([{"id": "s0", "text": "a"}, {"id": "s0", "text": "b"}], "Two items with different content"),
    ],
)
def test_items_that_do_not_fit_the_votes_are_refused(items, message):
    with pytest.raises(InputError, match=message):
        with_content(read_votes(noisy_votes(4)), items)
