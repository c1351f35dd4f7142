"""Every surface obeys the same rules, because each opens its workspace and saves through the API."""

import asyncio
import os
from contextlib import suppress

import pytest
from support import HELLO, eventually, git, mcp_exchange, set_remote
from tui_driver import tui
from web_server import serving

import eunoe as api
from eunoe.anchors import pending
from eunoe.api import capture
from eunoe.api.backup import create
from eunoe.assistant import memory_tools
from eunoe.errors import EunoeError
from eunoe.hosts.events import Event
from eunoe.store import backups
from eunoe.system import clock, jobs
from eunoe.text import intake
from eunoe.tools import table

TOKEN = "ghp_" + "k7Qx92mWp4Zr" * 3


def python(eunoe, title, content):
    with api.open() as here, suppress(EunoeError):
        api.save(here, title, content)


def command_line(eunoe, title, content):
    eunoe.run("save", title, "-", stdin=content)


def hook(eunoe, title, content):
    eunoe.hook("UserPromptSubmit", prompt=f"remember this: {content}")
    eunoe.hook("Stop")


def mcp(eunoe, title, content):
    save = {"name": "mem_save", "arguments": {"title": title, "content": content}}
    answers = mcp_exchange(("initialize", HELLO), ("tools/call", save))
    assert [each["id"] for each in answers] == [0, 1]


def http_api(eunoe, title, content):
    with serving(eunoe.folder, dict(os.environ)) as server:
        server.call("mem_save", title=title, content=content)


def web_page(eunoe, title, content):
    with serving(eunoe.folder, dict(os.environ)) as server:
        server.submit("/new", title=title, content=content)


def terminal_ui(eunoe, title, content):
    async def fill_in():
        async with tui("n") as user:
            await user.type(title)
            await user.press("enter")
            await user.type(content)
            await user.press("ctrl+s")

    asyncio.run(fill_in())


def assistant(eunoe, title, content):
    (eunoe.home / "assistant").mkdir(parents=True, exist_ok=True)
    with suppress(EunoeError):
        memory_tools._call(str(eunoe.home), table.select("mem_save")[0], {"title": title, "content": content})


SURFACES = [python, command_line, hook, mcp, http_api, web_page, terminal_ui, assistant]


def contents(eunoe):
    """Read the file itself, since any surface would first bring it up to date."""
    return [text for (text,) in eunoe.sql("SELECT content FROM versions ORDER BY id")]


@pytest.mark.slow
@pytest.mark.parametrize("save", SURFACES)
def test_every_surface_redacts_applies_tombstones_replays_the_spool_and_starts_jobs(eunoe, tmp_path, save):
    home = str(eunoe.home)
    restore_an_erased_memory(eunoe)
    waiting = Event("prompt", "claude-code", "s0", str(eunoe.folder), text="remember this: labels cost one cent")
    capture.spool_trigger(home, waiting, clock.now())
    jobs.BACKUP.schedule(home, 0)

    save(eunoe, "Deploys", f"Deploys use {TOKEN} today")

    assert contents(eunoe) == ["labels cost one cent", "Deploys use [REDACTED] today"]
    eventually(lambda: backups.listing(home))
    eventually(lambda: eunoe.files_holding("zanzibar") == [])
    assert eunoe.files_holding(TOKEN) == []


@pytest.mark.slow
@pytest.mark.parametrize("save", SURFACES)
def test_a_save_through_any_surface_starts_a_sync(eunoe, tmp_path, save):
    git(tmp_path, "init", "-q", "--bare", remote := tmp_path / "remote.git")
    eunoe("sync", "init", remote)
    before = git(remote, "for-each-ref")
    jobs.SYNC.schedule(str(eunoe.home))  # so that only a change can start it
    save(eunoe, "Deploys", "Deploys wait for Tuesday")
    eventually(lambda: git(remote, "for-each-ref") != before)


def restore_an_erased_memory(eunoe):
    store = eunoe.home / "eunoe.db"
    eunoe.save("Zanzibar", "Quiet plans.")
    restored = store.read_bytes()
    eunoe("delete", 1, "--hard", "--yes")
    store.write_bytes(restored)


def test_a_hook_shows_no_erased_memory_while_a_restored_store_is_busy(eunoe):
    restore_an_erased_memory(eunoe)
    with eunoe.locked():
        assert "Zanzibar" not in eunoe.hook("SessionStart")


def test_what_the_backup_job_erases_again_starts_a_sync(eunoe, monkeypatch):
    restore_an_erased_memory(eunoe)
    monkeypatch.setattr(jobs, "sync_soon", (started := []).append)
    create.main(str(eunoe.home))
    assert started


def test_a_new_remote_that_the_anchoring_job_finds_starts_a_sync(eunoe, monkeypatch):
    eunoe.save("Deploys", "Deploys wait for Tuesday")
    set_remote(eunoe.folder, "https://git.example/acme/renamed")
    monkeypatch.setattr(jobs, "sync_soon", (started := []).append)
    pending.main(str(eunoe.home), str(eunoe.folder))
    assert started


@pytest.mark.slow
@pytest.mark.parametrize("save", [each for each in SURFACES if each not in (hook, terminal_ui)])
def test_no_surface_stores_more_than_the_limit(eunoe, save):
    """A hook cuts a prompt short, since it has nobody to refuse. The terminal UI shares the web page's form."""
    eunoe("stats")
    save(eunoe, "Long", "a " * intake.MAX_CONTENT)
    assert contents(eunoe) == []
