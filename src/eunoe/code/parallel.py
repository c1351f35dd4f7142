"""Analysing many files on every core, with few of them in memory at a time."""

import gc
import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from itertools import chain, islice

from eunoe.code.analysis import Analysis, Content, analyse_all
from eunoe.errors import Unavailable

_BATCH = 200_000  # bytes of source: some 50 ms of work
_MIN_BATCHES = 8  # for a pool: starting the processes costs about as much as four
_MAX_PROCESSES = 16


def analyse(sources: Iterable[Content]) -> Generator[list[Analysis], None, None]:
    """Yield the files' analyses in batches, using a process pool if there are enough of them."""
    batches = _batches(sources)
    first = list(islice(batches, _MIN_BATCHES))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    cores = min(cores, _MAX_PROCESSES)
    if len(first) < _MIN_BATCHES or cores == 1:
        yield from map(analyse_all, chain(first, batches))
        return
    import multiprocessing
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

    running: deque[Future[list[Analysis]]] = deque()
    # Not `fork`: the caller may have threads, and open databases.
    pool = ProcessPoolExecutor(cores, multiprocessing.get_context("spawn"), initializer=_init_process)
    try:
        for batch in chain(first, batches):
            running.append(pool.submit(analyse_all, batch))
            if len(running) > cores * 3:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    except BrokenExecutor as error:
        raise Unavailable("A process that parses files was killed. Try again: what is done is kept.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _batches(sources: Iterable[Content]) -> Iterator[list[Content]]:
    batch, size = [], 0
    for source in sources:
        batch.append(source)
        size += len(source.data) + 200
        if size > _BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _init_process() -> None:
    """Make a pool process ignore Ctrl-C, and exit when its parent does."""
    import multiprocessing
    import signal
    import threading

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
    gc.set_threshold(200_000)  # parsing makes many objects and no cycles
