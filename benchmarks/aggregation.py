"""Accuracy and calibration of the aggregators on public votes, beside Crowd-Kit, with no setting for any table."""

from __future__ import annotations

import json
import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

import click
import numpy as np
import polars as pl
from crowdkit import aggregation as crowdkit

from benchmarks.options import data_option
from gi_plugins.votes import aggregate, aggregate_spans, metrics, read_known, read_votes, reading

NINE = ("adult", "bird", "cf", "face", "product", "rte", "sp", "web", "zc_all")
HELD_OUT = ("votes/fact", "relations/crowdtruth-medical", "relations/euadr-crowd", "relations/gated-instruction")
METHODS = ("auto", "majority", "dawid-skene", "mace", "crowdtruth", "bwa", "ebcc")
PEERS = {"majority": crowdkit.MajorityVote, "Dawid-Skene": crowdkit.DawidSkene, "MACE": crowdkit.MACE}
PARTS = ("nine", "held-out", "spans", "paper")


@click.command()
@data_option
@click.option("--part", "parts", type=click.Choice(PARTS), multiple=True, default=PARTS)
@click.option("--peer-mace/--no-peer-mace", default=True, help="Crowd-Kit's MACE takes most of the time.")
def main(data: Path, parts: list[str], peer_mace: bool) -> None:
    """Print accuracy on vote tables, span F1, and agreement in the votes of Liu et al. 2016."""
    warnings.simplefilter("ignore")
    peers = {name: peer for name, peer in PEERS.items() if peer_mace or name != "MACE"}
    if "nine" in parts:
        published = pl.read_csv(data / "votes" / "peers.csv").rows_by_key("set", named=True, unique=True)
        rows = [
            _scores(data / "votes" / name, peers)
            | {f"Published {method}": published[name][f"published_{method}"] for method in ("BWA", "EBCC")}
            for name in NINE
        ]
        show([*rows, {key: "Mean" if key == "Table" else fmean(row[key] for row in rows) for key in rows[0]}])
    if "held-out" in parts:
        show(_scores(data / name, peers) for name in HELD_OUT)
    if "spans" in parts:
        for name, split in (("conll_mturk", "val"), ("conll_mturk", "test"), ("btc_e_crowd", None)):
            show(_spans(data / "spans" / name, split))
    if "paper" in parts:
        show(_paper(data / "relations" / "gated-instruction" / "votes.csv"))


def show(rows: Iterable[dict[str, Any]]) -> None:
    """Print a Markdown table."""
    for number, row in enumerate(rows):
        if not number:
            print("", f"| {' | '.join(row)} |", "|---" + "|--:" * (len(row) - 1) + "|", sep="\n")
        cells = (f"{value:.3f}" if isinstance(value, float) else str(value) for value in row.values())
        print(f"| {' | '.join(cells)} |", flush=True)


def _scores(folder: Path, peers: dict[str, Any]) -> dict[str, Any]:
    table, truth = read_votes(folder / "votes.csv"), read_known(folder / "truth.csv")
    keys = [key for key in ("item", "question") if key in truth.columns]

    def judged(labels: pl.DataFrame) -> pl.DataFrame:
        return labels.join(truth, on=keys).with_columns(right=pl.col("label").eq_missing(pl.col("label_right")))

    ours = {method: judged(aggregate(table, method)) for method in METHODS}
    row = {"Table": folder.name} | {method: labels["right"].mean() for method, labels in ours.items()}
    votes = reading.read(folder / "votes.csv", {}).frame.select(*keys, "worker", "label").unique(maintain_order=True)
    questions = votes.partition_by("question") if "question" in keys else [votes]
    for name, peer in peers.items():
        row[f"Crowd-Kit {name}"] = judged(pl.concat(_peer_labels(peer, part) for part in questions))["right"].mean()
    return row | {f"ECE {method}": _calibration_error(ours[method]) for method in ("auto", "dawid-skene")}


def _peer_labels(peer: Any, votes: pl.DataFrame) -> pl.DataFrame:
    labels = peer().fit_predict(votes.select("worker", "label", task="item").to_pandas())
    frame = pl.DataFrame({"item": list(labels.index), "label": list(labels)})
    return frame.with_columns(question=pl.lit(votes["question"][0])) if "question" in votes.columns else frame


def _calibration_error(labels: pl.DataFrame) -> float:
    """Average the gap between confidence and accuracy over ten bins of equal width."""
    confidence = labels["confidence"].to_numpy()
    gaps = np.bincount(np.minimum(confidence * 10, 9).astype(int), confidence - labels["right"].to_numpy())
    return float(np.abs(gaps).sum() / labels.height)


def _spans(folder: Path, split: str | None) -> Iterator[dict[str, Any]]:
    """Aggregate every sentence's votes, and score exact spans in one split."""
    sentences, votes = (
        [*map(json.loads, (folder / name).read_text("utf-8").split("\n")[:-1])]
        for name in ("sentences.jsonl", "votes.jsonl")
    )
    answers = [(vote["item"], vote["worker"], vote["spans"]) for vote in votes]
    found = {
        method: {item: label.spans for item, label in aggregate_spans(answers, method).items()}
        for method in ("auto", "bsc", "majority")
    }
    found["Crowd-Kit Dawid-Skene by token"] = _by_token(answers, {row["id"]: row["text"] for row in sentences})
    truth = {row["id"]: row["spans"] for row in sentences if row.get("split") == split}
    for name, spans in found.items():
        given, true = (
            {(item, span["start"], span["end"], span["label"]) for item in truth for span in side.get(item, [])}
            for side in (spans, truth)
        )
        right = len(given & true)
        scores = {
            "Precision": right / len(given),
            "Recall": right / len(true),
            "F1": 2 * right / (len(given) + len(true)),
        }
        yield {f"{folder.name} {split or ''}".strip(): name} | scores


def _by_token(answers: list[Any], texts: dict[str, str]) -> dict[str, list[dict[str, Any]]]:
    tokens = {item: [match.span() for match in re.finditer(r"\S+", text)] for item, text in texts.items()}

    def tag(start: int, end: int, spans: list[dict[str, Any]]) -> str:
        around = (span for span in spans if span["start"] < end and start < span["end"])
        return next((("B-" if start <= span["start"] else "I-") + span["label"] for span in around), "O")

    rows = [(f"{item} {a}", worker, tag(a, b, spans)) for item, worker, spans in answers for a, b in tokens[item]]
    votes = pl.DataFrame(rows, ["task", "worker", "label"], orient="row").to_pandas()
    tags = crowdkit.DawidSkene().fit_predict(votes).to_dict()
    found: dict[str, list[dict[str, Any]]] = {item: [] for item in tokens}
    for item, spans in found.items():
        before = "O"
        for start, end in tokens[item]:
            own = tags.get(f"{item} {start}", "O")
            if own[0] == "I" and own[2:] == before[2:]:
                spans[-1]["end"] = end
            elif own != "O":
                spans.append({"start": start, "end": end, "label": own[2:]})
            before = own
    return found


def _paper(path: Path) -> Iterator[dict[str, Any]]:
    report = metrics(path)
    for question in report["questions"]:
        figures = question["agreement"].items()
        yield {"Relation": question["question"]} | {
            name: "{value:.3f} ({low:.3f} to {high:.3f})".format(**figure) for name, figure in figures
        }
    yield {"Relation": "Mean", "pairwise": report["mean_pairwise_agreement"]}


if __name__ == "__main__":
    main()
