"""A file's bytes, and those bytes as text."""

import gzip
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nearkin.files.hints import STANDARD_INPUT

_GZIP_MAGIC = b"\x1f\x8b"
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19]")
_OPENING_LENGTH = 8192


@contextmanager
def opened(path: Path) -> Iterator[tuple[Any, bool]]:
    """A file or standard input, unpacked if it is gzipped; and whether it is stored, rather than a pipe."""
    is_piped = path is STANDARD_INPUT
    with open(sys.stdin.fileno() if is_piped else path, "rb", closefd=not is_piped) as file:
        try:
            yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP_MAGIC) else file, file.seekable()
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ValueError(f"{path}: the gzip data is damaged or cut short; copy the file again") from error


def whole_lines(data: bytes, encoding: str | None) -> bytes:
    """The start of ``data`` that ends with no half of a character."""
    is_wide = data.startswith((b"\xff\xfe", b"\xfe\xff")) or "16" in (encoding or "") or "32" in (encoding or "")
    return data[: len(data) // 4 * 4 if is_wide else max(data.rfind(b"\n"), data.rfind(b"\r")) + 1 or None]


def decoded(path: Path, data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text of a file's first bytes, or all, without a byte-order mark; and their encoding."""
    text, encoding = _decode(path, data, encoding)
    text = text.removeprefix("\ufeff")
    opening = text[:_OPENING_LENGTH]
    # Exports leave the odd NUL in a cell; about one byte in ten of binary data is a control character.
    if len(_CONTROL_CHARACTER.findall(opening)) > max(1, len(opening) // 50):
        raise _not_text(path)
    return text, encoding


def _decode(path: Path, data: bytes, encoding: str | None) -> tuple[str, str]:
    if encoding is not None:
        try:
            return data.decode(encoding), encoding
        except LookupError:
            raise ValueError(f"{path}: unknown --encoding {encoding!r}; try utf-8 or cp1252") from None
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise ValueError(f"{path}, line {line}: not {encoding} text; pass another --encoding") from None

    from bs4.dammit import UnicodeDammit

    # Latin-1 accepts any bytes, which keeps the library from guessing or replacing characters.
    found = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"])
    if found.unicode_markup is None or found.original_encoding == "latin-1":
        raise _not_text(path)
    return found.unicode_markup if data else "", found.original_encoding or "utf-8"


def _not_text(path: Path) -> ValueError:
    return ValueError(f"{path}: not text in a known encoding; save the table as CSV, or pass --encoding")
