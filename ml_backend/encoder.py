"""Contextual vectors for a pair, a text or its words, from a small transformer run by ONNX Runtime."""

from __future__ import annotations

import functools
import hashlib
import itertools
import re
from collections.abc import Sequence
from typing import Final, NamedTuple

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
WINDOW_TOKENS: Final = 126
MOST_WINDOWS: Final = 8
"""Of a text that has more windows than this, so many are read, evenly spaced."""
WORD_TOKENS: Final = 8
CONTEXT_TOKENS: Final = 24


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


class States(NamedTuple):
    """Each token's vector in the `inner` layers, summed, and in the `last` that ran, and each layer's attention."""

    inner: Array
    last: Array
    attention: list[Array]


class Encoder:
    """Gives vectors from two inner layers and, with `whole`, from the last, which only `text` needs.

    Sentences run one at a time, each on one core. Batches are no faster for a quantised graph, and
    would make a sentence's vectors depend on its neighbours.
    """

    def __init__(self, name: str, whole: bool) -> None:
        self.name, graph = pinned(name, GRAPHS)
        model = read_graph(self.name, graph)
        self.inner = _read_inner_layers(model.graph, whole)
        data = model.SerializeToString()
        with graph.open("rb") as file:
            self.key = f"vectors {hashlib.file_digest(file, 'sha256').hexdigest()[:16]}"
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        self.session = onnxruntime.InferenceSession(data, options, providers=["CPUExecutionProvider"])
        self.inputs = [entry.name for entry in self.session.get_inputs()]
        self.splitter = Splitter(find_file(self.name, [TOKENIZER]).read_text(encoding="utf-8"))
        self._word_ids = functools.lru_cache(maxsize=2**16)(self.splitter.ids)
        self.width = len(self._run([]).inner[0])  # a graph that is no encoder fails here

    def pair(self, pair: Pair) -> Array:
        """Give the mean vectors of the subject, the object, the words between and the words that link them."""
        segments = self.splitter.segments(pair)
        states = self._states(list(itertools.chain(*segments)))
        weights = _pooling([len(segment) for segment in segments], pair.forward, states.attention)
        vectors: Array = weights @ states.inner
        return vectors

    def text(self, text: str) -> Array:
        """Give a text's mean vector in the last layer, which is its sentence embedding, and in the inner ones."""
        ids = np.array(self.splitter.ids(text), np.int64)
        windows = np.array_split(ids, -(-len(ids) // WINDOW_TOKENS) or 1)
        places = np.unique(np.linspace(0, len(windows) - 1, MOST_WINDOWS).round().astype(int))
        read = (self._run(windows[place].tolist()) for place in places)
        means: Array = np.mean([[states.last.mean(0), states.inner.mean(0)] for states in read], axis=0)
        return means

    def words(self, words: Sequence[str]) -> Array:
        """Give each word's vector, followed by the mean of its window's. A word comes with any space before it."""
        pieces = [self._word_ids(word)[:WORD_TOKENS] or self.splitter.closing for word in words]
        ids, edges = list(itertools.chain(*pieces)), np.cumsum([0, *map(len, pieces)])
        tokens = np.zeros((len(ids), 2, self.width), np.float32)
        for start in range(0, len(ids), WINDOW_TOKENS):
            first, own = max(start - CONTEXT_TOKENS, 0), tokens[start : start + WINDOW_TOKENS]
            states = self._run(ids[first : start + WINDOW_TOKENS + CONTEXT_TOKENS]).inner
            own[:, 0], own[:, 1] = states[1 + start - first :][: len(own)], states.mean(0)
        means: Array = np.add.reduceat(tokens, edges[:-1]) / np.diff(edges)[:, None, None]
        return means

    def _run(self, ids: Sequence[int]) -> States:
        return self._states([self.splitter.opening, *ids, *self.splitter.closing])

    def _states(self, tokens: Sequence[int]) -> States:
        ids = np.array([tokens], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        outputs = self.session.run(None, {name: feed[name] for name in self.inputs})
        layers = [output[0] for output in outputs if output.ndim == 3]
        return States(
            np.sum(layers[: self.inner], axis=0), layers[-1], [output[0] for output in outputs if output.ndim == 4]
        )


_loaded: Final = functools.cache(Encoder)


def load_encoder(name: str, whole: bool = False) -> Encoder:
    """Load an encoder from a folder, from this machine's cache, or else from huggingface.co, once under any name."""
    try:
        return _loaded(pinned(name, GRAPHS)[0], whole)
    except Exception as error:  # the hub, ONNX and the tokenizer each have their own family of errors
        how = advice(
            command='`gated train --encoder none` (in a project, model.encoder = "none")',
            console='model.encoder = "none"',
        )
        raise InputError(
            f"The encoder {name} cannot be had: {cause_of(error)}. Name a folder with {TOKENIZER} and model.onnx, "
            f"or keep to lexical features with {how}."
        ) from error


def _read_inner_layers(graph: onnx.GraphProto, whole: bool) -> int:
    """Make the graph give its attention, its middle layer and its last but one, which suit relations best.

    A graph whose nodes are not named by layer gives its first output in place of the two layers.

    :param whole: whether the last layer is to follow them. If not, it is cut off.
    :return: how many of the first outputs are those inner layers.
    """
    ends = {int(found[1]): n for n, node in enumerate(graph.node) if (found := LAYER.search(node.output[0]))}
    names = [graph.output[0].name]
    if len(ends) > 2:
        middle, late = ends[len(ends) // 2 - 1], ends[len(ends) - 2]
        names = [graph.node[middle].output[0], graph.node[late].output[0], *names[:whole]]
        if not whole:
            del graph.node[late + 1 :]
    inner = min(len(names), 2)
    names += [node.output[0] for node in graph.node if node.op_type == "Softmax"]
    del graph.output[:]
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    return inner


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
