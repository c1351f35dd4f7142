"""Asking `doctor`, and hearing what a session is told of a fault."""

import json
from contextlib import closing

from eunoe.doctor import table
from eunoe.doctor.findings import Patient
from eunoe.progress import quietly


def doctor(eunoe, *arguments):
    return json.loads(eunoe.run("doctor", *arguments, "--json").stdout)


def finding(eunoe, code):
    return doctor(eunoe, code)["checks"][0]


def run_here(eunoe, *codes, repair=False):
    """In this process, where a test needs many runs."""
    with closing(Patient(str(eunoe.home), str(eunoe.folder), lambda _: [])) as patient:
        return table.run(patient, [table.named(code)[0] for code in codes], quietly, repair=repair)


def notice(eunoe, session):
    payload = {"hook_event_name": "SessionStart", "session_id": session, "cwd": str(eunoe.folder)}
    reply = eunoe.at(EUNOE_VOICE="off")("hook", "claude-code", stdin=json.dumps(payload))
    return json.loads(reply).get("systemMessage", "")
