"""The bounds, made small, around an application that knows nothing of Eunoe."""

import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import anyio
import pytest
from support import eventually

from eunoe.ui.http import limits
from eunoe.ui.http.errors import Overloaded

pytestmark = pytest.mark.xdist_group("web-limits")

_SERVER = """
import socket, anyio
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route
from eunoe.ui.http import limits

async def answer(request):
    await anyio.sleep(float(request.query_params.get("sleep", 0)))
    return Response(b"x" * int(request.query_params.get("size", 1)))

limits.CLIENT_TIMEOUT, limits.MAX_CONNECTIONS = 1, 4
print((listening := socket.create_server(("127.0.0.1", 0))).getsockname()[1], flush=True)
limits.serve(limits.BufferedBody(Starlette(routes=[Route("/", answer, methods=["GET", "POST"])])), listening)
"""


def get(query=""):
    return f"GET /?{query} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()


@pytest.fixture(scope="module")
def port():
    with subprocess.Popen([sys.executable, "-I", "-c", _SERVER], stdout=subprocess.PIPE, env={}) as process:
        yield int(process.stdout.readline())
        process.kill()


@pytest.fixture
def connect(port):
    def connect(opening=b""):
        connection = stack.enter_context(socket.create_connection(("127.0.0.1", port), timeout=30))
        connection.sendall(opening)
        return connection

    with ExitStack() as stack:
        yield connect


def rest(connection):
    """All that comes before the server hangs up."""
    received = bytearray()
    with suppress(ConnectionError):
        while piece := connection.recv(1 << 20):
            received += piece
    return received


@pytest.mark.parametrize("opening", [b"GET / HTTP/1.1\r\nX: ", get() + b"GET / HTTP/1.1\r\nX: "])
def test_a_head_that_drips_is_cut_off(connect, opening):
    connection = connect(opening)
    with pytest.raises(ConnectionError):
        eventually(lambda: connection.sendall(b"x"))


def test_silence_and_half_a_body_are_cut_off_but_slow_work_is_not(connect):
    silent, working = connect(), connect(get("sleep=1.5"))
    partial = connect(b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
    assert (rest(silent), b'"too_slow"' in rest(partial), working.recv(12)) == (b"", True, b"HTTP/1.1 200")


def test_one_that_does_not_take_its_answer_is_cut_off(connect):
    connection = connect(get("size=50000000"))
    connection.recv(1)
    time.sleep(2)
    assert len(rest(connection)) < 50_000_000


def test_connections_past_the_limit_are_asked_to_retry(connect):
    held = [connect(get("sleep=2")) for _ in range(4)]
    refused = rest(connect(get()))
    assert (refused[:12], b'"overloaded"' in refused) == (b"HTTP/1.1 503", True)
    for each in held:
        each.close()
    eventually(lambda: connect(get()).recv(12) == b"HTTP/1.1 200")


def test_work_that_gets_no_thread_is_refused_and_never_done(monkeypatch):
    monkeypatch.setattr(limits, "THREAD_TIMEOUT", 0.05)
    done = []

    async def crowd():
        threads = limits.ThreadLimiter(1)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(threads.run, lambda: (time.sleep(0.5), done.append("first")))
            await anyio.wait_all_tasks_blocked()
            with pytest.raises(Overloaded):
                await threads.run(lambda: done.append("second"))

    anyio.run(crowd)
    assert done == ["first"]
