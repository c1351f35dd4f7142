"""Converting the default model's published weights into the arrays that its ONNX graph reads."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eunoe.embeddings.encoder import bfloat16_to_float32

GRAPH = Path(__file__).with_name("modernbert.onnx")  # written by scripts/build_onnx_graph.py
FILE = "model.onnx_data"
MAX_TOKENS = 512

# Plain 8-bit products are the fastest on every processor, but a few huge channels drown the others (cosine 0.96
# to the float model). Rotating inputs and weights by the same Hadamard matrix spreads those channels out and
# leaves the product as it was.
BLOCK = 32
# Without VNNI, x86 adds pairs of products in 16 bits. Weights a little under the full range keep that from clipping.
_LARGEST_WEIGHT = 90
# Each layer's published matrices, and the parts that are stacked in them.
_PARTS = {"attn.Wqkv": ("query", "key", "value"), "attn.Wo": ("mix",), "mlp.Wi": ("up", "gate"), "mlp.Wo": ("down",)}


def prepare(source: Path, target: Path) -> int:
    """Write the default model's ONNX graph, weights and token vectors into `target`. Returns its attention window."""
    (target / "model.onnx").write_bytes(GRAPH.read_bytes())
    with (target / FILE).open("wb") as file:
        file.writelines(array.tobytes() for _, array in arrays(source))
    np.save(target / "tokens.npy", _read_bfloat16(source)["embeddings.tok_embeddings"])
    return int(configuration(source)["local_attention"]) // 2


def configuration(source: Path) -> Any:
    return json.loads((source / "config.json").read_text(encoding="utf-8"))


def arrays(source: Path) -> Iterator[tuple[str, NDArray[Any]]]:
    """Yield the default model's weights by name, quantised to 8 bits, in the order that its ONNX graph expects."""
    config, tensors = configuration(source), _read_bfloat16(source)
    rotation = np.ones((1, 1), np.float32)
    while len(rotation) < BLOCK:
        rotation = np.kron(rotation, np.array([[1, 1], [1, -1]], np.float32) / np.float32(2**0.5))
    yield "turn", rotation
    head = config["hidden_size"] // config["num_attention_heads"]
    for span in ("local", "global"):
        angles = np.outer(np.arange(MAX_TOKENS), config[f"{span}_rope_theta"] ** -(np.arange(0, head, 2) / head))
        yield f"{span}.cos", np.cos(angles).astype(np.float32)
        yield f"{span}.sin", np.sin(angles).astype(np.float32)
    yield from ((name, bfloat16_to_float32(tensors[name])) for name in sorted(tensors) if name.endswith("norm"))
    for n in range(config["num_hidden_layers"]):
        for matrix, parts in _PARTS.items():
            stacked = bfloat16_to_float32(tensors[f"layers.{n}.{matrix}"])
            for part, weight in zip(parts, np.split(stacked, len(parts)), strict=True):
                rows = (weight.reshape(-1, BLOCK) @ rotation).reshape(weight.shape)
                scales = np.maximum(np.abs(rows).max(axis=1), 1e-12) / _LARGEST_WEIGHT
                yield f"layers.{n}.{part}", np.rint(rows.T / scales).astype(np.int8)
                yield f"layers.{n}.{part}.scales", scales


def _read_bfloat16(source: Path) -> dict[str, NDArray[np.uint16]]:
    """Return the tensors of a safetensors file as raw 16-bit words, since NumPy has no bfloat16."""
    with (path := source / "model.safetensors").open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(length))
    header.pop("__metadata__", None)
    start = 8 + length
    return {
        name.removesuffix(".weight"): np.memmap(path, "<u2", "r", start + at["data_offsets"][0], tuple(at["shape"]))
        for name, at in header.items()
    }
