"""Commands for search by meaning: the model, the worker and the indexes."""

from pathlib import Path

import click

from eunoe import clock, home, settings
from eunoe.actions import reindex
from eunoe.cli import options, output
from eunoe.errors import Unavailable
from eunoe.models import catalog, client, wire
from eunoe.recall import index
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
    if not (was_there := bool(model)):
        from eunoe.models import install

        if source and not name:
            name = settings.DEFAULT_MODEL if install.holds_default(source) else source.name
        client.stop(store)  # Windows cannot replace files that the worker has open
        with output.progress() as progress:
            model = install.install(name or chosen, source, progress)
    assert model
    if model.name != chosen:
        settings.change(store, "model", model.name)
    client.record_attempt(store, None)
    done = f"{display.line(model.name)} is {'already ' * was_there}installed."
    output.answer({"name": model.name, "installed": True, "folder": catalog.folder(model.name)}, done)


@model_command.command("status")
@output.json_option
def model_status() -> None:
    """Show whether search by meaning is ready."""
    here = options.here()
    name, passages, waiting = here.settings.model, index.size(here.db), index.backlog(here.db)
    try:
        client.model_for(here.settings)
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
    client.stop(home.locate())
    removed = catalog.remove(name)
    output.answer(
        {"name": name, "removed": removed}, display.line(f"Removed {name}." if removed else f"{name} is not installed.")
    )


@click.group()
def worker_command() -> None:
    """Show or stop the background process that holds the model."""


@worker_command.command("status")
@output.json_option
def worker_status() -> None:
    """Show whether the worker is running."""
    store = home.locate()
    facts, error = client.status(store), client.attempt(store).error
    if facts:
        text = f"Running as process {facts['pid']}, started {clock.ago(facts['started_at'])}, with {facts['model']}."
        text += f" Peak memory: {facts['peak_megabytes']} MB." * bool(facts["peak_megabytes"])
    elif wire.is_running(store):
        text = "Starting."
    else:
        text = f"Not running. It could not start: {error}" if error else "Not running. It starts when it is needed."
    output.answer({"running": bool(facts), "error": error or None} | (facts or {}), display.line(text))


@worker_command.command()
@output.json_option
def stop() -> None:
    """Stop the worker. Nothing is lost, and it starts again when needed."""
    stopped = client.stop(home.locate())
    output.answer({"stopped": stopped}, "Stopped." if stopped else "It was not running.")


@click.command()
@click.option("--rebuild", is_flag=True, help="Throw the indexes away and make them again.")
@output.json_option
def index_command(rebuild: bool) -> None:
    """Bring the search indexes up to date, and wait until they are."""
    with output.progress() as progress:
        done = reindex.reindex(options.here(), progress, rebuild=rebuild)
    how = f"by words only: {display.line(done.words_only)}" if done.words_only else "by words and by meaning"
    history = f" of memories and {done.history_passages:,} of history" * bool(done.history_passages)
    output.answer(done, f"{display.count(done.passages, 'passage')}{history} can be searched, {how}.")
