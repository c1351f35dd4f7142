"""No path of a coding agent reaches what the assistant keeps in confidence, and every path of the user does."""

import asyncio
import json
import os
import re
import shutil
from contextlib import closing
from pathlib import Path

import cluster
import pytest
import released
from fake_services import Call
from released import REMOTE, VERSION1
from tui_driver import tui
from web_server import serving

import eunoe as api
from eunoe.errors import EunoeError
from eunoe.hosts.said import USER
from eunoe.reflect import model_prompt
from eunoe.reflect.unread_turns import UnreadTurn

# Version 0.1.0 stored the same, so that the paths below also search its data.
HEALTH = "Ada has migraines", "Ada takes sumatriptan for migraines."
REFLECTION = "Sailing needs a course", "Ada has booked no course."
CONFIDENTIAL = re.compile("sumatriptan|has migraines|needs a course|booked no|Kyoto", re.IGNORECASE)
QUERY = "Ada takes migraines sailing course"
PROJECT = "eunoe-assistant"


@pytest.fixture(scope="module")
def homes():
    """Making the home takes seconds, so each test after the first gets a copy."""
    return {}


@pytest.fixture
def confided(request, eunoe, homes, tmp_path_factory, monkeypatch):
    """A home in which #1 is a coding memory, #2 is about the user's health and #3 is a reflection."""
    monkeypatch.setenv("EUNOE_SEMANTIC_SEARCH", "off")
    if not homes:
        rig = request.getfixturevalue("rig")
        eunoe.save("Ada takes breaks", "Ada takes breaks between deploys.", "--scope", "personal")
        rig.start()
        calls = [
            Call("mem_save", title=HEALTH[0], content=HEALTH[1], type="preference"),
            Call("edit_block", block="human", text="Ada lives in Kyoto.", reason="Ada lives in Kyoto"),
            Call("agenda_add", text="Learn to sail", kind="goal"),
        ]
        rig.exchange("I live in Kyoto, and take sumatriptan for migraines.", calls, "Noted.")
        rig.model.will("[]", actor="amygdala")
        rig.model.will(Call("save_reflection", title=REFLECTION[0], content=REFLECTION[1]), "ok", actor="dmn")
        rig.exchange("/heartbeat")
        rig.running.stop()
        eunoe("pin", 2)
        eunoe("conflicts", "relate", 2, "conflicts_with", 1)
        homes["kept"] = shutil.copytree(eunoe.home, tmp_path_factory.mktemp("confided") / "home")
    else:
        shutil.copytree(homes["kept"], eunoe.home)
    return released.in_process(eunoe)


def tool(name, **arguments):
    def call(eunoe, tools):
        try:
            return tools(name, **arguments)
        except EunoeError as error:
            return str(error)

    return pytest.param(call, id=f"{name} {' '.join(map(str, arguments.values()))}")


def command(*arguments):
    def run(eunoe, tools):
        agents = eunoe.at(CLAUDECODE="1")
        done = [released.in_process(agents).run(*arguments, *more) for more in ([], ["--json"])]
        assert not any("No such" in each.stderr or "Usage:" in each.stderr for each in done)
        return "".join(each.stdout + each.stderr for each in done)

    return pytest.param(run, id=" ".join(["eunoe", *map(str, arguments)]))


def hook(event, **fields):
    def run(eunoe, tools):
        told = released.Eunoe(eunoe.folder, eunoe.home).hook(event, **fields)
        assert "#1 " in told
        return told

    return pytest.param(run, id=event)


def the_users_preview_of_a_briefing(eunoe, tools):
    return eunoe("context", "--all-projects")


def reflection_on_a_coding_session(eunoe, tools):
    with api.open(origin="reflection") as there:
        turn = UnreadTurn._make([None] * len(UnreadTurn._fields))._replace(speaker=USER, text=QUERY, created_at=0)
        asked = model_prompt.compose(there, [turn], model_prompt.ROOM).question.text
    assert "takes breaks" in asked
    return asked


def python_in_an_agents_shell(eunoe, tools):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLAUDECODE", "1")
        with api.open() as here:
            return str(api.search(here, QUERY))


def http(eunoe, tools):
    call = {"name": "mem_search", "arguments": {"query": QUERY, "all_projects": True}}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    with serving(eunoe.folder, dict(os.environ)) as server:
        replies = [server.ask("/mcp", request, **headers).text, server.call("mem_search", query=QUERY).text]
        assert all("takes breaks" in reply for reply in replies)
        assert "sumatriptan" in server.ask("/memories/2").text  # the page is the user's
    return "".join(replies)


def pages_of_a_server_that_an_agent_started(eunoe, tools):
    paths = ["/", "/memories", "/memories/1", "/memories/2", "/memories?q=migraines", "/history", "/assistant"]
    with serving(eunoe.folder, os.environ | {"CLAUDECODE": "1"}) as server:
        queries = ("project=", "project=*", "project=shop")
        pages = [server.ask(f"{path}{'&' if '?' in path else '?'}{query}").text for path in paths for query in queries]
    assert "takes breaks" in "".join(pages)
    return "".join(pages)


def a_link_to_the_users_server(eunoe, tools):
    with serving(eunoe.folder, dict(os.environ)) as server:
        asked = ["serve", "--open", "--port", server.port]
        assert "code=" in server.run(*asked, BROWSER="false").stderr
        told = server.run(*asked, BROWSER="false", CLAUDECODE="1").stderr
    assert "code=" not in told
    return told


def a_terminal_ui_that_an_agent_started(eunoe, tools):
    async def look():
        async with tui() as user:
            await user.press("3")
            await user.sees("takes breaks")
            return user.screen

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLAUDECODE", "1")
        return asyncio.run(look())


def reflections_merged_into_the_project(eunoe, tools):
    eunoe("projects", "consolidate", PROJECT, "--into", "shop", "--apply")
    return tools("mem_context", project="shop") + tools("mem_search", query=QUERY, all_projects=True)


def memories_that_the_user_consolidated(eunoe, tools):
    eunoe("consolidate", 1, 2, "--title", HEALTH[0], "--content", HEALTH[1])
    return tools("mem_context") + tools("mem_search", query=QUERY)


def a_team(eunoe, tools):
    if not cluster.programs():
        pytest.skip("PostgreSQL is not installed.")
    eunoe("edit", 3, "--replace", "course", "course yet", "--project", PROJECT)
    eunoe.save("A control", "This one is shared.", "--project", PROJECT)
    with closing(cluster.Cluster()) as database:
        server = cluster.Server(database)
        try:
            url = server.ready().url
            eunoe.at(EUNOE_DATABASE_URL=database.url)("cloud", "admin", "project", "add", PROJECT)
            eunoe("cloud", "config", url, "--manual", stdin=database.add_member("ada", PROJECT))
            eunoe("cloud", "enroll", "--project", PROJECT, "--existing", "--yes")
            eunoe("cloud", "sync")
        finally:
            server.kill()
        dump = database.run("pg_dump", database.url)
    dump += "".join(bytes.fromhex(each).decode(errors="replace") for each in re.findall(r"\\x([0-9a-f]+)", dump))
    assert "This one is shared" in dump
    return dump.replace(PROJECT, "")


PATHS = [
    hook("SessionStart", source="startup"),
    hook("UserPromptSubmit", prompt="Ada takes breaks between deploys, and takes what for migraines?"),
    the_users_preview_of_a_briefing,
    tool("mem_search", query=QUERY),
    tool("mem_search", query="sailing course"),
    tool("mem_search", query=QUERY, all_projects=True),
    tool("mem_search", query=QUERY, project=PROJECT),
    tool("mem_search", query=QUERY, project="unknown"),
    tool("mem_search", query=QUERY, scope="personal"),
    *(tool("mem_get_observation", id=id, include_history=True) for id in (1, 2, 3)),
    *(tool("mem_timeline", observation_id=id) for id in (1, 2, 3)),
    tool("mem_save", title="Ada and migraines", content="Ada takes something for migraines.", scope="personal"),
    tool("mem_update", id=2, scope="global"),
    tool("mem_compare", memory_id_a=1, memory_id_b=2, relation="related"),
    tool("mem_judge", judgment_id=1, relation="related"),
    tool("mem_context", all_projects=True),
    tool("mem_context", project=PROJECT),
    tool("mem_review", action="list"),
    tool("mem_stats"),
    tool("mem_current_project"),
    tool("mem_doctor"),
    tool("mem_history", query="migraines", all_projects=True),
    tool("mem_history", turn="t1"),
    tool("mem_file", command="view", path="agents/assistant/system/human.md"),
    tool("mem_file", command="search", text="Ada lives"),
    command("search", QUERY, "--all-projects"),
    command("search", "sumatriptam"),
    command("search", "--regex", "Ada.*", "--all-projects"),
    *(command("show", id, "--versions") for id in (1, 2, 3)),
    command("timeline", 1),
    command("recent", "--all-projects"),
    command("check", "--project", PROJECT),
    command("conflicts", "list", "--all-projects", "--verdict", "conflicts_with"),
    command("forget", "Ada", "--all-projects"),
    command("projects", "list"),
    command("export", "-", "--all-projects"),
    command("export", "-", "--all-projects", "--format", "markdown"),
    command("history", "search", "migraines", "--all-projects"),
    command("history", "list", "--all-projects"),
    command("history", "show", "assistant"),
    command("files", "search", "Ada lives", "--all-projects"),
    command("files", "show", "agents/assistant/system/human.md"),
    command("files", "log", "--all-projects"),
    command("files", "diff", "--all-projects"),
    command("assistant", "share", 2),
    command("assistant", "chat"),
    python_in_an_agents_shell,
    reflection_on_a_coding_session,
    http,
    pages_of_a_server_that_an_agent_started,
    a_link_to_the_users_server,
    a_terminal_ui_that_an_agent_started,
    reflections_merged_into_the_project,
    memories_that_the_user_consolidated,
    a_team,
]


@pytest.mark.parametrize("path", PATHS)
def test_no_path_of_a_coding_agent_reaches_a_confidence(request, confided, tools, path):
    seen = path(confided, tools)
    assert seen
    assert not CONFIDENTIAL.search(seen)
    assert PROJECT in request.node.name or PROJECT not in seen
    assert confided.json("show", 2)["confidential"]


def test_the_worker_leaves_them_out_too(confided, meaning, tools, monkeypatch):
    monkeypatch.delenv("EUNOE_SEMANTIC_SEARCH")
    meaning("index")
    assert 2 in meaning.found(HEALTH[1])
    seen = tools("mem_search", query=HEALTH[1], all_projects=True) + meaning.hook("UserPromptSubmit", prompt=HEALTH[1])
    assert "takes breaks" in seen
    assert "words only" not in seen
    assert not CONFIDENTIAL.search(seen)


def test_an_agent_counts_none_and_saves_the_same_words_as_its_own(confided, tools):
    agents = released.in_process(confided.at(CLAUDECODE="1"))
    assert (agents.json("stats")["memories"], confided.json("stats")["memories"]) == (1, 3)
    assert json.loads(agents.run("status", "--json").stdout)["memories"] == 1
    assert "#4 " in tools("mem_save", title=HEALTH[0], content=HEALTH[1], scope="personal")


def test_the_user_reaches_them_even_after_a_hooks_events_were_replayed(confided):
    hooked = released.Eunoe(confided.folder, confided.home)
    with hooked.locked():
        hooked.hook("UserPromptSubmit", prompt="remember this: gift cards never expire")
    exported = confided("export", "-", "--all-projects")
    assert all(text in exported for text in (*HEALTH, *REFLECTION, "gift cards"))
    assert set(confided.found(QUERY, "--all-projects")) >= {2, 3}
    assert "eunoe assistant share 2" in confided("show", 2)
    backup = Path(confided.json("backup")["path"])
    assert REFLECTION[1].encode() in backup.read_bytes()
    confided("delete", 3, "--hard", "--yes", "--project", PROJECT)
    assert not confided.files_holding(REFLECTION[1])


def test_sharing_shows_the_present_text_and_can_be_undone(confided, tools):
    confided("edit", 2, "--content", "Ada needs a dark theme.")
    assert "Coding agents now see #2" in confided("assistant", "share", 2)
    assert "dark theme" in tools("mem_context")
    assert "sumatriptan" not in tools("mem_get_observation", id=2, include_history=True)
    assert "sumatriptan" not in confided.at(CLAUDECODE="1")("export", "-", "--all-projects")
    assert "already see it" in confided.refused("assistant", "share", 2)
    confided("edit", 2, "--scope", "personal")
    assert "dark theme" not in tools("mem_context")
    confided("assistant", "share", 3)
    assert REFLECTION[1] in tools("mem_get_observation", id=3)


def test_the_user_shares_in_the_chat_and_the_model_cannot(rig, tools):
    rig.eunoe.save("About Ada", "Ada writes Python.", "--scope", "personal")
    rig.eunoe.save("Queue", "The shop uses one queue.")
    rig.start()
    calls = [
        Call("mem_save", title=HEALTH[0], content=HEALTH[1], scope="global"),
        Call("mem_update", id=3, scope="global", type="discovery"),
        Call("mem_update", id=3, project="shop", type="discovery"),
        Call("mem_update", id=1, content=f"Ada writes Python. {HEALTH[1]}"),
    ]
    assert "/confirm_" in rig.exchange("I get migraines", calls, "Noted.")[-2]
    assert not CONFIDENTIAL.search(tools("mem_search", query=QUERY, all_projects=True))
    assert rig.exchange("/share")[0].startswith("Give a memory's number")
    assert rig.exchange("/share #3")[0].startswith("Coding agents now see #3")
    assert "sumatriptan" in tools("mem_search", query=QUERY)


def as_it_was_left(eunoe, folder):
    shutil.copytree(folder / "laptop/.eunoe", eunoe.home)


def by_sync(eunoe, folder):
    eunoe("sync", "init", REMOTE, "--history", "--manual", "--yes")


def from_an_export(eunoe, folder):
    eunoe("import", VERSION1 / "export.json")


def from_a_backup(eunoe, folder):
    eunoe("backup", "restore", released.unpack_backup(folder))


def from_notes(name):
    def arrive(eunoe, folder):
        released.machine(folder / "laptop")("export", folder / name, "--all-projects")
        eunoe("import", folder / name)

    return pytest.param(arrive, id=name)


@pytest.mark.slow
@pytest.mark.parametrize(
    "arrive",
    [as_it_was_left, by_sync, from_an_export, from_a_backup, *map(from_notes, ("notes.md", "vault", "graph.jsonl"))],
)
def test_what_version_one_saved_is_confidential_however_it_arrives(tmp_path, arrive):
    released.unpack(folder := tmp_path / "ada", "homes", "remote")
    shutil.copytree(folder / "laptop/shop", folder / "new/shop")
    shutil.copy(folder / "laptop/.gitconfig", folder / "new")
    user = released.machine(folder / "new").at(EUNOE_SEMANTIC_SEARCH="off")
    arrive(user, folder)
    listing = ["recent", "--all-projects", "-n", 1000]
    assert all(title in user(*listing) for title in (HEALTH[0], REFLECTION[0], "walnuts"))
    agent = user.at(CLAUDECODE="1")
    seen = agent(*listing) + agent("history", "search", "migraines", "--all-projects") + user.hook("SessionStart")
    assert "The shop closes in August" in seen  # which the assistant saved for that project
    assert not CONFIDENTIAL.search(seen)
    assert "walnuts" not in seen
