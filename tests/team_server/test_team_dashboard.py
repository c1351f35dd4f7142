"""The dashboard, in Chromium."""

import shutil

import pytest
from cluster import sync
from playwright.sync_api import sync_playwright

import eunoe as api
from eunoe.team_server import accounts, dashboard_queries

pytestmark = pytest.mark.xdist_group("team")

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
MARKUP = "**Bold** <script>window.ran = 1</script> <img src=x onerror='window.ran = 1'> [go](javascript:window.ran=1)"


@pytest.fixture
def page():
    if not (path := next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)):
        pytest.skip("No chromium is on PATH. check.py installs it, or says how.")
    with sync_playwright() as playwright:
        opened = playwright.chromium.launch(executable_path=path, args=QUIET).new_page()
        opened.set_default_timeout(120_000)
        yield opened


def test_a_member_signs_in_browses_and_searches_the_current_state(pg, servers, member, page):
    ada, bob, url = member("ada"), member("bob"), servers[0].url
    for n in range(dashboard_queries.PAGE + 2):
        api.save(ada, f"Queue {n}", f"Worker {n} retries its jobs.")
    api.edit(ada, 1, title="Retry <b>policy</b>", content=MARKUP)
    api.delete(ada, 2)
    api.relate(ada, api.save(ada, "Newest", "重试三次").memory.id, 3, "supersedes")
    sync(ada, bob)

    def follow(locator):
        with page.expect_navigation() as went:
            locator.click()
        return went.value.status

    def sign_in(token):
        page.get_by_label("Token").fill(token)
        return follow(page.get_by_role("button", name="Sign in"))

    def titles():
        return page.locator(".list .title").all_inner_texts()

    def search(words):
        page.get_by_role("searchbox").fill(words)
        follow(page.get_by_role("button", name="Search"))
        return titles()

    assert page.goto(f"{url}/projects/shop").status == 401
    assert (sign_in("wrong"), page.get_by_role("alert").inner_text()) == (401, "That is not the token.")
    assert (sign_in(member.tokens["bob"]), page.url) == (200, f"{url}/projects/shop")
    assert (page.context.cookies()[0]["httpOnly"], page.evaluate("document.cookie")) == (True, "")
    first = titles()
    assert (first[:2], page.get_by_text("1–30 of 31").count()) == (["Newest", "Retry <b>policy</b>"], 1)
    follow(page.get_by_role("link", name="Older"))
    assert {*first[2:], *titles()} == {f"Queue {n}" for n in range(3, dashboard_queries.PAGE + 2)}
    assert (search("重试"), search("the job of worker 17"), search("!")) == (["Newest"], ["Queue 17"], [])
    assert search("RETRIED")[0] == "Retry <b>policy</b>"
    follow(page.locator(".list .title").first)
    assert (page.locator("article strong").inner_text(), page.locator(".meta").inner_text().split()[-1]) == (
        "Bold",
        "ada",
    )
    assert (page.locator("article :is(script, img, a)").count(), page.evaluate("window.ran")) == (0, None)
    assert page.locator("form").evaluate_all("all => all.map(each => each.getAttribute('action'))") == ["/sign-out"]
    assert page.goto(f"{url}/projects/blog").status == 403
    assert (page.goto(servers[1].url).status, titles()) == (200, ["shop"])
    assert follow(page.get_by_role("button", name="Sign out")) == 401
    assert sign_in(member.tokens["bob"]) == 200
    pg.admin(accounts.revoke_token, pg.sql("SELECT id FROM tokens WHERE \"user\" = 'bob'")[0][0])
    assert page.reload().status == 401
