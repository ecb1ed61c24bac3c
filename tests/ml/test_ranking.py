"""Pairs from documents are asked likeliest first, and a random share measures what is left behind."""

import json
import random

import pytest
from support.documents import NAMES, ask, ruler

from gated import ImportRequest, InputError, import_files, save_records
from gated.models import WorkerKey
from ml_backend.encoder import load_encoder
from ml_backend.examples import Pair
from ml_backend.features import Featuriser
from ml_backend.kinds import Pairs
from ml_backend.plugins.candidates import LAST, overview_panels, rank_when_due
from ml_backend.plugins.model import retrain_when_due
from ml_backend.pretrained import ENGLISH_ENCODER
from ml_backend.ranking.prior import Cues
from ml_backend.ranking.queueing import WORDS_ONLY
from ml_backend.ranking.sample import Candidate, left_behind
from ml_backend.ranking.scoring import log_odds

PEOPLE, PLACES = NAMES["PERSON"], NAMES["GPE"]


@pytest.fixture
def imported(make_project, tmp_path_factory):
    folder = tmp_path_factory.mktemp("documents")

    def make(lines, name="a.txt", **settings):
        settings = {"votes": 1, "batches__enabled": False, "candidates__pipeline": ruler(folder)} | settings
        project = make_project(0, preset="base", **settings)
        (folder / name).write_text("\n\n".join(lines))
        import_files(project, "text", ImportRequest([folder / name]))
        return project

    return make


def two_kinds(count):
    """Sentences that the prior cannot tell apart. Half of them state a relation."""
    rng = random.Random(0)
    verbs = ("toured", "sketched")
    return [f"{rng.choice(PEOPLE)} {verbs[n % 2]} {rng.choice(PLACES)} on day {n} ." for n in range(count)]


def toured(step):
    return ["travel"] if "toured" in step.text else []


def browser(project):
    """Give the worker as the gateway knows them."""
    with project.write() as tx:
        return WorkerKey(tx.workers.enrol("w").id)


def test_the_first_questions_are_near_pairs_in_plain_sentences(imported):
    far = f"{PEOPLE[0]} wrote to {PEOPLE[1]} and {PEOPLE[2]} about the weather far from {PLACES[0]} and {PLACES[1]}"
    lines = [*(f"{far} on day {n} ." for n in range(5)), *two_kinds(6)]
    steps = ask(imported(lines, candidates__random_share=0), toured, 6)
    assert not any("weather" in step.text for step in steps)


def test_a_relations_own_words_and_a_known_fact_come_first(imported, tmp_path):
    lines = [*two_kinds(20), f"{PEOPLE[0]} died near Oz .", f"Cy then saw {PLACES[0]} ."]
    project = imported(lines, candidates__random_share=0)
    (tmp_path / "facts.csv").write_text(f"subject,relation,object\nCy,travel,{PLACES[0]}\n")
    import_files(project, "facts", ImportRequest([tmp_path / "facts.csv"]))
    assert [step.text for step in ask(project, toured, 2)] == [lines[-1], lines[-2]]


def test_labels_teach_the_ranking(imported):
    project = imported(two_kinds(120), candidates__random_share=0)
    ask(project, toured, 20)
    assert all(toured(step) for step in ask(project, toured, 30))


def test_a_browser_never_waits_for_ranking_and_the_job_does_it(imported):
    project = imported(two_kinds(120), candidates__random_share=0)
    worker = browser(project)
    ask(project, toured, 20, worker)
    with project.read() as tx:
        assert LAST.get(tx).labels == 0
    rank_when_due(project)
    assert all(toured(step) for step in ask(project, toured, 30, worker))


def test_a_model_voters_answers_guide_the_order_and_leave_pairs_unasked(imported, gated, tmp_path):
    project = imported(two_kinds(40), votes=2, candidates__random_share=0)
    with project.read() as tx:
        rows = [{"id": one["id"], "relations": ["travel"] * ("toured" in one["text"])} for _, one in tx.items.all()]
    save_records(tmp_path / "guesses.jsonl", rows)
    assert not gated("import", project.path, "predictions", tmp_path / "guesses.jsonl", "--voter", "bot").exit_code
    assert json.loads(gated("status", project.path, "--json").output)["left_behind"]["unasked"] == 40
    assert all(toured(step) for step in ask(project, toured, 20))


@pytest.mark.parametrize("both_ways", [False, True])
def test_a_related_pair_tells_of_its_reverse_as_the_labels_show(both_ways):
    forward = [Pair(f"A met B {n}", (0, 1), (6, 7), "P|P") for n in range(62)]
    pairs = [one for pair in forward for one in (pair, pair._replace(subject=pair.object, object=pair.subject))]
    related = [place // 2 % 2 == 0 and (both_ways or place % 2 == 0) for place in range(len(pairs))]
    labels = {place: related[place] for place in (*range(121), 122)}
    cues = [Cues(*[0] * len(Cues._fields))] * len(pairs)
    scores = log_odds(pairs, cues, labels, {}, Featuriser(Pairs(), WORDS_ONLY))
    assert (scores[121] > scores[123]) == both_ways


def test_a_live_models_vectors_tell_apart_words_that_no_label_has(imported):
    try:
        load_encoder(ENGLISH_ENCODER, False)
    except InputError as error:
        pytest.skip(str(error))
    verbs = ["toured", "sketched"] * 15 + ["visited", "painted"] * 3
    lines = [f"{PEOPLE[n % 3]} {verb} {PLACES[0]} on day {n} ." for n, verb in enumerate(verbs)]
    project = imported(lines, candidates__random_share=0, model__enabled=True, model__parser="none")
    with project.write() as tx:
        for item, record in list(tx.items.all())[:30]:
            tx.items.adjudicate(item, {"relations": ["travel"] * ("toured" in record["text"])})
    retrain_when_due(project)
    assert all("visited" in step.text for step in ask(project, toured, 3))


def test_status_and_overview_tell_what_is_left_once_it_is_measured(imported, gated):
    project = imported(two_kinds(200), candidates__random_share=0.5)
    assert "200 unasked pairs have one is not measured yet" in gated("status", project.path).output
    found = 0
    for _ in range(4):
        found += sum(bool(toured(step)) for step in ask(project, toured, 20))
    with project.read() as tx:
        assert LAST.get(tx).labels >= 70
    rank_when_due(project)
    left = json.loads(gated("status", project.path, "--json").output)["left_behind"]
    assert (left["unasked"], left["found"]) == (120, found)
    assert 10 < left["sampled"] < 60
    assert left["low"] <= left["estimate"] <= left["high"] < 120
    with project.read() as tx:
        assert left["summary"] in next(overview_panels(tx)).content
    ask(project, toured, 120, browser(project))
    assert "100 pairs are labelled with a relation. Every pair has been asked." in gated("status", project.path).output


def test_the_interval_holds_the_truth_and_ends_at_a_pair_that_waits():
    rng, covered = random.Random(0), 0
    for _ in range(100):
        truth = [rng.random() < 0.15 for _ in range(300)]
        pairs = [Candidate(n, {}, n, n >= 40, n < 40, truth[n] if n < 40 else None, False) for n in range(300)]
        left = left_behind(pairs)
        covered += left.low <= sum(truth[40:]) <= left.high
    assert covered >= 93
    newcomer = Candidate(300, {}, -1, True, False, None, False)
    assert left_behind([*pairs, newcomer]).estimate is None


def test_own_pairs_and_switched_off_ranking_keep_their_order(make_project, imported, gated):
    own = make_project(20, preset="base", votes=1, shuffle=False)
    rank_when_due(own)
    assert "left_behind" not in gated("status", own.path, "--json").output
    lines = two_kinds(10)
    lines.insert(0, f"{PEOPLE[0]} is far, far away from any place such as {PLACES[0]} .")
    project = imported(lines, shuffle=False, candidates__rank=False)
    assert [step.text for step in ask(project, toured, 11)] == lines


def test_documents_in_another_language_are_refused_with_the_mend(imported):
    lines = [f"{PEOPLE[0]} wurde im Jahr {n} in {PLACES[0]} geboren und lebte dort sehr lange ." for n in range(9)]
    with pytest.raises(InputError, match=r'a\.txt: The texts are in German.*language = "de"'):
        imported(lines)
    assert len(ask(imported(lines, candidates__language="de"), toured, 20)) == 9
