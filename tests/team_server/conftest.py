from contextlib import ExitStack, closing
from itertools import count

import pytest
from cluster import Cluster, Server, enrol, programs
from support import Eunoe, make_repo

import eunoe as api
from eunoe.sync.team import team_sync
from eunoe.team_server import database, projects


@pytest.fixture(scope="session")
def cluster():
    if not programs():
        pytest.skip("No initdb is on PATH. check.py installs PostgreSQL, or says how.")
    with closing(Cluster()) as made:
        yield made


@pytest.fixture(scope="session")
def servers(cluster):
    """Two, which start at once on a database without tables."""
    both = [Server(cluster, "--rate", "100000") for _ in range(2)]
    try:
        yield [each.ready() for each in both]
    finally:
        for each in both:
            each.kill()


@pytest.fixture
def pg(cluster, servers, monkeypatch):
    """The cluster, with the projects shop and blog and nothing else."""
    monkeypatch.setenv(database.URL_VARIABLE, cluster.url)
    monkeypatch.setenv("EUNOE_SEMANTIC_SEARCH", "off")
    tables = "projects sessions usage tokens users audit"
    cluster.sql(";".join(f"DELETE FROM {name}" for name in tables.split()))
    for name in ("shop", "blog"):
        cluster.admin(projects.add, name)
    yield cluster
    assert not [each for each in servers if "A request failed" in each.log.read_text()], servers[0].log.read_text()


@pytest.fixture
def member(pg, servers, tmp_path):
    """A device, through the Python API, that has enrolled shop. Devices take turns at the two servers."""
    tokens, turns = {}, count()
    with ExitStack() as stack:

        def joined(name, writes=("shop",), reads=(), existing=True):
            n = next(turns)
            tokens[name] = tokens.get(name) or pg.add_member(name, *writes, reads=reads)
            here = stack.enter_context(api.open(home=tmp_path / f"{name}{n}", project="shop"))
            team_sync.join(here.db, servers[n % 2].url, tokens[name], False)
            enrol(here, existing=existing)
            return here

        joined.tokens = tokens
        yield joined


@pytest.fixture
def machine(pg, tmp_path):
    """The program, with a home of its own, in a clone of the team's repository."""

    def made(name, folder="shop", remote="git@example.com:acme/shop.git"):
        home = tmp_path / name / "home"
        return Eunoe(make_repo(tmp_path / name / folder, remote), home, EUNOE_HOME=str(home))

    return made
