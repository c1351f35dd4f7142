"""The assistant's tools as an actor calls them, and sites on loopback for them to visit.

No test reaches an address that it did not open. Names mean only what the fake resolver says: HOME and INTRANET are both
this machine, and the user has allowed the first.
"""

import asyncio
import socket
from contextlib import AsyncExitStack, contextmanager

import loopback

from eunoe.assistant.tools import toolset
from eunoe.assistant.tools.context import ToolContext

HOME, INTRANET = "home.test", "intranet.test"


class Toolbox:
    def __init__(self, runner):
        self.run, self.tools = runner.run, {}
        self.looked_up, self.asked, self.sent, self.approves = [], [], [], False

    async def resolve(self, host):
        self.looked_up.append(host)
        if host not in (HOME, INTRANET):
            raise socket.gaierror("no such name")
        return ["127.0.0.1"]

    async def approve(self, command):
        self.asked.append(command)
        return self.approves

    async def send_file(self, path, caption):
        self.sent.append((path, caption))

    def start(self, name, /, *arguments, **named):
        return self.tools[name].function(*arguments, **named)

    def __call__(self, name, /, *arguments, **named):
        return self.run(self.start(name, *arguments, **named))

    def together(self, *calls):
        async def gathered():
            return await asyncio.gather(*(self.start(*each) for each in calls))

        return self.run(gathered())

    def until(self, condition):
        return self.run(until(condition))

    def cancelled(self, once, *call):
        async def interrupted():
            task = asyncio.create_task(self.start(*call))
            await until(once)
            task.cancel()
            await asyncio.wait([task])
            return task.cancelled()

        return self.run(interrupted())


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.1)  # some conditions read the whole table of processes


@contextmanager
def opened(folder, **settings):
    with asyncio.Runner() as runner:
        toolbox, stack = Toolbox(runner), AsyncExitStack()
        toolbox.workspace = folder / "work space"
        settings = {"allowed_hosts": (HOME,)} | settings
        private = folder / "private"
        toolbox.context = ToolContext(toolbox.workspace, private, toolbox.approve, toolbox.send_file, **settings)
        listed = runner.run(stack.enter_async_context(toolset.open_tools(toolbox.context, toolbox.resolve)))
        toolbox.tools = {each.name: each for each in listed}
        try:
            yield toolbox
        finally:
            runner.run(stack.aclose())


class Site(loopback.Server):
    """A web site on loopback. `pages` holds HTML, or a status with headers and bytes, by path."""

    def __init__(self):
        super().__init__(Handler)
        self.pages, self.requests, self.connections = {}, [], 0

    def at(self, path="/", host=HOME):
        return f"http://{host}:{self.server_port}{path}"

    def verify_request(self, *_):
        self.connections += 1
        return True

    def handle_error(self, *_):
        pass  # a visitor that has had enough hangs up


class Handler(loopback.Handler):
    def do_GET(self):
        self.body = self.received()
        self.server.requests.append(self)
        page = self.server.pages.get(self.path.partition("?")[0], (404, {}, b"None"))
        status, headers, body = (200, {}, page.encode()) if isinstance(page, str) else page
        self.reply(status, {"Content-Type": "text/html; charset=utf-8"} | headers, body)

    do_POST = do_GET


def redirect(url):
    return 302, {"Location": url}, b""
