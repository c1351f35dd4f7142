"""The adapter between a host's hook payload and `dispatch`. It runs in the hook's own process or in the worker."""

import json
import os
from collections.abc import Callable

from eunoe.errors import Invalid
from eunoe.hosts import callers, payloads
from eunoe.hosts.events import Reply
from eunoe.settings import opt_out


def answer(
    home: str,
    host: str,
    raw: bytes,
    folder: str,
    deadline: float = float("inf"),
    *,
    language: str = "",
    on_safe: Callable[[], None] = lambda: None,
) -> str | None:
    """Handle and record the event in a host's payload, and return what the hook should print.

    None means that the worker leaves the event to the hook's own process (see `dispatch.handle`). It never raises: a
    fault is logged, and the host gets a valid empty answer. `folder` is the hook's working directory.
    """
    payload, reply = {}, Reply()
    try:
        try:
            payload = dict(json.loads(raw.decode(errors="replace").removeprefix("\ufeff")))
        except (ValueError, TypeError, RecursionError):
            raise Invalid(f"Standard input is not a JSON object ({len(raw):,} bytes were read).") from None
        cwd = payload.get("cwd")
        payload["cwd"] = cwd if isinstance(cwd, str) and cwd else folder
        if event := payloads.parse_event(host, payload):
            from eunoe.hooks import dispatch

            if os.path.isdir(home) or not opt_out.off_reason(home, folder):  # a hook that is switched off makes no home
                callers.record_call(event.host, "hook")
            event = event._replace(folder=os.path.join(folder, event.folder), language=language)
            reply = dispatch.handle(home, event, deadline, on_safe)
    except Exception as error:
        from eunoe.store import faults

        faults.record(home, f"hook {host[:40]!r}", error)
    return None if reply.is_handed_back else payloads.format_reply(host, payload, reply)
