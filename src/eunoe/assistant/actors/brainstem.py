"""The brainstem: the actor that checks the assistant's health, with no model, and alerts the owner."""

import asyncio
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing

import psutil

from eunoe.assistant import config, memory, state, users
from eunoe.assistant.services import Services
from eunoe.errors import EunoeError
from eunoe.history import retention, storage
from eunoe.setup import update
from eunoe.store import integrity
from eunoe.store.database import Damaged
from eunoe.system import clock, git_runner, jobs
from eunoe.text import display
from eunoe.version import VERSION

_INTERVAL, _ALERT_INTERVAL = clock.MINUTE, 6 * clock.HOUR
_MAX_MEMORY, _MIN_DISK = 1_800_000_000, 200_000_000  # bytes

Alert = tuple[str, str]  # subject, text


class Brainstem:
    """The actor that prunes old state, checks resources and the stores, alerts the owner, and starts due jobs."""

    def __init__(self, services: Services, guests: Sequence[Services] = ()) -> None:
        self._services, self._everyone = services, [services, *guests]

    async def run(self) -> None:
        db = self._services.db
        if state.get_mark(db, "running"):
            self._alert("restart", "I stopped without warning, and have started again. Unfinished work goes on.")
        state.set_mark(db, "running", True)
        while True:
            await self.check()
            await asyncio.sleep(_INTERVAL)

    async def check(self) -> None:
        """Prune old state, alert the owner to problems and start due jobs. Daily, verify stores and expire history."""
        services = self._services
        for each in self._everyone:
            state.prune(each.db)
        alerts = list(self._check_resources())
        if clock.now() - state.get_mark(services.db, "examined") > clock.DAY:
            state.set_mark(services.db, "examined", clock.now())
            for each in self._everyone:
                alerts += await asyncio.to_thread(list, self._check_daily(each.home))
        for subject, text in alerts:
            self._alert(subject, text)
        for each in self._everyone:
            jobs.start_if_due(each.home)

    def _alert(self, subject: str, text: str) -> None:
        db = self._services.db
        if clock.now() - state.get_mark(db, f"alert {subject}") > _ALERT_INTERVAL:
            with db.write():
                self._services.outbox.put(users.OWNER, text, is_notice=True)
                state.set_mark(db, f"alert {subject}", clock.now())

    def _check_resources(self) -> Iterator[Alert]:
        db, token_limit = self._services.db, self._services.config.hourly_tokens
        for subject, words in (
            ("out of credit", "Background work has stopped: the account behind {} is out of credit. Top it up."),
            ("limited", "{} is refusing requests as too many. Wait, or choose another with /model."),
        ):
            model, at = state.get_mark(db, subject, None) or ("", 0)
            if clock.now() - at < clock.HOUR:
                yield subject, words.format(model)
        used = state.usage(db, clock.HOUR)
        tokens = used.input - used.cache_read + used.output
        if token_limit and tokens > token_limit:
            limit = config.variable("hourly_tokens")
            text = f"I used {tokens:,} uncached tokens in an hour, which is over `{limit}`. /stop ends all work."
            yield "tokens", text
        if (resident := psutil.Process().memory_info().rss) > _MAX_MEMORY:
            yield "memory", f"I hold {display.size(resident)} of memory, far more than usual. Please restart me."
        if (free := shutil.disk_usage(self._services.home).free) < _MIN_DISK:
            yield "disk", f"My disk has {display.size(free)} left. Free some, or I cannot keep your messages."

    def _check_daily(self, home: str) -> Iterator[Alert]:
        checks_releases = self._services.config.check_releases and home == self._services.home
        try:
            integrity.verify(home)
            if storage.exists(home):
                with closing(storage.connect(home)) as db, db.snapshot():
                    integrity.verify_pages(db)
            with memory.open_workspace(home) as here:
                retention.expire(here)
            if checks_releases and (version := newer_release(update.plan().source)):
                yield "release", f"Eunoe {version} is out; this is {VERSION}. Run `eunoe update` when it suits you."
        except Damaged as error:
            yield "integrity", str(error)
        except EunoeError as error:
            self._services.report_error(error)


def newer_release(source: str) -> str:
    """Return the highest version tagged in the repository `source` if it is above this one, else ""."""
    address = re.sub(r"(\.git|/[^/@]+)@[^/]*$", r"\1", source.removeprefix("git+").partition("#")[0])
    folder, remote = (source, []) if os.path.isdir(source) else (".", ["--", address])
    try:
        listed = git_runner.run(folder, "ls-remote", "--tags", *remote, mode="remote")
    except EunoeError:  # it is asked again tomorrow
        return ""
    tags = re.findall(r"(?m)refs/tags/v?(\d+(?:\.\d+)+)$", listed.decode(errors="replace"))
    best: str = max([VERSION, *tags], key=lambda version: list(map(int, re.findall(r"\d+", version)[:3])))
    return "" if best == VERSION else best
