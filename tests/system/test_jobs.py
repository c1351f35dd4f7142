"""How every background job is started, scheduled and backed off."""

import json
from contextlib import closing
from importlib import import_module

import psutil
import pytest

from eunoe import run_job
from eunoe.doctor import checks
from eunoe.doctor.findings import CheckContext
from eunoe.embeddings import worker_client
from eunoe.system import clock, jobs, worker_protocol
from eunoe.system.progress import no_progress


@pytest.fixture
def now(monkeypatch):
    moment = [clock.now()]
    monkeypatch.setattr(clock, "now", lambda: moment[0])
    return moment


def test_the_wait_doubles_up_to_its_limit_and_a_success_ends_it(tmp_path, now):
    backoff, home, waits = jobs.Backoff("job.failure", 60, 300), str(tmp_path), []
    for _ in range(4):
        backoff.record(home, "No route.")
        waits.append(round(backoff.retry_at(home) - now[0]))
    assert (waits, backoff.failure(home)) == ([60, 120, 240, 300], (4, now[0], "No route."))
    backoff.clear(home)
    assert (backoff.retry_at(home), backoff.failure(home)) == (None, None)


@pytest.mark.parametrize(
    ("seconds", "key", "waits"), [(59, "a", True), (61, "a", False), (-1, "a", False), (0, "b", False)]
)
def test_a_wait_ends_with_time_with_a_clock_that_went_back_or_with_another_key(tmp_path, now, seconds, key, waits):
    backoff = jobs.Backoff("job.failure", 60, 300)
    backoff.record(str(tmp_path), "No route.", key="a")
    now[0] += seconds
    assert bool(backoff.retry_at(str(tmp_path), key)) == waits


def test_the_failures_that_the_first_release_recorded_are_still_read(tmp_path):
    (tmp_path / "sync").mkdir()
    (tmp_path / "sync/failure").write_text(json.dumps([2, 1700000000.5, "No route."]))
    (tmp_path / "backups.failure").write_text("The disk is full.")
    assert jobs.SYNC.backoff.record(str(tmp_path), "Still none.").times == 3
    assert jobs.BACKUP.backoff.cause(str(tmp_path)) == "The disk is full."


def test_a_worker_that_died_while_starting_long_ago_is_not_reported_as_stopped(tmp_path, now):
    jobs.WORKER.backoff.record(str(tmp_path), cause="")
    now[0] += clock.HOUR
    assert not worker_client.stop(str(tmp_path))


def test_a_worker_that_fails_while_it_is_being_stopped_does_not_delay_the_next(tmp_path, monkeypatch):
    def fail_and_leave(home):
        jobs.WORKER.backoff.record(home, "the model does not load", times=9)
        return False

    monkeypatch.setattr(worker_protocol, "is_running", fail_and_leave)
    worker_client.stop(str(tmp_path))
    assert jobs.WORKER.backoff.retry_at(str(tmp_path)) is None


def test_every_job_has_code_to_run():
    assert {each.name for each in vars(jobs).values() if isinstance(each, jobs.Job)} == set(run_job.MODULES)
    assert all(callable(import_module(module).main) for module in run_job.MODULES.values())


def test_a_repair_that_stores_a_memory_asks_for_a_sync(eunoe, monkeypatch):
    eunoe.save("Zanzibar", "Text")
    with eunoe.locked():
        eunoe.hook("UserPromptSubmit", prompt="remember this: vouchers are single-use")
    monkeypatch.setattr(jobs, "sync_soon", (asked := []).append)
    with closing(CheckContext(str(eunoe.home), str(eunoe.folder), lambda _: [])) as context:
        checks.run(context, checks.select("write"), no_progress)
        assert asked == []
        checks.run(context, checks.select("spool"), no_progress, repair=True)
    assert asked == [str(eunoe.home)]


def test_a_job_does_not_stay_in_the_folder_that_started_it(meaning):
    meaning.save("Invoices round half-even", "The tax office says so.")
    meaning("index")
    folder = psutil.Process(worker_client.status(str(meaning.home))["pid"]).cwd()
    assert folder == meaning.folder.anchor
