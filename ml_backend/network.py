"""A pretrained encoder with a head for labels, in PyTorch, on a GPU where there is one.

Each entity is fenced by punctuation that names its type (Zhou and Chen 2022), and the head reads the mean vectors
of the two fenced spans, or of a whole text. The forward pass is BERT's, over the checkpoint's own arrays.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final

import numpy as np

from gated import InputError
from ml_backend.arrays import Array
from ml_backend.checkpoints import PLACES, SEGMENTS, WORDS, Checkpoint
from ml_backend.encoder import Splitter
from ml_backend.examples import Item, Pair, Text
from ml_backend.learning import Weights
from ml_backend.pretrained import TOKENIZER, WEIGHTS, cause_of, find_file, pinned
from ml_backend.progress import track

try:
    import torch
    from torch.nn import functional
except ModuleNotFoundError as error:
    raise InputError("The learner finetuned needs PyTorch. Install gated-instruction[finetune].") from error

TYPE_TOKENS: Final = 8
TEXT_TOKENS: Final = 256
"""So many tokens are read of an item's texts together, from the start of each."""
PASSES: Final = 3
HARDEST: Final = 0.25
"""After the first pass, only this share of rows with the highest loss is read again, and as many random others."""
BATCH: Final = 16
RATE_TIMES_WIDTH: Final = 0.0384
"""The peak learning rate falls with the encoder's width: 5e-5 at base size."""
WARM_UP: Final = 0.1
FROZEN: Final = 1 / 3
"""The lowest layers stay as they are, which saves the backward pass through them."""


def tune(name: str, items: Iterable[Item], labels: Array, rng: np.random.Generator) -> Weights:
    """Train the upper layers of the checkpoint `name` and a new head, and give the weights to score with.

    Those that stayed as they were are left out if the checkpoint's pinned name will find them again.
    """
    weights = _pretrained(name)
    width = weights[WORDS].shape[1]
    weights["head.weight"] = rng.normal(0, 0.02, (labels.shape[1], 2 * width))
    weights["head.bias"] = np.log((labels.sum(0) + 1) / (len(labels) + 1))
    weights["single"] = np.array([labels.sum(1).max() <= 1])
    network = _Network(weights)
    rows = network.marked(items)
    upper = tuple(f"{part}." for part in ("head", *network.layers[int(FROZEN * len(network.layers)) :]))
    trained = [part.requires_grad_() for key, part in network.parts.items() if key.startswith(upper)]
    optimiser = torch.optim.AdamW(trained, fused=True)
    losses, later = np.zeros(len(rows)), _later_count(len(rows))
    steps = math.ceil(len(rows) / BATCH) + (PASSES - 1) * math.ceil(later / BATCH)
    rates = np.interp(np.arange(steps) + 0.5, [0, WARM_UP * steps, steps], [0, RATE_TIMES_WIDTH / width, 0])
    lessons = _lessons(np.array([len(row) for row in rows]), losses, rng)
    for (batch, counts), rate in track(zip(lessons, rates, strict=True), "Fine-tuning", steps):
        loss = network.losses([rows[row] for row in batch], labels[batch])
        losses[batch] = loss.detach().cpu().numpy()
        (loss * loss.new_tensor(counts)).mean().backward()
        torch.nn.utils.clip_grad_norm_(trained, 1)
        optimiser.param_groups[0]["lr"] = float(rate)
        optimiser.step()
        optimiser.zero_grad()
    is_folder = Path(name).is_dir()
    kept = {key: part for key, part in network.parts.items() if part.requires_grad or is_folder}
    others = {key: part for key, part in weights.items() if key not in network.parts}
    return others | {key: part.detach().half().cpu().numpy() for key, part in kept.items()}


def probabilities(weights: Weights, items: Iterable[Item]) -> Array:
    """Give each item's chance of having each label, before calibration."""
    network = _loaded(_Saved(weights["head.weight"].tobytes(), weights))
    rows = network.marked(items)
    chances = np.empty((len(rows), len(weights["head.bias"])), np.float32)
    for batch in track(_batches(np.array([len(row) for row in rows])), "Scoring"):
        logits = network.logits([rows[row] for row in batch])
        chances[batch] = (_with_none(logits).softmax(1)[:, 1:] if network.single else logits.sigmoid()).cpu().numpy()
    return chances


@dataclass(frozen=True)
class _Saved:
    """Weights, known by their head's."""

    head: bytes
    weights: Weights = field(compare=False)


@functools.lru_cache(maxsize=1)  # a backend scores with the same weights for each request
def _loaded(saved: _Saved) -> _Network:
    whole = WORDS in saved.weights
    return _Network(saved.weights if whole else _pretrained(saved.weights["source"].tobytes().decode()) | saved.weights)


class _Network:
    """With `single`, the labels and "none" compete in one softmax. Otherwise each is a question of its own."""

    def __init__(self, weights: Weights) -> None:
        self.device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
        self.halved = _has_bfloat16(self.device)
        arrays = {key: part for key, part in weights.items() if part.dtype.kind == "f" and key != "shape"}
        self.parts = {key: torch.tensor(part).float().to(self.device) for key, part in arrays.items()}
        heads, self.epsilon = weights.get("shape", np.array([12, 1e-12])).tolist()  # files without one hold MiniLM
        self.heads, self.single = int(heads), bool(weights["single"][0])
        self.layers = Checkpoint(arrays, self.heads, self.epsilon).layers
        self.splitter = _Spaced(weights["tokenizer"].tobytes().decode())

    def marked(self, items: Iterable[Item]) -> list[torch.Tensor]:
        """Give each token's id and role: 1 for context, and 2 and 3 for the two spans that are read. Padding is 0."""
        rows = []
        for item in items:
            segments, roles = self.splitter.fenced(item) if isinstance(item, Pair) else self.splitter.joined(item)
            tokens = list(itertools.chain(*segments)), np.repeat(roles, [len(segment) for segment in segments])
            rows.append(torch.tensor(np.column_stack(tokens)))
        return rows

    def logits(self, rows: Sequence[torch.Tensor]) -> torch.Tensor:
        ids, roles = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True).to(self.device).unbind(2)
        states = self.parts[WORDS][ids] + self.parts[PLACES][: ids.shape[1]] + self.parts[SEGMENTS][0]
        states, padding = self._normed("embeddings", states), (roles[:, None, None] > 0).log()
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.halved):
            for layer in self.layers:
                states = self._layer(layer, states, padding)
        spans = torch.stack([roles == 2, roles == 3], 1).float()
        return self._dense("head", (spans / spans.sum(2, keepdim=True) @ states.float()).flatten(1))

    def losses(self, rows: Sequence[torch.Tensor], labels: Array) -> torch.Tensor:
        logits, truth = self.logits(rows), torch.tensor(labels, device=self.device).float()
        if self.single:
            return functional.cross_entropy(_with_none(logits), _with_none(truth).argmax(1), reduction="none")
        return functional.binary_cross_entropy_with_logits(logits, truth, reduction="none").sum(1)

    def _layer(self, layer: str, states: torch.Tensor, padding: torch.Tensor) -> torch.Tensor:
        query, key, value = (
            self._dense(f"{layer}.attention.self.{name}", states).unflatten(2, (self.heads, -1)).transpose(1, 2)
            for name in ("query", "key", "value")
        )
        seen = (query @ key.mT / query.shape[3] ** 0.5 + padding).softmax(3) @ value  # the fused one is slow on a CPU
        states = self._added(f"{layer}.attention.output", seen.transpose(1, 2).flatten(2), states)
        wide = functional.gelu(self._dense(f"{layer}.intermediate.dense", states))
        return self._added(f"{layer}.output", wide, states)

    def _dense(self, name: str, states: torch.Tensor) -> torch.Tensor:
        return functional.linear(states, self.parts[f"{name}.weight"], self.parts[f"{name}.bias"])

    def _normed(self, name: str, states: torch.Tensor) -> torch.Tensor:
        scale, shift = self.parts[f"{name}.LayerNorm.weight"], self.parts[f"{name}.LayerNorm.bias"]
        return functional.layer_norm(states, scale.shape, scale, shift, self.epsilon)

    def _added(self, name: str, change: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
        return self._normed(name, states + self._dense(f"{name}.dense", change))


class _Spaced(Splitter):
    def ids(self, text: str) -> list[int]:
        """Read each part as words within a sentence, since RoBERTa's tokens hold the space before them."""
        return super().ids(f" {text.strip()}") if text.strip() else []

    def fenced(self, pair: Pair) -> tuple[list[list[int]], list[int]]:
        """Give a pair's segments, with each entity marked, and their roles."""
        segments, roles = self.segments(pair), [1] * 5
        places, kinds = (1, 3) if pair.forward else (3, 1), pair.types.split("|", 1)
        for role, place, kind, marks in zip((2, 3), places, kinds, ("@ *", "# ^"), strict=True):
            fence, inner = (self.ids(mark)[-1] for mark in marks.split())
            typed = [inner, *self.ids(kind.lower())[:TYPE_TOKENS], inner] if kind else []
            segments[place], roles[place] = [fence, *typed, *segments[place], fence], role
        return segments, roles

    def joined(self, item: Text) -> tuple[list[list[int]], list[int]]:
        """Give an item's texts, the first with any pair marked in it, and their roles."""
        room = TEXT_TOKENS // (1 + len(item.others))
        first = [[self.opening], [*self.ids(item.text)[:room], *self.closing]], [3, 2]
        segments, roles = self.fenced(item.pair) if item.pair else first
        others = [[*self.ids(text)[:room], *self.closing] for text in item.others]
        return [*segments, *others], roles + [1 if item.pair else 3] * len(others)


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))


def _with_none(columns: torch.Tensor) -> torch.Tensor:
    return functional.pad(columns, (1, 0))


def _lessons(lengths: Array, losses: Array, rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
    """Give batches, with how much each row counts. The caller keeps `losses` up to date.

    A random row counts for those that it stands in for, so the gradient is unbiased (Ke et al. 2017).
    """
    rows: Array = np.arange(len(lengths))
    counts: Array = np.ones(len(lengths))
    half = _later_count(len(lengths)) // 2
    for _ in range(PASSES):
        batches = _batches(lengths[rows] * rng.uniform(0.9, 1.1, len(rows)))
        for number in rng.permutation(len(batches)):
            yield rows[batches[number]], counts[batches[number]] / counts.mean()
        hard, easy = np.split(np.argsort(-losses), [half])
        rows = np.concatenate([hard, rng.choice(easy, half, replace=False)])
        counts = np.repeat(np.array([1, len(easy) / half]), half)


def _later_count(rows: int) -> int:
    return 2 * math.ceil(HARDEST * rows)


def _batches(lengths: Array) -> list[Array]:
    """Group rows of like length, so that little is padding."""
    return np.split(np.argsort(lengths, kind="stable"), range(BATCH, len(lengths), BATCH))


def _pretrained(name: str) -> Weights:
    try:
        name = pinned(name, [WEIGHTS])[0]
        checkpoint, tokenizer = Checkpoint.read(name), np.fromfile(find_file(name, [TOKENIZER]), np.uint8)
    except Exception as error:  # the hub and safetensors each have their own family of errors
        raise InputError(
            f"{name} cannot be had: {cause_of(error)}. Run this once where huggingface.co can be reached, "
            "or train with a folder as the checkpoint or with another learner."
        ) from error
    shape, source = np.array([checkpoint.heads, checkpoint.epsilon]), np.frombuffer(name.encode(), np.uint8)
    return checkpoint.arrays | {"tokenizer": tokenizer, "shape": shape, "source": source}
