"""Turning text into embeddings (unit vectors) with an installed ONNX model."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import tokenizers
from numpy.typing import NDArray

from eunoe.embeddings.catalog import Model

Vector = NDArray[np.float32]


def bfloat16_to_float32(bfloat16: NDArray[np.uint16]) -> NDArray[np.float32]:
    """Convert raw bfloat16 values, each the top half of a float32."""
    return (bfloat16.astype(np.uint32) << 16).view(np.float32)


def load_runtime() -> Any:
    """Import ONNX Runtime with its telemetry off. Nothing else may import it."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # only this variable stops the event that is sent on import
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def _open_session(path: Path) -> Any:
    onnxruntime = load_runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # it would keep a plan for every input length
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


class Encoder:
    """A loaded embedding model. It is thread-safe: each call uses one core, and releases the GIL while it runs."""

    def __init__(self, model: Model, folder: Path) -> None:
        self.model = model
        tokenizers.set_max_threads(1)
        self._tokenizer = tokenizers.Tokenizer.from_file(folder / "tokenizer.json").compile()
        self._truncation = tokenizers.Truncation(model.max_tokens)
        self._session = _open_session(folder / "model.onnx")
        self._inputs = [each.name for each in self._session.get_inputs()]
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        if model.window:
            # Rows are read as they are needed: mapped, the whole table would come to count as the worker's memory.
            self._tokens = folder / "tokens.npy"
            table = np.load(self._tokens, mmap_mode="r")
            self._first_row, self._row_bytes = table.offset, table.strides[0]
            distance = np.abs(np.subtract.outer(np.arange(model.max_tokens), np.arange(model.max_tokens)))
            self._window = np.where(distance <= model.window, 0, -1e4).astype(np.float32)

    def query(self, text: str) -> Vector:
        return self._encode(self.model.query_prefix + text)

    def passage(self, text: str) -> Vector:
        return self._encode(self.model.passage_prefix + text)

    def _encode(self, text: str) -> Vector:
        encoding = self._tokenizer.encode(text, encode_special_tokens=True, padding=None, truncation=self._truncation)
        ids = np.array([encoding.ids or [0]], np.int64)
        feed: dict[str, np.ndarray]
        if self.model.window:
            length = ids.shape[1]
            feed = {"vectors": self._token_vectors(encoding.ids), "window": self._window[None, None, :length, :length]}
        else:
            known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            feed = {name: known[name] for name in self._inputs}
        states = np.atleast_2d(self._session.run([self._output], feed)[0][0]).astype(np.float32)
        pooled = states[0] if self.model.pooling == "first" else states.mean(axis=0)
        vector: Vector = pooled / max(float(np.linalg.norm(pooled)), 1e-12)
        return vector

    def _token_vectors(self, ids: list[int]) -> NDArray[np.float32]:
        rows = []
        with self._tokens.open("rb", buffering=0) as table:
            for id in ids:
                table.seek(self._first_row + id * self._row_bytes)
                rows.append(table.read(self._row_bytes))
        return bfloat16_to_float32(np.frombuffer(b"".join(rows), "<u2")).reshape(1, len(ids), -1)
