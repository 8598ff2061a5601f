"""The text of a file or a pipe, a piece at a time, as it arrives."""

import codecs
import gzip
import queue
import sys
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from nearkin.files.text import GZIP_MAGIC, format_suffix, opening_text

STANDARD_INPUT = Path("standard input")
PIECE = 1 << 20  # bytes


def _pieces(path: Path) -> Iterator[bytes]:
    """A file in full pieces; a pipe in whatever has come."""
    is_piped = path is STANDARD_INPUT
    with open(sys.stdin.fileno() if is_piped else path, "rb", closefd=not is_piped) as file:
        source: Any = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(GZIP_MAGIC) else file
        try:
            yield from iter(lambda: (source.read if file.seekable() else source.read1)(PIECE), b"")
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ValueError(f"{path}: the gzip data is damaged or cut short; copy the file again") from error


def _gathered(path: Path, should_stop: Callable[[], bool]) -> Iterator[bytes]:
    """A thread reads ahead, so that a silent pipe cannot block us: b"" comes at each tenth of a second without data."""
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
        data = b""
        while not should_stop():
            try:
                item = arrived.get(timeout=0.002 if data else 0.1)
            except queue.Empty:
                yield data
                data = b""
                continue
            if not isinstance(item, bytes):
                yield data
                if item is None:
                    return
                raise item
            if len(data := data + item) >= PIECE:
                yield data
                data = b""
    finally:
        is_over.set()


def arriving_text(path: Path, encoding: str | None, should_stop: Callable[[], bool]) -> Iterator[str]:
    """Pieces end anywhere, and are empty while a pipe is silent. The first bytes settle the encoding."""
    format_suffix(path)
    decoder, lines = None, 0
    for data in _gathered(path, should_stop):
        if data and decoder is None:
            is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or "16" in (encoding or "")
            encoding = opening_text(
                path, data[: len(data) // 2 * 2 if is_wide else data.rfind(b"\n") + 1 or None], encoding
            )[1]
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
