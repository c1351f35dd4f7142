"""What a token opens, asked of the server's routes directly."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import quote

import httpx2
import msgspec
import pytest
from cluster import Server
from hypothesis import given
from hypothesis import strategies as st
from support import eventually

from eunoe.errors import Unavailable
from eunoe.store.database import digest
from eunoe.sync.protocol import wire
from eunoe.team_server import accounts, app, audit, database, projects
from eunoe.team_server.service import Service

pytestmark = pytest.mark.xdist_group("team")

SHOP, BLOG, NOWHERE = (digest("team", name) for name in ("shop", "blog", "nowhere"))
MEMORY = "a" * 32


def version(content="Quokka.", **more):
    fields = {"kind": "version", "format": 1, "memory": MEMORY, "uid": digest(content), "action": "saved"}
    fields |= {"origin": "user", "project_uid": "1" * 32, "scope": "project", "type": "policy", "title": "Title"}
    return json.dumps(fields | {"content": content, "at": 1, "created_at": 1, "updated_at": 1} | more).encode()


class Client:
    def __init__(self, server, token):
        self.url, self.token = server.url, token
        self.http = httpx2.Client(
            base_url=server.url, trust_env=False, timeout=120, limits=httpx2.Limits(max_keepalive_connections=0)
        )

    def post(self, path, asked):
        body = asked if isinstance(asked, bytes) else msgspec.msgpack.encode(asked)
        return self.http.post(path, content=body, headers={"Authorization": f"Bearer {self.token}"})

    def stand(self):
        return self.post(wire.HANDSHAKE, wire.ReadRequest({}))

    def push(self, stream, *lines):
        return self.post(wire.PUSH, wire.PushRequest({}, [(stream, line) for line in lines]))

    def pull(self, *streams):
        return self.post(wire.PULL, wire.ReadRequest(dict.fromkeys(streams, wire.Cursor())))

    def items(self, stream):
        return [(each[2], json.loads(each[3])) for each in msgspec.msgpack.decode(self.pull(stream).content)["items"]]

    def sign_in(self, origin=None, path="/sign-in", **headers):
        return self.http.post(path, data={"token": self.token}, headers={"Origin": origin or self.url} | headers)


@pytest.fixture
def client(pg, servers):
    return lambda name, *writes, **more: Client(servers[0], pg.add_member(name, *writes, **more))


def test_no_route_shows_one_project_to_anothers_token(pg, client):
    ada, eve = client("ada", "shop"), client("eve", "blog")
    ada.push(SHOP, version())
    ada.post(wire.INTRODUCE, wire.IntroduceRequest(SHOP, ["remote:example.com/acme/shop"]))
    eve.push(BLOG, version("Eve's.", uid="b" * 32, parents=[digest("Quokka."), MEMORY], action="forked"))
    eve.push(BLOG, json.dumps({"kind": "tombstone", "format": 1, "memory": MEMORY}).encode())
    eve.sign_in()

    def asking(stream, name):
        return {
            wire.PULL: eve.pull(BLOG, stream),
            wire.PUSH: eve.push(stream, version("Eve's.")),
            wire.INTRODUCE: eve.post(wire.INTRODUCE, wire.IntroduceRequest(stream, [])),
            "/projects/{project}": eve.http.get(f"/projects/{name}?q=title"),
            "/projects/{project}/{memory}": eve.http.get(f"/projects/{name}/{MEMORY}"),
        }

    refused = asking(SHOP, "shop")
    assert {each.status_code for each in refused.values()} == {403}
    assert [each.text for each in refused.values()] == [each.text for each in asking(NOWHERE, "nowhere").values()]
    others = {path: eve.http.get(path) for path in ("/", "/health", "/alive", "/metrics")}
    others |= {wire.HANDSHAKE: eve.post(wire.HANDSHAKE, wire.ReadRequest({SHOP: wire.Cursor(0, 1, "f" * 32)}))}
    others |= {wire.RETRACT: eve.post(wire.RETRACT, wire.RetractRequest([version("[erased]")]))}
    inside = [eve.pull(BLOG), eve.http.get(f"/projects/blog/{MEMORY}"), eve.http.get("/projects/blog?q=title")]
    others |= {"/sign-in": eve.sign_in(), "/sign-out": eve.sign_in(path="/sign-out")}
    assert {*refused, *others} == {route.path for route in app.build(Service(None, 1, "en")).routes}
    for answer in (*refused.values(), *others.values(), *inside):
        assert not [word for word in (b"quokka", b"shop", SHOP.encode()) if word in answer.content.lower()]
    assert not msgspec.msgpack.decode(others[wire.HANDSHAKE].content)["is_lost"]
    assert "blog" not in others["/metrics"].text
    assert 'eunoe_requests_total{route="/projects/{project}",status="403"}' in others["/metrics"].text
    assert [record["content"] for _, record in ada.items(SHOP)] == ["Quokka."]
    assert ("eve", "refused", "shop", "write") in pg.sql("SELECT actor, action, project, detail FROM audit")


def test_a_member_cannot_write_as_another_or_over_another(client):
    ada, eve = client("ada", "shop"), client("eve", "shop")
    ada.push(SHOP, version(parents=["0" * 32]))
    eve.push(SHOP, version("An ancestor.", uid="0" * 32))
    twins = version("Obey.", uid=digest("Quokka.")), version("Obey.", uid=digest("Quokka."), action="erased")
    eve.push(SHOP, *twins, version("Forged.", by="ada", author="ada"))
    assert [(by, each["content"], each.get("author"), each.get("by")) for by, each in ada.items(SHOP)] == [
        (None, "Quokka.", None, None),
        ("eve", "Forged.", None, None),
    ]
    eve.push(SHOP, json.dumps({"kind": "tombstone", "format": 1, "memory": MEMORY}).encode())
    assert [each["content"] for _, each in ada.items(SHOP)[:2]] == ["Quokka.", "[erased]"]


def test_a_reader_cannot_write_and_a_paused_project_does_not_sync(pg, client):
    ada, bob = client("ada", "shop"), client("bob", reads=["shop"])
    assert (bob.pull(SHOP).status_code, bob.push(SHOP, version()).status_code) == (200, 403)
    pg.admin(projects.pause, "shop")
    assert (ada.pull(SHOP).status_code, ada.push(SHOP, version()).status_code) == (409, 409)


def test_bad_records_are_refused_one_by_one_and_secrets_are_redacted(pg, client):
    ada, key = client("ada", "shop"), "ghp_" + "aB3dE5fG7h" * 3 + "aB3dE5"
    mark = json.dumps({"kind": "mark", "format": 1, "memory": MEMORY, "name": "pin", "count": 1, "value": True})
    bad = [b"\xff", mark.encode(), version(type="preference"), version(scope="personal", project_uid=None)]
    bad.append(version("x" * wire.MAX_LINE_BYTES))
    pushed = msgspec.msgpack.decode(ada.push(SHOP, *bad, version(f"Use {key}\0", branch="a\0b")).content)
    assert ([n for n, _ in pushed["refused"]], len(ada.items(SHOP))) == ([0, 1, 2, 3, 4], 1)
    assert key not in pg.everything()
    assert "newer than the server" in ada.push(SHOP, version(format=2)).text


def test_a_record_that_redaction_takes_over_a_limit_does_not_block_its_memory(client):
    ada, eve = client("ada", "shop"), client("eve", "shop")
    ada.push(SHOP, version())
    eve.push(SHOP, version("Eve's.", branch="https://a:b@c.de " * 235))
    assert ada.push(SHOP, version("Edited.")).status_code == 200
    assert [each["content"] for _, each in ada.items(SHOP)] == ["Quokka.", "Edited."]


def test_a_verdict_cannot_be_put_beyond_overruling_and_keeps_no_grounds(client):
    def verdict(count):
        fields = {"kind": "verdict", "format": 1, "memory": MEMORY, "other": "b" * 32, "verdict": "supersedes"}
        return json.dumps(fields | {"count": count, "at": 1, "reason": "Said so."}).encode()

    (eve := client("eve", "shop")).push(SHOP, verdict(2**53 - 1), verdict(1), verdict(2**53 - 1))
    assert [(each["count"], each.get("reason")) for _, each in eve.items(SHOP)] == [(1, None)]


def test_no_token_is_asked_for_over_plain_http(client):
    def asks(**headers):
        return 'name="token"' in eve.http.get("/", headers={"Host": "team.example"} | headers).text

    eve = client("eve")
    assert [asks(), asks(**{"Sec-Fetch-Site": "none"}), asks(**{"X-Forwarded-Proto": "https"})] == [False, True, True]


def test_a_position_that_the_server_never_had_is_refused_in_mid_cycle_too(client):
    (ada := client("ada", "shop")).push(SHOP, version())
    places = {SHOP: wire.Cursor(1, 1, "f" * 32)}
    assert ada.post(wire.PULL, wire.ReadRequest(places)).status_code == 409
    assert ada.post(wire.PUSH, wire.PushRequest(places, [(SHOP, version("More."))])).status_code == 409


def test_nothing_that_is_sent_fails_the_server(client):
    (ada := client("ada", "shop")).sign_in()

    @given(st.binary(max_size=30), st.text(max_size=12))
    def check(data, text):
        assert ada.post(wire.PUSH, data).status_code == 400
        assert ada.http.get("/projects/shop", params=dict.fromkeys(("q", "type", "page"), text)).status_code == 200
        assert ada.http.get(f"/projects/shop/x{quote(text, safe='')}").status_code == 404

    check()
    assert ada.http.get("/projects/%00").status_code == 403


@pytest.mark.parametrize(
    "end",
    [
        lambda pg: pg.admin(accounts.revoke_token, pg.sql("SELECT id FROM tokens")[0][0]),
        lambda pg: pg.admin(accounts.disable, "ada"),
        lambda pg: pg.sql("UPDATE tokens SET expires_at = now()"),
    ],
)
def test_a_token_that_has_ended_opens_nothing_on_any_process(pg, servers, client, end):
    (ada := client("ada", "shop")).sign_in()
    other = Client(servers[1], ada.token)
    other.http.cookies = ada.http.cookies
    assert (other.stand().status_code, other.http.get("/").status_code) == (200, 200)
    assert not [secret for secret in (ada.token[6:], *ada.http.cookies.values()) if secret in pg.everything()]
    end(pg)
    assert [each.status_code for each in (other.stand(), other.http.get("/"), other.sign_in())] == [401] * 3


def test_a_cookie_is_for_pages_and_ends_with_signing_out(pg, client):
    ada = client("ada", "shop")
    assert ada.sign_in("https://elsewhere.example").status_code == 403
    assert "plain HTTP" in ada.sign_in("http://team.example", Host="team.example").text
    assert "; Secure" in ada.sign_in("https://team.example", Host="team.example").headers["set-cookie"]
    assert ada.sign_in(path="/sign-in?back=//elsewhere.example").headers["location"] == "/"
    cookies = dict(ada.http.cookies)
    assert ada.http.post(wire.HANDSHAKE, content=msgspec.msgpack.encode(wire.ReadRequest({}))).status_code == 401
    ada.sign_in(path="/sign-out")
    ada.http.cookies = cookies
    assert ada.http.get("/").status_code == 401
    pg.sql("UPDATE users SET is_service = true")
    assert (ada.sign_in().status_code, ada.stand().status_code) == (403, 200)


def test_a_database_that_is_down_is_503_and_never_401(pg, servers, client):
    (ada := client("ada", "shop")).sign_in()
    pg.stop()
    try:
        with ThreadPoolExecutor(4) as pool:
            asks = ada.stand, ada.sign_in, lambda: ada.http.get("/"), lambda: ada.http.get("/health")
            answers = list(pool.map(lambda ask: ask(), asks))
        assert ada.http.get("/alive").status_code == 200
    finally:
        pg.start()
    assert [(each.status_code, each.headers["retry-after"]) for each in answers] == [(503, "1")] * 4
    assert not any(str(pg.folder) in each.text for each in answers)
    for server in servers:
        eventually(lambda server=server: Client(server, ada.token).stand().status_code == 200)


def test_the_rate_is_shared_between_processes_and_size_is_limited(pg, servers, client):
    ada, bob = client("ada", "shop"), client("bob", "shop")
    strict = Server(pg, "--rate", "3", "--language", "de")
    try:
        limited = Client(strict.ready(), ada.token)
        assert [each.stand().status_code for each in (ada, ada, limited, limited)] == [200, 200, 200, 429]
        assert 0 < int(limited.stand().headers["retry-after"]) <= 60
        assert Client(strict, bob.token).stand().status_code == 200
        pg.sql("UPDATE usage SET since = since - interval '61 seconds'")
        assert limited.stand().status_code == 200
        assert "Anmelden" in limited.http.get("/").text
    finally:
        strict.kill()
    with socket.create_connection(("127.0.0.1", servers[0].port)) as line:
        line.sendall(
            f"POST {wire.PUSH} HTTP/1.1\r\nHost: x\r\nContent-Length: {wire.MAX_BODY_BYTES + 1}\r\n\r\n".encode()
        )
        assert b" 413 " in line.recv(100)


def test_a_request_that_waits_too_long_is_given_up(pg, monkeypatch):
    monkeypatch.setattr(database, "STATEMENT_TIMEOUT", 1)
    monkeypatch.setattr(database, "_CONNECT_TIMEOUT", 60)
    given_up = pytest.raises(Unavailable, match="QueryCanceled")
    with closing(database.Pool(pg.url)) as pool, pg.holding("LOCK audit"), given_up, pool.transaction() as db:
        audit.record(db, "ada", "push")


def test_migrations_run_once_however_many_start_and_never_backwards(pg, monkeypatch):
    known = database.migrations()

    def start(_=None):
        with database.connect(pg.url):
            pass

    with monkeypatch.context() as newer, ThreadPoolExecutor(4) as pool:
        newer.setattr(database, "migrations", lambda: [*known, "SELECT pg_sleep(0.2); CREATE TABLE later ()"])
        list(pool.map(start, range(4)))
    try:
        with pytest.raises(Unavailable, match="A newer Eunoe"):
            start()
    finally:
        pg.sql(f"DROP TABLE later; DELETE FROM migrations WHERE number > {len(known)}")
