"""`eunoe cloud`, as a member and an administrator type it."""

import http.server
import json
import os
import shutil
import ssl
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from fake_remotes import Bare
from ruamel.yaml import YAML
from support import eventually, make_repo

import eunoe as api
from eunoe.cli.cloud_server import serve
from eunoe.errors import Invalid, Unavailable
from eunoe.sync.git import git_sync
from eunoe.sync.protocol import server_url
from eunoe.sync.remotes import TEAM, TOKEN_FILE, GitConfig, update_schedule
from eunoe.sync.team import enrolment, team_sync
from eunoe.sync.team.client import TeamClient
from eunoe.system import jobs
from eunoe.team_server import database, projects

pytestmark = pytest.mark.xdist_group("team")

TOKEN = "eunoe_" + "ab" * 32


@pytest.fixture
def joined(pg, servers, machine):
    def made(name, *options, **where):
        eunoe = machine(name, **where)
        eunoe("cloud", "config", servers[0].url, *options, stdin=pg.add_member(name, "shop", "blog"))
        return eunoe

    return made


def within(eunoe):
    return api.open(home=eunoe.home, folder=eunoe.folder)


def answering(eunoe, answer, *arguments):
    """On a terminal."""
    ours, theirs = pytest.importorskip("pty").openpty()
    os.write(ours, answer.encode())
    try:
        env = os.environ | eunoe.env
        return subprocess.run(
            ["eunoe", *arguments], stdin=theirs, cwd=eunoe.folder, env=env, capture_output=True, text=True
        )
    finally:
        os.close(ours)
        os.close(theirs)


def test_it_is_off_by_default_and_per_project_and_enrolling_previews_and_asks(pg, servers, machine):
    ada = machine("ada")
    assert ada.json("cloud", "status")["on"] is False
    ada("cloud", "config", servers[0].url, "--manual", stdin=pg.add_member("ada", "shop", "blog"))
    with within(ada) as here:
        api.save(here, "Older", "From before.")
    assert "Add --yes" in ada.refused("cloud", "enroll")
    declined = answering(ada, "n\n", "cloud", "enroll")
    assert "1 memory from before; --existing sends them" in declined.stdout
    assert (declined.returncode, TEAM.read(str(ada.home)).enrolled) == (1, ())
    assert "shop is enrolled." in answering(ada, "y\n", "cloud", "enroll").stdout
    with within(ada) as here, api.open(home=ada.home, project="blog") as blog:
        api.save(here, "Newer", "From after.")
        api.edit(here, 1, content="From before, edited.")
        api.save(blog, "Elsewhere", "In a project that is not enrolled.")
    ada("cloud", "sync")
    assert pg.sql("SELECT title FROM memories") == [("Newer",)]
    assert "  Older" in ada("cloud", "enroll", "--existing", "--yes")
    ada("cloud", "unenroll")
    with within(ada) as here:
        api.save(here, "Last", "After leaving.")
    assert "No project is enrolled" in ada.refused("cloud", "sync")
    assert pg.sql("SELECT title FROM memories ORDER BY 1") == [("Newer",), ("Older",)]


def test_what_is_personal_never_goes_to_a_team(pg, joined):
    ada = joined("ada", "--manual")
    with within(ada) as here:
        for labels in ({"scope": "personal"}, {"scope": "global"}, {"type": "preference"}, {"type": "session_summary"}):
            api.save(here, "Own", f"quokka {labels}", **labels)
        api.save(here, "Shared", "For all.")
    ada.hook("UserPromptSubmit", prompt="Why does the quokka importer fail on Mondays?")
    ada.hook("Stop", last_assistant_message="The quokka importer reads the week wrongly.")
    assert ada.sql("SELECT count(*) FROM prompts")[0][0]
    assert ada.json("cloud", "enroll", "--existing", "--yes")["sent"] == 1
    assert not [word for word in ("quokka", str(ada.folder)) if word in pg.everything()]


@pytest.mark.skipif(os.name == "nt", reason="needs sh, a pty or modes")
def test_the_token_is_private_and_never_printed_or_taken_from_arguments(pg, servers, machine):
    ada, token, url = machine("ada"), pg.add_member("ada", "shop"), servers[0].url
    said = [
        ada.refused("cloud", "config", url, token),
        ada.refused("cloud", "config", token),
        ada.refused("cloud", "config", url, stdin=TOKEN),
    ]
    assert ("does not know that token" in said[2], TEAM.read(str(ada.home))) == (True, None)
    said.append(ada.at(EUNOE_TEAM_TOKEN=f"\ufeff{token}\r\n")("cloud", "config", url, "--json"))
    said.append(ada("cloud", "health"))
    assert "knows you as ada" in said[-1]
    assert not [text for text in said if token[6:] in text]
    assert (ada.files_holding(token), (ada.home / TOKEN_FILE).stat().st_mode & 0o777) == (
        ["team.token"],
        0o600,
    )
    assert ada.json("cloud", "config", url, "--clear", stdin=token)["on"]
    ada("cloud", "config", "--clear")
    assert ada.files_holding(token) == []


@pytest.mark.parametrize(
    "url",
    [
        *(f"http://{host}" for host in ("team.example", "localhost.example", "127.0.0.1.example", "192.0.2.1")),
        *("http://localhost@team.example", "HTTP://team.example", "https://ada:pw@team.example", "ftp://localhost"),
        *("https://", "https://a:b", "http://[::1", "http://team.example\\@localhost", ""),
    ],
)
def test_plain_http_is_refused_off_loopback(url):
    with pytest.raises(Invalid):
        server_url.validate(url)


def test_an_address_is_taken_as_people_type_it():
    typed = " Team.Example/eunoe/ ", "http://LOCALHOST:7438/", "http://[::1]:1"
    assert list(map(server_url.validate, typed)) == [
        "https://team.example/eunoe",
        "http://localhost:7438",
        "http://[::1]:1",
    ]


@contextmanager
def mock(*answers, tls=None):
    """A server that gives these in turn, each a status, headers and a body. Yields its address and the paths asked."""
    paths = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            status, headers, body = answers[len(paths)]
            paths.append(self.path)
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}", paths
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        ((307, {"Location": "/elsewhere"}, b""), "does not follow redirects"),
        ((200, {}, b"<html>"), "does not answer as an Eunoe team server"),
        ((413, {}, b"<html>"), "refuses large requests"),
        ((429, {"Retry-After": "3600"}, b""), "answered 429"),
        ((500, {}, b'{"error": {"message": "\\u001b[2J' + TOKEN.encode() + b'"}}'), "answered 500"),
    ],
)
def test_a_redirect_or_a_strange_answer_ends_the_request(answer, told):
    with mock(answer) as (url, paths), pytest.raises(Unavailable, match=told) as error:
        team_sync.handshake(url, TOKEN)
    assert (len(paths), TOKEN in str(error.value), "\x1b" in str(error.value)) == (1, False, False)


def test_a_busy_server_is_asked_again_and_no_proxy_gets_what_is_for_this_machine(monkeypatch):
    with mock() as (proxy, proxied), mock((503, {"Retry-After": "0"}, b""), (200, {}, b"\x07")) as (url, _):
        for name in ("http_proxy", "HTTP_PROXY", "no_proxy", "NO_PROXY"):
            monkeypatch.setenv(name, proxy if "http" in name.lower() else "")
        assert (TeamClient(url, TOKEN).call("/", {}, int), proxied) == (7, [])


@pytest.mark.skipif(not shutil.which("openssl"), reason="It makes the certificate.")
def test_the_token_goes_only_to_a_server_whose_certificate_is_trusted(tmp_path, monkeypatch):
    making = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=team"
    subprocess.run([*making.split(), "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True)
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain("cert", "key")
    monkeypatch.setenv("no_proxy", "*")
    with mock((200, {}, b"\x07"), tls=tls) as (url, paths):
        with pytest.raises(Unavailable, match="certificate"):
            team_sync.handshake(url, TOKEN)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
        assert (TeamClient(url, TOKEN).call("/", {}, int), paths) == (7, ["/"])


def test_status_works_offline_and_tells_what_waits(pg, servers, joined):
    ada = joined("ada", "--manual")
    ada("cloud", "enroll", "--yes")
    with mock() as (gone, _):
        path = Path(TEAM.path(ada.home))
        path.write_text(path.read_text().replace(servers[0].url, gone))
    ada.save("Waiting", "Saved on a train.")
    assert "cannot be reached" in ada.refused("cloud", "sync")
    told = ada("cloud", "status")
    assert ("1 memory unsent" in told, "cannot be reached" in told) == (True, True)


def test_clones_find_their_project_by_its_repository_and_strangers_do_not(pg, servers, tmp_path):
    token = pg.add_member("ada", "shop", "blog")

    def planned(folder, remote, name=None):
        with api.open(home=tmp_path / folder / "home", folder=make_repo(tmp_path / folder / folder, remote)) as here:
            team_sync.join(here.db, servers[0].url, token, False)
            plan = enrolment.plan(here, name, existing=False, keep_in_git=False)
            enrolment.enrol(here, plan, keep_in_git=False)
            return plan.grant.name

    with pytest.raises(Invalid, match="Add --as NAME, with one of: blog, shop"):
        planned("unknown", "git@example.com:acme/till.git")
    assert planned("first", "git@example.com:acme/till.git", "Shop") == "shop"
    assert planned("second", "https://example.com/acme/till") == "shop"
    with pytest.raises(Invalid, match="not clear"):
        planned("namesake", "git@example.com:someone/shop.git")
    assert planned("named", "git@example.com:acme/blog.git") == "blog"


def test_another_server_gets_no_enrolled_project(member, servers):
    ada = member("ada")
    team_sync.join(ada.db, servers[0].url, member.tokens["ada"])
    assert TEAM.require(ada.home).enrolled
    team_sync.join(ada.db, servers[1].url, member.tokens["ada"])
    assert not TEAM.require(ada.home).enrolled


def test_it_syncs_by_itself_beside_git_which_leaves_the_project_out(pg, joined, tmp_path):
    ada, bare = joined("ada"), Bare(tmp_path / "own.git")
    ada("cloud", "enroll", "--yes")
    ada("sync", "init", bare, "--yes")
    ada.save("Own", "A personal wombat.", "--scope", "personal")
    ada.save("Shared", "A shared quokka.")
    eventually(lambda: "quokka" in pg.everything() and b"wombat" in bare.everything())
    assert ("wombat" in pg.everything(), b"quokka" in bare.everything()) == (False, False)
    git_sync.configure(home := str(ada.home), GitConfig(""))
    update_schedule(home)
    assert jobs.SYNC.is_scheduled(home)
    ada("cloud", "unenroll")
    assert not jobs.SYNC.is_scheduled(home)


def test_an_administrators_day(pg, servers, eunoe):
    def admin(line):
        return eunoe.json("cloud", "admin", *line.split())

    admin("project add Docs")
    made = admin("user add CI --service --read docs --write shop --days 30")
    grants = team_sync.handshake(servers[0].url, made["token"]).grants
    assert [(each.name, each.may_write) for each in grants] == [("docs", False), ("shop", True)]
    assert "ci    service  shop    docs" in eunoe("cloud", "admin", "user", "list")
    admin(f"token revoke {made['id']}")
    (token,) = admin("token list ci")["tokens"]
    assert (token["state"], token["expires_at"] > token["used_at"], made["token"] in str(token)) == (
        "revoked",
        True,
        False,
    )
    assert "Add --yes" in eunoe.refused("cloud", "admin", "project", "remove", "docs")
    done = [each["action"] for each in admin("audit -n 6")["entries"]]
    assert done == ["revoke token", "issue token", "grant write", "grant read", "add service", "add project"]
    with pytest.raises(Invalid, match="There is no user"):
        pg.admin(projects.grant, "nobody", "docs")
    broken = eunoe.at(EUNOE_DATABASE_URL=f"postgresql://eunoe:hunter2@/eunoe?host={eunoe.folder}")
    told = broken.refused("cloud", "serve")
    assert ("the database is running" in told, "hunter2" in told) == (True, False)


def test_the_deployment_files_name_what_is_there():
    folder = Path(__file__).parents[2] / "deploy" / "server"
    services, image = YAML(typ="safe").load(folder / "compose.yaml")["services"], (folder / "Dockerfile").read_text()
    build = services["server"]["build"]
    assert (folder / build["context"] / build["dockerfile"]).samefile(folder / "Dockerfile")
    assert database.URL_VARIABLE in services["server"]["environment"]
    assert [name for name, each in services.items() if "ports" in each] == ["proxy"]
    port = serve.make_context("serve", json.loads(image.rpartition("CMD ")[2])[3:]).params["port"]
    assert f"EXPOSE {port}" in image
    assert f"dynamic a server {port}" in (folder / "Caddyfile").read_text()
