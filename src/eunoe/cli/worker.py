"""`eunoe worker`: show or stop the background process."""

import click

from eunoe.cli.common import output
from eunoe.embeddings import worker_client
from eunoe.system import clock, disk, jobs, worker_protocol
from eunoe.text import display


@click.group(cls=output.JsonGroup)
def worker_command() -> None:
    """Show or stop the background process that holds the model."""


@worker_command.command("status")
def worker_status() -> None:
    """Show whether the worker is running."""
    home = disk.locate_home()
    facts, error = worker_client.status(home), jobs.WORKER.backoff.cause(home)
    if facts:
        text = f"Running as process {facts['pid']}, started {clock.ago(facts['started_at'])}, with {facts['model']}."
        if facts["peak_megabytes"]:
            text += f" Peak memory: {facts['peak_megabytes']} MB."
    elif worker_protocol.is_running(home):
        text = "Starting."
    else:
        text = f"Not running. It could not start: {error}" if error else "Not running. It starts when it is needed."
    output.answer({"running": bool(facts), "error": error or None} | (facts or {}), display.line(text))


@worker_command.command()
def stop() -> None:
    """Stop the worker. Nothing is lost, and it starts again when needed."""
    stopped = worker_client.stop(disk.locate_home())
    output.answer({"stopped": stopped}, "Stopped." if stopped else "It was not running.")
