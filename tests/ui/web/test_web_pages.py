import json
import re
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, urlencode

import pytest
from playwright.sync_api import expect, sync_playwright
from support import commit, make_repo, write
from web_server import HOSTILE

import eunoe
from eunoe import settings
from eunoe.history import bulk_import
from eunoe.hooks import dispatch
from eunoe.hosts.events import Event
from eunoe.memories import pairs
from eunoe.memories.verdicts import Grounds
from eunoe.ui.web.pages import routing

pytestmark = pytest.mark.xdist_group("web-pages")

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    if not (path := next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)):
        pytest.skip("No chromium is on PATH. check.py installs it, or says how.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


def sign_in(browser, server, **options):
    """A page whose `go` takes a path of the site."""
    page = browser.new_page(**options)
    page.goto(server.url)
    page.get_by_label("Token").fill(server.token)
    page.keyboard.press("Enter")
    page.wait_for_selector(".figures")
    base = page.url.rstrip("/")
    page.go = lambda path: page.goto(base + path)
    return page


@pytest.fixture(scope="module")
def page(browser, server):
    """Without JavaScript, which nothing may need."""
    return sign_in(browser, server, java_script_enabled=False)


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).first.click()


def pair_of(store, first, second):
    with store.db.write():
        return pairs.propose(store.db, first, second) or pairs.id_between(store.db, first, second)


def test_hostile_text_stays_text_on_every_page_and_fits_a_phone(browser, server, store, tmp_path):
    text = f"zebra {HOSTILE}\n![picture]({server.url}/loaded.png)\n{'wide' * 200}\n```\n{'code ' * 200}\n```"
    session = "<b id=pwned>/../?&#\"'"
    a, b, c = (eunoe.save(store, f"{n} zebra {HOSTILE}", f"{n} {text}").memory.id for n in range(3))
    eunoe.edit(store, a, content=f"{text}\n{HOSTILE}")
    eunoe.relate(store, a, c, "related", Grounds(HOSTILE))
    pair_of(store, b, a)
    for moment in ("start", "prompt"):
        dispatch.handle(store.home, Event(moment, "claude-code", session, str(server.folder), text=text))
    turn = {"id": "1", "session": session, "speaker": "<b id=pwned>", "text": text, "created_at": "2026-01-01"}
    write(tmp_path, {"turns.jsonl": json.dumps(turn)})
    bulk_import.from_path(store, str(tmp_path / "turns.jsonl"), lambda *_: None)
    query = urlencode({"session": session})
    paths = [path.format(id=1 if "history" in path else a) for path in routing.PAGES]
    paths = [f"{path}?{query}" if path.endswith(("told", "session")) else path for path in paths]
    paths += [f"/memories?{query}", *(f"/{each}?q=zebra+{quote(HOSTILE)}" for each in ("memories", "history"))]

    page, requests, complaints = sign_in(browser, server, viewport={"width": 360, "height": 740}), [], []
    page.on("request", lambda request: requests.append(request.resource_type))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    shown = set()
    for path in paths:
        response = page.go(path)
        assert response.status == 200, path
        assert response.headers["content-security-policy"].startswith("default-src 'none'")
        found = page.evaluate("[window.pwned, document.scripts.length, document.images.length]")
        assert found == [None, 2 if path == "/assistant" else 1, 0], path  # the console refreshes itself
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        assert not page.locator("[href^=javascript]").count(), path
        assert not re.search("[\x07\x08\x1b\x7f\x9b\u202e\u2066]", page.inner_text("body") + page.title()), path
        shown |= {path} if "<script>window.pwned = 1</script>" in page.inner_text("main") else set()
    assert {"/", "/memories", f"/memories/{a}", "/conflicts", "/sessions", "/history/1", *paths[-2:]} <= shown
    assert (set(requests), complaints) == ({"document"}, [])
    page.close()


def test_a_memory_is_written_edited_pinned_muted_deleted_and_restored(page, store):
    page.go("/new")
    page.get_by_label("Title", exact=True).fill("Walrus rules")
    page.get_by_label("Markdown").fill("one\ntwo")
    page.select_option("[name=type]", "policy")
    press(page, "Save")
    id = int(re.search(r"/memories/(\d+)", page.url)[1])
    assert eunoe.get(store, id)[2:5] == ("Walrus rules", "one\ntwo", "policy")
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Markdown").fill("one\nthree")
    press(page, "Save")
    assert [page.locator(f"details[open] {tag}").all_inner_texts() for tag in ("del", "ins")] == [["two"], ["three"]]
    for name in ("Pin", "Stop hinting this"):
        press(page, name)
    memory = eunoe.get(store, id)
    assert (memory.pinned, memory.muted, memory.origin) == (True, True, "user")
    page.go("/memories?shelf=muted&type=policy")
    press(page, "Hint this again")
    expect(page.locator(".empty")).to_be_visible()
    page.go(f"/memories/{id}")
    press(page, "Delete")
    assert eunoe.get(store, id).deleted_at
    page.go("/memories?shelf=deleted&type=policy")
    press(page, "Restore")
    assert (eunoe.get(store, id).deleted_at, page.inner_text("[role=status]")) == (None, f"#{id} is restored.")


def test_an_edit_changes_only_what_was_typed(page, store):
    content = f"a\rb\n\n  {HOSTILE}\u2028\x0c\x85c &amp;"
    id = eunoe.save(store, HOSTILE, content).memory.id
    page.go(f"/memories/{id}/edit")
    press(page, "Save")
    assert (page.inner_text("[role=status]"), len(eunoe.versions(store, id))) == ("Nothing was changed.", 1)
    page.go(f"/memories/{id}/edit")
    page.get_by_label("Title", exact=True).fill("Plain")
    press(page, "Save")
    assert eunoe.get(store, id)[2:4] == ("Plain", content)


def test_an_edit_loses_neither_a_change_made_meanwhile_nor_what_was_typed(page, store):
    id = eunoe.save(store, "Heron", "first").memory.id
    page.go(f"/memories/{id}/edit")
    eunoe.edit(store, id, content="the agent's")
    eunoe.edit(store, id, title="Grey heron")
    page.get_by_label("Markdown").fill("mine")
    press(page, "Save")
    assert eunoe.get(store, id).content == page.locator("[role=alert] ins").last.inner_text() == "the agent's"
    page.get_by_label("Topic key").fill("???")
    press(page, "Save")
    assert ("topic key" in page.inner_text("[role=alert]"), page.input_value("textarea")) == (True, "mine")
    page.get_by_label("Topic key").fill("")
    press(page, "Save")
    assert eunoe.get(store, id)[2:4] == ("Grey heron", "mine")  # the title was never the user's to undo


def test_what_was_typed_outlives_its_memory(server, store):
    id = eunoe.save(store, "Dodo", "first").memory.id
    eunoe.erase(store, id)
    reply = server.submit(f"/memories/{id}/edit", title="Dodo", content="<an hour's work>")
    assert (reply.status, "&lt;an hour&#39;s work&gt;</textarea>" in reply.text) == (404, True)


def test_a_teammate_is_named(server, store):
    id = eunoe.save(store, "Auk", "Theirs").memory.id
    with store.db.write():
        store.db.run("UPDATE versions SET origin = 'teammate', author = '<Ada>' WHERE memory_id = ?", id)
    assert all("teammate &lt;Ada&gt;" in server.ask(path).text for path in ("/memories?q=auk", f"/memories/{id}"))


def test_a_secret_typed_into_the_form_is_not_stored(server, store):
    reply = server.submit("/new", title="Ibis", content="password: see postgres://app:hunter2hunter2@db/x")
    assert reply.headers["Location"].count("done=redacted-")
    assert "hunter2" not in eunoe.search(store, "ibis").hits[0].memory.content


def test_another_projects_queues_are_settled_against_its_own_code(page, server, tmp_path):
    depot = make_repo(tmp_path / "depot")
    commit(depot, {"limits.py": "MAX_CRATES = 3\n"})
    with server.open(depot) as there:
        cites, old, new = (
            eunoe.save(there, *each).memory.id
            for each in [
                ("Crates", "MAX_CRATES = 3 in limits.py"),
                ("Doors", "Open at six"),
                ("Gates", "Shut till ten"),
            ]
        )
        pair_of(there, new, old)
        write(depot, {"limits.py": "MAX_CRATES = 50\n"})
        page.go("/projects")
        page.get_by_role("link", name="depot", exact=True).click()
        page.locator("nav").get_by_role("link", name="Conflicts").click()
        press(page, f"#{old} is right")
        assert eunoe.get(there, new).superseded_by == old
        page.locator("nav").get_by_role("link", name="Drifted").click()
        press(page, "Check now")
        assert "50" in page.inner_text(".notice.warn")
        press(page, "It still holds")
        expect(page.locator(".empty")).to_be_visible()
        assert eunoe.get(there, cites).reviewed_at


def test_a_project_without_code_here_says_that_it_cannot_be_checked(server):
    with server.open(project="faraway") as there:
        id = eunoe.save(there, "Tern", "See tern.py").memory.id
        assert "cannot be checked" in server.ask("/drifted?project=faraway").text
        assert (server.submit(f"/memories/{id}/pin").status, eunoe.get(there, id).pinned) == (303, True)


def test_a_hint_is_traced_to_its_prompt_and_stopped(page, server, store):
    id = eunoe.save(
        store, "Pelican exports need a byte order mark", "Excel misreads pelican exports without it."
    ).memory.id
    prompt = "why do pelican exports need a byte order mark?"
    assert (
        f"#{id} "
        in dispatch.handle(store.home, Event("prompt", "claude-code", "p", str(server.folder), text=prompt)).context
    )
    page.go("/sessions")
    page.get_by_role("link", name=prompt).click()
    expect(page.locator("section", has_text="matched the prompt")).to_contain_text("Pelican exports need")
    with page.expect_navigation():
        page.locator("li", has_text="Pelican").get_by_role("button", name="Stop hinting this").click()
    assert (eunoe.get(store, id).muted, "/sessions/told" in page.url) == (True, True)


def test_the_keyboard_pages_and_searches(browser, server):
    with server.open(project="many") as many:
        for n in range(32):
            eunoe.save(many, f"Otter {n}", f"Text {n}", type="session_summary")
    page = sign_in(browser, server, color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(16, 22, 24)"
    page.go("/?project=many")
    assert page.locator(".plot title").first.text_content().endswith(": 32")
    for *keys, last in (["2"], ["]"], ["j", "j", "Enter"]):
        for key in keys:
            page.keyboard.press(key)
        with page.expect_navigation():
            page.keyboard.press(last)
    assert page.inner_text("h1") == "Otter 0"
    page.go("/conflicts")
    with page.expect_navigation():
        page.keyboard.press("/")
    with page.expect_navigation():
        page.keyboard.type("otter 17\n")
    with page.expect_navigation():
        page.get_by_role("link", name="Search all projects").click()
    assert page.locator("[data-row]").first.inner_text() == "Otter 17"
    page.close()


def test_open_signs_in_to_a_running_server_once_and_without_the_token(browser, server, tmp_path):
    write(tmp_path, {"browser": f"#!{sys.executable}\nimport sys; open(sys.argv[0] + '.url', 'w').write(sys.argv[1])"})
    (tmp_path / "browser").chmod(0o700)
    done = server.run("serve", "--port", server.port, "--open", BROWSER=str(tmp_path / "browser"))
    link = (tmp_path / "browser.url").read_text()
    assert (done.returncode, server.token in link + done.stdout + done.stderr) == (0, False)
    page = browser.new_page()
    assert page.goto(link).status == 200
    (cookie,) = page.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"], server.token in cookie["value"]) == (True, "Strict", False)
    page.goto(server.url, wait_until="commit")  # the bare address finds its way
    page.wait_for_selector(".figures")
    press(page, "Sign out")
    assert (page.context.cookies(), page.goto(link).status, "has been used" in page.content()) == ([], 401, True)
    page.close()


def test_a_site_on_another_port_gets_no_cookie_and_cannot_send_a_form(page, store):
    id, cookies = eunoe.save(store, "Kestrel", "Stays").memory.id, []
    page.go(f"/memories/{id}")
    form = f"<form method=post action='{page.url}/delete'><button>Win</button></form>"

    class Neighbour(BaseHTTPRequestHandler):
        def do_GET(self):
            cookies.append(self.headers["Cookie"])
            self.wfile.write(f"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n{form}".encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as neighbour:
        threading.Thread(target=neighbour.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{neighbour.server_port}/")
        press(page, "Win")
        neighbour.shutdown()
    assert (set(cookies), "forbidden" in page.content(), eunoe.get(store, id).deleted_at) == ({None}, True, None)


def test_a_cookie_opens_only_the_pages(server):
    assert server.ask("/sign-in", "token=wrong", token=False).status == 401
    welcome = server.ask("/sign-in", f"token=+{server.token}%0D%0A", token=False).headers
    base, cookie = welcome["Location"], {"Cookie": welcome["Set-Cookie"].partition(";")[0], "token": False}
    paths = [base, "/", "/tools", f"{base}tools", f"{base}mcp", f"{base}/tools"]
    assert [server.ask(path, **cookie).status for path in paths] == [200, 401, 401, 401, 401, 404]
    assert server.ask(f"{base}new", "title=a&content=b", **cookie).status == 403
    assert server.ask(base, token=False).status == 401


@pytest.mark.parametrize("back", ["//evil.example", "/\\evil.example", "https://evil.example", "/\t/evil.example"])
def test_a_form_leads_back_to_no_other_site(server, store, back):
    id = eunoe.save(store, "Plover", "Here").memory.id
    assert server.submit(f"/memories/{id}/unpin", back=back).headers["Location"] == f"/memories/{id}?done=unpin-{id}"


@pytest.mark.parametrize("odd", ["", "0", "-1", "9" * 30, "9" * 15, "%00", "%ff", "%C2%B2", "*", "x" * 9000], ids=len)
def test_no_address_or_form_breaks_a_page(server, odd):
    for path in routing.PAGES:
        for name in ("page", "q", "type", "session", "project") if "{" not in path else ("page",):
            assert server.ask(f"{path.format(id=odd or 1)}?{name}={odd}&done={odd}&shelf={odd}").status < 500, path
    for path in routing.FORMS:
        body = "&".join(f"{name}={odd}" for name in ("title", "scope", "version", "verdict", "back"))
        assert server.ask(path.format(id=odd or 1, verb=odd or "x"), body).status < 500, path


def test_the_language_follows_the_setting_at_once(server):
    settings.change(str(server.home), "interface", "Deutsch")
    pages = [server.ask("/").text, server.ask("/sign-in").text]
    settings.change(str(server.home), "interface", "en")
    assert all('<html lang="de">' in each for each in pages)
    assert '<html lang="en">' in server.ask("/").text
