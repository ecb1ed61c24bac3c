import itertools
import json

import huggingface_hub
import numpy as np
import pytest
from support.crowd import write_jsonl
from support.extraction import LEXICAL, MODEL, examples, labelled, notes

from gated import InputError
from ml_backend import pretrained, syntax
from ml_backend.encoder import GRAPHS, load_encoder
from ml_backend.examples import Pair
from ml_backend.extractor import train
from ml_backend.languages import check_language, pipeline_for
from ml_backend.plugins.model import retrain_when_due
from ml_backend.recipes import settled
from ml_backend.settings import Recipe

PEOPLE = ["Anna Keller", "Jonas Brandt", "Mira Yilmaz", "Paul Huber", "Lena Vogt", "Omar Haddad"]
PLACES = ["Berlin", "Hamburg", "Wien", "Zürich"]
FORMS = {
    "de": {
        "born_in": ["{} wurde vor vielen Jahren in {} geboren.", "{} kam im Frühjahr in {} zur Welt."],
        "died_in": ["{} ist nach langer Krankheit in {} gestorben.", "{} verstarb im vergangenen Winter in {}."],
    },
    "zh": {"born_in": ["{}很多年前出生在{}这座城市里。"], "died_in": ["{}因为长期生病在{}这座城市里去世了。"]},
    "en": {"born_in": ["{} was born in {} many years ago."], "died_in": ["{} died in {} after a long illness."]},
}


def corpus(language):
    return [
        {"text": form.format(f"<e1>{person}</e1>", f"<e2>{place}</e2>"), "relations": [relation]}
        for relation, forms in FORMS[language].items()
        for form, person, place in itertools.product(forms, PEOPLE, PLACES)
    ]


def texts(language):
    return [row["text"] for row in corpus(language)]


def available(recipe):
    try:
        return load_encoder(settled(recipe).encoder)
    except InputError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize(("written", "expected"), list(itertools.permutations(FORMS, 2)))
def test_a_corpus_in_another_language_is_refused_with_the_mend(written, expected):
    check_language(texts(written), written)
    check_language(texts(written), "mul")
    with pytest.raises(InputError, match=f"--language {written}"):
        check_language(texts(written), expected)


@pytest.mark.parametrize(
    "doubtful",
    [
        [row["text"] for row in labelled(range(100))],
        [f"alpha beta gamma {number}" for number in range(100)],
        texts("en") + texts("de")[:20],
        texts("de")[:1],
        [],
    ],
)
def test_made_up_words_a_minority_and_a_short_text_are_not_plainly_foreign(doubtful):
    check_language(doubtful, "en-GB")


@pytest.mark.parametrize(
    ("given", "english"),
    [
        ({}, True),
        ({"encoder": "none"}, True),
        ({"encoder": pretrained.ENGLISH_ENCODER}, True),
        ({"encoder": "someone/theirs"}, False),
        ({"encoder": "none", "language": "de"}, False),
        ({"language": "mul"}, False),
    ],
)
def test_the_language_picks_the_checkpoint_unless_one_is_named(given, english):
    usual = pretrained.ENGLISH_CHECKPOINT if english else pretrained.MULTILINGUAL_CHECKPOINT
    assert settled(Recipe(parser="none", **given)).checkpoint == usual
    assert settled(Recipe(parser="none", checkpoint="mine", **given)).checkpoint == "mine"


def test_the_language_picks_the_encoder_and_the_pipeline(monkeypatch):
    monkeypatch.setattr(syntax.importlib.util, "find_spec", lambda name: True)
    english, german, swahili = (settled(Recipe(language=code)) for code in ("auto", "de-AT", "sw"))
    assert (english.language, english.encoder, english.parser) == ("en", pretrained.ENGLISH_ENCODER, "en_core_web_sm")
    assert german.encoder == swahili.encoder and german.encoder.startswith(pretrained.MULTILINGUAL_ENCODER)
    assert (german.parser, swahili.parser, pipeline_for("sw")) == ("de_core_news_sm", "none", "xx_ent_wiki_sm")
    assert all(settled(recipe) == recipe for recipe in (english, german, swahili))
    assert settled(Recipe(encoder="none", parser="none")).language == "mul"
    with pytest.raises(InputError, match="reads only English"):
        settled(Recipe(language="de", encoder=pretrained.ENGLISH_ENCODER))


def test_german_is_refused_as_english_and_a_multilingual_model_carries_over_to_chinese(gated, tmp_path):
    german, chinese = (write_jsonl(tmp_path / f"{code}.jsonl", corpus(code)) for code in ("de", "zh"))
    train = "train", "--labelled", german, "--parser", "none", "--no-finder", "-o", (model := tmp_path / "model")
    assert "in German" in gated(*train, fails=True).output and not model.exists()
    available(Recipe(language="de"))
    gated(*train, "--language", "de")
    assert "in Chinese" in gated("evaluate", model, chinese, fails=True).output
    gated(*train, "--language", "mul")
    assert json.loads(gated("evaluate", model, chinese, "--json").stdout)["macro_f1"] > 0.9


def test_an_encoder_is_loaded_once_whether_or_not_its_name_has_the_revision():
    assert load_encoder(available(Recipe()).name) is available(Recipe())


def test_a_project_is_judged_by_its_items_and_not_by_the_starters_english_gold(make_project):
    items = [{"text": text} for text in texts("de")]
    retrain_when_due(project := make_project(items, model__language="de", **MODEL), force=True)
    assert notes(project)["live"] == 1
    with pytest.raises(InputError, match="in German"):
        retrain_when_due(make_project(items, model__language="en", **MODEL), force=True)


def test_a_language_is_given_by_its_code(gated, tmp_path):
    german = write_jsonl(tmp_path / "de.jsonl", corpus("de"))
    refusal = gated("train", "--labelled", german, "--language", "German", "-o", tmp_path / "model", fails=True)
    assert "not a language's code" in refusal.output


def test_a_foreign_text_at_the_end_does_not_stop_a_long_prediction(monkeypatch):
    monkeypatch.setattr("ml_backend.extractor.CHUNK", 10)
    crowd = examples(labelled(range(50)))
    model = train(crowd, [], Recipe(language="en", **LEXICAL))[0]
    foreign = Pair(" ".join(texts("de")[:5]), (0, 1), (2, 3), "|")
    assert len(list(model.predict([*(example.item for example in crowd), foreign]))) == 51
    with pytest.raises(InputError, match="in German"):
        list(model.predict([foreign]))


def test_a_moved_encoder_is_read_in_the_form_that_the_model_was_trained_with(tmp_path):
    for file in ("model.onnx", "model.safetensors", "tokenizer.json"):
        (tmp_path / file).touch()
    moved = pretrained.moved_to(settled(Recipe(language="de")).encoder, str(tmp_path))
    assert pretrained.pinned(moved, GRAPHS) == (moved, tmp_path / "model.safetensors")
    assert pretrained.find_file(moved, ["tokenizer.json"]) == tmp_path / "tokenizer.json"
    assert pretrained.moved_to("owner/name@1:onnx/model.onnx", str(tmp_path)) == str(tmp_path)
    with pytest.raises(InputError, match="no such folder"):
        load_encoder(str(tmp_path / "gone"))


def test_a_model_file_asks_for_the_revision_that_it_was_trained_with(gated, tmp_path, monkeypatch):
    available(Recipe())
    english, asked = write_jsonl(tmp_path / "en.jsonl", corpus("en")), []
    gated("train", "--labelled", english, "--parser", "none", "-o", tmp_path / "model")
    revision, cached = pretrained.REVISIONS[pretrained.ENGLISH_ENCODER], huggingface_hub.try_to_load_from_cache

    def download(model, file, revision):
        asked.append(revision)
        return cached(model, file, revision=revision)

    monkeypatch.setitem(pretrained.REVISIONS, pretrained.ENGLISH_ENCODER, "f" * 40)  # as in a later release
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)  # as on a new machine
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert json.loads(gated("evaluate", tmp_path / "model", english, "--json").stdout)["macro_f1"] == 1
    assert set(asked) == {revision}


def test_the_graph_written_from_a_checkpoint_gives_what_the_published_graph_gives():
    import onnxruntime

    from ml_backend.checkpoints import Checkpoint, as_graph

    published = available(Recipe())
    ids = np.array([published.splitter.tokenizer.encode("Ada Lovelace was born in London in 1815.").ids])
    graph = as_graph(Checkpoint.read("sentence-transformers/all-MiniLM-L6-v2")).SerializeToString()
    (ours,) = onnxruntime.InferenceSession(graph).run(None, {"input_ids": ids})
    theirs = onnxruntime.InferenceSession(pretrained.pinned(published.name, [])[1]).run(
        None, {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    )[0]
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.97
