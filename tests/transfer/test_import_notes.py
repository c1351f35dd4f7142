"""Markdown notes, the agents' own memory folders, and finding what a machine has."""

import json
import re
import time

import click
import pytest
from click.testing import CliRunner
from import_samples import load, memories, sample, titled, write
from support import make_repo

from eunoe.cli import setup
from eunoe.system import clock


def slug(path):
    return re.sub(r"[^A-Za-z0-9]", "-", str(path))


def test_a_folder_of_notes_keeps_titles_labels_and_links(here, tmp_path):
    notes = {
        "Tea.md": "No front matter. `[[ -f x ]]` ![[cup.png]] [[Nowhere]]",
        "sub/b.MD": "\ufeff---\r\nTitle: 007\r\ntags: a, b\r\ntype: ADR\r\ndate: 1 March 2026\r\n"
        "mood: calm\r\n---\r\nSee [[tea|it]].",
        "c.md": '# Heading\n\n- supersedes [[sub/b#part]]\n- "goes with" [[Tea]] (mornings)',
        "d.md": "---\ntitle: Deploys: use the script\ncreated: 01/02/2026\nscoped: [[Tea]]\n---\nText",
        "e.md": "---\n[broken\n---\nText",
        "empty.md": "\n",
        ".obsidian/x.md": "Hidden",
        "node_modules/x/README.md": "Installed",
    }
    for name, text in notes.items():
        write(tmp_path / "notes" / name, text)
    (tmp_path / "notes/latin.md").write_bytes(b"caf\xe9")
    (tmp_path / "notes/link.md").symlink_to(write(tmp_path / "outside.md", "Private"))
    done = load(here, tmp_path / "notes")
    assert [each.title for each in memories(here)] == ["Tea", "Heading", "Deploys: use the script", "e", "007"]
    note = titled(here, "007")
    assert (note.content, note.type, note.source_id) == ("See [[tea|it]].\n\nTags: a, b", "architecture", "sub/b.MD")
    assert (clock.iso(note.created_at), note.superseded_by) == ("2026-03-01T00:00:00Z", 2)
    assert here.db.run("SELECT from_id, to_id, reason FROM relations WHERE verdict = 'related' ORDER BY 1") == [
        (2, 1, "goes with"),
        (5, 1, None),
    ]
    assert here.db.run("SELECT from_id, to_id FROM relations WHERE verdict = 'scoped'") == [(3, 1)]
    assert [each.examples for each in done.left_out] == [["link.md"], ["empty.md"], ["latin.md"], ["Tea.md"]]
    assert [each.examples for each in done.adjusted] == [["d.md (01/02/2026)"], ["e.md"]]
    assert (done.unread, titled(here, "e").content) == (["front matter.mood"], notes["e.md"])


@pytest.mark.parametrize(
    "code", ["```\n[[ -f x ]]\n```", "~~~\n[[ -f x ]]\n~~~", "> [!tip]\n> ```sh\n> [[ -f x ]]\n> ```", "``[[ -f x ]]``"]
)
def test_brackets_in_code_are_no_link(here, tmp_path, code):
    write(tmp_path / "notes/a.md", f"{code}\n\n> See [[b]].")
    write(tmp_path / "notes/b.md", "Text")
    done = load(here, tmp_path / "notes")
    assert (done.relations, done.left_out) == (1, [])


@pytest.mark.parametrize("front", ["a: " + "[" * 9000, "a: &a [x, x]\ntopic: [*a, b]", "a: !!python/name:os.system"])
def test_odd_front_matter_never_costs_the_note(here, tmp_path, front):
    load(here, write(tmp_path / "a.md", f"---\n{front}\n---\nText"))
    assert memories(here)[0].content.endswith("Text")


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="needs TZ")
def test_basic_memory_has_projects_and_local_times(eunoe, user_home, tmp_path):
    write(
        tmp_path / "a/n.md", "---\ntitle: Coffee\ntype: note\npermalink: n\ncreated: 2026-03-01 12:00\n---\n- [tip] Hot"
    )
    write(tmp_path / "b/n.md", "---\npermalink: n\n---\n# Not its title\n")
    projects = {"main": str(tmp_path / "a"), "shop": {"path": str(tmp_path / "b")}}
    write(user_home / ".basic-memory/config.json", {"projects": projects})
    assert eunoe.at(TZ="XXX-2").json("import", user_home / ".basic-memory")["format"] == "basic-memory"
    first, second = (eunoe.json("show", id) for id in (1, 2))
    assert (first["scope"], first["created_at"]) == ("global", "2026-03-01T10:00:00Z")
    assert (second["title"], second["project"]) == ("n", "shop")
    assert eunoe.json("import", tmp_path / "b")["already_there"] == 1


def test_claude_codes_folders_go_to_their_projects(here, user_home, tmp_path):
    fact = (
        "---\nname: no-mocks\ndescription: Tests: use a real database\nmetadata:\n  type: feedback\n---\nSee [[ports]]."
    )
    repository = make_repo(tmp_path / "my_code/billing-api.v2")
    memory = user_home / ".claude/projects" / slug(repository) / "memory"
    write(memory / "a.md", fact)
    write(memory / "b.md", "---\nname: ports\ntype: reference\n---\n8443")
    write(memory / "MEMORY.md", "# Index\n- [No mocks](a.md) — a hook\n## Facts\n- [Ports](b.md)\n## Build\n- Use pnpm")
    write(user_home / ".claude/projects/-gone-web-app/memory/a.md", fact)
    write(user_home / ".claude/projects/-gone-web-app/1.jsonl", {"cwd": "/gone/web-app"})
    write(user_home / ".claude/CLAUDE.md", "Instructions, which are no memory.")
    done = load(here, user_home / ".claude")
    assert [(each.project, each.title, each.type) for each in memories(here)] == [
        ("web-app", "Tests: use a real database", "preference"),
        ("billing-api.v2", "Build", "discovery"),
        ("billing-api.v2", "Tests: use a real database", "preference"),
        ("billing-api.v2", "ports", "discovery"),
    ]
    assert [(each.name, each.joined) for each in done.projects] == [("billing-api.v2", True), ("web-app", False)]
    assert (done.format, here.db.run("SELECT from_id, to_id FROM relations")) == ("Claude Code", [(3, 4)])
    assert [load(here, path).already_there for path in (memory, memory / "b.md")] == [3, 1]


COPILOT = ".config/Code/User/{}/GitHub.copilot-chat/memory-tool/memories"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {".codex/memories/MEMORY.md": "# Task\ncwd=SHOP; reuse\n## Step\nx\n# Task two\ny"},
            {("Task", "shop"), ("Task two", None)},
        ),
        ({".codex/memories/rollout_summaries/1.md": "cwd: SHOP\n"}, {("cwd: SHOP", "shop")}),
        (
            {".gemini/tmp/x/memory/MEMORY.md": "- One\n- Two", ".gemini/projects.json": '{"projects": {"SHOP": "x"}}'},
            {("One", "shop"), ("Two", "shop")},
        ),
        ({".gemini/GEMINI.md": "- An order\n## Gemini Added Memories\n- A fact"}, {("A fact", None)}),
        ({".qwen/memories/a.md": "# A\nx", ".qwen/projects/SLUG/memory/b.md": "x"}, {("A", None), ("b", "shop")}),
        ({".zcode/cli/memories/projects/shop-1a2b/memory/a.md": "x"}, {("a", "shop")}),
        ({COPILOT.format("globalStorage") + "/a.md": "x"}, {("a", None)}),
        (
            {
                COPILOT.format("workspaceStorage/9f") + "/repo/a.md": "x",
                ".config/Code/User/workspaceStorage/9f/workspace.json": '{"folder": "file://SHOP"}',
            },
            {("a", "shop")},
        ),
    ],
)
def test_each_hosts_memory_is_found_and_read(here, eunoe, shop, user_home, files, expected):
    for name, text in files.items():
        write(user_home / name.replace("SLUG", slug(shop)), text.replace("SHOP", str(shop)))
    (found,) = eunoe.json("import")["stores"]
    assert (found["new"], memories(here)) == (len(expected), [])
    load(here, found["path"])
    assert {(each.title.replace(str(shop), "SHOP"), each.project) for each in memories(here)} == expected


@pytest.fixture
def lived_in(user_home, tmp_path):
    """A machine with Engram and the MCP memory server, both still connected."""
    sample("engram", tmp_path)[0].rename(user_home / ".engram")
    graph = {"command": "npx", "args": ["@modelcontextprotocol/server-memory"]}
    graph["env"] = {"MEMORY_FILE_PATH": str(sample("server-memory", tmp_path)[0] / "memory.jsonl")}
    innocent = {"command": "/home/engram/bin/other"}
    write(user_home / ".claude.json", "// mine\n" + json.dumps({"mcpServers": {"graph": graph, "other": innocent}}))
    write(user_home / ".claude/settings.json", {"enabledPlugins": {"claude-mem@thedotmack": True, "leteo@x": False}})
    write(user_home / ".codex/config.toml", '[mcp_servers.mem]\ncommand = "/usr/bin/engram"\n')
    write(user_home / ".config/opencode/plugins/engram.ts", "")


def offered(interactive, answers=""):
    command = click.Command("setup", callback=lambda: click.echo(setup.offer_import(interactive), nl=False))
    return CliRunner().invoke(command, input=answers, catch_exceptions=False).output


def test_with_no_path_stores_and_rivals_are_listed(eunoe, lived_in, user_home):
    write(user_home / ".leteo/leteo.db", "SQLite format 3\0 and then nothing")
    shown = eunoe("import")
    assert re.search(r"Engram +22 +0 +eunoe import ~/.engram/engram.db\nMCP memory server +11 ", shown)
    assert "Leteo: Cannot read leteo.db" in shown
    assert shown.partition("Once you have imported:\n")[2].splitlines() == [
        '  The MCP memory server in Claude Code: remove the server "graph" from ~/.claude.json.',
        "  claude-mem in Claude Code: run `/plugin disable claude-mem@thedotmack` there.",
        '  Engram in Codex: remove the server "mem" from ~/.codex/config.toml.',
        "  Engram in OpenCode: delete ~/.config/opencode/plugins/engram.ts.",
    ]
    assert offered(False) == shown.rstrip("\n")
    assert eunoe.json("stats")["memories"] == 0


def test_set_up_imports_only_what_it_is_told_to(eunoe, lived_in):
    shown = offered(True, "y\n\n")
    assert eunoe.json("stats")["memories"] == 22
    assert "Imported 22 memories from Engram" in shown
    assert ("engram.db" in offered(False), "memory.jsonl" in offered(False)) == (False, True)


def test_set_up_has_nothing_to_say_on_a_new_machine(eunoe, user_home):
    write(user_home / ".gemini/GEMINI.md", "- An order")
    assert offered(True) == ""
    assert "Found no other" in eunoe("import")
