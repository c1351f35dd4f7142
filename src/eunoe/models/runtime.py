"""The one place that loads ONNX Runtime."""

import os
from pathlib import Path
from typing import Any


def load() -> Any:
    # Official builds send usage events by default, and only this variable stops the first one.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def session(path: Path, threads: int = 1) -> Any:
    onnxruntime = load()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # it would keep a plan for every input length
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
