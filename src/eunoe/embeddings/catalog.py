"""The embedding models that are installed on this machine. Hooks import this, so it loads none of them."""

import json
import os
from typing import NamedTuple

from eunoe.system import disk

MANIFEST = "eunoe-model.json"


class Model(NamedTuple):
    """An installed model's manifest: how to run it and how to scale its similarities."""

    name: str
    fingerprint: str  # a hash of the weights; embeddings made with another are rebuilt
    pooling: str  # "first" or "mean"
    max_tokens: int
    window: int = 0  # tokens either side that local attention sees, for the graph Eunoe builds itself
    query_prefix: str = ""
    passage_prefix: str = ""
    # similarity = scale * cosine + offset puts any model on the default one's scale, which the thresholds assume.
    scale: float = 1.0
    offset: float = 0.0


def root() -> str:
    """Return the folder that holds all installed embedding models."""
    return os.path.join(disk.cache_folder(), "models")


def folder(name: str) -> str:
    """Return the folder in which a model is, or would be, installed."""
    safe = "".join(letter if letter.isalnum() or letter in "-_." else "--" for letter in name)
    return os.path.join(root(), safe.strip(".") or "unnamed")


def find(name: str) -> Model | None:
    """Return an installed model's manifest, or None."""
    try:
        return Model(**json.loads(disk.read(os.path.join(folder(name), MANIFEST))))
    except (ValueError, TypeError):
        return None


def remove(name: str) -> bool:
    """Delete an installed model. Returns whether there was one."""
    if found := os.path.isdir(folder(name)):
        disk.remove(os.path.join(folder(name), MANIFEST))  # first, so that a half-deleted model is not found
        disk.remove_folder(folder(name))
    return found
