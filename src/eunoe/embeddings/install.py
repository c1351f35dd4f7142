"""Downloading, preparing and calibrating an embedding model. Nothing else in this package goes online."""

import hashlib
import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from eunoe.embeddings import catalog, weights
from eunoe.embeddings.catalog import Model
from eunoe.embeddings.encoder import Encoder
from eunoe.errors import Invalid, Unavailable
from eunoe.settings import DEFAULT_MODEL
from eunoe.system import disk
from eunoe.system.progress import Progress

REVISION = "d0638e6c9b1f30388df3fd3187951b547c422883"
_SHA256 = {
    "config.json": "de948b0bdc6f356afad7a84b276d8dd7e7fe10fb9add1bb5e610621c28e41ebc",
    "tokenizer.json": "4f2842d568e2724370aec203652a42ac783c7937f8347a1a2cc7506d71f1582f",
    "model.safetensors": "f3ea88b230492811046145513710e76b4cc8c2ad49e8708da0e7247e548903be",
}
_GRAPHS = ("onnx/model.onnx", "model.onnx")
_POOLING, _PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"

# What the default model gives the probes below, on average: a question with its own answer, and with the others.
_MATCHING, _UNRELATED = 0.825, 0.72
PROBES = {
    "why do uploads time out": "Large files failed because the proxy closes idle connections after 60 seconds.",
    "which package manager do we use": "The repository moved from npm to pnpm; the lock file is pnpm-lock.yaml.",
    "how are passwords stored": "Credentials are hashed with Argon2id and a salt for each user.",
    "flaky date test": "The calendar test failed near midnight because it read the local time zone.",
    "can I force push to main": "Never rewrite the history of the main branch; revert the commit instead.",
    "slow dashboard query": "The report page took nine seconds until the orders table got an index on created_at.",
    "where do translations live": "Text for each language is in locales/, one JSON file a language.",
    "app crashes at launch on Android": "The mobile build died on start-up when the minifier removed a needed class.",
    "how do we release": "Pushing a version tag makes the pipeline build, sign and publish the package.",
    "customers charged twice": "Payment webhooks can arrive more than once, so each has an idempotency key.",
    "dark mode colours": "Theme colours come from CSS variables, never from literal hex values.",
    "memory leak in the image service": "Thumbnails stayed in an unbounded cache until the process ran out of RAM.",
}


def install(name: str, source: Path | None, progress: Progress) -> Model:
    """Install an embedding model from a folder or from Hugging Face, replacing one of that name only on success."""
    disk.make_folder(catalog.root())
    with tempfile.TemporaryDirectory(prefix=".preparing-", dir=catalog.root(), ignore_cleanup_errors=True) as scratch:
        target = Path(scratch, "model")
        target.mkdir()
        source = source or _download(name, Path(scratch, "download"), progress)
        progress("Preparing", 0, 1)
        model = _prepare_default(source, target) if name == DEFAULT_MODEL else _prepare_onnx(name, source, target)
        disk.write(str(target / catalog.MANIFEST), json.dumps(model._asdict(), indent=2), durable=True)
        catalog.remove(name)
        target.rename(catalog.folder(name))
    return model


def is_default_model(folder: Path) -> bool:
    """Return whether to take a folder for the default embedding model: it has that one's config, or no ONNX file."""
    config = folder / "config.json"
    return not _find_graph(folder) or (config.is_file() and _sha256(config) == _SHA256["config.json"])


def calibrate(encoder: Encoder) -> tuple[float, float] | None:
    """Return the scale and offset that map a model's similarities onto the default's; None if it is useless."""
    questions = np.array([encoder.query(question) for question in PROBES])
    cosines = questions @ np.array([encoder.passage(answer) for answer in PROBES.values()]).T
    is_pair = np.eye(len(PROBES), dtype=bool)
    matching, unrelated = float(cosines[is_pair].mean()), float(cosines[~is_pair].mean())
    if not matching - unrelated > 0.01:
        return None
    scale = (_MATCHING - _UNRELATED) / (matching - unrelated)
    return scale, _UNRELATED - scale * unrelated


def _prepare_default(source: Path, target: Path) -> Model:
    for name, expected in _SHA256.items():
        if not (source / name).is_file():
            raise Invalid(f"{source} has no {name}. It needs {', '.join(_SHA256)} of {DEFAULT_MODEL}, or a model.onnx.")
        if _sha256(source / name) != expected:
            raise Invalid(f"{name} is not the file of {DEFAULT_MODEL} at revision {REVISION}. Fetch it again.")
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    window = weights.prepare(source, target)
    return Model(DEFAULT_MODEL, _SHA256["model.safetensors"][:16], "first", weights.MAX_TOKENS, window)


def _prepare_onnx(name: str, source: Path, target: Path) -> Model:
    if not (found := _find_graph(source)) or not (source / "tokenizer.json").is_file():
        raise Invalid(f"{name} needs a tokenizer.json, and a model.onnx or onnx/model.onnx. Name its ONNX export.")
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    for part in found.parent.glob("model.onnx*"):  # large models keep their weights in a second file
        shutil.copyfile(part, target / part.name)
    try:
        prompts = _read_json(source / _PROMPTS).get("prompts") or {}
        model = Model(
            name,
            fingerprint=_sha256(found)[:16],
            pooling="first" if _read_json(source / _POOLING).get("pooling_mode_cls_token") else "mean",
            max_tokens=min(_read_json(source / "config.json").get("max_position_embeddings", 512), weights.MAX_TOKENS),
            query_prefix=prompts.get("query", ""),
            passage_prefix=prompts.get("passage") or prompts.get("document", ""),
        )
        fitted = calibrate(Encoder(model, target))
    except Exception as error:  # the runtime and the tokenizer raise unrelated exception types
        raise Invalid(f"{name} does not run as a sentence encoder: {error!r}. Choose another.") from error
    if not fitted:
        raise Invalid(f"{name} does not tell related sentences from unrelated ones. Choose a sentence encoder.")
    return model._replace(scale=fitted[0], offset=fitted[1])


def _download(name: str, folder: Path, progress: Progress) -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    def fetch(file: str, revision: str | None = None) -> Exception | None:
        class Bar(tqdm):  # type: ignore[misc]
            def display(self, *_: object, **__: object) -> None:
                progress(f"Downloading {file}", self.n, self.total or 0)

        try:
            hf_hub_download(name, file, revision=revision, local_dir=folder, cache_dir=folder, tqdm_class=Bar)
        except Exception as error:  # the hub's client raises its own, its HTTP library's and the system's
            return error
        return None

    if name == DEFAULT_MODEL:
        failure = next(filter(None, (fetch(file, REVISION) for file in _SHA256)), None)
    elif not (failure := fetch("tokenizer.json")):
        for graph in _GRAPHS:
            if fetch(graph) is None:
                break
        for optional in ("config.json", _POOLING, _PROMPTS, "onnx/model.onnx_data"):
            fetch(optional)
    if failure:
        cause = f"Could not download {name} from huggingface.co ({type(failure).__name__})."
        fix = "Check the name and the connection, or fetch its files elsewhere and use `eunoe model install --from DIR`"
        raise Unavailable(f"{cause} {fix}. Until then, search works by words.") from failure
    return folder


def _find_graph(folder: Path) -> Path | None:
    return next((folder / name for name in _GRAPHS if (folder / name).is_file()), None)


def _read_json(path: Path) -> Any:
    return json.loads(disk.read(str(path)) or "{}")


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
