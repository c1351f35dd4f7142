"""`eunoe model`: install, show and remove the embedding model."""

from pathlib import Path

import click

from eunoe import settings
from eunoe.api import embedding_model
from eunoe.cli.common import options, output
from eunoe.embeddings import catalog
from eunoe.system import disk
from eunoe.text import display

_DIR = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
_FROM_HELP = "Take the model's files from this folder instead of downloading them."


@click.group(cls=output.JsonGroup)
def model_command() -> None:
    """Install, show or remove the model for search by meaning."""


@model_command.command()
@click.argument("name", required=False)
@click.option("--from", "source", type=_DIR, help=_FROM_HELP)
def install(name: str | None, source: Path | None) -> None:
    """Download and prepare the model (220 MB, once for each user).

    NAME is another sentence encoder in ONNX form on the Hugging Face hub, or `default`. It becomes the `model`
    setting, and memories are embedded again.
    """
    with output.progress() as progress:
        name, was_there = embedding_model.install(disk.locate_home(), name, source, progress)
    done = f"{display.line(name)} is {'already ' if was_there else ''}installed."
    output.answer({"name": name, "installed": True, "folder": catalog.folder(name)}, done)


@model_command.command("status")
def model_status() -> None:
    """Show whether search by meaning is ready."""
    found = embedding_model.status(options.here())
    embedded = f"{found.passages - found.unembedded:,} of {display.count(found.passages, 'passage')} embedded"
    ready = f"{found.name} is installed.\n{embedded}."
    output.answer(found, f"Search is by words only: {found.words_only}." if found.words_only else ready)


@model_command.command()
@click.argument("name", required=False)
def remove(name: str | None) -> None:
    """Remove the model, or another one. Search goes on by words."""
    name = name or settings.load(disk.locate_home()).model
    removed = embedding_model.remove(disk.locate_home(), name)
    text = f"Removed {name}." if removed else f"{name} is not installed."
    output.answer({"name": name, "removed": removed}, display.line(text))
