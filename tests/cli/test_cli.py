"""The command line, its settings and its imports."""

import json
import re
import runpy
from pathlib import Path

import click
import pytest

import eunoe as api
from eunoe import settings
from eunoe.cli.app import program
from eunoe.system import clock, date_parsing
from eunoe.tools.table import TOOLS

ROOT = Path(__file__).parents[2]


def commands(group=program, path=()):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        yield from commands(command, (*path, name)) if isinstance(command, click.Group) else [((*path, name), command)]


def test_every_command_takes_json_and_the_manual_covers_everything():
    pages = [path for path in (ROOT / "docs").glob("*.md") if path.name != "reference.md"]
    manual = "".join(path.read_text(encoding="utf-8") for path in pages)
    for path, command in commands():
        assert path[0] in ("mcp", "hook") or any("--json" in each.opts for each in command.params), path
        assert re.search(rf"eunoe {path[0]}\b" + "".join(rf"[^`\n]*\b{part}\b" for part in path[1:]), manual), path
    names = [*settings.Settings._fields, *(tool.name for tool in TOOLS), *api.__all__]
    assert [name for name in names if not re.search(rf"`{name}\b", manual)] == []


def test_the_reference_is_current_and_has_every_variable():
    reference = runpy.run_path(str(ROOT / "docs/make_reference.py"))
    assert reference["PAGE"].read_text(encoding="utf-8") == reference["text"](), "run docs/make_reference.py"
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "src").rglob("*.py"))
    named = set(re.findall(r"\bEUNOE_(?!ASSISTANT_)[A-Z_]+", source))
    assert named - {f"EUNOE_{name.upper()}" for name in settings.Settings._fields} <= set(reference["VARIABLES"])


def test_every_link_in_the_manual_leads_somewhere():
    def headings(page):
        found = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
        return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in found}

    broken = []
    for page in [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]:
        for name, part in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            if not target.exists() or (part and part not in headings(target)):
                broken.append((page.name, name, part))
    assert broken == []


def test_help_fits_a_screen_and_names_every_command(eunoe):
    shown = eunoe("--help")
    assert len(shown.splitlines()) <= 23
    assert {path[0] for path, _ in commands()} <= set(shown.split())


def test_the_example_of_the_python_api_runs(shop, capsys):
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.S)[1], {})
    assert "Invoice totals round half-even" in capsys.readouterr().out
    assert all(getattr(api, name) for name in api.__all__)


def test_a_memorys_life_as_a_person_reads_it(eunoe):
    assert "Saved #1 Retries" in eunoe("save", "Retries", "-", "--type", "config", stdin="MAX_RETRIES is 3")
    assert "conflicts judge 1 supersedes --winner 2" in eunoe("save", "Retries", "MAX_RETRIES is 5")
    assert "may be outdated by #2" in eunoe("recent")
    assert "MAX_RETRIES is 3" in eunoe("conflicts", "show", 1)
    assert "Placed ahead of the older #1" in eunoe("search", "retries", "3", "--explain")
    eunoe("conflicts", "judge", 1, "supersedes", "--winner", 2)
    assert "No such pairs" in eunoe("conflicts", "list")
    eunoe("edit", "#2", "--content", "MAX_RETRIES is 7")
    assert "-MAX_RETRIES is 5\n+MAX_RETRIES is 7" in eunoe("show", 2, "--versions")
    assert "pinned" in eunoe("pin", 2)
    assert "→ #2" in eunoe("timeline", 2)
    eunoe("delete", 2)
    assert "#2" in eunoe("recent", "--deleted")
    eunoe("restore", 2)
    assert "2 memories (1 pinned, 1 superseded)" in eunoe("stats")
    assert "no memory #9" in json.loads(eunoe.refused("show", 9, "--json"))["error"]["message"]
    assert json.loads(eunoe.refused("search", "x", "--limit", "x", "--json"))["error"]["code"] == "invalid"
    assert "Did you mean 'search'" in eunoe.refused("serach", "x")


def test_text_may_start_with_a_hyphen_but_a_mistyped_option_is_an_error(eunoe):
    id = eunoe.save("--no-verify is banned", "- hooks run the tests\n- and the lint", "--type=policy")
    assert eunoe.found("--no-verify") == eunoe.found("-hooks", "-n", 1) == [id]
    assert eunoe.json("search", "lint", "-n5")["confident"]
    assert "No such option: --limt" in eunoe.refused("search", "hooks", "--limt", 3)
    assert "--tpye" in eunoe.refused("save", "A", "B", "--tpye", "bug")
    assert "requires an argument" in eunoe.refused("save", "A", "B", "--type")


def test_bulk_changes_preview_until_applied(eunoe):
    eunoe.load(*({"title": "Retries", "content": f"MAX_RETRIES is {n}"} for n in (3, 5)))
    before = eunoe.sql("SELECT count(*) FROM changes UNION ALL SELECT count(*) FROM relations")
    assert "1 pair in all. Nothing was changed" in eunoe("conflicts", "scan")
    assert "Nothing was changed" in eunoe("consolidate", 1, 2, "--title", "Both", "--content", "Five.")
    assert eunoe.sql("SELECT count(*) FROM changes UNION ALL SELECT count(*) FROM relations") == before
    eunoe("conflicts", "scan", "--apply")
    eunoe("conflicts", "judge", 1, "not_conflict")
    assert "No new pairs" in eunoe("conflicts", "scan", "--apply")


def test_a_session_by_hand_gathers_its_saves(eunoe):
    id = eunoe.json("session", "start")["id"]
    assert eunoe.json("save", "A", "B")["session"] == id
    eunoe("session", "end", "--summary", "Refunds are next.")
    assert "Refunds are next." in eunoe("context")
    assert "No session is open" in eunoe.refused("session", "end")


def test_a_bad_setting_costs_only_itself(eunoe):
    eunoe.home.mkdir()
    text = '\ufeff# mine\r\nBriefing = "SLIM"\r\nhints = off # quiet\r\nreminders = "maybe"\r\nwhat?\r\nhint = 1\r\n'
    (eunoe.home / "settings.toml").write_bytes(text.encode())
    for _ in ("parsed", "cached"):
        shown = eunoe.at(EUNOE_REMINDER_MINUTES="-3", EUNOE_SEMANTIC_SEARCH="OFF").json("config")
        assert shown["settings"] == settings.Settings("slim", hints=False, semantic_search=False)._asdict()
        assert len(shown["problems"]) == 4
    assert "line 5" in eunoe.run("stats").stderr
    assert "does not parse" in eunoe.refused("config", "set", "hints", "on")
    assert (eunoe.home / "settings.toml").read_bytes() == text.encode()


def test_changing_a_setting_keeps_the_rest_of_the_file(eunoe):
    eunoe.home.mkdir()
    (path := eunoe.home / "settings.toml").write_bytes(b"# mine\r\nhints = true # why\r\n")
    assert "slim, full or deep" in eunoe.refused("config", "set", "briefing", "huge")
    eunoe("config", "set", "hints", "off")
    assert path.read_bytes() == b"# mine\r\nhints = false # why\r\n"
    assert (eunoe("config", "get", "hints").strip(), eunoe("config", "unset", "hints").strip()) == ("off", "on")


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-01T14:00+02:00",
        "2026/3/1 12:00",
        "Sun, 01 Mar 2026 12:00:00 GMT",
        "March 1st, 2026 12:00 PM",
        1772366400000,
    ],
)
def test_spellings_of_a_time_agree(spelling):
    assert clock.iso(date_parsing.parse(spelling)) == "2026-03-01T12:00:00Z"


def test_the_shell_completes_commands_and_values(eunoe):
    assert "_EUNOE_COMPLETE" in eunoe("completion", "zsh")
    asking = eunoe.at(_EUNOE_COMPLETE="bash_complete", COMP_WORDS="eunoe save A B --type de", COMP_CWORD="5")
    assert asking().split() == ["plain,decision"]
    assert asking.at(COMP_WORDS="eunoe sea", COMP_CWORD="1")().split() == ["plain,search"]
    assert asking.at(COMP_WORDS="eunoe search --expl", COMP_CWORD="2")().split() == ["plain,--explain"]


def test_the_demo_shows_the_loop_and_touches_no_store(eunoe):
    shown = eunoe("demo")
    assert "[REDACTED]" in shown
    assert "#2 [bugfix" in shown.partition("mem_search: ")[2]
    assert not eunoe.home.exists()
