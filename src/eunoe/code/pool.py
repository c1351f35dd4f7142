"""Analysing many files on every core, with few of them in memory at a time."""

import gc
import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from itertools import chain, islice

from eunoe.code.analysis import Analysis, Source, analyse_all
from eunoe.errors import Unavailable

_BATCH = 200_000  # bytes of source: some 50 ms of work
_WORTH_PROCESSES = 8  # batches. Starting the processes costs about as much as four
_MOST_PROCESSES = 16


def analyse(sources: Iterable[Source]) -> Generator[list[Analysis], None, None]:
    batches = _batches(sources)
    first = list(islice(batches, _WORTH_PROCESSES))
    cores = min(
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, _MOST_PROCESSES
    )
    if len(first) < _WORTH_PROCESSES or cores == 1:
        yield from map(analyse_all, chain(first, batches))
        return
    import multiprocessing
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

    running: deque[Future[list[Analysis]]] = deque()
    # Not `fork`: the caller may have threads, and open databases.
    pool = ProcessPoolExecutor(cores, multiprocessing.get_context("spawn"), initializer=_begin)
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


def _batches(sources: Iterable[Source]) -> Iterator[list[Source]]:
    batch, size = [], 0
    for source in sources:
        batch.append(source)
        if (size := size + len(source.data) + 200) > _BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _begin() -> None:
    """A helper leaves Ctrl-C to its parent, and goes when that goes, however it went."""
    import multiprocessing
    import signal
    import threading

    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()
    gc.set_threshold(200_000)  # parsing makes many objects and no cycles
