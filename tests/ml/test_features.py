import shutil

import numpy as np
import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc
from support.extraction import examples, labelled

from gated import InputError
from ml_backend import live
from ml_backend.caches import FileCache, StoreCache
from ml_backend.encoder import GRAPHS, load_encoder
from ml_backend.examples import Example, Pair, file_template
from ml_backend.extractor import Extractor, train
from ml_backend.features import Featuriser
from ml_backend.kinds import Pairs
from ml_backend.lexical import lexical_features
from ml_backend.plugins.model import item_vectors
from ml_backend.pretrained import ENGLISH_ENCODER, TOKENIZER, find_file
from ml_backend.settings import Recipe
from ml_backend.syntax import _path_features

RECIPE = Recipe(parser="none")


def marked(text):
    return Pair.of(file_template().parse({"text": text}))


@pytest.fixture(scope="module")
def encoder():
    try:
        return load_encoder(ENGLISH_ENCODER, False)
    except InputError as error:
        pytest.skip(str(error))


def test_lexical_features_have_types_order_and_the_words_between():
    pair = marked("In <e2>Rome</e2>, young <e1>Ada</e1> slept.")._replace(types="P|L")
    assert {"<", "T<P|L", "B<, young", "wyoung", "sada", "orome", "l<in"} <= set(lexical_features(pair))


def test_the_dependency_path_skips_what_lies_between():
    words = ["Ada", "who", "sang", "died", "in", "Rome"]
    deps = ["nsubj", "nsubj", "relcl", "ROOT", "prep", "pobj"]
    doc = Doc(spacy.blank("en").vocab, words, heads=[3, 2, 0, 3, 3, 4], deps=deps)
    features = _path_features(doc, marked("<e1>Ada</e1> who sang died in <e2>Rome</e2>"))
    assert features[:2] == ["Dnsubj↑ died prep↓ in pobj↓ $", "Ansubj↑ prep↓ pobj↓"]


def test_the_encoder_carries_over_to_words_that_training_never_had(encoder):
    def made(verbs, relation, count):
        return [
            Example(marked(f"<e1>{name}</e1> {verb} <e2>{place}</e2>."), (relation,))
            for verb in verbs
            for name, place in [("Ada", "Rome"), ("Omar", "Lima"), ("Wei", "Oslo")][:count]
        ]

    known = made(["died in", "was killed in", "drowned in"], "death", 3)
    known += made(["flew to", "drove to", "sailed to"], "travel", 3)
    new = made(["perished near"], "death", 1) + made(["travelled towards"], "travel", 1)
    extractor = Extractor.from_bytes(train(known, [], RECIPE)[0].to_bytes(), "file")
    assert [each.answer for each in extractor.predict(e.item for e in new)] == [["death"], ["travel"]]


@settings(max_examples=25)
@given(st.lists(st.text(min_size=1, max_size=30), min_size=5, max_size=5), st.sampled_from([1, 1, 600]))
def test_any_text_gets_finite_vectors_that_do_not_depend_on_its_neighbours(encoder, pieces, repeats):
    a, b, c, d, _ = np.cumsum([len(piece) * repeats for piece in pieces]).tolist()
    pair = Pair("".join(piece * repeats for piece in pieces), (c, d), (a, b), "")
    (alone,), (_, second) = (
        Featuriser(Pairs(), RECIPE)(pairs).vectors for pairs in ([pair], [marked("<e1>A</e1> b <e2>C</e2>"), pair])
    )
    assert (alone == second).all()
    assert np.isfinite(alone).all()


@pytest.mark.parametrize("place", ["file", "store"])
def test_an_item_is_encoded_once(encoder, monkeypatch, make_project, tmp_path, place):
    cache = FileCache(tmp_path / "cache") if place == "file" else StoreCache(make_project(0))
    pairs = [example.item for example in examples(labelled(range(6)))]
    first, encoded, encode = Featuriser(Pairs(), RECIPE, cache)(pairs[:5]), [], encoder.pair
    monkeypatch.setattr(encoder, "pair", lambda pair: encoded.append(pair) or encode(pair))
    assert (Featuriser(Pairs(), RECIPE, cache)(pairs).vectors[:5] == first.vectors).all()
    assert encoded == pairs[5:]


def test_an_encoder_in_a_folder_stands_in_only_for_the_same_one(encoder, tmp_path):
    shutil.copy(find_file(ENGLISH_ENCODER, GRAPHS), tmp_path / "model.onnx")
    shutil.copy(find_file(ENGLISH_ENCODER, [TOKENIZER]), tmp_path)
    data = train(examples(labelled(range(20))), [], RECIPE)[0].to_bytes()
    assert Extractor.from_bytes(data, "file", str(tmp_path)).featuriser.encoder.key == encoder.key
    with pytest.raises(InputError, match="another encoder"):
        Extractor.from_bytes(data, "file", "none")


def test_a_projects_stored_vectors_reach_the_model_of_quality(encoder, make_project):
    project, records = make_project(0, model__parser="none"), labelled(range(3))
    vectors = Featuriser(Pairs(), RECIPE, StoreCache(project))([Pair.of(record) for record in records[:2]]).vectors
    with project.write() as tx:
        assert item_vectors(tx, records) is None
        live.ENCODER.set(tx, encoder.key)
        *known, unknown = item_vectors(tx, records)
    assert unknown is None and (np.array(known) == vectors).all()
