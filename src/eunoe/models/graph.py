"""ONNX graphs built at install: the default encoder from its published weights, and the vector scan."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, ValueInfoProto, helper, numpy_helper, save_model

from eunoe.models.encoder import widen

# 8-bit weights in blocks of 128 keep cosine 0.999 to the float model; one scale per matrix keeps only 0.96.
_BLOCK = 128
MAX_TOKENS = 512


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def constant(self, array: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(array), f"c{len(self.constants)}"))
        return str(self.constants[-1].name)

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def linear(self, x: str, weight: NDArray[np.float32]) -> str:
        rows, columns = weight.shape
        blocks = weight.reshape(rows, -1, _BLOCK)
        scales = np.maximum(np.abs(blocks).max(axis=2), 1e-12) / 127
        packed = (np.rint(blocks / scales[..., None]) + 128).astype(np.uint8)
        shape = {"K": columns, "N": rows, "bits": 8, "block_size": _BLOCK, "accuracy_level": 4}
        operands = x, self.constant(packed), self.constant(scales.astype(np.float32))
        return self.op("MatMulNBits", *operands, domain="com.microsoft", **shape)

    def first(self, x: str, axis: int) -> str:
        return self.op("Slice", x, *(self.constant(np.array([n], np.int64)) for n in (0, 1, axis)))

    def save(self, path: Path, inputs: list[ValueInfoProto], result: str, kind: int) -> None:
        outputs = [helper.make_tensor_value_info(result, kind, None)]
        graph = helper.make_graph(self.nodes, path.stem, inputs, outputs, self.constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        save_model(helper.make_model(graph, opset_imports=opsets, ir_version=9), path)


def build_scan(path: Path) -> None:
    """Dot products of 8-bit vectors with a query. NumPy has no fast integer product."""
    graph = _Graph()
    inputs = [
        helper.make_tensor_value_info("vectors", TensorProto.INT8, ["count", "size"]),
        helper.make_tensor_value_info("query", TensorProto.INT8, ["size", 1]),
    ]
    graph.save(path, inputs, graph.op("MatMulInteger", "vectors", "query"), TensorProto.INT32)


def build_modernbert(source: Path, target: Path) -> None:
    """Write `model.onnx`, which pools the first token, and `tokens.npy`, the token vectors that it is fed."""
    config = json.loads((source / "config.json").read_text(encoding="utf-8"))
    tensors = _read_bfloat16(source / "model.safetensors")
    np.save(target / "tokens.npy", tensors["embeddings.tok_embeddings.weight"])
    size, heads, layers = config["hidden_size"], config["num_attention_heads"], config["num_hidden_layers"]
    graph = _Graph()

    def norm(x: str, name: str) -> str:
        scale = graph.constant(widen(tensors[f"{name}.weight"]))
        return graph.op("LayerNormalization", x, scale, epsilon=config["norm_eps"])

    def rotary(base: float) -> tuple[str, str]:
        angles = np.outer(np.arange(MAX_TOKENS), base ** -(np.arange(0, size // heads, 2) / (size // heads)))
        return graph.constant(np.cos(angles).astype(np.float32)), graph.constant(np.sin(angles).astype(np.float32))

    start = graph.constant(np.zeros(1, np.int64))
    tables = {True: rotary(config["local_rope_theta"]), False: rotary(config["global_rope_theta"])}
    x = norm("vectors", "embeddings.norm")
    for n in range(layers):
        name, local = f"layers.{n}", n % config["global_attn_every_n_layers"] != 0
        normed = norm(x, f"{name}.attn_norm") if n else x
        query, key, value = np.split(widen(tensors[f"{name}.attn.Wqkv.weight"]), 3)
        asking, window = normed, "window"
        if n == layers - 1:  # only the first token leaves the last layer
            x, asking, window = graph.first(x, 1), graph.first(normed, 1), graph.first(window, 2)
        q, k = (
            graph.op("RotaryEmbedding", part, start, *tables[local], domain="com.microsoft", num_heads=heads)
            for part in (graph.linear(asking, query), graph.linear(normed, key))
        )
        operands = [q, k, graph.linear(normed, value), *(["", "", window] if local else [])]
        attended = graph.op("MultiHeadAttention", *operands, domain="com.microsoft", num_heads=heads)
        x = graph.op("Add", x, graph.linear(attended, widen(tensors[f"{name}.attn.Wo.weight"])))
        normed = norm(x, f"{name}.mlp_norm")
        up, gate = (graph.linear(normed, half) for half in np.split(widen(tensors[f"{name}.mlp.Wi.weight"]), 2))
        gated = graph.op("Mul", graph.op("Mul", up, graph.op("Sigmoid", up)), gate)
        x = graph.op("Add", x, graph.linear(gated, widen(tensors[f"{name}.mlp.Wo.weight"])))
    inputs = [
        helper.make_tensor_value_info("vectors", TensorProto.FLOAT, ["batch", "tokens", size]),
        helper.make_tensor_value_info("window", TensorProto.FLOAT, [1, 1, "tokens", "tokens"]),
    ]
    graph.save(target / "model.onnx", inputs, norm(x, "final_norm"), TensorProto.FLOAT)


def _read_bfloat16(path: Path) -> dict[str, NDArray[np.uint16]]:
    """The tensors of a safetensors file as raw 16-bit words, since NumPy has no bfloat16."""
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(length))
    header.pop("__metadata__", None)
    return {
        name: np.memmap(path, "<u2", "r", 8 + length + entry["data_offsets"][0], tuple(entry["shape"]))
        for name, entry in header.items()
    }
