"""The progress bar. It shows only at a terminal, and only once the work has proved long."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from nearkin.runtime.progress import count

_PATIENCE, _REFRESH = 1.0, 0.1  # seconds


class _Bar:
    def __init__(self) -> None:
        self.lock, self.title = threading.RLock(), ""
        self._display: Any = None

    def draw(self) -> None:
        with self.lock:
            if not self.title:
                return
            if self._display is None:
                from rich.console import Console
                from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

                columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
                self._display = Progress(
                    *columns,
                    console=Console(stderr=True),
                    auto_refresh=False,
                    transient=True,
                    redirect_stdout=False,
                    redirect_stderr=False,
                )
                self._display.add_task("", total=None)
                self._display.start()
            task = self._display.tasks[0]
            task.description, task.total, task.completed = self.title, count.total, count.done
            self._display.refresh()

    def erase(self) -> None:
        with self.lock:
            if self._display is not None:
                self._display.stop()
                self._display = None


_bar = _Bar()


def stage(title: str) -> None:
    """Name the work at hand. With "", the bar leaves the terminal to others."""
    with _bar.lock:
        _bar.title = title
        if not title:
            _bar.erase()


@contextmanager
def bar_hidden() -> Iterator[None]:
    with _bar.lock:
        _bar.erase()
        yield


@contextmanager
def showing_progress() -> Iterator[None]:
    is_over = threading.Event()

    def keep_drawing() -> None:
        pause = _PATIENCE
        while not is_over.wait(pause):
            _bar.draw()
            pause = _REFRESH

    count.is_watched = sys.stderr.isatty()
    if count.is_watched:
        threading.Thread(target=keep_drawing, daemon=True).start()
    try:
        yield
    finally:
        is_over.set()
        stage("")
        count.is_watched = False
