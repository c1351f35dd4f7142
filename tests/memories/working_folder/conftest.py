"""Repositories side by side, and the hooks and tools of a host that works in them."""

import json
from contextlib import closing

import pytest
from support import commit, make_repo

import eunoe as api
from eunoe.hooks import adapter
from eunoe.store import faults
from eunoe.tools import table
from eunoe.tools.dispatch import Caller


@pytest.fixture
def clients(user_home, here):
    """A folder that holds the repositories `api` and `web`, each with a memory of a file and a rule."""
    for name in ("api", "web"):
        commit(make_repo(user_home / "clients" / name), {"pay.py": f"def {name}_retries():\n    return 3\n"})
        with api.open(user_home / "clients" / name) as there:
            api.save(there, f"Retries of {name}", f"`{name}_retries()` in pay.py is 3, or the gateway bans us.")
            api.save(there, f"Style of {name}", f"Never abbreviate in {name}.", type="policy")
    return user_home / "clients"


@pytest.fixture
def hook(eunoe):
    """Sends an event as Claude Code, or as Cursor if `roots` are given. Returns all that is answered."""

    def send(event, folder=None, session="s1", roots=None, **fields):
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(folder or ""), **fields}
        if roots:
            payload["workspace_roots"] = list(map(str, roots))
        host = "cursor" if roots else "claude-code"
        reply = json.loads(adapter.answer(str(eunoe.home), host, json.dumps(payload).encode(), "/") or "{}")
        return reply.get("additional_context") or "".join(
            [reply.get("hookSpecificOutput", {}).get("additionalContext", ""), reply.get("systemMessage", "")]
        )

    yield send
    assert faults.since(str(eunoe.home), 0) == []


@pytest.fixture
def call(eunoe):
    """Calls a tool of a server that a host has started in a folder."""

    def run(folder, host, name, /, roots=(), session=None, workspace=None, **arguments):
        with closing(Caller(str(eunoe.home), str(folder), workspace=workspace)) as caller:
            output = caller.call(table.select(name)[0], arguments, host=host, session=session, roots=[*map(str, roots)])
        return output.text

    return run
