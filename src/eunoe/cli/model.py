"""`eunoe model`: install, show and remove the embedding model."""

from pathlib import Path

import click

from eunoe import settings
from eunoe.cli.common import options, output
from eunoe.embeddings import catalog, worker_client
from eunoe.errors import Unavailable
from eunoe.retrieval import index
from eunoe.system import home, jobs
from eunoe.text import display


@click.group()
def model_command() -> None:
    """Install, show or remove the model for search by meaning."""


@model_command.command()
@click.argument("name", required=False)
@click.option(
    "--from",
    "source",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="Take the model's files from this folder instead of downloading them.",
)
@output.json_option
def install(name: str | None, source: Path | None) -> None:
    """Download and prepare the model (220 MB, once for each user).

    NAME is another sentence encoder in ONNX form on the Hugging Face hub, or `default`. It becomes the `model`
    setting, and memories are embedded again.
    """
    store = home.locate()
    chosen = settings.load(store).model
    name = settings.DEFAULT_MODEL if name == "default" else name and settings.convert("model", name)
    model = None if source else catalog.find(name or chosen)
    was_there = bool(model)
    if not model:
        from eunoe.embeddings import install

        if source and not name:
            name = settings.DEFAULT_MODEL if install.is_default_model(source) else source.name
        worker_client.stop(store)  # Windows cannot replace files that the worker has open
        with output.progress() as progress:
            model = install.install(name or chosen, source, progress)
    if model.name != chosen:
        settings.change(store, "model", model.name)
    jobs.WORKER.backoff.clear(store)
    done = f"{display.line(model.name)} is {'already ' if was_there else ''}installed."
    output.answer({"name": model.name, "installed": True, "folder": catalog.folder(model.name)}, done)


@model_command.command("status")
@output.json_option
def model_status() -> None:
    """Show whether search by meaning is ready."""
    here = options.here()
    name, passages, waiting = here.settings.model, index.count_passages(here.db), index.count_unembedded(here.db)
    try:
        worker_client.model_for(here.settings)
        words_only = None
        text = f"{name} is installed.\n{passages - waiting:,} of {display.count(passages, 'passage')} embedded."
    except Unavailable as reason:
        words_only, text = str(reason), f"Search is by words only: {reason}."
    facts = {"name": name, "installed": bool(catalog.find(name)), "folder": catalog.folder(name)}
    output.answer(facts | {"words_only": words_only, "passages": passages, "unembedded": waiting}, text)


@model_command.command()
@click.argument("name", required=False)
@output.json_option
def remove(name: str | None) -> None:
    """Remove the model, or another one. Search goes on by words."""
    name = name or settings.load(home.locate()).model
    worker_client.stop(home.locate())
    removed = catalog.remove(name)
    text = f"Removed {name}." if removed else f"{name} is not installed."
    output.answer({"name": name, "removed": removed}, display.line(text))
