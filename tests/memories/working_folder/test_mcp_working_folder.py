"""An MCP server finds the agent's project from what the host tells it and from hook sessions, or else asks."""

import json
import os
import subprocess
from contextlib import closing, contextmanager

import anyio
import mcp_types
import pytest
from folder_samples import ASKS, FACT, projects, touching
from mcp import Client, StdioServerParameters
from support import listed, make_repo, write

from eunoe import Invalid
from eunoe.settings import opt_out
from eunoe.system import clock
from eunoe.tools import table
from eunoe.tools.dispatch import Caller


@contextmanager
def server(folder, roots=None, client="Visual Studio Code", arguments=("mcp",)):
    """A real server. `roots()` gives the answer to each request for them, or None to leave it unanswered."""
    with subprocess.Popen(["eunoe", *arguments], cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def send(**message):
            process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            process.stdin.flush()

        def ask(method, **params):
            send(id="call", method=method, params=params)
            while "method" in (message := json.loads(process.stdout.readline())):
                if message["method"] == "roots/list" and (answer := roots()):
                    send(id=message["id"], **answer)
            return message["result"]

        hello = {"clientInfo": {"name": client, "version": "1"}, "capabilities": {"roots": {}} if roots else {}}
        ask("initialize", protocolVersion="2025-06-18", **hello)
        send(method="notifications/initialized")
        yield lambda name, meta=None, **given: ask("tools/call", name=name, arguments=given, _meta=meta or {})[
            "content"
        ][0]["text"]
        process.stdin.close()


def offering(*uris):
    return {"result": {"roots": [{"uri": uri} for uri in uris]}}


def test_a_server_in_the_home_follows_the_clients_roots_as_they_change(eunoe, clients, user_home):
    spaced = make_repo(user_home / "Ana María" / "100% shop")
    answers = [
        offering((clients / "api").as_uri()),
        offering("vscode-vfs://github/acme/x", spaced.as_uri()),
        offering(str(clients / "web")),
        offering((clients / "api").as_uri(), (clients / "web").as_uri()),
        offering(user_home.as_uri()),
        offering(),
        {"error": {"code": -32601, "message": "No"}},
        {"result": {"roots": "nonsense"}},
        None,
    ]
    with server(user_home, lambda: answers.pop(0)) as tool:
        reply = [tool("mem_save", **FACT) for _ in list(answers)]
    assert reply[:3] == ["Saved #5 in api.", "Saved #6 in 100-shop.", "Saved #7 in web."]
    assert all(ASKS in each for each in reply[3:])
    assert f"It may be: {clients / 'api'}, {clients / 'web'}." in reply[3]
    assert projects(eunoe) == {"api", "web", "100-shop"}


@pytest.mark.filterwarnings("ignore::mcp.shared.exceptions.MCPDeprecationWarning")
def test_a_client_of_the_stateless_revision_is_asked_for_its_roots_too(clients, user_home):
    async def list_roots(_):
        return mcp_types.ListRootsResult(roots=[mcp_types.Root(uri=(clients / "web").as_uri())])

    async def converse():
        start = StdioServerParameters(command="eunoe", args=["mcp"], env=dict(os.environ), cwd=user_home)
        async with Client(start, list_roots_callback=list_roots) as client:
            return client.protocol_version, (await client.call_tool("mem_save", FACT)).content[0].text

    assert anyio.run(converse) == ("2026-07-28", "Saved #5 in web.")


def test_codex_names_its_repository_in_the_call(clients):
    meta = {"x-codex-turn-metadata": {"workspaces": {str(clients / "api"): {"has_changes": True}}}}
    with server(clients.anchor, client="codex-mcp-client") as tool:
        assert tool("mem_save", meta, **FACT) == "Saved #5 in api."


def test_set_up_has_cursor_name_its_workspace_and_leaves_vs_code_able_to_start(eunoe, clients, user_home):
    eunoe("setup", "cursor", "vscode-copilot")
    arguments = json.loads((user_home / ".cursor/mcp.json").read_text())["mcpServers"]["eunoe"]["args"]
    filled = [each.replace("${workspaceFolder}", str(clients / "api")) for each in arguments[-2:]]
    with server(user_home, client="cursor-vscode", arguments=filled) as tool:
        assert tool("mem_save", **FACT) == "Saved #5 in api."
    (entry,) = user_home.rglob("User/mcp.json")
    assert "${" not in entry.read_text()


@pytest.mark.parametrize("workspace", ["${workspaceFolder}", "", ".", "~", "/no/such/folder"])
def test_a_workspace_that_was_not_filled_in_is_ignored(eunoe, call, user_home, workspace):
    assert call(eunoe.folder, "cursor", "mem_save", workspace=workspace, **FACT) == "Saved #1 in shop."
    with pytest.raises(Invalid, match=ASKS):
        call(user_home, "cursor", "mem_save", workspace=workspace, **FACT)


@pytest.mark.parametrize("variable", ["CLAUDE_PROJECT_DIR", "CURSOR_PROJECT_DIR", "WORKSPACE_FOLDER_PATHS"])
def test_a_hosts_variable_tells_unless_the_server_was_started_in_a_project(eunoe, call, clients, monkeypatch, variable):
    monkeypatch.setenv(variable, str(clients / "web"))
    assert call(clients.parent, "cursor", "mem_save", **FACT).endswith("in web.")
    assert call(eunoe.folder, "claude-code", "mem_save", **FACT).endswith("in shop.")


def test_a_command_line_stays_in_its_package_whatever_else_it_may_read(eunoe, call, hook, clients):
    (package := clients / "api" / "billing").mkdir()
    hook("PostToolUse", package, **touching(clients / "web/pay.py"))
    call(package, "claude-code", "mem_save", roots=[clients / "web", clients / "api"], **FACT)
    assert eunoe.sql("SELECT worktree, subfolder FROM memories WHERE id = 5") == [(str(clients / "api"), "billing")]


def test_the_hosts_one_live_project_tells_and_two_are_not_guessed(call, hook, clients, user_home, monkeypatch):
    write(installed := user_home / "Applications/Cursor", {"package.json": "{}"})
    hook("SessionStart", clients / "web", "of another host")
    hook("sessionStart", session="a", roots=[clients / "api"])
    hook("sessionStart", session="also a", roots=[clients / "api"])
    assert listed(call(user_home, "cursor", "mem_search", query="gateway")) == [1]
    assert call(installed, "cursor", "mem_save", **FACT).endswith("in api.")
    hook("sessionStart", session="b", roots=[clients / "web"])
    with pytest.raises(Invalid, match=ASKS):
        call(user_home, "cursor", "mem_save", **FACT)
    assert call(user_home, "cursor", "mem_save", session="b", **FACT).endswith("in web.")
    hook("sessionEnd", session="b", roots=[clients / "web"])
    assert listed(call(user_home, "cursor", "mem_search", query="gateway")) == [1]
    later = clock.now() + 31 * clock.MINUTE
    monkeypatch.setattr(clock, "now", lambda: later)
    with pytest.raises(Invalid, match=ASKS):
        call(user_home, "cursor", "mem_save", **FACT)


def test_off_holds_for_the_folder_that_is_found(eunoe, call, hook, clients, user_home):
    opt_out.set_folder(str(eunoe.home), str(clients / "web"), on=False)
    ways = [{"roots": [clients / "web"]}, {"workspace": str(clients / "web")}, {"directory": "clients/web"}]
    ways.append({"roots": [clients / "web"], "directory": str(clients / "api")})
    for way in ways:
        for name, arguments in [("mem_save", FACT | {"scope": "global"}), ("search_code", {"query": "retries"})]:
            with pytest.raises(Invalid, match="switched Eunoe off"):
                call(user_home, "cursor", name, **way, **arguments)
    hook("sessionStart", session="b", roots=[clients / "web"])
    with pytest.raises(Invalid, match="switched Eunoe off"):
        call(user_home, "cursor", "mem_search", query="gateway")
    hook("sessionStart", session="a", roots=[clients / "api"])
    with pytest.raises(Invalid, match="off in one that is open"):
        call(user_home, "cursor", "mem_save", scope="global", **FACT)
    assert call(user_home, "cursor", "mem_save", directory=str(clients / "api"), **FACT) == "Saved #5 in api."


def test_when_nothing_tells_only_what_needs_a_project_asks(eunoe, call, clients, user_home):
    edit = {"command": "create", "path": "projects/home/a", "text": "A", "description": "A", "reason": "A"}
    for name, arguments in [("mem_save", FACT), ("mem_session_summary", {"content": "Done"}), ("mem_file", edit)]:
        with pytest.raises(Invalid, match=ASKS):
            call(user_home, "cursor", name, **arguments)
    for directory, message in [(".", ASKS), ("no/such", "no folder"), ("a\0b", "not a path")]:
        with pytest.raises(Invalid, match=message):
            call(user_home, "cursor", "mem_save", directory=directory, **FACT)
    ways = {"scope": "global"}, {"scope": "personal"}, {"project": "web"}, {"directory": "~/clients/api/pay.py"}
    homes = [call(user_home, "cursor", "mem_save", **FACT, **way).split("\n")[0].split(" in ")[1] for way in ways]
    assert homes == ["global memory.", "personal memory.", "web.", "api."]
    for name, arguments in [("mem_search", {"query": "gateway"}), ("mem_context", {})]:
        reply = call(user_home, "cursor", name, **arguments)
        assert ('"directory"' in reply, 1 in listed(reply)) == (True, False)
        assert 1 in listed(call(user_home, "cursor", name, directory="clients/api", **arguments))
    assert projects(eunoe) == {"api", "web"}


def test_the_directory_of_a_session_that_the_agent_opened_holds_for_its_later_calls(eunoe, clients, user_home):
    with closing(Caller(str(eunoe.home), str(user_home))) as caller:
        caller.call(table.select("mem_session_start")[0], {"id": "day", "directory": str(clients / "web")})
        assert caller.call(table.select("mem_save")[0], FACT).text == "Saved #5 in web."
    assert eunoe.json("show", 5)["session"] == "day"


def test_the_code_tools_follow_and_read_nothing_that_is_not_open(eunoe, call, clients, user_home):
    assert "web_retries" in call(user_home, "cursor", "search_code", roots=[clients / "web"], query="retries")
    assert "api_retries" in call(clients, "codex", "search_code", directory="api", query="retries")
    for folder, directory, message in [
        (user_home, "", "No project is open"),
        (user_home, "clients/api", "No project is open"),
        (clients, "", ASKS),
        (clients / "web", "../api", "only what is open"),
    ]:
        with pytest.raises(Invalid, match=message):
            call(folder, "codex", "index_codebase", directory=directory)
    assert len(list((eunoe.home / "code").glob("*.db"))) == 2


@pytest.mark.slow
@pytest.mark.parametrize(("start", "is_listed"), [(".", True), ("clients", True), ("clients/api", False)])
def test_directory_is_listed_wherever_it_may_be_asked_for(clients, start, is_listed):
    async def tools():
        command = StdioServerParameters(command="eunoe", args=["mcp"], cwd=clients.parent / start, env={**os.environ})
        async with Client(command) as client:
            return (await client.list_tools()).tools

    listing = {tool.name for tool in anyio.run(tools) if "directory" in tool.input_schema["properties"]}
    assert listing >= {"mem_save", "mem_search", "mem_session_summary"} if is_listed else not listing
