"""A tiny sentence encoder in ONNX form: a text is the mean of its words, and synonyms share a vector."""

import re

import numpy as np
from onnx import TensorProto, helper, numpy_helper, save_model
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from eunoe.embeddings.install import PROBES

SYNONYMS = [
    "invoice invoices bill bills factura facturas",
    "round rounded rounding redondean",
    "gateway provider pasarela",
    "slow sluggish lenta",
    "picture pictures image images thumbnails",
    "resized scaled shrunk",
    "banana bread recipe",
]
SIZE = 256


def write(folder, seed=1):
    random = np.random.default_rng(seed)
    vectors = {"[UNK]": random.normal(size=SIZE) * 0.01}
    for group in SYNONYMS:
        vectors |= dict.fromkeys(group.split(), random.normal(size=SIZE))
    # Installing calibrates an encoder on these, so they must come out as a real model's would: related, not the same.
    for pair in PROBES.items():
        shared = random.normal(size=SIZE)
        for text in pair:
            own = shared + random.normal(size=SIZE)
            vectors = dict.fromkeys(re.findall(r"[a-z]{5,}", text.lower()), own * 0.1) | vectors

    folder.mkdir()
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(vectors)}, unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["last_hidden_state"])],
        "stub",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])],
        [helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, [1, "tokens", SIZE])],
        [numpy_helper.from_array(np.array(list(vectors.values()), np.float32), "table")],
    )
    save_model(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), folder / "model.onnx"
    )
    return folder
