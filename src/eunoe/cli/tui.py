"""`eunoe tui`: the terminal UI."""

import gc
import os
import sys

import click

from eunoe.cli.common import options, output
from eunoe.errors import Invalid


@click.command(cls=output.JsonCommand)
@options.everywhere
def tui_command() -> None:
    """Search, read and correct memories in a terminal UI."""
    if output.wants_json():
        raise Invalid("The terminal UI has no JSON form. `eunoe search`, `recent`, `show` and `activity` take --json.")
    if not output.is_terminal():
        raise Invalid("The terminal UI needs a terminal. Run it in one, or use `eunoe search` or `eunoe serve --open`.")
    here = options.here()
    from eunoe.ui.tui.app import EunoeApp

    app = EunoeApp(here.home, os.getcwd(), here.project_name, all_projects=options.only().all_projects)
    sys.setswitchinterval(0.001)  # or each write to the terminal waits 5 ms for a thread that is at work
    # The rare, large garbage collections that suit a short command paused typing for up to 80 ms.
    gc.freeze()
    gc.set_threshold(2000, 5, 100)
    app.run()
    click.get_current_context().exit(app.return_code or 0)
