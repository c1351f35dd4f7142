"""The default encoder as an ONNX graph, built at install from its published weights."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper, save_model

from eunoe.models.encoder import widen

MAX_TOKENS = 512
Matrix = NDArray[np.float32]

# Plain 8-bit products are the fastest on every processor, but a few huge channels drown the others (cosine 0.96
# to the float model). Turning inputs and weights by the same Hadamard matrix spreads those channels out and
# leaves the product as it was.
_BLOCK = 32
# Without VNNI, x86 adds pairs of products in 16 bits. Weights a little under the full range keep that from clipping.
_LARGEST_WEIGHT = 90


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.turn = np.ones((1, 1), np.float32)
        while len(self.turn) < _BLOCK:
            self.turn = np.kron(self.turn, np.array([[1, 1], [1, -1]], np.float32) / np.float32(2**0.5))

    def constant(self, array: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(array), f"c{len(self.constants)}"))
        return str(self.constants[-1].name)

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def linear(self, x: str, *weights: Matrix) -> list[str]:
        """`x @ weight.T` for each weight, in 8 bits."""
        blocks = self.op("Reshape", x, self.constant(np.array([-1, _BLOCK], np.int64)))
        turned = self.op("MatMul", blocks, self.constant(self.turn))
        turned = self.op("Reshape", turned, self.constant(np.array([1, -1, weights[0].shape[1]], np.int64)))
        # One scale serves all tokens, so bring them to one length first.
        length = self.op("ReduceL2", turned, axes=[-1])
        unit = self.op("Div", turned, length)
        results = []
        for weight in weights:
            rows = (weight.reshape(-1, _BLOCK) @ self.turn).reshape(weight.shape)
            scales = np.maximum(np.abs(rows).max(axis=1), 1e-12) / _LARGEST_WEIGHT
            operands = self.constant(np.rint(rows.T / scales).astype(np.int8)), self.constant(scales)
            product = self.op("DynamicQuantizeMatMul", unit, *operands, domain="com.microsoft")
            results.append(self.op("Mul", product, length))
        return results

    def first(self, x: str, axis: int) -> str:
        return self.op("Slice", x, *(self.constant(np.array([n], np.int64)) for n in (0, 1, axis)))


def build_modernbert(source: Path, target: Path) -> int:
    """Write `model.onnx` and `tokens.npy`, the token vectors that it is fed. Returns the local attention window."""
    config = json.loads((source / "config.json").read_text(encoding="utf-8"))
    tensors = _read_bfloat16(source / "model.safetensors")
    np.save(target / "tokens.npy", tensors["embeddings.tok_embeddings.weight"])
    size, heads, layers = config["hidden_size"], config["num_attention_heads"], config["num_hidden_layers"]
    graph = _Graph()
    by_head = {"domain": "com.microsoft", "num_heads": heads}

    def weight(name: str) -> Matrix:
        return widen(tensors[f"{name}.weight"])

    def norm(x: str, name: str) -> str:
        return graph.op("LayerNormalization", x, graph.constant(weight(name)), epsilon=config["norm_eps"])

    def rotary(base: float) -> tuple[str, str]:
        angles = np.outer(np.arange(MAX_TOKENS), base ** -(np.arange(0, size // heads, 2) / (size // heads)))
        return graph.constant(np.cos(angles).astype(np.float32)), graph.constant(np.sin(angles).astype(np.float32))

    start = graph.constant(np.zeros(1, np.int64))
    tables = {True: rotary(config["local_rope_theta"]), False: rotary(config["global_rope_theta"])}
    x, window = norm("vectors", "embeddings.norm"), "window"
    for n in range(layers):
        name, local = f"layers.{n}", n % config["global_attn_every_n_layers"] != 0
        normed = norm(x, f"{name}.attn_norm") if n else x
        query, key, value = graph.linear(normed, *np.split(weight(f"{name}.attn.Wqkv"), 3))
        if n == layers - 1:  # only the first token leaves the last layer
            x, query, window = graph.first(x, 1), graph.first(query, 1), graph.first(window, 2)
        query, key = (graph.op("RotaryEmbedding", part, start, *tables[local], **by_head) for part in (query, key))
        attended = graph.op("MultiHeadAttention", query, key, value, *(["", "", window] if local else []), **by_head)
        x = graph.op("Add", x, *graph.linear(attended, weight(f"{name}.attn.Wo")))
        up, gate = graph.linear(norm(x, f"{name}.mlp_norm"), *np.split(weight(f"{name}.mlp.Wi"), 2))
        gated = graph.op("Mul", graph.op("Mul", up, graph.op("Sigmoid", up)), gate)
        x = graph.op("Add", x, *graph.linear(gated, weight(f"{name}.mlp.Wo")))

    inputs = [
        helper.make_tensor_value_info("vectors", TensorProto.FLOAT, [1, "tokens", size]),
        helper.make_tensor_value_info("window", TensorProto.FLOAT, [1, 1, "tokens", "tokens"]),
    ]
    outputs = [helper.make_tensor_value_info(norm(x, "final_norm"), TensorProto.FLOAT, None)]
    whole = helper.make_graph(graph.nodes, "encoder", inputs, outputs, graph.constants)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    save_model(helper.make_model(whole, opset_imports=opsets, ir_version=9), target / "model.onnx")
    return int(config["local_attention"]) // 2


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
