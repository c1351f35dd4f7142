"""Build the default encoder's ONNX graph, without its weights. Commit what it writes, so that users need no `onnx`:

.venv/bin/python scripts/build_onnx_graph.py FOLDER_OF_THE_PUBLISHED_MODEL
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

from eunoe.embeddings import weights


class _Graph:
    def __init__(self, source: Path) -> None:
        self.nodes: list[Any] = []
        self.constants: dict[str, TensorProto] = {}
        offset = 0
        for name, array in weights.arrays(source):
            kind = helper.np_dtype_to_tensor_dtype(array.dtype)
            tensor = TensorProto(name=name, dims=array.shape, data_type=kind, data_location=TensorProto.EXTERNAL)
            for key, value in {"location": weights.FILE, "offset": offset, "length": array.nbytes}.items():
                tensor.external_data.add(key=key, value=str(value))
            self.constants[name] = tensor
            offset += array.nbytes

    def integers(self, *values: int) -> str:
        name = str(values)
        self.constants[name] = numpy_helper.from_array(np.array(values, np.int64), name)
        return name

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def linear(self, x: str, layer: str, *parts: str) -> list[str]:
        """`x` times each of those matrices, in 8 bits."""
        names = [f"{layer}.{part}" for part in parts]
        turned = self.op("MatMul", self.op("Reshape", x, self.integers(-1, weights.BLOCK)), "turn")
        turned = self.op("Reshape", turned, self.integers(1, -1, self.constants[names[0]].dims[0]))
        # One scale serves all tokens, so bring them to one length first.
        length = self.op("ReduceL2", turned, axes=[-1])
        unit = self.op("Div", turned, length)
        products = (self.op("DynamicQuantizeMatMul", unit, n, f"{n}.scales", domain="com.microsoft") for n in names)
        return [self.op("Mul", product, length) for product in products]

    def first(self, x: str, axis: int) -> str:
        return self.op("Slice", x, *map(self.integers, (0, 1, axis)))


def build(source: Path) -> ModelProto:
    config, graph = weights.configuration(source), _Graph(source)
    size, layers = config["hidden_size"], config["num_hidden_layers"]
    by_head = {"domain": "com.microsoft", "num_heads": config["num_attention_heads"]}

    def norm(x: str, name: str) -> str:
        return graph.op("LayerNormalization", x, name, epsilon=config["norm_eps"])

    x, window = norm("vectors", "embeddings.norm"), "window"
    for n in range(layers):
        name, local = f"layers.{n}", n % config["global_attn_every_n_layers"] != 0
        query, key, value = graph.linear(norm(x, f"{name}.attn_norm") if n else x, name, "query", "key", "value")
        if n == layers - 1:  # only the first token leaves the last layer
            x, query, window = graph.first(x, 1), graph.first(query, 1), graph.first(window, 2)
        turns = graph.integers(0), *(f"{'local' if local else 'global'}.{table}" for table in ("cos", "sin"))
        query, key = (graph.op("RotaryEmbedding", part, *turns, **by_head) for part in (query, key))
        attended = graph.op("MultiHeadAttention", query, key, value, *(["", "", window] if local else []), **by_head)
        x = graph.op("Add", x, *graph.linear(attended, name, "mix"))
        up, gate = graph.linear(norm(x, f"{name}.mlp_norm"), name, "up", "gate")
        gated = graph.op("Mul", graph.op("Mul", up, graph.op("Sigmoid", up)), gate)
        x = graph.op("Add", x, *graph.linear(gated, name, "down"))

    inputs = [
        helper.make_tensor_value_info("vectors", TensorProto.FLOAT, [1, "tokens", size]),
        helper.make_tensor_value_info("window", TensorProto.FLOAT, [1, 1, "tokens", "tokens"]),
    ]
    outputs = [helper.make_tensor_value_info(norm(x, "final_norm"), TensorProto.FLOAT, None)]
    whole = helper.make_graph(graph.nodes, "encoder", inputs, outputs, list(graph.constants.values()))
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(whole, opset_imports=opsets, ir_version=9)


if __name__ == "__main__":
    weights.GRAPH.write_bytes(build(Path(sys.argv[1])).SerializeToString())
