"""`train`, `predict`, `evaluate` and the ML backend, for labels and spans."""

import csv
import itertools
import json
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.crowd import write_jsonl
from support.extraction import labelled, lexical
from support.texts import naming, spans_of, topic_of, topical, with_labels, with_spans

from gated import InputError
from ml_backend.app import ModelFile, create_app
from ml_backend.chains import LEAST, Chain, Run
from ml_backend.encoder import load_encoder
from ml_backend.examples import Example, Text
from ml_backend.extractor import train
from ml_backend.features import Featuriser
from ml_backend.kinds import Pairs, Spans, Texts
from ml_backend.pretrained import ENGLISH_ENCODER
from ml_backend.reading import example_of, kind_of, read_examples
from ml_backend.settings import Recipe


class Commands:
    def __init__(self, gated, folder):
        self.gated, self.folder, self.model = gated, folder, folder / "model"

    def file(self, records):
        return write_jsonl(self.folder / "in.jsonl", records) if isinstance(records, list) else records

    def train(self, records, *options, fails=False):
        arguments = "--labelled", self.file(records), "-o", self.model, "--encoder", "none", *options
        return self.gated("train", *arguments, fails=fails).output

    def evaluate(self, records, *options):
        return json.loads(self.gated("evaluate", self.model, self.file(records), "--json", *options).stdout)

    def predict(self, records):
        self.gated("predict", self.model, self.file(records), "-o", self.folder / "out.jsonl")
        return [json.loads(line) for line in (self.folder / "out.jsonl").read_text().splitlines()]

    def ask(self, config, data):
        body = {"tasks": [{"data": data}], "label_config": config}
        return create_app(ModelFile(self.model)).test_client().post("/predict", json=body)


@pytest.fixture
def run(gated, tmp_path):
    return Commands(gated, tmp_path)


@pytest.fixture(scope="module")
def encoder():
    try:
        return load_encoder(ENGLISH_ENCODER, True)
    except InputError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize("learner", ["kernel", "staged", "logistic", "multir", "miml"])
@pytest.mark.parametrize(("made", "field"), [(with_labels, "labels"), (with_spans, "spans")])
def test_every_learner_learns_every_kind(run, learner, made, field):
    run.train(made(range(150)), "--learner", learner)
    scores = run.evaluate(made(range(500, 600)))
    assert scores["micro_f1"] > 0.9 and scores["accuracy"] > 0.8 and len(scores[field]) > 1


@pytest.mark.parametrize("field", ["labels", "spans"])
def test_accents_that_were_saved_apart_change_neither_words_nor_labels(run, field):
    def rows(form):
        for number, word in enumerate(["Köln", "Zürich"] * 10):
            text, name = (unicodedata.normalize(form, words) for words in (word, f"Nähe {word}"))
            answer = name if field == "labels" else {"start": 0, "end": len(text), "label": name}
            yield {"text": f"{text} {number}", field: [answer]}

    run.train(list(rows("NFC")))
    assert run.evaluate(list(rows("NFD")))["accuracy"] == 1
    one, other = ([row["confidence"] for row in run.predict(list(rows(form)))] for form in ("NFC", "NFD"))
    assert one == other


def test_texts_that_all_had_one_label_get_exactly_one(run):
    run.train(with_labels(range(60)))
    sure, strange = run.predict([{"text": "a fever", "labels": ["old"], "note": 1}, {"text": "nothing known"}])
    assert (sure["labels"], sure["old_labels"], sure["note"]) == (["health"], ["old"], 1)
    assert len(strange["labels"]) == 1 and strange["confidence"] < sure["confidence"]
    assert sum(strange["probabilities"].values()) == pytest.approx(1, abs=1e-3)


def test_a_text_may_have_several_labels_or_none(run):
    texts = [f"{topical(n)['text']} {topical(n + 999)['text']}" if n % 4 else f"w{n} n{n}" for n in range(200)]
    run.train([{"text": text, "labels": topic_of(text)} for text in texts])
    found = run.predict([{"text": "w1 tax w2 w3 goal w4"}, {"text": "w5 n9999"}])
    assert [row["labels"] for row in found] == [["money", "sport"], []]


def test_a_table_gives_its_labels_as_they_are_written(run, tmp_path):
    names = {"sport": "Sport, games", "money": "None", "health": "3"}
    with (tmp_path / "a.csv").open("w", newline="") as file:
        rows = ([row["text"], names[row["labels"][0]]] for row in with_labels(range(60)))
        csv.writer(file).writerows([["Text", "Topic"], *rows])
    run.train(tmp_path / "a.csv", "--label-field", "topic")
    assert run.evaluate(tmp_path / "a.csv", "--label-field", "topic")["labels"].keys() == set(names.values())
    (tmp_path / "new.txt").write_text("the tax rose, and rose\nthe coach left\n")
    assert [row["labels"] for row in run.predict(tmp_path / "new.txt")] == [["None"], ["Sport, games"]]


def test_only_the_named_fields_are_read(run):
    records = [{"text": "Look", "body": row["text"], "label": row["labels"][0]} for row in with_labels(range(160))]
    run.train(records[:100])
    assert run.evaluate(records[100:])["accuracy"] < 0.6
    run.train(records[:100], "--text-field", "text", "--text-field", "body")
    assert run.evaluate(records[100:])["accuracy"] > 0.95
    assert "--text-field" in run.train([{"body": "a", "label": 1}], fails=True)


def test_hundreds_of_labels_are_learnt():
    made = [Example(Text(f"w{n % 7} cue{n % 520} x{n}"), (f"l{n % 520}",)) for n in range(1_100)]
    model = train(made[:1_040], [], lexical(), kind=Texts())[0]
    found = model.predict(example.item for example in made[1_040:])
    assert np.mean([tuple(one.answer) == true.answer for one, true in zip(found, made[1_040:], strict=True)]) > 0.95


def test_spans_come_with_their_words_however_long_the_text(run):
    run.train(with_spans(range(200)))
    text = " ".join(naming(number)["text"] for number in range(1_000, 1_400))
    (row,) = run.predict([{"text": text}])
    found = [{name: span[name] for name in ("start", "end", "label")} for span in row["spans"]]
    assert sum(span in found for span in spans_of(text)) > 0.95 * max(len(found), len(spans_of(text)))
    assert all(span["text"] == text[span["start"] : span["end"]] and span["confidence"] > 0.3 for span in row["spans"])


def test_spans_are_found_in_a_text_without_spaces(run):
    def made(number):
        name = "".join(chr(0x4E50 + (number * step) % 40) for step in (1, 7))
        before = "我们" * (number % 3)
        span = {"start": len(before) + 1, "end": len(before) + 3, "label": "地"}
        return {"text": f"{before}在{name}工作了{number}年", "spans": [span]}

    run.train([*map(made, range(60))])
    assert run.evaluate([*map(made, range(100, 130))])["micro_f1"] == 1


def test_a_span_counts_only_with_its_ends_and_its_label(run):
    run.train(with_spans(range(200)))
    text = "w1 Mr N1 N2 w2 in N3 w3"
    wrong = [{"start": 6, "end": 8, "label": "person"}, {"start": 18, "end": 20, "label": "person"}]
    scores = run.evaluate([{"text": text, "spans": spans} for spans in (spans_of(text), wrong)])
    assert (scores["micro_precision"], scores["micro_recall"], scores["accuracy"]) == (0.5, 0.5, 0.5)


def task(*entries, **data):
    return {"data": {"text": "Ada ran"} | data, "annotations": [{"result": list(entries)}]}


CHOSEN = {"from_name": "a", "to_name": "t", "type": "choices", "value": {"choices": ["x"]}}
MARKED = {
    "id": "1",
    "from_name": "b",
    "to_name": "t",
    "type": "labels",
    "value": {"start": 0, "end": 3, "labels": ["x"]},
}
SPAN = {"start": 0, "end": 3, "label": "x"}


@pytest.mark.parametrize(
    ("row", "field", "kind"),
    [
        (labelled([1])[0], None, Pairs()),
        (labelled([1], "crowd")[0], "crowd", Pairs()),
        (labelled([1], "labels")[0], None, Texts(highlights=True)),
        ({"text": "Ada ran", "subject": "Re: running", "label": 1}, None, Texts()),
        ({"text": "Ada ran", "spans": [SPAN], "intent": "run"}, None, Spans()),
        ({"text": "Ada ran", "spans": [SPAN], "intent": "run"}, "intent", Texts()),
        ({"text": "Ada ran", "spans": [SPAN], "labels": ["run"]}, "labels", Texts()),
        ({"text": "Ada ran", "truth": [SPAN]}, "truth", Spans()),
        ({"text": "Ada ran", "label": [[0, 3, "x"]]}, None, Spans()),
        ({"text": "Ada ran", "label": [[0, 3, "x"]]}, "label", Spans()),
        ({"tokens": ["Ada", "ran"], "labels": ["B-x", "O"]}, None, Spans()),
        ({"tokens": ["Ada", "ran"], "ner_tags": ["B-x", "O"]}, "ner_tags", Spans()),
        ({"text": "Ada ran", "result": [CHOSEN, CHOSEN | {"from_name": "c"}]}, None, Texts(by_control=True)),
        ({"text": "Ada ran", "result": [MARKED]}, None, Spans()),
        ({"text": "Ada ran", "result": [MARKED], "label": "came with it"}, None, Spans()),
        ({"text": "Ada ran", "result": [CHOSEN], "labels": ["came", "with it"]}, None, Texts()),
        (task(CHOSEN), None, Texts()),
        (task(MARKED), None, Spans()),
        (task(CHOSEN, text="<e1>Ada</e1> ran to <e2>Rome</e2>"), None, Pairs()),
    ],
)
def test_a_files_kind_is_told_by_its_answers(tmp_path, row, field, kind):
    path = write_jsonl(tmp_path / "a.jsonl", [row])
    assert kind_of(path, field) == kind
    assert [len(example.answer) for example in read_examples(kind, [path], field)] == [
        2 if kind == Texts(by_control=True) else 1
    ]


def test_a_file_with_two_kinds_of_answer_or_none_is_asked_about(run):
    for row in ({"text": "Ada ran", "spans": [SPAN], "labels": ["run"]}, {"text": "Ada ran", "topic": "run"}):
        assert "--label-field" in run.train([row], fails=True)


def test_a_model_is_not_evaluated_on_another_kind(run, gated):
    run.train(with_labels(range(30)))
    assert "no `labels` field" in gated("evaluate", run.model, run.file(with_spans(range(3))), fails=True).output


def test_the_backend_answers_in_the_words_and_variables_of_the_config(run):
    choices = '<Choices name="c" toName="t"><Choice value="Sport"/><Choice value="Cash" alias="money"/></Choices>'
    marks = '<Labels name="l" toName="t"><Label value="Person"/></Labels>'
    config = f'<View><Text name="t" value="$review"/>{choices}{marks}</View>'
    run.train(with_labels(range(60)))
    (entry,) = run.ask(config, {"review": "the coach"}).json["results"]
    assert [(one["from_name"], one["value"]) for one in entry["result"]] == [("c", {"choices": ["Sport"]})]
    run.train(with_spans(range(200)))
    (entry,) = run.ask(config, {"review": "😀 w1 Mr N1 N2 w2 in N3 w3"}).json["results"]
    assert [one["value"] for one in entry["result"]] == [{"start": 8, "end": 13, "text": "N1 N2", "labels": ["Person"]}]
    assert "Labels tag" in run.ask(config.replace(marks, ""), {"review": "w1"}).json["detail"]


@given(st.integers(0, 10**6), st.integers(1, 4))
def test_the_chain_sums_over_every_allowed_tagging(seed, length):
    chances = np.random.default_rng(seed).dirichlet(np.ones(5), length)  # B and I of two labels, and O
    weights = {}
    for tags in itertools.product(range(5), repeat=length):
        runs = []
        for word, tag in enumerate(tags):
            if tag in (0, 2):
                runs.append(Run(word, word, tag // 2))
            elif tag != 4:
                if not runs or runs[-1][1:] != (word - 1, tag // 2):
                    break
                runs[-1] = runs[-1]._replace(last=word)
        else:
            weights[tuple(runs)] = chances[range(length), tags].prod()
    chain, total = Chain.of(chances[:, :4]), sum(weights.values())
    assert [*map(chain.chance_of, weights)] == pytest.approx([one / total for one in weights.values()], abs=1e-4)
    each = {run: sum(weights[runs] for runs in weights if run in runs) / total for some in weights for run in some}
    assert dict(chain.likely_runs()) == pytest.approx({run: p for run, p in each.items() if p >= LEAST}, abs=1e-4)


@settings(max_examples=15)
@given(st.text(max_size=30), st.sampled_from([1, 1, 90]))
def test_any_text_gets_finite_vectors_for_each_row(encoder, piece, repeats):
    text = piece * repeats
    for kind, item in ((Spans(), Text(text)), (Texts(("a", "b"), highlights=True), Text(text, ("",)))):
        features = Featuriser(kind, Recipe())([item])
        assert features.lexical.shape[0] == len(features.vectors) == len(kind.rows(item))
        assert np.isfinite(features.vectors).all()


def test_the_encoder_reads_to_the_end_of_a_long_text(encoder):
    padding = "Thank you for writing to us. " * 60
    words = {"food": "pizza pasta soup bread cheese salad", "animal": "horse tiger sheep mouse zebra camel"}
    rows = [{"text": f"{padding}The {word}.", "labels": [name]} for name in words for word in words[name].split()]
    model = train([example_of(Texts(), row) for row in rows], [], Recipe(), kind=Texts())[0]
    found = model.predict(Text(f"{padding}The {word}.") for word in ("giraffe", "sandwich"))
    assert [one.answer for one in found] == [["animal"], ["food"]]
