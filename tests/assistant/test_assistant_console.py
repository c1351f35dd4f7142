"""The console, in a real browser, beside a running assistant."""

import os
import shutil
import socket
import subprocess
import urllib.error
import urllib.request

import pytest
from fake_services import BlockedAnswer, Call
from playwright.sync_api import expect, sync_playwright
from support import eventually

from eunoe.assistant import console_view, status_socket

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture
def served(rig):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(["eunoe", "serve", "--port", str(port)], stdout=subprocess.DEVNULL) as server:
        try:
            eventually(listens)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_console_is_behind_the_token_and_follows_the_assistant(rig, served):
    rig.eunoe.save("Staging database port", "The staging database listens on port 6380, behind the bastion.")
    bot, model = rig.start()
    work = [Call("spawn_actor", task="Compare flights to Kyoto"), Call("agenda_add", text="Dentist", in_minutes=90)]
    model.will(work, "I am comparing them, and will remind you.", "It is <script>alert(1)</script> 6380.")
    model.will(BlockedAnswer(), actor="subagent")
    bot.ask("Find me a flight, and remind me of the dentist")
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.urlopen(f"{served}/assistant")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page, complaints = browser.new_page(viewport={"width": 1280, "height": 1250}), []
        expect.set_options(timeout=60_000)
        page.set_default_timeout(60_000)
        page.goto(served)
        page.fill("[name=token]", (rig.eunoe.home / "token").read_text().strip())
        page.press("[name=token]", "Enter")
        page.click("nav >> text=Assistant")
        page.on("console", lambda message: complaints.append(message.text))
        expect(page.locator("#actors")).to_contain_text("Compare flights to Kyoto")
        expect(page.locator("#actors")).to_contain_text("default mode network idle")
        expect(page.locator("#actors")).to_contain_text("subagent 1 running")
        expect(page.locator("#figures")).to_contain_text("75% Cache hits")
        page.click("#piece-1 summary")

        bot.ask("Which port does the staging database listen on?")
        expect(page.locator("#messages")).to_contain_text("<script>alert(1)</script> 6380")
        expect(page.locator("#context")).to_contain_text("behind the bastion")
        expect(page.locator("#context .badge")).to_have_text(["cache mark · 1h"] * 2 + ["cache mark · 5m"])
        expect(page.locator("#piece-1 pre")).to_be_visible()
        if picture := os.environ.get("PYTEST_PICTURE"):
            page.screenshot(path=picture)
        rig.running.stop()
        expect(page.locator("#state")).to_contain_text("not running")
        assert not complaints


def test_the_last_prompt_is_for_the_keys_holder_and_goes_with_an_erasure(rig):
    home = str(rig.eunoe.home)
    assert console_view.load(home) is None
    id = rig.eunoe.save("Staging database port", "The staging database listens on port 6380.")
    bot, model = rig.start()
    model.will("I know it.")
    bot.ask("Which port does the staging database listen on?")
    assert "6380" in str(status_socket.query(home).sent)
    port = (rig.eunoe.home / "assistant/address").read_text().split()[0]
    with socket.create_connection(("127.0.0.1", int(port))) as keyless:
        keyless.sendall(b"0" * 32)
        assert keyless.recv(1) == b""
    rig.eunoe("delete", id, "--hard", "--yes")
    assert "6380" not in str(console_view.load(home))
