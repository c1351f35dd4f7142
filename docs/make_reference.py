"""Write reference.md from the commands, tools and settings themselves. A test fails while it is out of date.

python docs/make_reference.py
"""

import json
from pathlib import Path

import click

from eunoe import settings
from eunoe.cli.app import COMMANDS, program
from eunoe.tools.table import TOOLS

PAGE = Path(__file__).with_name("reference.md")
VARIABLES = {
    "EUNOE_HOME": "Where the store is; `~/.eunoe` by default",
    "EUNOE_<SETTING>": "Overrides a setting, as in `EUNOE_SEMANTIC_SEARCH=off`",
    "EUNOE_PROJECT": "[The project](projects.md), whatever the folder",
    "EUNOE_OFF": "[Switches Eunoe off](projects.md) for what is started with it",
    "EUNOE_AGENT": "The agent whose [memory files](files.md) a session gets",
    "EUNOE_LLM_API_KEY": "[A key](models.md#keys) that only Eunoe uses",
    "EUNOE_TEAM_TOKEN": "The token for an unattended [`eunoe cloud config`](team.md)",
    "EUNOE_DATABASE_URL": "[The team server](team-server.md)'s PostgreSQL",
    "EUNOE_ASSISTANT_<NAME>": "[The assistant](assistant.md)'s own settings",
    "EUNOE_AS_MODEL": "Set by Eunoe for a `claude` or `codex` that it runs as a model, so that no hook fires there",
}


def commands(group, names, path="eunoe"):
    for name in names:
        command = group.get_command(None, name)
        is_group = isinstance(command, click.Group)
        if not is_group or command.invoke_without_command:
            yield f"`{path} {name}`", command.get_short_help_str(200)
        if is_group:
            yield from commands(command, command.list_commands(None), f"{path} {name}")


def table(heading, header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return f"{heading}\n\n" + "".join(f"| {' | '.join(cell.replace('|', '/') for cell in row)} |\n" for row in lines)


def text():
    tools = [(f"`{tool.name}`", tool.profile, " ".join(tool.description.split())) for tool in TOOLS]
    defaults = settings.Settings._field_defaults.items()
    chosen = [(f"`{name}`", f"`{json.dumps(default)}`", settings.HELP[name]) for name, default in defaults]
    parts = [
        "# Reference\n\n`--help` gives each command's arguments. `docs/make_reference.py` writes this page.\n",
        "## Commands\n",
        *(table(f"### {name}", ["Command", ""], commands(program, names)) for name, names in COMMANDS.items()),
        table("## Tools", ["Tool", "[Profile](tools.md)", "What the agent reads"], tools),
        table("## Settings", ["[Setting](settings.md)", "Default", ""], chosen),
        table("## Variables", ["Variable", ""], [(f"`{name}`", use) for name, use in VARIABLES.items()]),
    ]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(text(), encoding="utf-8", newline="\n")
