"""A made-up crowd that marks long passages with loose edges, and Dawid and Skene's labels for its tokens."""

import random

from gi_plugins.votes import aggregate
from gi_plugins.votes.regions import merge_regions
from task_templates.config.composite import Composite

WORD = "word "
TOKENS = 150


def crowd(seed, texts=60, votes=6, length=12, recall=0.7, labels=("P",)):
    """Give texts, true spans, and triples of item, worker and spans.

    Passages are about `length` words long. Each worker has a recall, a habit of marking less or more than a passage,
    and a rate of inventions. Half of all edges are right.
    Some mark a passage in two pieces, and some passages are harder to find than others.
    """
    rng = random.Random(seed)
    workers = [
        (rng.betavariate(4 * recall, 4 * (1 - recall)), rng.gauss(0.15, 0.15), rng.expovariate(4)) for _ in range(30)
    ]
    truth, answers = {}, []
    for item in range(texts):
        passages = [
            (
                start,
                start + min(40, 1 + round(rng.gammavariate(3, length / 3))),
                rng.choice(labels),
                rng.uniform(0.4, 1.6),
            )
            for start in (third + rng.randrange(8) for third in rng.sample((0, 50, 100), rng.randint(1, 3)))
        ]
        truth[item] = _spans({n: label for start, end, label, _ in passages for n in range(start, end)})
        for worker in rng.sample(range(len(workers)), votes):
            finds, inwards, invents = workers[worker]
            tags = {}
            if rng.random() < invents:
                start = rng.randrange(TOKENS - length)
                tags |= dict.fromkeys(range(start, start + rng.randint(1, length)), rng.choice(labels))
            for start, end, label, difficulty in passages:
                if rng.random() < finds**difficulty:
                    left, right = (round(rng.gauss(inwards, 0.25) * (end - start)) * (rng.random() < 0.5) for _ in "lr")
                    gap = rng.randrange(start, end) if rng.random() < 0.2 else -9
                    words = range(max(0, start + left), min(TOKENS, end - right))
                    tags |= {n: label for n in words if not gap <= n < gap + 2}
            answers.append((item, worker, _spans(tags)))
    return dict.fromkeys(truth, WORD * TOKENS), truth, answers


def by_token(answers, method="dawid-skene"):
    """Aggregate each token's tags by themselves, and give each item's spans."""
    rows = [
        (f"{item} {n}", worker, tags.get(n, "O"))
        for item, worker, spans in answers
        for tags in [_tags(spans)]
        for n in range(TOKENS)
    ]
    found = {item: {} for item, _, _ in answers}
    for token, label in aggregate(rows, method).select("item", "label").iter_rows():
        item, n = map(int, token.split())
        found[item] |= {} if label == "O" else {n: label}
    return {item: _spans(tags) for item, tags in found.items()}


def merged_by_control(answers):
    """Merge the answers as those to a labelling config with `Labels` on a text."""
    labels = '<Labels name="tag" toName="text"><Label value="P"/><Label value="I"/></Labels>'
    shape, results = Composite(f'<View><Text name="text" value="$text"/>{labels}</View>'), {}
    for item, worker, spans in answers:
        result = [{"from_name": "tag", "value": span | {"labels": [span["label"]]}} for span in spans]
        results.setdefault(item, {})[worker] = shape.clean(result, ["P", "I"], {"text": WORD * TOKENS})
    return {
        item: [entry["value"] | {"label": entry["value"]["labels"][0]} for entry in merged.label]
        for item, merged in merge_regions(shape, results).items()
    }


def token_f1(found, truth):
    given, true = ({(item, *tag) for item in truth for tag in _tags(side[item]).items()} for side in (found, truth))
    return 2 * len(given & true) / (len(given) + len(true))


def _tags(spans):
    return {n: s["label"] for s in spans for n in range(-(-s["start"] // len(WORD)), -(-s["end"] // len(WORD)))}


def _spans(tags):
    spans = []
    for n, label in sorted(tags.items()):
        if tags.get(n - 1) != label:
            spans.append({"start": n * len(WORD), "label": label})
        spans[-1]["end"] = (n + 1) * len(WORD) - 1
    return spans
