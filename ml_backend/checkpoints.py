"""Pretrained encoders of BERT's family as arrays, and as a graph that ONNX Runtime can run without PyTorch."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Final

import numpy as np
import onnx
import safetensors.numpy

from ml_backend.arrays import Array
from ml_backend.pretrained import WEIGHTS, find_file

FAMILY: Final = ("bert", "roberta", "xlm-roberta", "camembert")
OLD_NAMES: Final = {"gamma": "weight", "beta": "bias"}
WORDS: Final = "embeddings.word_embeddings.weight"
PLACES: Final = "embeddings.position_embeddings.weight"
SEGMENTS: Final = "embeddings.token_type_embeddings.weight"


@dataclass(frozen=True)
class Checkpoint:
    """An encoder's `arrays` under BERT's names, the first token's place being row 0, and the shape of its layers."""

    arrays: dict[str, Array]
    heads: int
    epsilon: float

    @classmethod
    def read(cls, name: str) -> Checkpoint:
        """Read a checkpoint from a folder or from huggingface.co, leaving out any head that it has."""
        config = json.loads(find_file(name, ["config.json"]).read_bytes())
        if (kind := config.get("model_type")) not in FAMILY:
            raise ValueError(f"it is a model of the type {kind}, and not one of {', '.join(FAMILY)}")
        arrays = {}
        for key, array in safetensors.numpy.load_file(find_file(name, [WEIGHTS])).items():
            module, _, leaf = key.removeprefix("bert.").removeprefix("roberta.").rpartition(".")
            if module.startswith(("embeddings.", "encoder.")):
                arrays[f"{module}.{OLD_NAMES.get(leaf, leaf)}"] = array
        if kind != "bert":  # RoBERTa counts places from after its padding token's number
            arrays[PLACES] = arrays[PLACES][config["pad_token_id"] + 1 :]
        return cls(arrays, config["num_attention_heads"], config["layer_norm_eps"])

    @property
    def layers(self) -> list[str]:
        """The start of the names of each layer's arrays, lowest first."""
        count = sum(name.endswith("intermediate.dense.bias") for name in self.arrays)
        return [f"encoder.layer.{number}" for number in range(count)]


def read_graph(name: str, file: Path) -> onnx.ModelProto:
    """Read the `file` of the encoder `name`, which is a graph or a checkpoint's arrays."""
    return as_graph(Checkpoint.read(name)) if file.name == WEIGHTS else onnx.load(file)


def as_graph(checkpoint: Checkpoint) -> onnx.ModelProto:
    """Write the forward pass for one sentence, with 8-bit weights and with nodes named by layer, as exporters do."""
    graph, arrays = _Writer(checkpoint), checkpoint.arrays
    words = graph.op("Gather", graph.constant(arrays[WORDS].astype(np.float16)), "input_ids")
    ends = graph.constant(np.array([0])), graph.op("Shape", "input_ids", start=1)
    places = graph.op("Slice", graph.constant((arrays[PLACES] + arrays[SEGMENTS][0]).astype(np.float32)), *ends)
    states = graph.normed("embeddings", graph.op("Cast", words, to=onnx.TensorProto.FLOAT), places)
    for number, layer in enumerate(checkpoint.layers):
        graph.scope = f"/layer.{number}"
        seen = graph.dense(f"{layer}.attention.output.dense", graph.attention(f"{layer}.attention.self", states))
        states = graph.normed(f"{layer}.attention.output", states, seen)
        wide = graph.op("Gelu", graph.dense(f"{layer}.intermediate.dense", states))
        states = graph.normed(f"{layer}.output", states, graph.dense(f"{layer}.output.dense", wide))
    ids = onnx.helper.make_tensor_value_info("input_ids", onnx.TensorProto.INT64, [1, "tokens"])
    whole = onnx.helper.make_graph(graph.nodes, "encoder", [ids], [onnx.ValueInfoProto(name=states)], graph.constants)
    return onnx.helper.make_model_gen_version(whole, opset_imports=[onnx.helper.make_opsetid("", 20)])


class _Writer:
    """Collects a graph's nodes and constants. Each method gives the name of the value that it adds."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint, self.scope = checkpoint, ""
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def constant(self, array: Array) -> str:
        self.constants.append(onnx.numpy_helper.from_array(array, f"constant {len(self.constants)}"))
        return str(self.constants[-1].name)

    def op(self, kind: str, *inputs: str, **attributes: object) -> str:
        return self._node(kind, inputs, 1, attributes)[0]

    def dense(self, name: str, states: str) -> str:
        weights = self.checkpoint.arrays[f"{name}.weight"].astype(np.float32).T
        steps = np.maximum(np.abs(weights).max(0), 1e-12) / 63  # 7 bits, since 8 overflow on processors without VNNI
        counts, step, zero = self._node("DynamicQuantizeLinear", (states,), 3, {})
        product = self.op("MatMulInteger", counts, self.constant((weights / steps).round().astype(np.int8)), zero)
        product = self.op("Cast", product, to=onnx.TensorProto.FLOAT)
        scaled = self.op("Mul", product, self.op("Mul", step, self.constant(steps)))
        return self.op("Add", scaled, self._array(f"{name}.bias"))

    def normed(self, name: str, states: str, change: str) -> str:
        scale, shift = self._array(f"{name}.LayerNorm.weight"), self._array(f"{name}.LayerNorm.bias")
        summed = self.op("Add", states, change)
        return self.op("LayerNormalization", summed, scale, shift, epsilon=self.checkpoint.epsilon)

    def attention(self, name: str, states: str) -> str:
        heads = self.checkpoint.heads
        by_head = self.constant(np.array([0, 0, heads, -1]))
        query, key, value = (
            self.op("Transpose", self.op("Reshape", self.dense(f"{name}.{part}", states), by_head), perm=order)
            for part, order in (("query", (0, 2, 1, 3)), ("key", (0, 2, 3, 1)), ("value", (0, 2, 1, 3)))
        )
        scale = self.constant(np.array((heads / self.checkpoint.arrays[WORDS].shape[1]) ** 0.5, np.float32))
        shares = self.op("Softmax", self.op("Mul", self.op("MatMul", query, key), scale))
        seen = self.op("Transpose", self.op("MatMul", shares, value), perm=(0, 2, 1, 3))
        return self.op("Reshape", seen, self.constant(np.array([0, 0, -1])))

    def _array(self, name: str) -> str:
        return self.constant(self.checkpoint.arrays[name].astype(np.float32))

    def _node(self, kind: str, inputs: tuple[str, ...], count: int, attributes: dict[str, object]) -> list[str]:
        outputs = [f"{self.scope}/{len(self.nodes)}_output_{number}" for number in range(count)]
        self.nodes.append(onnx.helper.make_node(kind, inputs, outputs, None, None, None, None, **attributes))
        return outputs
