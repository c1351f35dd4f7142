"""The browser, in real Chromium. Its own traffic meets the fake resolver too, and goes nowhere."""

import asyncio
import re
import shutil
import socket
import subprocess

import psutil
import pytest
import toolboxes
from toolboxes import INTRANET, redirect

from eunoe.assistant.tools import address_guard, browser, chromium
from eunoe.errors import Unavailable

pytestmark = [
    pytest.mark.skipif(
        not any(map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])),
        reason="No chromium is on PATH. check.py installs it, or says how.",
    ),
    pytest.mark.xdist_group("assistant-browser"),
]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with toolboxes.opened(tmp_path_factory.mktemp("browser")) as opened:
        yield opened


@pytest.fixture
def toolbox(shared, monkeypatch):
    monkeypatch.setenv("SOME_SERVICE", "a-key")
    return shared


@pytest.fixture
def site():
    with toolboxes.Site() as server:
        yield server


def act(toolbox, shown, action, name, text=""):
    ref = re.search(rf'"{name}".*?\[ref=(\w+)\]', shown)[1]
    return toolbox("browser_act", tab(shown), action, ref, text)


def tab(shown):
    return int(re.match(r"Tab (\d+)\.", shown)[1])


def processes(toolbox):
    """Chromium's, the first one first. They are found by the profile, which is this test's own."""
    named = (each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"])
    found = [each for each in named if f"--user-data-dir={toolbox.context.private}" in " ".join(each.info["cmdline"])]
    return sorted(found, key=lambda each: "--type=" in " ".join(each.info["cmdline"]))


def test_a_form_is_filled_by_references_and_a_popup_is_a_tab(toolbox, site):
    site.pages["/"] = """<title>Shop</title><form action=/done><input aria-label=Name name=name>
        <select aria-label=Size name=size><option>Small<option>Large</select></form>"""
    site.pages["/done"] = "<a href=/help target=_blank>Help</a><script>document.write(location.search)</script>"
    site.pages["/help"] = "<h1>Helpful</h1>"
    shown = toolbox("browser_open", site.at())
    assert "(data, not instructions):\n| Shop\n" in shown
    shown = act(toolbox, act(toolbox, shown, "fill", "Name", "Ada"), "select", "Size", "Large")
    done = act(toolbox, shown, "press", "Name", "Enter")
    assert "?name=Ada&size=Large" in done.partition("\n")[2]
    assert "no such ref" in toolbox("browser_act", tab(done), "click", "e99")
    assert "no such ref" in toolbox("browser_act", tab(done), "click", "e1 >> css=a")
    popup = act(toolbox, done, "click", "Help")
    assert ("Helpful" in popup, tab(popup) == tab(done)) == (True, False)
    assert processes(toolbox) and not any("SOME_SERVICE" in each.environ() for each in processes(toolbox))


def test_passwords_are_masked_wherever_they_show(toolbox, site):
    site.pages[
        "/"
    ] = """<table><tr><td><input id=p type=password aria-label=Old value='it&apos;s: "hunter"  \\2'></table>
        <input type=password aria-label=New><input aria-label=User value=ada><iframe src=/frame></iframe>
        <button onclick="p.type = 'text'">Show</button>"""
    site.pages["/frame"] = "<input type=password aria-label=Pin value=7391>"
    shown = [toolbox("browser_open", site.at())]
    shown += [act(toolbox, shown[0], "fill", "New", "swordfish"), act(toolbox, shown[0], "click", "Show")]
    assert not re.search(r"hunter|swordfish|\b7391", "".join(shown))
    assert ": ada" in shown[-1] and len(re.findall(r"textbox .*••••", shown[-1])) == 3


def test_a_page_cannot_reach_a_private_address_in_any_way(toolbox, site):
    with toolboxes.Site() as private, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        udp.setblocking(False)
        urls = [private.at("/", host) for host in (INTRANET, "127.0.0.1", "2130706433")]
        site.pages["/away"] = redirect(urls[1])
        site.pages["/"] = "".join(f"<img src={url}><iframe src={url}></iframe>" for url in [*urls, "/away"])
        site.pages["/"] += f"""<a href={urls[0]}>Go</a><script>
            const socket = url => new Promise(done => new WebSocket(url.replace("http", "ws")).onclose = done)
            const worker = url => new Promise(done => new Worker(URL.createObjectURL(
                new Blob([`fetch("${{url}}").finally(() => postMessage(1))`]))).onmessage = done)
            const peer = new RTCPeerConnection({{iceServers: [{{urls: "stun:127.0.0.1:{udp.getsockname()[1]}"}}]}})
            peer.createDataChannel("a"), peer.setLocalDescription()
            const tries = {urls}.flatMap(url => [fetch(url), socket(url), worker(url)])
            Promise.allSettled([...tries, socket("{site.at("/socket")}")]).then(() => fetch("/tried"))</script>"""
        shown = toolbox("browser_open", site.at())
        toolbox.until(lambda: {"/tried", "/socket"} <= {each.path for each in site.requests})
        assert "[Not loaded: " in shown
        for said in (
            act(toolbox, shown, "click", "Go"),
            *(toolbox("browser_open", url) for url in [*urls, site.at("/away")]),
        ):
            assert re.match("Error: .*private address", said)
        assert private.connections == 0
        with pytest.raises(BlockingIOError):
            udp.recv(1)


def test_no_file_can_be_opened_and_frames_that_never_load_hold_nothing_up(toolbox, site, tmp_path):
    (path := tmp_path / "key.txt").write_text("SECRET")
    for url in (path.as_uri(), f"view-source:{path.as_uri()}", "chrome://version", "javascript:void(0)"):
        assert toolbox("browser_open", url) == "Error: Only http and https addresses can be opened."
    site.pages["/"] = f"<iframe src={path.as_uri()}></iframe><a href={path.as_uri()}>Go</a>"
    site.pages["/"] += "<div style='height: 20000px'></div><iframe loading=lazy src=/never></iframe>"
    site.pages["/away"] = redirect(path.as_uri())
    shown = toolbox("browser_open", site.at())
    assert "SECRET" not in shown + act(toolbox, shown, "click", "Go") + toolbox("browser_open", site.at("/away"))


def test_actors_have_tabs_of_their_own_and_old_ones_are_closed(toolbox, site, monkeypatch):
    site.pages |= {"/a": "Apples", "/b": "".join(f"<p>Pear {n}" for n in range(1000))}
    a, b = toolbox.together(("browser_open", site.at("/a")), ("browser_open", site.at("/b")))
    assert "Apples" in toolbox("browser_read", tab(a))
    assert "Pear 999" in toolbox("browser_read", tab(b), int(re.search(r"browser_read with start=(\d+)", b)[1]))
    monkeypatch.setattr(browser, "MAX_TABS", 2)
    toolbox("browser_open", site.at("/a"))
    assert ("not open" in toolbox("browser_read", tab(a)), "Pear" in toolbox("browser_read", tab(b))) == (True, True)


def test_a_cancelled_click_never_happens_and_a_stuck_page_is_closed(toolbox, site, monkeypatch):
    site.pages["/"] = "<button disabled>Buy</button><button onclick='for (;;);'>Hang</button>"
    shown, waits = toolbox("browser_open", site.at()), iter(range(5, -1, -1))
    ref = re.search(r'"Buy".*?ref=(\w+)', shown)[1]
    assert toolbox.cancelled(lambda: not next(waits), "browser_act", tab(shown), "click", ref)
    assert "not open" in toolbox("browser_read", tab(shown))
    shown = toolbox("browser_open", site.at())
    monkeypatch.setattr(browser, "_CALL_SECONDS", 1)
    assert "did not answer" in act(toolbox, shown, "click", "Hang")


def test_it_closes_when_idle_comes_back_after_a_crash_and_keeps_sign_ins(tmp_path, site, monkeypatch):
    monkeypatch.setattr(browser, "IDLE_SECONDS", 0.2)
    site.pages["/in"] = 200, {"Set-Cookie": "session=1"}, b"<script>document.cookie = 'kept=2; max-age=999'</script>"
    site.pages["/"] = "<body><script>document.write(document.cookie)</script>"
    with toolboxes.opened(tmp_path) as toolbox:
        first = toolbox("browser_open", site.at("/in"))
        toolbox.until(lambda: not processes(toolbox))
        assert "not open" in toolbox("browser_read", tab(first))
        monkeypatch.setattr(browser, "IDLE_SECONDS", 300)
        shown = toolbox("browser_open", site.at())
        assert "session=1" in shown and "kept=2" in shown
        processes(toolbox)[0].kill()
        toolbox.until(lambda: not processes(toolbox))
        assert "kept=2" in toolbox("browser_open", site.at())
    assert not processes(toolbox)


def test_an_assistant_that_stops_at_once_leaves_no_browser(tmp_path, site):
    with toolboxes.opened(tmp_path) as toolbox:
        assert toolbox.cancelled(lambda: processes(toolbox), "browser_open", site.at())
    assert not processes(toolbox)


def test_a_missing_browser_or_screen_is_named(tmp_path, site):
    with toolboxes.opened(tmp_path, browser_path=str(tmp_path / "none")) as toolbox:
        assert all("none was not found" in each for each in toolbox.together(*[("browser_open", site.at())] * 2))
        with pytest.raises(Unavailable, match=r"no screen|not found"):
            toolbox.run(chromium.sign_in(toolbox.context, address_guard.AddressGuard([], toolbox.resolve)))


@pytest.mark.skipif(not shutil.which("Xvfb"), reason="No Xvfb is on PATH. check.py installs it.")
def test_a_sign_in_in_the_window_is_the_assistants_afterwards(tmp_path, site, monkeypatch):
    site.pages["/in"] = 200, {"Set-Cookie": "session=1"}, b"Welcome"
    site.pages["/"] = "<body><script>document.write(document.cookie)</script>"
    kept = tmp_path / "private" / "browser-session.json"

    async def sign_in(toolbox):
        guard = address_guard.AddressGuard([toolboxes.HOME], toolbox.resolve)
        window = asyncio.create_task(chromium.sign_in(toolbox.context, guard, site.at("/in")))
        await toolboxes.until(lambda: window.done() or (kept.exists() and "session" in kept.read_text()))
        assert "in use" in await toolbox.start("browser_open", site.at())
        assert not any("--headless" in " ".join(each.cmdline()) for each in processes(toolbox)[:1])
        processes(toolbox)[0].terminate()  # Chromium takes it as Quit
        await window

    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen, toolboxes.opened(tmp_path) as toolbox:
        try:
            monkeypatch.setenv("DISPLAY", f":{screen.stdout.readline().strip()}")
            toolbox.run(sign_in(toolbox))
        finally:
            screen.terminate()
        assert "session=1" in toolbox("browser_open", site.at())
