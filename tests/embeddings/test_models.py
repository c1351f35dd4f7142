"""The real encoders. Each test is skipped where its model cannot be downloaded."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from huggingface_hub import hf_hub_download

from eunoe.embeddings import catalog, install, weights
from eunoe.embeddings.encoder import Encoder, bfloat16_to_float32
from eunoe.settings import DEFAULT_MODEL

pytestmark = pytest.mark.xdist_group("models")
ROOT = Path(__file__).parents[2]


@pytest.fixture
def installed(eunoe, monkeypatch, pytestconfig):
    """Installs a model into a cache that lasts between runs."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(pytestconfig.cache.mkdir("models")))

    def prepare(name):
        done = eunoe.run("model", "install", name)
        if "Could not download" in done.stderr:
            pytest.skip(f"{name} cannot be downloaded here")
        assert done.returncode == 0, done.stderr

    yield prepare
    eunoe("worker", "stop")


def test_another_encoder_in_onnx_form_finds_and_abstains(eunoe, installed):
    installed("Xenova/all-MiniLM-L6-v2")
    eunoe("import", ROOT / "benchmarks/sample/memories.jsonl")
    eunoe("index")
    found = eunoe.json("search", "buyers received the same confirmation message twice")
    assert (found["results"][0]["source_id"], found["confident"]) == ("m5", True)
    assert not eunoe.json("search", "how to tune a guitar")["confident"]


def test_the_default_model_meets_its_marks_on_the_sample_store(installed):
    installed(DEFAULT_MODEL)
    command = [sys.executable, ROOT / "benchmarks/recall.py", ROOT / "benchmarks/sample"]
    figures = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    assert min(figures[name] for name in ("mrr", "confident_hit5", "abstained", "pairs_found")) >= 0.75
    assert max(figures[name] for name in ("hint_noise", "pairs_needless", "outdated_first")) <= 0.1


def test_the_8_bit_graph_agrees_with_the_published_weights(installed, pytestconfig, tmp_path):
    installed(DEFAULT_MODEL)
    source = pytestconfig.cache.mkdir("weights")
    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        hf_hub_download(DEFAULT_MODEL, name, revision=install.REVISION, local_dir=source, cache_dir=tmp_path)
    build = runpy.run_path(str(script := ROOT / "scripts/build_onnx_graph.py"))["build"]
    assert build(source) == onnx.load(weights.GRAPH, load_external_data=False), f"run {script}"
    model = install.install(DEFAULT_MODEL, source, lambda *_: None)
    encoder = Encoder(model, Path(catalog.folder(DEFAULT_MODEL)))
    for text in ("why do uploads time out", "连接池耗尽", " ".join(install.PROBES.values())):
        assert encoder.query(text) @ modernbert(source, encoder._tokenizer.encode(text).ids) > 0.998
    assert install.calibrate(encoder) == pytest.approx((1, 0), abs=0.05)


def modernbert(source, ids):
    """The architecture in plain floats, with nothing of the graph's."""
    raw = (source / "model.safetensors").read_bytes()
    start = 8 + int.from_bytes(raw[:8], "little")
    header, config, at = json.loads(raw[8:start]), json.loads((source / "config.json").read_text()), np.arange(len(ids))

    def weight(name, rows=slice(None)):
        entry = header[f"{name}.weight"]
        count, offset = np.prod(entry["shape"]), start + entry["data_offsets"][0]
        return bfloat16_to_float32(np.frombuffer(raw, "<u2", count, offset).reshape(entry["shape"])[rows])

    def norm(x, name):
        return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * weight(name)

    x = norm(weight("embeddings.tok_embeddings", ids), "embeddings.norm")
    for n in range(12):
        layer, local = f"layers.{n}", n % 3 != 0
        projected = (norm(x, f"{layer}.attn_norm") if n else x) @ weight(f"{layer}.attn.Wqkv").T
        q, k, v = projected.reshape(-1, 3, 12, 32).transpose(1, 2, 0, 3)
        turn = np.exp(
            1j * np.outer(at, config[f"{'local' if local else 'global'}_rope_theta"] ** (-np.arange(16) / 16))
        )
        q, k = ((part[..., :16] + 1j * part[..., 16:]) * turn for part in (q, k))
        scores = (q @ k.conj().transpose(0, 2, 1)).real / 32**0.5 - 1e9 * local * (abs(at - at[:, None]) > 64)
        attention = np.exp(scores - scores.max(-1, keepdims=True))
        mixed = (attention / attention.sum(-1, keepdims=True) @ v).transpose(1, 0, 2).reshape(-1, 384)
        x = x + mixed @ weight(f"{layer}.attn.Wo").T
        up, gate = np.split(norm(x, f"{layer}.mlp_norm") @ weight(f"{layer}.mlp.Wi").T, 2, axis=-1)
        x = x + (up / (1 + np.exp(-up)) * gate) @ weight(f"{layer}.mlp.Wo").T
    first = norm(x, "final_norm")[0]
    return first / np.linalg.norm(first)
