"""A grammar that does not load costs the check, and not the memory."""

import sys

from support import commit, listed, write

import eunoe as api
from eunoe.code import outline_parser
from eunoe.hooks import dispatch
from eunoe.hosts.events import Event


def test_a_memory_is_still_shown_and_kept_and_says_why_it_is_unchecked(eunoe, here, tools, shop, monkeypatch):
    commit(shop, {"net.py": "def charge():\n    return 3\n"})
    tools("mem_save", title="Charging", content="`charge()` in net.py gives 3")
    write(shop, {"net.py": "def charge():\n    return 5\n"})
    monkeypatch.setitem(sys.modules, "tree_sitter_python", None)
    outline_parser._load.cache_clear()
    told = tools("mem_search", query="charging")
    assert (listed(told), "not checked against the code" in told) == ([1], True)
    assert "parser for python does not load" in api.get(here, 1).drift[0]
    prompt = Event("prompt", "claude-code", "s1", str(shop), text="Remember this: `charge()` in net.py is slow")
    assert "saved memory #2" in dispatch.handle(str(eunoe.home), prompt).context
