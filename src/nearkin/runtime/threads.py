"""Threads over chunks. A pool lives for one call, so forks and callers' own threads are safe."""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from functools import cache
from numbers import Integral
from typing import Any, TypeVar

from nearkin.runtime import progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_NUMBERS_PER_CHUNK = 1 << 17
_NUMBERS_PER_THREAD = 1 << 19  # a pass over fewer is done before a thread has started


@cache
def _usable_cores(affinity: int) -> int:
    """Cores under the container's quota. That is slow to read, so it is read again only if the affinity moves."""
    import joblib

    return int(joblib.cpu_count())


def thread_count(n_jobs: int | None) -> int:
    """Threads to use: ``n_jobs``, all but ``-n_jobs - 1`` cores, or for None whatever the process may use."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}.")
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    cores = _usable_cores(len(os.sched_getaffinity(0)) if sys.platform == "linux" else 0)
    if n_jobs is not None:
        return max(1, cores + 1 + n_jobs)
    from joblib.parallel import get_active_backend

    configured = get_active_backend()[1]
    if configured:
        cores = min(cores, thread_count(configured))
    # joblib's worker processes get their share of the cores through this variable too.
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(cores, int(limit)) if limit.isdecimal() and int(limit) > 0 else cores


def map_threads(work: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """``work`` on every item, in order. The caller works too; an error or Ctrl-C stops all after one item."""
    if len(items) < 2 or (threads == 1 and not progress.count.is_watched):
        return [work(item) for item in items]
    with progress.counting(len(items)) as advance:
        return _share_out(work, items, threads, advance)


def _share_out(
    work: Callable[[Item], Result], items: Sequence[Item], threads: int, advance: Callable[[], None]
) -> list[Result]:
    results: dict[int, Result] = {}
    failures: list[BaseException] = []
    waiting = iter(range(len(items)))

    def drain() -> None:
        try:
            for number in waiting:
                if failures:
                    return
                results[number] = work(items[number])
                advance()
        except BaseException as failure:
            failures.append(failure)

    helpers = [threading.Thread(target=drain) for _ in range(min(threads, len(items)) - 1)]
    for helper in helpers:
        helper.start()
    drain()
    for helper in helpers:
        helper.join()
    if failures:
        raise failures[0]
    return [results[number] for number in range(len(items))]


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401  # its BLAS must be loaded before the controller looks
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _SerialBlas:
    """While any caller is inside, BLAS keeps to one thread: it would ignore ``n_jobs``, and its sums vary with it."""

    def __init__(self) -> None:
        self._lock, self._inside = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limits = _libraries().limit(limits=1, user_api="blas")
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limits.restore_original_limits()


serial_blas = _SerialBlas()


def chunks(count: int, size: int) -> list[slice]:
    """``range(count)`` in consecutive pieces of ``size``."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def threads_worth(numbers: int, threads: int) -> int:
    """How many of these threads a quick pass over this many numbers repays."""
    return min(threads, 1 + numbers // _NUMBERS_PER_THREAD)


def over_rows(work: Callable[[slice], Result], count: int, width: int, threads: int) -> list[Result]:
    """``work`` on consecutive slices of ``count`` rows, each worth a thread's while at ``width`` numbers a row."""
    size = max(64, _NUMBERS_PER_CHUNK // max(width, 1), count // (16 * threads))
    return map_threads(work, chunks(count, size), threads_worth(count * width, threads))
