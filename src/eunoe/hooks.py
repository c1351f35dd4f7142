"""`eunoe hook HOST`: one event in, one answer out. It exits 0, and in time, whatever is wrong."""

import _thread
import os
import sys
import time

DEADLINE = 2.5  # seconds; the hosts are told to allow more
LARGEST_PAYLOAD = 64 << 20  # an edit's payload holds the whole file


def main(arguments: list[str]) -> None:
    host = next((argument for argument in arguments if not argument.startswith("-")), "")
    try:
        _thread.start_new_thread(_leave_at_deadline, (host,))
        sys.stdout.buffer.write(_answer(host).encode(errors="replace"))
        sys.stdout.buffer.flush()
    finally:
        os._exit(0)  # whatever was raised; it also spares the host the interpreter's teardown


def _answer(host: str) -> str:
    import gc
    import json

    gc.disable()  # the process is too short-lived for collecting to pay

    from eunoe import home
    from eunoe.briefing import loop
    from eunoe.errors import Invalid
    from eunoe.hosts import calls, payloads
    from eunoe.hosts.events import Reply

    payload, reply = {}, Reply()
    try:
        raw = sys.stdin.buffer.read(LARGEST_PAYLOAD)
        try:
            payload = dict(json.loads(raw.decode(errors="replace").removeprefix("\ufeff")))
        except (ValueError, TypeError, RecursionError):
            raise Invalid(f"Standard input is not a JSON object of at most {LARGEST_PAYLOAD >> 20} MB.") from None
        if event := payloads.read(host, payload):
            calls.note(event.host, "hook")
            reply = loop.handle(home.locate(), event)
    except Exception as error:
        _log(host, error)
    return payloads.write(host, payload, reply)


def _leave_at_deadline(host: str) -> None:
    time.sleep(DEADLINE)
    _thread.start_new_thread(_log, (host, TimeoutError(f"Gave up after {DEADLINE} seconds.")))
    time.sleep(0.1)  # the disk may be what hangs, so the log is not waited for
    os._exit(0)


def _log(host: str, error: Exception) -> None:
    from eunoe import home
    from eunoe.store import faults

    faults.record(home.locate(), f"hook {host[:40]!r}", error)
