"""Set-up among files that are the user's: broken, linked, shared or edited since."""

import errno
import json
import os
import tomllib
from pathlib import Path

import pytest
from host_configs import THEIR_HOOK, changes, load, posix, snapshot, write

from eunoe.hosts.catalog import HOSTS
from eunoe.setup import config_backups, launch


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
    assert [copy.read_text() for copy in Path(config_backups.folder()).iterdir()] == ['{"mcpServers": {}}']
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
    assert (ours["hooks"][0]["command"], theirs) == (launch.current().hook("codex"), {"hooks": [THEIR_HOOK]})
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
