"""A file's bytes as text."""

import gzip
import re
import zlib
from pathlib import Path

_OTHER_FORMATS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "workbooks"),
    **dict.fromkeys((".parquet", ".pq"), "Parquet files"),
    **dict.fromkeys((".feather", ".arrow"), "Arrow files"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "JSON files"),
    **dict.fromkeys((".svmlight", ".libsvm"), "svmlight files"),
    **dict.fromkeys((".npy", ".npz"), "NumPy arrays"),
    **dict.fromkeys((".zip", ".bz2", ".xz", ".zst"), "archives other than gzip"),
    ".arff": "ARFF files",
}
GZIP_MAGIC = b"\x1f\x8b"
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19]")
_ARFF_OPENING = re.compile(r"^@relation\s", re.IGNORECASE | re.MULTILINE)
_OPENING_LENGTH = 8192


def format_suffix(path: Path) -> str:
    """The lower-case suffix under any `.gz`; refuses those of formats that are not delimited text."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _OTHER_FORMATS:
        raise ValueError(f"{path}: {_OTHER_FORMATS[suffix]} are not supported; use CSV or TSV")
    return suffix


def read_text(path: Path, encoding: str | None) -> str:
    """The text of a plain or gzipped file, without its byte-order mark."""
    format_suffix(path)
    data = path.read_bytes()
    if data.startswith(GZIP_MAGIC):
        try:
            data = gzip.decompress(data)
        except (OSError, EOFError, zlib.error) as error:
            raise ValueError(f"{path}: the gzip data is damaged or cut short; copy the file again") from error
    return opening_text(path, data, encoding)[0]


def opening_text(path: Path, data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text of a file's first bytes, or all, and their encoding."""
    text, encoding = _decode(path, data, encoding)
    text = text.removeprefix("\ufeff")
    opening = text[:_OPENING_LENGTH]
    # Exports leave the odd NUL in a cell; about one byte in ten of binary data is a control character.
    if len(_CONTROL_CHARACTER.findall(opening)) > max(1, len(opening) // 50):
        raise _not_text(path)
    if _ARFF_OPENING.search(opening):
        raise ValueError(f"{path}: ARFF and KEEL files are not supported; use CSV or TSV")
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
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"])
    if decoded.unicode_markup is None or decoded.original_encoding == "latin-1":
        raise _not_text(path)
    return decoded.unicode_markup if data else "", decoded.original_encoding or "utf-8"


def _not_text(path: Path) -> ValueError:
    return ValueError(f"{path}: not text in a known encoding; save the table as CSV, or pass --encoding")
