import errno
import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from lived_in import THEIR_HOOK, furnish, snapshot, write

from eunoe.hosts import calls
from eunoe.hosts.catalog import HOSTS, Hooks
from eunoe.hosts.dialects import DIALECTS
from eunoe.setup import files, launch, layout, plugins
from eunoe.setup.launch import Launch

REPOSITORY = Path(__file__).parents[2]
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs sh, links and modes")


def load(path):
    return json.loads(path.read_text("utf-8"))


def changes(answer):
    return [change for host in answer["hosts"] for change in host["changes"]]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_lived_in_config_gets_its_bytes_back(cli, host, user_home, newline):
    theirs = {path: path.read_bytes() for path in furnish(host, newline)}
    before = snapshot(user_home)
    planned = changes(cli.json("setup", host.name, "--dry-run"))
    assert snapshot(user_home) == before
    assert not (user_home / ".eunoe").exists()

    made = changes(cli.json("setup", host.name))
    assert [change["path"] for change in made] == [change["path"] for change in planned]
    for path, old in theirs.items():
        new = path.read_bytes()
        assert b"eunoe" in new
        assert new.count(b"\r\n") == (new.count(b"\n") if newline == "\r\n" else 0)
        remaining = iter(new)
        assert all(byte in remaining for byte in old), "only additions"

    connected = snapshot(user_home)
    assert changes(cli.json("setup", host.name)) == []
    assert snapshot(user_home) == connected
    cli("setup", host.name, "--uninstall")
    assert snapshot(user_home) == before


def test_all_hosts_come_and_go_without_a_trace(cli, user_home):
    write(user_home / ".pi/agent/mcp.json", "")
    write(user_home / ".cursor/mcp.json", "\ufeff{ }")
    (user_home / ".codex").mkdir()
    before = snapshot(user_home)
    cli("setup", *HOSTS)
    assert {host["state"] for host in cli.json("setup", "--status")["hosts"]} == {"connected"}
    cli("setup", "--uninstall", "--yes")
    assert snapshot(user_home) == before
    assert not list((user_home / ".eunoe").iterdir())


def test_claude_code_gets_tools_permissions_hooks_instructions_and_commands(cli, user_home):
    cli("setup", "claude")
    server = load(user_home / ".claude.json")["mcpServers"]["eunoe"]
    assert (server["type"], server["args"], Path(server["command"]).is_file()) == ("stdio", ["mcp"], True)
    settings = load(user_home / ".claude/settings.json")
    assert "mcp__eunoe__mem_save" in settings["permissions"]["allow"]
    assert {"SessionStart", "UserPromptSubmit", "SubagentStart", "PostCompact", "Stop"} < set(settings["hooks"])
    assert "mem_context" in (user_home / ".claude/CLAUDE.md").read_text("utf-8")
    assert sorted(os.listdir(user_home / ".claude/commands")) == ["memory-status.md", "recall.md", "remember.md"]


def test_a_plugin_that_would_double_the_tools_is_pointed_out(cli, user_home):
    write(user_home / ".claude/settings.json", '{"enabledPlugins": {"eunoe@eunoe": true}}')
    assert "listed twice" in cli("setup", "claude-code")


def test_choices_narrow_it_and_are_kept(cli, user_home):
    assert "Claude Code: connected" in cli("setup", "claude-code")
    assert "…" not in cli("setup", "claude-code", "--tools", "mem_search,mem_save", "--dry-run")
    assert "Claude Code: updated" in cli("setup", "claude-code", "--tools", "mem_search,mem_save", "--no-hooks")
    assert changes(cli.json("setup", "claude-code")) == changes(cli.json("setup", "--refresh")) == []
    settings = load(user_home / ".claude/settings.json")
    assert settings == {"permissions": {"allow": ["mcp__eunoe__mem_save", "mcp__eunoe__mem_search"]}}
    assert load(user_home / ".claude.json")["mcpServers"]["eunoe"]["args"] == ["mcp", "--tools", "mem_search,mem_save"]
    cli("setup", "claude-code", "--hooks")
    assert "hooks" in load(user_home / ".claude/settings.json")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cdoex"], "Did you mean codex?"),
        (["code"], "no host called"),
        (["codex", "--tools", "mem_nothing"], "mem_nothing"),
        (["--status", "--uninstall"], "cannot be combined"),
    ],
)
def test_a_bad_request_changes_nothing(cli, user_home, arguments, message):
    assert message in cli.refused("setup", *arguments)
    assert not os.listdir(user_home)


def test_bare_setup_takes_the_hosts_it_finds_and_only_when_told(cli, user_home):
    assert "Found no coding agent" in cli("setup")
    furnish(HOSTS["codex"])
    before = snapshot(user_home)
    assert "`eunoe setup --yes`" in cli("setup")
    assert "+[mcp_servers.eunoe]" in cli("setup", "--dry-run")
    assert snapshot(user_home) == before
    [codex] = cli.json("setup", "--yes")["hosts"]
    assert (codex["host"], "/hooks" in codex["todo"][0]) == ("codex", True)


@pytest.mark.parametrize(
    ("name", "file", "text"),
    [
        ("cursor", ".cursor/mcp.json", '{"mcpServers":{"db":{"args":["a \\" b","hunter2"]}}}'),
        ("claude-code", ".claude/settings.json", '{\n "model": "hunter2" // was hunter2\n}'),
        ("qwen-code", ".qwen/settings.json", '{"mcpServers": {"a": {}}, "db": "hunter2", "hooks": {"Stop": [{}]}}'),
        ("codex", ".codex/config.toml", '[mcp_servers.db.env]\nDB = "hunter2"\n'),
        ("codex", ".codex/config.toml", "mcp_servers = {db = {env = {DB = 'hunter2'}}}\n"),
        ("codex", ".codex/AGENTS.md", "Log in with hunter2"),
        ("deepseek-harness", ".dsh/cordis.patch.yml", "[{id: db, config: {login: hunter2}}]\n"),
    ],
)
def test_a_diff_shows_none_of_the_users_values(cli, user_home, name, file, text):
    write(user_home / file, text)
    coming = cli("setup", name, "--dry-run") + cli("setup", name, "--dry-run", "--json")
    cli("setup", name)
    assert "hunter2" not in coming + cli("setup", name, "--uninstall", "--dry-run")
    assert json.dumps(launch.here().program[0]) in coming


@posix
def test_on_a_terminal_each_host_is_asked_about(cli, user_home):
    (user_home / ".codex").mkdir()
    (user_home / ".qwen").mkdir()
    ours, theirs = os.openpty()
    os.write(ours, b"n\n\n")
    subprocess.run(
        [sys.executable, "-m", "eunoe", "setup"], stdin=theirs, stdout=theirs, stderr=theirs, check=True, timeout=60
    )
    assert b"Connect" in os.read(ours, 10_000)
    os.close(ours)
    os.close(theirs)
    assert [host["host"] for host in cli.json("setup", "--status")["hosts"] if host["connected"]] == ["qwen-code"]


def test_a_file_that_does_not_parse_stops_its_host_and_no_other(cli, user_home):
    write(user_home / ".claude/settings.json", '{\n  "model": "opus"\n  "theme": "dark"\n}')
    before = snapshot(user_home / ".claude")
    assert "settings.json, line 3: not valid JSON" in cli.refused("setup", "claude-code", "pi")
    assert (snapshot(user_home / ".claude"), (user_home / ".claude.json").exists()) == (before, False)
    assert (user_home / ".pi/agent/mcp.json").exists()
    assert [host["host"] for host in cli.json("uninstall", "--yes")["hosts"]] == ["pi"]


def test_other_encodings_and_read_only_files_are_left_alone(cli, user_home):
    rules = write(user_home / ".codex/AGENTS.md", "")
    rules.write_text("Rules", "utf-16")
    assert "AGENTS.md, line 1: not UTF-8" in cli.refused("setup", "codex")
    write(rules, "Rules").chmod(0o444)
    assert "AGENTS.md is read-only" in cli.refused("setup", "codex")
    assert os.listdir(rules.parent) == ["AGENTS.md"]


@posix
def test_links_and_modes_survive_and_shared_instructions_go_with_the_last_host(cli, user_home):
    rules = write(user_home / "dotfiles/rules.md", "Be brief.\n")
    rules.chmod(0o664)
    for link in (user_home / ".claude/CLAUDE.md", user_home / ".codex/AGENTS.md"):
        link.parent.mkdir()
        link.symlink_to(rules)
    before = snapshot(user_home)
    cli("setup", "claude-code", "codex")
    cli("setup", "codex", "--uninstall")
    assert (rules.read_text("utf-8").count("eunoe:start"), rules.stat().st_mode & 0o777) == (1, 0o664)
    cli("setup", "claude-code", "--uninstall")
    assert snapshot(user_home) == before


@posix
def test_a_hard_link_stays_one_file(cli, user_home):
    rules = write(user_home / ".codex/AGENTS.md", "Be brief.\n")
    (other := user_home / "rules.md").hardlink_to(rules)
    cli("setup", "codex")
    assert "eunoe:start" in other.read_text("utf-8")
    cli("setup", "codex", "--uninstall")
    assert (other.samefile(rules), other.read_text("utf-8")) == (True, "Be brief.\n")


def test_a_mounted_file_is_written_in_place(cli, user_home, monkeypatch):
    mounted, replace = write(user_home / ".claude.json", "{}"), os.replace

    def refuse(source, target):
        if Path(target).name == mounted.name:
            raise OSError(errno.EBUSY, "Device or resource busy")
        replace(source, target)

    monkeypatch.setattr(os, "replace", refuse)
    cli("setup", "claude-code")
    assert "eunoe" in load(mounted)["mcpServers"]


@posix
def test_a_profile_keeps_its_hooks_when_another_that_shares_its_settings_leaves(cli, user_home, monkeypatch):
    settings = write(user_home / ".claude/settings.json", "{}")
    (user_home / "work").mkdir()
    (user_home / "work/settings.json").symlink_to(settings)
    cli("setup", "claude-code")
    connected = snapshot(user_home)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "~/work")
    cli("setup", "claude-code")
    cli("setup", "claude-code", "--uninstall")
    assert snapshot(user_home) == connected


@posix
def test_hosts_can_share_their_servers_and_commands(cli, user_home):
    servers = write(user_home / ".cursor/mcp.json", '{"mcpServers": {}}')
    commands = write(user_home / ".cursor/commands/mine.md", "Mine").parent
    (user_home / ".commandcode").mkdir()
    (user_home / ".commandcode/mcp.json").symlink_to(servers)
    (user_home / ".zcode").mkdir()
    (user_home / ".zcode/commands").symlink_to(commands)
    before = snapshot(user_home)
    cli("setup", "cursor")
    cli("setup", "cursor", "--uninstall")
    assert snapshot(user_home) == before

    cli("setup", "zcode", "cursor", "command-code")
    assert changes(cli.json("setup", "--refresh")) == []
    assert [copy.read_text() for copy in Path(files.backups()).iterdir()] == ['{"mcpServers": {}}']
    cli("setup", "cursor", "--uninstall")
    assert ("eunoe" in load(servers)["mcpServers"], (commands / "recall.md").exists()) == (True, True)
    cli("setup", "--uninstall", "--yes")
    assert (load(servers), os.listdir(commands)) == ({"mcpServers": {}}, ["mine.md"])


def test_a_variable_that_names_the_usual_folder_makes_no_second_profile(cli, user_home, monkeypatch):
    cli("setup", "opencode", "--no-hooks")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(user_home / ".config"))
    assert changes(cli.json("setup", "opencode")) == []
    cli("setup", "opencode", "--uninstall")
    assert os.listdir(user_home) == [".eunoe"]


def test_what_the_user_adds_later_stays(cli, user_home):
    cli("setup", "cursor", "codex")
    hooks = load(path := user_home / ".cursor/hooks.json")
    hooks["hooks"]["sessionStart"].append(THEIR_HOOK)
    write(path, json.dumps(hooks))
    with (user_home / ".codex/config.toml").open("a") as config:
        config.write("startup_timeout_sec = 30\n")
    write(Path(config.name), Path(config.name).read_text("utf-8").replace('"approve"', '"prompt"'))
    cli("setup", "codex", "--tools", "all")
    server = tomllib.loads((user_home / ".codex/config.toml").read_text("utf-8"))["mcp_servers"]["eunoe"]
    assert (server["args"][-1], server["startup_timeout_sec"]) == ("all", 30)
    assert server["default_tools_approval_mode"] == "prompt"
    cli("setup", "cursor", "--uninstall")
    assert load(path) == {"version": 1, "hooks": {"sessionStart": [THEIR_HOOK]}}


def test_an_old_hook_is_renewed_in_its_place(cli, user_home):
    old = {"hooks": [{"type": "command", "command": "/gone/eunoe hook codex"}]}
    mixed = {"hooks": [THEIR_HOOK, *old["hooks"]]}
    path = write(user_home / ".codex/hooks.json", json.dumps({"hooks": {"Stop": [old, mixed], "Retired": [old]}}))
    cli("setup", "codex")
    ours, theirs = load(path)["hooks"]["Stop"]
    assert (ours["hooks"][0]["command"], theirs) == (launch.here().hook("codex"), {"hooks": [THEIR_HOOK]})
    assert "Retired" not in load(path)["hooks"]


@pytest.mark.parametrize(
    "command",
    ["audit.sh && eunoe hook codex", "eunoe hook codex | tee ~/log", "say 'eunoe hook failed'", "my-eunoe hook codex"],
)
def test_a_hook_that_only_mentions_eunoe_is_the_users(cli, user_home, command):
    path = write(user_home / ".codex/hooks.json", json.dumps({"hooks": {"Stop": [{"hooks": [{"command": command}]}]}}))
    before = snapshot(user_home)
    cli("setup", "codex")
    assert load(path)["hooks"]["Stop"][0]["hooks"] == [{"command": command}]
    cli("setup", "codex", "--uninstall")
    assert snapshot(user_home) == before


def test_the_users_own_command_and_their_no_to_hooks_are_respected(cli, user_home):
    write(user_home / ".zcode/commands/remember.md", "My own.")
    config = write(user_home / ".zcode/cli/config.json", '{"hooks": {"enabled": false}}')
    before = snapshot(user_home)
    said = cli("setup", "zcode")
    assert "remember.md is your own" in said
    assert "Set hooks.enabled to true" in said
    assert load(config)["hooks"]["enabled"] is False
    cli("setup", "zcode", "--uninstall")
    assert snapshot(user_home) == before


@pytest.mark.parametrize(
    ("name", "settings", "advice"),
    [
        ("claude-code", '{"disableAllHooks": true}', "Set disableAllHooks to false"),
        ("qwen-code", '{"disableAllHooks": true}', "Set disableAllHooks to false"),
        ("gemini-cli", '{"hooksConfig": {"enabled": false}}', "Set hooksConfig.enabled to true"),
    ],
)
def test_a_setting_that_stops_every_hook_is_pointed_out(cli, name, settings, advice):
    write(HOSTS[name].path(HOSTS[name].hooks.file), settings)
    assert advice in cli("setup", name)
    assert advice in cli("setup", "--status")
    assert advice not in cli("setup", name, "--no-hooks")


@pytest.mark.parametrize(("place", "is_told"), [(0, False), (1, True)])
def test_codex_users_are_told_when_their_own_hook_loses_its_approval(cli, user_home, place, is_told):
    cli("setup", "codex")
    hooks = load(path := user_home / ".codex/hooks.json")
    hooks["hooks"]["Stop"].insert(place, {"hooks": [THEIR_HOOK]})
    write(path, json.dumps(hooks))
    assert ("Approve them again" in cli("setup", "codex", "--uninstall")) == is_told


def test_the_users_instructions_are_not_hidden_by_ours_in_a_file_that_outranks_them(cli, user_home):
    override, rules = (
        write(user_home / ".codex/AGENTS.override.md", "\n"),
        write(user_home / ".codex/AGENTS.md", "Mine"),
    )
    first = write(user_home / ".config/opencode/opencode.jsonc", "{}")
    second = write(user_home / ".config/opencode/opencode.json", '{"instructions": ["mine.md"]}')
    before = snapshot(user_home)
    cli("setup", "codex", "opencode")
    assert (override.read_text("utf-8"), "eunoe:start" in rules.read_text("utf-8")) == ("\n", True)
    assert ("instructions" in load(first), len(load(second)["instructions"])) == (False, 2)
    assert changes(cli.json("setup", "--refresh")) == []
    cli("setup", "--uninstall", "--yes")
    assert snapshot(user_home) == before


def test_a_copy_is_kept_until_the_file_is_as_it_was(cli, user_home, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(user_home / "cache"))
    write(user_home / ".pi/agent/mcp.json", '{"mine": 1}')
    cli("setup", "pi")
    cli("setup", "pi", "--tools", "all")
    assert [path.read_text() for path in (user_home / "cache/eunoe/host-backups").iterdir()] == ['{"mine": 1}']


def test_entries_are_found_without_the_receipt(cli, user_home):
    cli("setup", "claude-code", "opencode", "deepseek-harness")
    shutil.rmtree(user_home / ".eunoe")
    cli("setup", "--uninstall", "--yes")
    assert not os.listdir(user_home)


@pytest.mark.parametrize(
    ("name", "variable", "file"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", ".claude.json"),
        ("codex", "CODEX_HOME", "config.toml"),
        ("gemini-cli", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/opencode.json"),
        ("pi", "PI_CODING_AGENT_DIR", "mcp.json"),
        ("qwen-code", "QWEN_HOME", "settings.json"),
        ("deepseek-harness", "DSH_HOME", "cordis.patch.yml"),
    ],
)
def test_a_moved_config_is_used_and_found_again_without_its_variable(cli, user_home, monkeypatch, name, variable, file):
    monkeypatch.setenv(variable, "~/work profile")
    cli("setup", name)
    assert "eunoe" in (user_home / "work profile" / file).read_text("utf-8")
    assert sorted(os.listdir(user_home)) == [".eunoe", "work profile"]
    monkeypatch.delenv(variable)
    cli("uninstall", "--yes")
    assert os.listdir(user_home) == [".eunoe"]


@pytest.mark.parametrize(
    ("platform", "folder"),
    [("linux", ".config"), ("darwin", "Library/Application Support"), ("win32", "AppData/Roaming")],
)
def test_vs_code_is_found_on_each_system(user_home, monkeypatch, platform, folder):
    host = HOSTS["vscode-copilot"]
    monkeypatch.setattr(sys, "platform", platform)
    assert Path(host.path(host.server.files[0])) == user_home / folder / "Code/User/mcp.json"


@posix
def test_a_moved_store_is_given_to_both_the_server_and_the_hooks(cli, user_home, monkeypatch):
    monkeypatch.setenv("EUNOE_HOME", str(store := user_home / "my store"))
    cli("setup", "gemini-cli")
    settings = load(user_home / ".gemini/settings.json")
    assert settings["mcpServers"]["eunoe"]["env"] == {"EUNOE_HOME": str(store)}
    assert settings["hooks"]["BeforeAgent"][0]["hooks"][0]["command"].startswith(f"EUNOE_HOME='{store}' ")
    monkeypatch.delenv("EUNOE_HOME")
    assert cli.json("setup", "--refresh")["hosts"] == [], "an update must not move it to another store"
    cli("setup", "gemini-cli")
    assert "EUNOE_HOME" not in (user_home / ".gemini/settings.json").read_text("utf-8")


def test_status_tells_what_is_connected_and_who_called(cli, user_home):
    (user_home / ".qwen").mkdir()
    cli("setup", "claude-code", "codex", "pi", "kiro")
    calls.note("claude-code", "hook")
    (user_home / ".pi/agent/extensions/eunoe.js").unlink()
    write(user_home / ".kiro/settings/mcp.json", '{"eunoe"')
    hosts = {host["host"]: host for host in cli.json("setup", "--status")["hosts"]}
    states = [hosts[name]["state"] for name in ("claude-code", "pi", "kiro", "qwen-code", "cursor")]
    assert states == ["connected", "out of date", "broken", "not set up", "not found"]
    assert (bool(hosts["claude-code"]["last_hook_at"]), hosts["claude-code"]["last_mcp_at"]) == (True, None)
    assert "/hooks" in hosts["codex"]["todo"][0]
    assert "just now" in cli("setup", "--status", "claude-code")


@posix
@pytest.mark.parametrize("folder", ["plain", "with space", 'it\'s $(touch ran) `x` "é";&'])
def test_a_hook_line_runs_the_program_and_exits_0_once_it_is_gone(tmp_path, folder):
    program = write(tmp_path / folder / "eunoe", '#!/bin/sh\nprintf "%s|" "$EUNOE_HOME" "$@"; exit 2')
    program.chmod(0o755)
    line = Launch((str(program),), home=folder).hook("codex")
    assert launch.is_hook(line)
    assert launch.is_hook(Launch((f"/{folder}/python", "-P", "-m", "eunoe")).hook("codex"))
    done = subprocess.run(["sh", "-c", line], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, f"{folder}|hook|codex|")
    program.unlink()
    done = subprocess.run(["sh", "-c", line], capture_output=True, text=True)
    assert (done.returncode, done.stdout, (tmp_path / "ran").exists()) == (0, "", False)


def test_windows_lines_are_quoted_for_the_hosts_shell():
    windows = Launch((r"C:\Users\Ada O'Neil\eunoe.exe",), windows=True)

    def handler(name):
        item = layout.hook_items(name, HOSTS[name].hooks, windows)[0][1]
        return item.get("hooks", [item])[0]

    assert handler("gemini-cli")["command"] == r"& 'C:\Users\Ada O''Neil\eunoe.exe' hook gemini-cli; exit 0"
    assert handler("codex")["command"] == r"""cmd /d /c call "C:\Users\Ada O'Neil\eunoe.exe" hook codex"""
    assert (handler("claude-code")["shell"], handler("claude-code")["command"][0]) == ("powershell", "&")
    assert handler("vscode-copilot")["windows"].startswith("& '")
    for name, host in HOSTS.items():
        if isinstance(host.hooks, Hooks):
            assert launch.is_hook(handler(name).get("action", handler(name))["command"])


def test_codex_hooks_stay_the_same_because_a_change_needs_approval_again():
    hooks = json.loads(plugins.files()["plugins/codex/hooks/hooks.json"])["hooks"]
    handler = {"type": "command", "command": "eunoe hook codex; exit 0", "timeout": 10}
    plain = ["SessionStart", "UserPromptSubmit", "SubagentStart", "SubagentStop", "Stop", "PostCompact"]
    assert hooks == {event: [{"hooks": [handler]}] for event in plain} | {
        "PostToolUse": [{"matcher": "Bash|apply_patch", "hooks": [handler]}],
        "SessionEnd": [{"hooks": [handler | {"timeout": 3}]}],
    }


def test_the_plugins_are_current():
    made = plugins.files()
    there = {path.relative_to(REPOSITORY).as_posix() for path in (REPOSITORY / "plugins").rglob("*") if path.is_file()}
    on_disk = {path: (REPOSITORY / path).read_text("utf-8") for path in there | set(made)}
    assert on_disk == made, "run `python -m eunoe.setup.plugins`"


def test_the_table_in_the_docs_is_true(host):
    page = (REPOSITORY / "docs/hosts.md").read_text("utf-8")
    row = next(line for line in page.splitlines() if line.startswith(f"| {host.title} | `{host.name}` |"))
    checked, *cells = (cell.strip() for cell in row.split("|")[3:9])
    assert checked == (f"**run**, {host.run_with}" if host.run_with else "documented")
    dialect = DIALECTS[host.name]
    moments = ("start", "prompt", "tool", "subagent_start")
    assert [cell.startswith("yes") for cell in cells] == [
        *(moment in dialect.heard for moment in moments),
        bool(host.commands),
    ]
