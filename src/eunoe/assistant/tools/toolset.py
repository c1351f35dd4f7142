"""Builds the list of tools. Each returns bounded text even if it fails, can be cancelled, and may run concurrently."""

import functools
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

from pydantic_ai import Tool

from eunoe.assistant.tools.address_guard import AddressGuard, Resolver, resolve
from eunoe.assistant.tools.browser import Browser
from eunoe.assistant.tools.context import ToolContext
from eunoe.assistant.tools.files import FileTools
from eunoe.assistant.tools.result_format import FAILED
from eunoe.assistant.tools.shell import Shell
from eunoe.assistant.tools.web import WebTools
from eunoe.errors import EunoeError, Invalid
from eunoe.system import disk, extras
from eunoe.text import display

# Safe to repeat. Opening a page in the browser is not, since it carries the user's sign-ins.
HAS_NO_EFFECT = frozenset({"read_file", "list_files", "grep", "web_search", "fetch_page", "browser_read"})

_Function = Callable[..., Awaitable[str]]


@asynccontextmanager
async def open_tools(context: ToolContext, resolver: Resolver = resolve) -> AsyncIterator[list[Tool[Any]]]:
    """Yield the file, shell, web and browser tools, in a fixed order so that a provider can cache them."""
    if context.private.resolve().is_relative_to(context.workspace.resolve()):
        raise Invalid(f"The workspace {context.workspace} holds the assistant's own keys. Give it a folder of its own.")
    disk.make_folder(str(context.workspace.resolve()))
    guard = AddressGuard(context.allowed_hosts, resolver)
    files, shell = FileTools(context), Shell(context)
    web, browser = WebTools(guard, context.exa_key), Browser(context, guard)
    functions: list[_Function] = [files.read_file, files.write_file, files.edit_file, files.list_files, files.grep]
    functions += [shell.shell, files.send_file, web.fetch_page]
    if context.exa_key:
        functions.append(web.web_search)
    if extras.has_module("playwright"):
        functions += [browser.browser_open, browser.browser_read, browser.browser_act]
    try:
        yield [Tool(_catching(f), takes_ctx=False, description=f.__doc__ or shell.description) for f in functions]
    finally:
        await browser.close()


def _catching(function: _Function) -> _Function:
    """Wrap a tool so that it returns a failure as text, which the model can read and work round."""

    @functools.wraps(function)
    async def call(*arguments: object, **named: object) -> str:
        try:
            text = await function(*arguments, **named)
        except Exception as error:
            message = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
            kind = "" if isinstance(error, EunoeError | OSError) else f"{type(error).__name__}: "
            text = FAILED + display.inline(kind + message, 1000)
        return text.encode(errors="replace").decode()  # a file's name may not be Unicode

    return call
