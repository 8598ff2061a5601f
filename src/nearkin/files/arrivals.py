"""The text of a file or a pipe, a piece at a time, as it arrives."""

import codecs
import queue
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from pathlib import Path

from nearkin.files.text import decoded, opened, whole_lines

PIECE = 1 << 20  # bytes


def _pieces(path: Path) -> Iterator[bytes]:
    """A file in full pieces; a pipe in whatever has come."""
    with opened(path) as (file, is_stored):
        yield from iter(lambda: (file.read if is_stored else file.read1)(PIECE), b"")


def arriving_bytes(path: Path, should_stop: Callable[[], bool], block: int | None) -> Generator[bytes]:
    """A thread reads ahead, so that a silent pipe cannot block us: b"" comes at each tenth of a second without data.

    Bytes are gathered to a full ``block`` or, without one, until there is a pause.
    """
    size, patience = (block, None) if block else (PIECE, 0.002)
    arrived: queue.Queue[bytes | Exception | None] = queue.Queue(2 if path.is_file() else 16)
    is_over = threading.Event()

    def hand_over(item: bytes | Exception | None) -> None:
        while not is_over.is_set():
            with suppress(queue.Full):
                return arrived.put(item, timeout=0.1)

    def read() -> None:
        try:
            for piece in _pieces(path):
                hand_over(piece)
                if is_over.is_set():
                    return
            hand_over(None)
        except Exception as error:
            hand_over(error)

    threading.Thread(target=read, daemon=True).start()
    try:
        data = bytearray()
        while not should_stop():
            try:
                item = arrived.get(timeout=patience if data else 0.1)
            except queue.Empty:
                yield bytes(data)
                data.clear()
                continue
            if not isinstance(item, bytes):
                yield bytes(data)
                if item is None:
                    return
                raise item
            data += item
            if len(data) >= size:
                yield bytes(data)
                data.clear()
    finally:
        is_over.set()


def arriving_text(path: Path, pieces: Iterator[bytes], encoding: str | None) -> Iterator[str]:
    """Pieces end anywhere, and are empty while a pipe is silent. The first bytes settle the encoding."""
    decoder, lines = None, 0
    for data in pieces:
        if data and decoder is None:
            encoding = decoded(path, whole_lines(data, encoding), encoding)[1]
            decoder = codecs.getincrementaldecoder(encoding)()
            opening = "\ufeff"
        else:
            opening = ""
        try:
            text = decoder.decode(data).removeprefix(opening) if decoder else ""
        except UnicodeDecodeError as error:
            yield (text := error.object[: error.start].decode(encoding or "utf-8"))
            raise ValueError(
                f"{path}, line {lines + text.count(chr(10)) + 1}: not {encoding} text; pass --encoding"
            ) from None
        lines += text.count("\n")
        yield text
