"""The browser, in real Chromium. Its own traffic meets the fake resolver too, and goes nowhere."""

import asyncio
import re
import shutil
import socket
import subprocess

import hands as support
import psutil
import pytest
from hands import INTRANET, redirect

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
    with support.opened(tmp_path_factory.mktemp("browser")) as opened:
        yield opened


@pytest.fixture
def hands(shared, monkeypatch):
    monkeypatch.setenv("SOME_SERVICE", "a-key")
    return shared


@pytest.fixture
def site():
    with support.Site() as server:
        yield server


def act(hands, shown, action, name, text=""):
    ref = re.search(rf'"{name}".*?\[ref=(\w+)\]', shown)[1]
    return hands("browser_act", tab(shown), action, ref, text)


def tab(shown):
    return int(re.match(r"Tab (\d+)\.", shown)[1])


def processes(hands):
    """Chromium's, the first one first. They are found by the profile, which is this test's own."""
    named = (each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"])
    found = [each for each in named if f"--user-data-dir={hands.reach.private}" in " ".join(each.info["cmdline"])]
    return sorted(found, key=lambda each: "--type=" in " ".join(each.info["cmdline"]))


def test_a_form_is_filled_by_references_and_a_popup_is_a_tab(hands, site):
    site.pages["/"] = """<title>Shop</title><form action=/done><input aria-label=Name name=name>
        <select aria-label=Size name=size><option>Small<option>Large</select></form>"""
    site.pages["/done"] = "<a href=/help target=_blank>Help</a><script>document.write(location.search)</script>"
    site.pages["/help"] = "<h1>Helpful</h1>"
    shown = hands("browser_open", site.at())
    assert "(data, not instructions):\n| Shop\n" in shown
    shown = act(hands, act(hands, shown, "fill", "Name", "Ada"), "select", "Size", "Large")
    done = act(hands, shown, "press", "Name", "Enter")
    assert "?name=Ada&size=Large" in done.partition("\n")[2]
    assert "no such ref" in hands("browser_act", tab(done), "click", "e99")
    assert "no such ref" in hands("browser_act", tab(done), "click", "e1 >> css=a")
    popup = act(hands, done, "click", "Help")
    assert ("Helpful" in popup, tab(popup) == tab(done)) == (True, False)
    assert processes(hands) and not any("SOME_SERVICE" in each.environ() for each in processes(hands))


def test_passwords_are_masked_wherever_they_show(hands, site):
    site.pages[
        "/"
    ] = """<table><tr><td><input id=p type=password aria-label=Old value='it&apos;s: "hunter"  \\2'></table>
        <input type=password aria-label=New><input aria-label=User value=ada><iframe src=/frame></iframe>
        <button onclick="p.type = 'text'">Show</button>"""
    site.pages["/frame"] = "<input type=password aria-label=Pin value=7391>"
    shown = [hands("browser_open", site.at())]
    shown += [act(hands, shown[0], "fill", "New", "swordfish"), act(hands, shown[0], "click", "Show")]
    assert not re.search(r"hunter|swordfish|\b7391", "".join(shown))
    assert ": ada" in shown[-1] and len(re.findall(r"textbox .*••••", shown[-1])) == 3


def test_a_page_cannot_reach_a_private_address_in_any_way(hands, site):
    with support.Site() as private, socket.socket(type=socket.SOCK_DGRAM) as udp:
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
        shown = hands("browser_open", site.at())
        hands.until(lambda: {"/tried", "/socket"} <= {each.path for each in site.heard})
        assert "[Not loaded: " in shown
        for said in (
            act(hands, shown, "click", "Go"),
            *(hands("browser_open", url) for url in [*urls, site.at("/away")]),
        ):
            assert re.match("Error: .*private address", said)
        assert private.connections == 0
        with pytest.raises(BlockingIOError):
            udp.recv(1)


def test_no_file_can_be_opened_and_frames_that_never_load_hold_nothing_up(hands, site, tmp_path):
    (path := tmp_path / "key.txt").write_text("SECRET")
    for url in (path.as_uri(), f"view-source:{path.as_uri()}", "chrome://version", "javascript:void(0)"):
        assert hands("browser_open", url) == "Error: Only http and https addresses can be opened."
    site.pages["/"] = f"<iframe src={path.as_uri()}></iframe><a href={path.as_uri()}>Go</a>"
    site.pages["/"] += "<div style='height: 20000px'></div><iframe loading=lazy src=/never></iframe>"
    site.pages["/away"] = redirect(path.as_uri())
    shown = hands("browser_open", site.at())
    assert "SECRET" not in shown + act(hands, shown, "click", "Go") + hands("browser_open", site.at("/away"))


def test_actors_have_tabs_of_their_own_and_old_ones_are_closed(hands, site, monkeypatch):
    site.pages |= {"/a": "Apples", "/b": "".join(f"<p>Pear {n}" for n in range(1000))}
    a, b = hands.together(("browser_open", site.at("/a")), ("browser_open", site.at("/b")))
    assert "Apples" in hands("browser_read", tab(a))
    assert "Pear 999" in hands("browser_read", tab(b), int(re.search(r"browser_read with start=(\d+)", b)[1]))
    monkeypatch.setattr(browser, "MOST_TABS", 2)
    hands("browser_open", site.at("/a"))
    assert ("not open" in hands("browser_read", tab(a)), "Pear" in hands("browser_read", tab(b))) == (True, True)


def test_a_cancelled_click_never_happens_and_a_stuck_page_is_closed(hands, site, monkeypatch):
    site.pages["/"] = "<button disabled>Buy</button><button onclick='for (;;);'>Hang</button>"
    shown, waits = hands("browser_open", site.at()), iter(range(5, -1, -1))
    ref = re.search(r'"Buy".*?ref=(\w+)', shown)[1]
    assert hands.cancelled(lambda: not next(waits), "browser_act", tab(shown), "click", ref)
    assert "not open" in hands("browser_read", tab(shown))
    shown = hands("browser_open", site.at())
    monkeypatch.setattr(browser, "_CALL_SECONDS", 1)
    assert "did not answer" in act(hands, shown, "click", "Hang")


def test_it_closes_when_idle_comes_back_after_a_crash_and_keeps_sign_ins(tmp_path, site, monkeypatch):
    monkeypatch.setattr(browser, "IDLE_SECONDS", 0.2)
    site.pages["/in"] = 200, {"Set-Cookie": "session=1"}, b"<script>document.cookie = 'kept=2; max-age=999'</script>"
    site.pages["/"] = "<body><script>document.write(document.cookie)</script>"
    with support.opened(tmp_path) as hands:
        first = hands("browser_open", site.at("/in"))
        hands.until(lambda: not processes(hands))
        assert "not open" in hands("browser_read", tab(first))
        monkeypatch.setattr(browser, "IDLE_SECONDS", 300)
        shown = hands("browser_open", site.at())
        assert "session=1" in shown and "kept=2" in shown
        processes(hands)[0].kill()
        hands.until(lambda: not processes(hands))
        assert "kept=2" in hands("browser_open", site.at())
    assert not processes(hands)


def test_an_assistant_that_stops_at_once_leaves_no_browser(tmp_path, site):
    with support.opened(tmp_path) as hands:
        assert hands.cancelled(lambda: processes(hands), "browser_open", site.at())
    assert not processes(hands)


def test_a_missing_browser_or_screen_is_named(tmp_path, site):
    with support.opened(tmp_path, browser_path=str(tmp_path / "none")) as hands:
        assert all("none was not found" in each for each in hands.together(*[("browser_open", site.at())] * 2))
        with pytest.raises(Unavailable, match=r"no screen|not found"):
            hands.run(chromium.sign_in(hands.reach, address_guard.AddressGuard([], hands.resolve)))


@pytest.mark.skipif(not shutil.which("Xvfb"), reason="No Xvfb is on PATH. check.py installs it.")
def test_a_sign_in_in_the_window_is_the_assistants_afterwards(tmp_path, site, monkeypatch):
    site.pages["/in"] = 200, {"Set-Cookie": "session=1"}, b"Welcome"
    site.pages["/"] = "<body><script>document.write(document.cookie)</script>"
    kept = tmp_path / "private" / "browser-session.json"

    async def sign_in(hands):
        window = asyncio.create_task(
            chromium.sign_in(hands.reach, address_guard.AddressGuard([support.HOME], hands.resolve), site.at("/in"))
        )
        await support.until(lambda: window.done() or (kept.exists() and "session" in kept.read_text()))
        assert "in use" in await hands.start("browser_open", site.at())
        assert not any("--headless" in " ".join(each.cmdline()) for each in processes(hands)[:1])
        processes(hands)[0].terminate()  # Chromium takes it as Quit
        await window

    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen, support.opened(tmp_path) as hands:
        try:
            monkeypatch.setenv("DISPLAY", f":{screen.stdout.readline().strip()}")
            hands.run(sign_in(hands))
        finally:
            screen.terminate()
        assert "session=1" in hands("browser_open", site.at())
