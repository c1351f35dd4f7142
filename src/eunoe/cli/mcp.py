"""`eunoe mcp`: serve the tools to a host."""

import os

import click

from eunoe.memories import projects
from eunoe.system import disk
from eunoe.tools import dispatch, table


@click.command()
@click.option(
    "--tools", default="core", metavar="PROFILE|NAME,...", help="core (the default), agent, code, admin, all, or names."
)
@click.option("--project", metavar="NAME", help="Serve this project instead of the current folder's.")
@click.option("--repo", metavar="DIR", help="The folder that the code tools read, instead of the current project's.")
@click.option("--workspace", metavar="DIR", help="The folder that the editor has open. Ignored if there is none such.")
def mcp_command(tools: str, project: str | None, repo: str | None, workspace: str | None) -> None:
    """Serve the memory tools over MCP, on standard input and output."""
    chosen = table.select(tools)
    project = project and projects.clean_name(project)
    caller = dispatch.Caller(disk.locate_home(), os.getcwd(), project, repo, workspace=workspace)
    from eunoe.tools import mcp  # slow to load, so a mistake in the options is reported first

    mcp.serve(caller, chosen)
