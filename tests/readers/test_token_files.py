"""Files with a token to a line are read rightly, whatever their layout, or refused."""

import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from gated import InputError, Source, parse_rows, read_documents
from task_templates.shared.span_fields import COLUMNS, parse_tagged
from task_templates.shared.span_files import read_texts

SENTENCES = [
    [("Ada", "B-PER"), ("Byron", "I-PER"), ("left", "O"), ("Bath", "B-LOC"), (".", "O")],
    [("#", "O"), ("1", "O"), ('"', "O"), ("fan", "O"), ("in", "O"), ("Ulm", "B-LOC"), (",", "O"), ("too", "O")],
]
TEXTS = [" ".join(word for word, _ in sentence) for sentence in SENTENCES]
TAGGED = [(TEXTS[0], [("Ada Byron", "PER"), ("Bath", "LOC")]), (TEXTS[1], [("Ulm", "LOC")])]


def laid_out(line, before="", between="\n", top="", sentences=SENTENCES):
    def cells(s, n, word, tag):
        quoted = '"' + word.replace('"', '""') + '"'
        more = {"bare": tag[2:] or "O", "after": tag if tag == "O" else f"{tag[2:]}-{tag[0]}", "quoted": quoted}
        misc = "SpaceAfter=No" if tag == "O" else f"NER={tag}|SpaceAfter=No"
        return line.format(w=word, t=tag, n=n + 1, z=n, s=s, first="" if n else f"Sentence: {s}", misc=misc, **more)

    blocks = (
        before + "".join(cells(s, n, *pair) + "\n" for n, pair in enumerate(one)) for s, one in enumerate(sentences)
    )
    return top + between.join(blocks)


def read(path, **columns):
    records = parse_rows(read_texts(path, COLUMNS, columns), parse_tagged)
    return [
        (r["text"], [(r["text"][s["start"] : s["end"]], s["label"]) for s in r["spans"]] if "spans" in r else None)
        for r in records
    ]


LAYOUTS = {
    "two columns": {"line": "{w} {t}"},
    "CoNLL-2003": {"line": "{w} NN I-NP {t}", "top": "-DOCSTART- -X- -X- O\n\n"},
    "Label Studio's": {"line": "{w} -X- _ {t}", "top": "-DOCSTART- -X- O\n"},
    "numbered": {"line": "{n} {w} NN I-NP {t}"},
    "numbered by a spreadsheet": {"line": "{n}.0\t{w}\t{t}"},
    "numbered from 0": {"line": "{z}\t{w}\t{t}"},
    "numbered with no empty lines": {"line": "{n}\t{w}\t{t}", "between": ""},
    "GermEval": {"line": "{n}\t{w}\t{t}\tO", "before": "#\thttp://example.org/a\t[2020-01-01]\n"},
    "Universal NER": {"line": "{n}\t{w}\t{t}\t-\t-", "before": "# sent_id = a\n# text = Plan B or O\n"},
    "CoNLL-U": {"line": "{n}\t{w}\tlemma\tX\t_\t_\t0\tdep\t_\t{misc}", "before": "# newpar\n"},
    "MultiCoNER": {"line": "{w} _ _ {t}", "before": "# id 5f2\tdomain=en\n"},
    "tag first": {"line": "{t}\t{w}"},
    "tag in the middle": {"line": "{w}\t{t}\t{z}"},
    "no prefixes": {"line": "{w}\t{bare}"},
    "suffixes": {"line": "{w}\t{after}"},
    "a header": {"line": "{w}\t{t}", "top": "Token\tLabel\n"},
    "sentence numbers": {"line": "{s}\t{w}\t{t}", "between": ""},
    "documents": {"line": "news/a 0 {z} {w} NN {t}", "top": "#begin document (news/a); part 000\n"},
}


@pytest.mark.parametrize("suffix", [".conll", ".txt", ".tsv", ""])
@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_gives_the_words_with_their_tags(save, name, suffix):
    assert read(save(f"a{suffix}", laid_out(**LAYOUTS[name]))) == TAGGED


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_with_random_sentences(save, name):
    rng, words = random.Random(3), ["the", "2020", "O", "I", "B-52", "text", "id", "word", "Zoë", "#tag", "a/b", "."]
    sentences = [
        [(rng.choice(words), rng.choice(["O", "O", "B-PER"])) for _ in range(rng.randint(3, 9))] for _ in range(30)
    ]
    sentences = [[(word, "O"), *rest] for word, *rest in (("Then", *one, (".", "O")) for one in sentences)]
    found = read(save("a.txt", laid_out(**LAYOUTS[name], sentences=sentences)))
    assert [text for text, _ in found] == [" ".join(word for word, _ in one) for one in sentences]


@pytest.mark.parametrize(
    "layout",
    [
        {"line": "{first},{quoted},NN,{t}", "top": "Sentence #,Word,POS,Tag\n", "between": ""},
        {"line": "{s};{quoted};{t}", "top": "sentence_id;words;labels\n", "between": ""},
        {"line": "{quoted},{t}", "top": "token,tag\n", "between": ",\n"},
        {"line": "{quoted},{t}"},
    ],
)
def test_tables_of_tokens(save, layout):
    assert read(save("a.csv", laid_out(**layout))) == TAGGED


@pytest.mark.parametrize("line", ["{w}", "{w}\tNN", "{n} {w} NN", "{n}\t{w}\tlemma\tX\t_\t_\t0\tdep\t_\t_"])
def test_tokens_without_names_are_texts_whose_answer_is_unknown(save, line):
    assert read(save("a.txt", laid_out(line))) == [(text, None) for text in TEXTS]


def test_tags_after_slashes(save):
    lines = "\n".join(" ".join(f"{word}/{tag}" for word, tag in one) for one in SENTENCES)
    assert read(save("a.txt", lines)) == TAGGED


def test_two_columns_of_names_must_be_chosen_between(save):
    path = save("a.conll", "Ada B-PER B-ORG\nleft O O\n")
    with pytest.raises(InputError, match="columns 2 and 3 have different tags"):
        read(path)
    assert read(path, tags="2") == [("Ada left", [("Ada", "PER")])]


def test_names_inside_names_are_reported(save, imported):
    said, gold = imported("entities", save("a.tsv", "1\tAda\tB-PER\tO\n2\tBath\tI-PER\tB-LOC\n3\tleft\tO\tO\n"))
    assert gold == [("Ada Bath left", [("Ada Bath", "person")])]
    assert "1 sentences have names inside names" in said


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.conll", "We O\nleft O\nNew York B-LOC\n", "ends line 3 in column 3"),
        ("a.tsv", "#FORMAT=WebAnno TSV 3.3\n\n1-1\t0-3\tAda\tPER\n", "WebAnno"),
        ("a.conll", "Ada 1\nleft 0\n\nBo 1\nran 0\n", None),
        ("a.jsonl", '{"sentence": "1", "word": "Ada", "tag": "B-PER"}', "a token to a row"),
        ("a.jsonl", '{"tokens": ["Ada", "left"], "entities": [[0, 1, "PER"]]}', "tokens or characters"),
    ],
)
def test_what_cannot_be_read_is_no_gold(save, imported, name, content, message):
    said, _ = imported("entities", save(name, content), fails=True)
    assert (message or "no `spans`") in said


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "Plan B\nVitamin E\nAda left.\n"),
        ("a.txt", "1 Ada left.\n2 Bo came home.\n\n3 Cy too.\n"),
        ("a.txt", "Paris\nRome\n\nOslo\n"),
        ("a.tsv", "id\ttext\tgroup\n1\tAda\tO\n2\tBo\tB-2\n"),
        ("a.csv", "sentence,word,label\nAda left.,left,verb\nBo came.,Bo,name\n"),
        ("a.csv", "id,word,grade\n1,cat,B\n2,dog,E\n"),
    ],
)
def test_other_files_are_not_taken_for_tokens(save, name, content):
    rows = read_documents(Source(save(name, content), COLUMNS), lambda source: [])
    assert list(rows) == []


NAMES = ["O", "B-PER", "I-PER", "B-LOC"]
NUMBERED = [{"tokens": [w for w, _ in one], "ner_tags": [NAMES.index(t) for _, t in one]} for one in SENTENCES]
FEATURES = {"features": {"ner_tags": {"feature": {"names": NAMES, "_type": "ClassLabel"}, "_type": "Sequence"}}}


@pytest.mark.parametrize(
    ("name", "names"),
    [
        ("dataset_info.json", FEATURES),
        ("dataset_infos.json", {"default": FEATURES}),
        ("label.json", {name: number for number, name in enumerate(NAMES)}),
        ("labels.txt", "\n".join(NAMES)),
    ],
)
def test_numbered_tags_take_their_names_from_a_file_beside_them(save, name, names):
    save(name, names)
    assert read(save("train.jsonl", NUMBERED)) == TAGGED


def test_numbered_tags_with_their_names_in_the_row_or_in_parquet(save, tmp_path):
    assert read(save("a.jsonl", [row | {"tag_names": NAMES} for row in NUMBERED])) == TAGGED
    stored = pa.Table.from_pylist(NUMBERED).replace_schema_metadata({"huggingface": json.dumps({"info": FEATURES})})
    pq.write_table(stored, tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet") == TAGGED
    with pytest.raises(InputError, match="names of these tags are not given"):
        read(save("b.jsonl", NUMBERED))


def test_tags_are_placed_in_a_text_that_the_row_also_has(save):
    row = {"text": "Ada left Bath.", "tokens": ["Ada", "left", "Bath", "."], "ner_tags": ["B-PER", "O", "B-LOC", "O"]}
    assert read(save("a.jsonl", [row])) == [("Ada left Bath.", [("Ada", "PER"), ("Bath", "LOC")])]
