"""Running `eunoe doctor`, and reading the notice of a fault that a new session gets."""

import json
from contextlib import closing

from eunoe.doctor import checks
from eunoe.doctor.findings import CheckContext
from eunoe.system.progress import no_progress


def doctor(eunoe, *arguments):
    return json.loads(eunoe.run("doctor", *arguments, "--json").stdout)


def finding(eunoe, code):
    return doctor(eunoe, code)["checks"][0]


def run_here(eunoe, *codes, repair=False):
    """Run checks in this process, for a test that needs many runs."""
    with closing(CheckContext(str(eunoe.home), str(eunoe.folder), lambda _: [])) as context:
        return checks.run(context, [checks.select(code)[0] for code in codes], no_progress, repair=repair)


def notice(eunoe, session):
    payload = {"hook_event_name": "SessionStart", "session_id": session, "cwd": str(eunoe.folder)}
    reply = eunoe.at(EUNOE_VOICE="off")("hook", "claude-code", stdin=json.dumps(payload))
    return json.loads(reply).get("systemMessage", "")
