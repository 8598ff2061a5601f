"""How far long work has come, for whoever cares to look. Of nested loops, the outermost counts."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass
class Count:
    is_watched: bool = False
    done: int = 0
    total: int | None = None  # None between loops


count = Count()
_owner = threading.Lock()


@contextmanager
def counting(total: int) -> Iterator[Callable[[], None]]:
    """Yields the function to call after each of ``total`` steps."""
    if not (count.is_watched and _owner.acquire(blocking=False)):
        yield lambda: None
        return

    def advance() -> None:
        count.done += 1

    count.done, count.total = 0, total
    try:
        yield advance
    finally:
        count.total = None
        _owner.release()
