"""Records that name what has not arrived."""

import json

import eunoe as api
from eunoe.sync.protocol.transport import Envelope


def test_a_verdict_on_a_memory_that_never_came_holds_nothing_up(device, relay, sync):
    a, b = device("a"), device("b")
    first = api.save(a, "First", "One.").memory
    sync(relay, a)
    loose = {"kind": "verdict", "format": 1, "memory": "1" * 32, "other": first.uid, "count": 1, "at": 0}
    relay.envelopes.append(Envelope(json.dumps(loose | {"verdict": "supersedes"}).encode(), "own"))
    api.save(a, "Later", "Two.")
    sync(relay, a, b)
    assert {each.title for each in api.recent(b).memories} == {"First", "Later"}
