"""Contextual vectors for a pair, from a small transformer run by ONNX Runtime."""

from __future__ import annotations

import functools
import hashlib
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Final

import numpy as np
import onnx
import onnxruntime
from tokenizers import Tokenizer

from gated import InputError, advice
from ml_backend.arrays import Array
from ml_backend.checkpoints import read_graph
from ml_backend.examples import Pair
from ml_backend.pretrained import TOKENIZER, WEIGHTS, cause_of, find_file, pinned

GRAPHS: Final = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx", WEIGHTS)
LAYER: Final = re.compile(r"/layer\.(\d+)/.*_output_0$")
SIDE_TOKENS: Final = 48
ENTITY_TOKENS: Final = 24


class Splitter:
    """Turns text into token ids, by the rules in the text of a `tokenizer.json`."""

    def __init__(self, source: str) -> None:
        rules = Tokenizer.from_str(source)
        rules.padding = rules.truncation = None
        self.tokenizer = rules.compile()
        self.opening, *self.closing = self.tokenizer.encode("").ids

    def ids(self, text: str) -> list[int]:
        """Give the tokens of some text, in which a special token's name is only text."""
        return list(self.tokenizer.encode(text, add_special_tokens=False, encode_special_tokens=True).ids)

    def segments(self, pair: Pair) -> list[list[int]]:
        """Give the tokens of a pair's five segments, less those that are far from both entities."""
        before, first, between, second, after = map(self.ids, pair.segments())
        if len(between) > 2 * SIDE_TOKENS:
            between = between[:SIDE_TOKENS] + between[-SIDE_TOKENS:]
        return [
            [self.opening, *before[-SIDE_TOKENS:]],
            first[:ENTITY_TOKENS],
            between,
            second[:ENTITY_TOKENS],
            [*after[:SIDE_TOKENS], *self.closing],
        ]


class Encoder:
    """Gives the mean vectors of the subject, the object, the words between and the words that link them.

    Sentences run one at a time, each on one core. Batches are no faster for a quantised graph, and
    would make a sentence's vectors depend on its neighbours.
    """

    doing: Final = "Encoding"

    def __init__(self, name: str) -> None:
        self.name, graph = pinned(name, GRAPHS)
        model = read_graph(self.name, graph)
        _read_inner_layers(model.graph)
        data = model.SerializeToString()
        with graph.open("rb") as file:
            self.key = f"vectors {hashlib.file_digest(file, 'sha256').hexdigest()[:16]}"
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        self.session = onnxruntime.InferenceSession(data, options, providers=["CPUExecutionProvider"])
        self.inputs = [entry.name for entry in self.session.get_inputs()]
        self.splitter = Splitter(find_file(self.name, [TOKENIZER]).read_text(encoding="utf-8"))
        self._encode(Pair("a b", (0, 1), (2, 3), ""))  # a graph that is no encoder fails here

    def describe(self, pairs: Sequence[Pair]) -> Iterator[bytes]:
        """Encode on every core, and give each pair's vectors as 16-bit floats."""
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            yield from threads.map(self._encode, pairs)

    def _encode(self, pair: Pair) -> bytes:
        segments = self.splitter.segments(pair)
        ids = np.array([list(itertools.chain(*segments))], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        outputs = self.session.run(None, {name: feed[name] for name in self.inputs})
        states = sum(output[0] for output in outputs if output.ndim == 3)
        attention = [output[0] for output in outputs if output.ndim == 4]
        weights = _pooling([len(segment) for segment in segments], pair.forward, attention)
        vectors: bytes = (weights @ states).astype(np.float16).tobytes()
        return vectors


@functools.cache
def load_encoder(name: str) -> Encoder:
    """Load an encoder from a folder, from this machine's cache, or else from huggingface.co."""
    try:
        return Encoder(name)
    except Exception as error:  # the hub, ONNX and the tokenizer each have their own family of errors
        how = advice(
            command='`gated train --encoder none` (in a project, model.encoder = "none")',
            console='model.encoder = "none"',
        )
        raise InputError(
            f"The encoder {name} cannot be had: {cause_of(error)}. Name a folder with {TOKENIZER} and model.onnx, "
            f"or keep to lexical features with {how}."
        ) from error


def _read_inner_layers(graph: onnx.GraphProto) -> None:
    """Make the graph give its attention, its middle layer and its last but one, which suit relations best.

    A graph whose nodes are not named by layer gives its first output in place of the two layers.
    """
    ends = {int(found[1]): n for n, node in enumerate(graph.node) if (found := LAYER.search(node.output[0]))}
    names = [graph.output[0].name]
    if len(ends) > 2:
        middle, late = ends[len(ends) // 2 - 1], ends[len(ends) - 2]
        names = [graph.node[middle].output[0], graph.node[late].output[0]]
        del graph.node[late + 1 :]
    names += [node.output[0] for node in graph.node if node.op_type == "Softmax"]
    del graph.output[:]
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)


def _pooling(lengths: Sequence[int], forward: bool, attention: Sequence[Array]) -> Array:
    """Weigh the tokens for each of the four means. A word links the entities as far as both attend to it."""
    a, b, c, d, end = itertools.accumulate(lengths)
    weights = np.zeros((4, end), np.float32)
    weights[int(not forward), a:b] = weights[int(forward), c:d] = weights[2, b:c] = 1
    weights[3, 1:-1] = 1 - weights[0, 1:-1] - weights[1, 1:-1]
    if attention:
        shared = np.sqrt((weights[:2] @ np.concatenate(attention)).prod(1))
        weights[3] *= shared.sum(0) ** 2
    means: Array = weights / np.maximum(weights.sum(1, keepdims=True), 1e-9)
    return means
