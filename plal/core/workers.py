"""Sharing long calculations among the computer's cores."""

import atexit
import os
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import psutil
from joblib import Parallel, cpu_count, delayed

from plal.core.lazy import expect_heavy_imports
from plal.core.processes import when_process_ends

T = TypeVar("T")

_IDLE_S = 10


def in_parallel(jobs: Iterable[Callable[[], T]], most_workers: int) -> Iterator[T]:
    """Each job's result, in order. With one worker they run in this process."""
    pool = Parallel(
        n_jobs=max(1, min(most_workers, cpu_count())),
        return_as="generator",
        batch_size=1,
        idle_worker_timeout=_IDLE_S,
        initializer=_stay_in_the_background,
        initargs=(os.getpid(),),
    )
    yield from pool(delayed(job)() for job in jobs)


def _stay_in_the_background(parent_id: int) -> None:
    when_process_ends(parent_id, lambda: os._exit(0))
    expect_heavy_imports()
    # The parent waits for it to end, and unloading the libraries would take a while.
    atexit.register(os._exit, 0)
    # The same computer may be watching a beam, and that must never wait for a core.
    me = psutil.Process()
    me.nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", None) or me.nice() + 5)
