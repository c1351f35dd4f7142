"""The real `eunoe serve`, on a free port, and plain HTTP to it."""

import json
import os
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import eunoe

HOSTILE = (
    "<script>window.pwned = 1</script><img src=x onerror='window.pwned = 1'></textarea></title>\"'><b id=pwned>"
    "{{ 7 * 7 }} \x1b[31m\x07\x08\x7f\x9b\u202e\u2066 &#x202e; [run](javascript:window.pwned=1)"
)


class Reply(NamedTuple):
    status: int
    headers: object
    text: str

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def refusal(self):
        assert set(self.json["error"]) == {"code", "message"}
        return self.status, self.json["error"]["code"]


class Server:
    def __init__(self, process, folder, env):
        line = process.stdout.readline()
        assert line, process.stderr.read()
        started = json.loads(line)
        self.process, self.folder, self.env = process, folder, env
        self.url, self.home = started["url"], Path(started["token_file"]).parent
        self.port, self.token = int(self.url.rpartition(":")[2]), Path(started["token_file"]).read_text()

    def ask(self, path, body=None, *, token=True, **headers):
        headers = ({"Authorization": f"Bearer {self.token}"} if token else {}) | headers
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read().decode())

    def call(self, tool, session=None, /, **arguments):
        return self.ask(f"/tools/{tool}", json.dumps(arguments), **({"Eunoe-Session": session} if session else {}))

    def submit(self, path, **fields):
        return self.ask(path, urlencode(fields))

    def open(self, folder=None, **options):
        return eunoe.open(folder or self.folder, home=self.home, **options)

    def run(self, *arguments, **env):
        """Run another command on the same store."""
        command = [sys.executable, "-m", "eunoe", *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, env=self.env | env, capture_output=True, text=True, timeout=60)


def environment(home, **more):
    """Return the variables for a server that outlives one test, and so cannot use that test's."""
    kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT", "TEMP") if name in os.environ}
    return kept | {"HOME": str(home), "USERPROFILE": str(home), "GIT_CONFIG_NOSYSTEM": "1"} | more


@contextmanager
def serving(folder, env, *options):
    command = [sys.executable, "-m", "eunoe", "serve", "--port", "0", "--json", *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, env=env, **pipes) as process:
        try:
            yield Server(process, folder, env)
        finally:
            process.terminate()
