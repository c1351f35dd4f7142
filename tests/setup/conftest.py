import json

import pytest
from click.testing import CliRunner

from eunoe.cli.app import program
from eunoe.hosts.catalog import HOSTS


class Cli:
    """The command line in this process, which is many times quicker than starting the program."""

    def run(self, *arguments):
        return CliRunner().invoke(program, arguments, catch_exceptions=False)

    def __call__(self, *arguments):
        done = self.run(*arguments)
        assert done.exit_code == 0, done.output
        return done.stdout

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json"))

    def refused(self, *arguments):
        done = self.run(*arguments)
        assert done.exit_code != 0, done.output
        return done.stderr


@pytest.fixture
def cli(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))  # so that the developer's own agents are not found
    return Cli()


@pytest.fixture(params=HOSTS)
def host(request):
    return HOSTS[request.param]
