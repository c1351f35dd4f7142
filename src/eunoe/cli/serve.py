"""`eunoe serve`: run the local web server."""

import os
import threading
import webbrowser
from contextlib import closing

import click

from eunoe.cli.common import output
from eunoe.errors import Unavailable
from eunoe.system import disk


@click.command(cls=output.JsonCommand)
@click.option("--port", type=click.IntRange(0, 65535), default=7437, show_default=True, help="0 takes a free one.")
@click.option("--host", default="127.0.0.1", show_default=True, metavar="ADDRESS", help="The address to listen on.")
@click.option("--allow-host", "names", multiple=True, metavar="NAME", help="Another name that clients know it by.")
@click.option("--open", "opens", is_flag=True, help="Open the page in your browser, signed in.")
@click.option("--tools", metavar="PROFILE|NAME,...", help="Serve only these. Otherwise all, and core over MCP.")
@click.option("--project", metavar="NAME", help="Serve this project instead of the current folder's.")
def serve_command(
    port: int, host: str, names: tuple[str, ...], opens: bool, tools: str | None, project: str | None
) -> None:
    """Serve the web page, the HTTP API and MCP over HTTP."""
    from eunoe.memories import projects
    from eunoe.tools import table
    from eunoe.ui.http import sockets
    from eunoe.ui.web import credentials
    from eunoe.ui.web.service import Service

    api, mcp = table.select(tools or "all"), table.select(tools or "core")
    service = Service(disk.locate_home(), os.getcwd(), project and projects.clean_name(project), api, mcp)
    address, token_file = sockets.resolve(host, port), os.path.join(service.home, credentials.FILE)
    own_keys = credentials.Credentials.load(service.home)
    with service.open() as here:
        known, by_agent = here.project and here.project.name, here.origin == "agent"

    def announce(url: str, *, is_new: bool) -> None:
        text = f"Eunoe is {'' if is_new else 'already '}at {output.bold(url)}"
        output.answer({"url": url, "token_file": token_file, "already_running": not is_new}, text)
        if is_new and by_agent:
            output.note("An agent started this server, so its pages show and save only what that agent could.")
        if opens:
            # The pages of a server that the user started show what is hidden from agents.
            _open_browser(own_keys.link(url, None if is_new else known), may_print=is_new or not by_agent)
        else:
            output.note(f"`eunoe serve --open` signs a browser in. Scripts send the token that is in {token_file}.")

    if sockets.is_serving(service.home, address):
        if not opens:
            raise Unavailable(f"Eunoe is already at {address.url}. Add --open to see it, or choose another --port.")
        announce(address.url, is_new=False)
        return
    with closing(sockets.Listener(service.home, address)) as listener:
        from eunoe.ui.web import app  # slow to load, so a mistake in the options is reported first

        if not address.is_loopback:
            warning = f"Listening on {address.ip}, beyond this machine. Nothing is encrypted, not even the token."
            click.echo(f"{output.warn('Warning:')} {warning}", err=True)
        app.run(service, own_keys, listener.socket, [host, *names], lambda: announce(listener.address.url, is_new=True))


def _open_browser(link: str, *, may_print: bool) -> None:
    def show() -> None:
        if webbrowser.open(link):
            return
        if may_print:
            output.note(f"No browser opened. This link signs one in, once, within five minutes:\n{link}")
        else:
            output.note("No browser opened. The user gets a link by running this in a terminal of their own.")

    threading.Thread(target=show).start()  # some browsers' commands return only when the page has been served
