"""Ctrl-C and SIGTERM end a command promptly, or are held back until its work can be saved."""

import os
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from nearkin.cli.progress import stage
from nearkin.files.atomic import discard_unfinished

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_GRACE = 0.5  # seconds for the command to unwind by itself
_holding = threading.Event()
caught: list[int] = []


def _interrupt(number: int, _: object) -> None:
    caught.append(number)
    raise KeyboardInterrupt


def end_promptly() -> None:
    """For the life of the process. Python runs handlers between bytecodes only, and a kernel may take minutes."""
    listener, teller = socket.socketpair()
    teller.setblocking(False)
    signal.set_wakeup_fd(teller.fileno())
    if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, _interrupt)

    def next_signal() -> int:
        while (number := listener.recv(1)[0]) not in _SIGNALS:
            pass
        return number

    def watch() -> None:
        with teller:
            caught.append(next_signal())
            if _holding.is_set():  # until the user insists
                next_signal()
            time.sleep(_GRACE)
            discard_unfinished()
            stage("")
            os._exit(128 + caught[0])

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def held_signals() -> Iterator[list[int]]:
    """Yields the list of the signals that have come."""
    held: list[int] = []
    numbers = _SIGNALS if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, lambda number, _: held.append(number)) for number in numbers}
    _holding.set()
    try:
        yield held
    finally:
        if not held:
            _holding.clear()
        for number, handler in before.items():
            signal.signal(number, handler)
