"""Anchor statuses on every surface, `eunoe check`, reviews, and claims in manuals."""

import json
import os

import pytest
from support import commit, eventually, git, listed, write

import eunoe as api
from eunoe.anchors import staleness

NET = "MAX_RETRIES = 3\n\n\ndef send(body):\n    return post(body)\n\n\ndef close():\n    pass\n"
FLAG = "`MAX_RETRIES` was 3, is now 5 (src/net.py:1)"


@pytest.fixture
def drifted(eunoe, shop):
    commit(shop, {"src/net.py": NET})
    id = eunoe.save("Gateway retries", "MAX_RETRIES is 3 because the Zanzibar gateway bans a fourth try.")
    eunoe.save("Sending", "send() in src/net.py must stay synchronous.")
    write(shop, {"src/net.py": NET.replace("3", "5")})
    return id


def test_the_evidence_goes_wherever_the_memory_does(eunoe, tools, drifted):
    for shown in (
        *(
            eunoe(*command)
            for command in (("search", "zanzibar"), ("show", drifted), ("recent",), ("timeline", drifted))
        ),
        *(eunoe(*command) for command in (("check",), ("review",), ("why", "src/net.py"), ("context",))),
        tools("mem_search", query="zanzibar"),
        tools("mem_get_observation", id=drifted),
        tools("mem_timeline", observation_id=drifted),
        tools("mem_review", action="list"),
        eunoe.hook("SessionStart", "a", source="startup"),
        eunoe.hook("UserPromptSubmit", "b", prompt="why does the Zanzibar gateway ban a fourth try?"),
    ):
        assert FLAG in " ".join(shown.split())
    assert eunoe.json("search", "zanzibar")["results"][0]["drift"] == [FLAG]


def test_only_what_may_have_drifted_is_suspected(eunoe, shop, drifted):
    def suspects(**where):
        with api.open(**where) as here:
            return staleness.possibly_drifted(here)

    commit(shop, {"src/tax.py": "def rate():\n    return 21\n"})
    taxed = eunoe.save("Tax", "rate() in src/tax.py is fixed by law.")
    eunoe.save("Tone", "Be brief.")
    eunoe.save("Elsewhere", "Not of this code.", "--project", "other")
    eventually(lambda: eunoe("check") and suspects() == [drifted])
    write(shop, {"src/tax.py": "def rate():\n    return 230\n"})
    assert (suspects(), suspects(project="other")) == ([taxed, drifted], [])
    eunoe("delete", drifted)
    assert suspects() == [taxed]


def test_a_hook_for_a_read_loads_nothing_that_makes_anchors_or_handles_words(eunoe, drifted):
    def is_light():
        eunoe("check")
        read = {"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": {"file_path": "src/net.py"}}
        payload = json.dumps(read | {"session_id": os.urandom(4).hex()})
        done = eunoe.at(PYTHONPROFILEIMPORTTIME="1").run("hook", "claude-code", stdin=payload)
        assert "Zanzibar" in done.stdout
        return not any(f"eunoe.{name}\n" in done.stderr for name in ("anchors.storage", "text.terms", "store.schema"))

    eventually(is_light)  # a file that has only just been written is not trusted by its times


def test_check_fails_only_when_strict(eunoe, shop, drifted):
    found = {each["id"]: each for each in eunoe.json("check")["memories"]}
    assert [each["state"] for each in found.values()] == ["fresh", "changed"]
    (anchor,) = found[drifted]["anchors"]
    assert (anchor["cites"], anchor["state"], anchor["path"]) == ("MAX_RETRIES", "changed", "src/net.py")
    assert eunoe.run("check", "--strict").returncode == 1
    git(shop, "checkout", ".")
    assert eunoe("check", "--strict") == "2 memories: 2 fresh.\n"


def test_since_lists_what_a_change_touches(eunoe, shop, drifted):
    def touched(revision):
        return [each["id"] for each in eunoe.json("check", "--since", revision)["memories"]]

    assert touched("HEAD") == [drifted]
    commit(shop, {})
    assert (touched("HEAD"), touched("HEAD~1")) == ([], [drifted])
    write(shop, {"src/net.py": NET.replace("3", "5").replace("pass", "flush()")})
    assert touched("HEAD") == []
    assert "no revision" in eunoe.refused("check", "--since=--output=x")


@pytest.mark.parametrize("how", ["confirm", "correct"])
def test_confirming_or_correcting_renews_the_anchors(eunoe, shop, tools, how):
    write(shop, {"net.py": NET})
    id = eunoe.save("Retries", "MAX_RETRIES is 3, as the gateway wants.")
    write(shop, {"net.py": NET.replace("3", "5")})
    assert listed(tools("mem_review", action="list")) == [id]
    if how == "confirm":
        tools("mem_review", action="mark_reviewed", observation_id=id)
    else:
        tools("mem_update", id=id, find="is 3", replace="is 5")
    assert listed(tools("mem_review", action="list")) == []
    write(shop, {"net.py": NET.replace("3", "7")})
    assert "was 5, is now 7" in eunoe("show", id)


def test_pinning_or_retyping_does_not_hide_a_drift(eunoe, drifted):
    eunoe("pin", drifted)
    eunoe("edit", drifted, "--type", "decision")
    eunoe("index", "--rebuild")
    assert eunoe.json("show", drifted)["state"] == "changed"


def test_why_takes_a_file_a_folder_or_a_symbol(eunoe, shop, drifted):
    def ids(target, folder=None):
        return sorted(each["id"] for each in eunoe.at(folder).json("why", target)["memories"])

    assert ids("src/net.py") == ids("net.py:3") == ids("src") == ids("./net.py", shop / "src") == [drifted, drifted + 1]
    assert (ids("MAX_RETRIES"), ids("send()"), ids("net.send"), ids("close")) == (
        [drifted],
        [drifted + 1],
        [drifted + 1],
        [],
    )


MANUAL = """# Shop

Retries are capped by `MAX_RETRIES` in `src/net.py`.

- `close()` in src/net.py must be called last.
- Prices live in [the table](src/prices.py).
- Run `npm run test`, and `npm run lint` first.
- We use React 17.
- Never commit `dist/app.js`. New pages go in src/pages/your-page.tsx.
<!-- src/never.py -->
- `send()` in src/net.py is synchronous. We removed src/old.py.
"""


@pytest.mark.parametrize("saved", [MANUAL, "\ufeff" + MANUAL.replace("\n", "\r\n")])
def test_stale_claims_in_a_manual_are_found_by_line_with_an_empty_store(eunoe, shop, saved):
    package = '{"scripts": {"test": "x"},\n"dependencies": {"react": "18.2.0"}}'
    commit(shop, {"AGENTS.md": saved, "src/net.py": NET, "package.json": package, ".gitignore": "dist/"})
    commit(shop, {"src/net.py": "MAX_RETRIES = 5\n\n\ndef send(body):\n    return post(body, 1)\n"})
    claims = eunoe.json("check", "AGENTS.md")["claims"]
    assert [(each["line"], each["cites"], each["state"]) for each in claims if each["state"] != "fresh"] == [
        (3, "MAX_RETRIES", "changed"),
        (5, "close", "gone"),
        (6, "src/prices.py", "gone"),
        (7, "npm run lint", "gone"),
        (8, "React", "changed"),
    ]
    assert f"AGENTS.md:3: changed {FLAG}" in eunoe("check", "AGENTS.md")
    assert eunoe.run("check", "AGENTS.md", "--strict").returncode == 1
    assert not eunoe.home.exists()


def test_a_manual_that_was_never_committed_is_checked_against_today(eunoe, shop):
    write(
        shop, {"src/net.py": NET, "CLAUDE.md": "MAX_RETRIES is 4.\n\n`shut_down()` in src/net.py\n\nSee src/gone.py."}
    )
    assert [each["line"] for each in eunoe.json("check", "CLAUDE.md")["claims"] if each["state"] != "fresh"] == [
        1,
        3,
        5,
    ]
    assert "There is no file" in eunoe.refused("check", "NONE.md")


def test_a_manual_in_a_folder_is_not_blamed_for_what_is_no_claim(eunoe, shop):
    manual = """Backups go to `backups/`, and `retry = false` turns retries off.

It was measured on Python 3.12. The route `/.*/` matches all. Try `npm run e2e` in your project.

See guides/gone.md.
```
never closed, in src/lost.py"""
    files = {"src/a.py": "class Settings:\n    retry: bool = True\n", "tool/package.json": "{}", "docs/guides/a.md": ""}
    commit(shop, files | {"docs/use.md": manual, "pyproject.toml": 'requires-python = ">=3.11"'})
    claims = eunoe.json("check", "docs/use.md")["claims"]
    assert [each["path"] for each in claims if each["state"] != "fresh"] == ["docs/guides/gone.md", "src/lost.py"]


@pytest.mark.parametrize("fence", ["```", "~~~", "````"])
def test_changed_code_in_any_fence_is_not_fresh(eunoe, shop, fence):
    query = "select id from orders where paid is null"
    commit(shop, {"db/unpaid.sql": f"{query}\n"})
    id = eunoe.save("Unpaid orders", f"In db/unpaid.sql:\n\n{fence}sql\n{query}\n{fence}")
    assert eunoe.json("show", id)["state"] == "fresh"
    write(shop, {"db/unpaid.sql": "select id from orders where paid = 0\n"})
    assert eunoe.json("show", id)["state"] == "changed"


def test_the_demo_shows_a_memory_going_stale(eunoe):
    assert "`GATEWAY_TIMEOUT` was 5, is now 30" in eunoe.json("demo")["steps"][-1]["text"]
