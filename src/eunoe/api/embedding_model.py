"""Installing, removing and reporting on the embedding model, in step with the `model` setting and the worker."""

from pathlib import Path
from typing import NamedTuple

from eunoe import settings
from eunoe.embeddings import catalog, worker_client
from eunoe.errors import Unavailable
from eunoe.memories.workspace import Workspace
from eunoe.retrieval import index
from eunoe.system import jobs
from eunoe.system.progress import Progress


class ModelStatus(NamedTuple):
    """Whether the embedding model is installed and usable, and how many passages wait for it."""

    name: str
    installed: bool
    folder: str
    words_only: str | None  # why the model is not used
    passages: int
    unembedded: int


def install(home: str, name: str | None, source: Path | None, progress: Progress) -> tuple[str, bool]:
    """Install an embedding model if need be, and set `model` to it. Return its name, and whether it was there."""
    chosen = settings.load(home).model
    name = settings.DEFAULT_MODEL if name == "default" else name and settings.convert("model", name)
    model = None if source else catalog.find(name or chosen)
    was_there = bool(model)
    if not model:
        from eunoe.embeddings import install

        if source and not name:
            name = settings.DEFAULT_MODEL if install.is_default_model(source) else source.name
        worker_client.stop(home)  # Windows cannot replace files that the worker has open
        model = install.install(name or chosen, source, progress)
    if model.name != chosen:
        settings.change(home, "model", model.name)
    jobs.WORKER.backoff.clear(home)
    return model.name, was_there


def remove(home: str, name: str) -> bool:
    """Stop the worker and delete an embedding model. Return whether it was installed."""
    worker_client.stop(home)
    return catalog.remove(name)


def status(here: Workspace) -> ModelStatus:
    """Return whether the chosen embedding model is installed and in use, and how many passages wait for it."""
    name, words_only = here.settings.model, None
    try:
        worker_client.model_for(here.settings)
    except Unavailable as reason:
        words_only = str(reason)
    counts = index.count_passages(here.db), index.count_unembedded(here.db)
    return ModelStatus(name, bool(catalog.find(name)), catalog.folder(name), words_only, *counts)
