"""MiniLM with a head for relations, in PyTorch.

Each entity is fenced by punctuation that names its type (Zhou and Chen 2022), and the head reads the mean vectors
of the two fenced spans. The forward pass is BERT's, over the checkpoint's own arrays.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np
import safetensors.numpy

from gated import InputError
from ml_backend.arrays import Array
from ml_backend.encoder import Splitter
from ml_backend.examples import Pair
from ml_backend.learning import Weights
from ml_backend.pretrained import TOKENIZER, cause_of, find_file
from ml_backend.progress import track

try:
    import torch
    from torch.nn import functional
except ModuleNotFoundError as error:
    raise InputError("The learner finetuned needs PyTorch. Install gated-instruction[finetune].") from error

CHECKPOINT: Final = "sentence-transformers/all-MiniLM-L6-v2"
LAYERS: Final = 6
HEADS: Final = 12
TYPE_TOKENS: Final = 8
EPOCHS: Final = 3
BATCH: Final = 16
RATE: Final = 1e-4
WARM_UP: Final = 0.1


def tune(pairs: Iterable[Pair], labels: Array, rng: np.random.Generator) -> Weights:
    """Train the layers and a new head, and give them with the tokenizer. The embeddings stay as they are."""
    weights = _pretrained()
    width = len(weights["embeddings.LayerNorm.bias"])
    weights["head.weight"] = rng.normal(0, 0.02, (labels.shape[1], 2 * width))
    weights["head.bias"] = np.log((labels.sum(0) + 1) / (len(labels) + 1))
    weights["single"] = np.array([labels.sum(1).max() <= 1])
    network, rows = _Network.of(weights), _marked(weights, pairs)
    trained = [part.requires_grad_() for name, part in network.parts.items() if not name.startswith("embeddings")]
    optimiser = torch.optim.AdamW(trained, RATE, fused=True)
    lengths = np.array([len(row) for row in rows])
    batches = []
    for _ in range(EPOCHS):
        epoch = _batches(lengths * rng.uniform(0.9, 1.1, len(rows)))
        batches += [epoch[number] for number in rng.permutation(len(epoch))]
    rates = np.interp(np.arange(len(batches)) + 0.5, [0, WARM_UP * len(batches), len(batches)], [0, RATE, 0])
    native = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
    for batch, rate in track(zip(batches, rates, strict=True), "Fine-tuning", len(batches)):
        with torch.autocast("cpu", torch.bfloat16, enabled=native):
            logits = network.logits([rows[row] for row in batch])
        network.loss(logits.float(), torch.tensor(labels[batch]).float()).backward()
        torch.nn.utils.clip_grad_norm_(trained, 1)
        optimiser.param_groups[0]["lr"] = float(rate)
        optimiser.step()
        optimiser.zero_grad()
    return weights | {name: part.detach().half().numpy() for name, part in network.parts.items()}


def probabilities(weights: Weights, pairs: Iterable[Pair]) -> Array:
    """Give each pair's chance of having each relation, before calibration."""
    network, rows = _Network.of(weights), _marked(weights, pairs)
    chances = np.empty((len(rows), len(weights["head.bias"])), np.float32)
    for batch in track(_batches(np.array([len(row) for row in rows])), "Scoring"):
        logits = network.logits([rows[row] for row in batch])
        chances[batch] = (_with_none(logits).softmax(1)[:, 1:] if network.single else logits.sigmoid()).numpy()
    return chances


@dataclass(frozen=True)
class _Network:
    """With `single`, the relations and "none" compete in one softmax. Otherwise each is a question of its own."""

    parts: Mapping[str, torch.Tensor]
    single: bool

    @classmethod
    def of(cls, weights: Weights) -> _Network:
        parts = {name: torch.tensor(part).float() for name, part in weights.items() if part.dtype.kind == "f"}
        return cls(parts, bool(weights["single"][0]))

    def logits(self, rows: Sequence[torch.Tensor]) -> torch.Tensor:
        ids, roles = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True).unbind(2)
        words, places, segments = (
            self.parts[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type")
        )
        states = self._normed("embeddings", words[ids] + places[: ids.shape[1]] + segments[0])
        for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
            heads = (
                self._dense(f"{layer}.attention.self.{name}", states).unflatten(2, (HEADS, -1)).transpose(1, 2)
                for name in ("query", "key", "value")
            )
            seen = functional.scaled_dot_product_attention(*heads, attn_mask=roles[:, None, None] > 0)
            states = self._added(f"{layer}.attention.output", seen.transpose(1, 2).flatten(2), states)
            wide = functional.gelu(self._dense(f"{layer}.intermediate.dense", states))
            states = self._added(f"{layer}.output", wide, states)
        spans = torch.stack([roles == 2, roles == 3], 1).float()
        return self._dense("head", (spans / spans.sum(2, keepdim=True) @ states).flatten(1))

    def loss(self, logits: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
        if self.single:
            return functional.cross_entropy(_with_none(logits), _with_none(truth).argmax(1))
        return functional.binary_cross_entropy_with_logits(logits, truth, reduction="sum") / len(truth)

    def _dense(self, name: str, states: torch.Tensor) -> torch.Tensor:
        return functional.linear(states, self.parts[f"{name}.weight"], self.parts[f"{name}.bias"])

    def _normed(self, name: str, states: torch.Tensor) -> torch.Tensor:
        scale, shift = self.parts[f"{name}.LayerNorm.weight"], self.parts[f"{name}.LayerNorm.bias"]
        return functional.layer_norm(states, scale.shape, scale, shift, 1e-12)

    def _added(self, name: str, change: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
        return self._normed(name, states + self._dense(f"{name}.dense", change))


def _with_none(columns: torch.Tensor) -> torch.Tensor:
    return functional.pad(columns, (1, 0))


def _batches(lengths: Array) -> list[Array]:
    """Group rows of like length, so that little is padding."""
    return np.split(np.argsort(lengths, kind="stable"), range(BATCH, len(lengths), BATCH))


def _marked(weights: Weights, pairs: Iterable[Pair]) -> list[torch.Tensor]:
    """Give each token's id and role: 1 for context, 2 for the subject and 3 for the object. Padding will be 0."""
    splitter = Splitter(weights["tokenizer"].tobytes().decode())
    marks = [splitter.ids("@ *"), splitter.ids("# ^")]
    rows = []
    for pair in pairs:
        segments, roles = splitter.segments(pair), [1] * 5
        places = (1, 3) if pair.forward else (3, 1)
        for role, place, kind, (fence, inner) in zip((2, 3), places, pair.types.split("|", 1), marks, strict=True):
            typed = [inner, *splitter.ids(kind)[:TYPE_TOKENS], inner] if kind else []
            segments[place], roles[place] = [fence, *typed, *segments[place], fence], role
        tokens = list(itertools.chain(*segments)), np.repeat(roles, [len(segment) for segment in segments])
        rows.append(torch.tensor(np.column_stack(tokens)))
    return rows


def _pretrained() -> Weights:
    try:
        arrays = safetensors.numpy.load_file(find_file(CHECKPOINT, ["model.safetensors"]))
        tokenizer = np.fromfile(find_file(CHECKPOINT, [TOKENIZER]), np.uint8)
    except Exception as error:  # the hub and safetensors each have their own family of errors
        raise InputError(
            f"{CHECKPOINT} cannot be had: {cause_of(error)}. Train once where huggingface.co can be reached, "
            "or choose another learner."
        ) from error
    return {name: part for name, part in arrays.items() if not name.startswith("pooler")} | {"tokenizer": tokenizer}
