"""Which format a file has. Its first bytes tell, so a pipe or a wrong extension does no harm."""

import re
from enum import Enum, auto
from pathlib import Path

OPENING = 1 << 16  # bytes
UNREAD = {
    **dict.fromkeys((".feather", ".arrow"), "Arrow files"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "JSON files"),
    **dict.fromkeys((".zip", ".bz2", ".xz", ".zst", ".npz"), "archives other than gzip"),
}
_ARFF = re.compile(rb"(\s*+%[^\r\n]*+)*+\s*+@(relation|attribute)\s", re.IGNORECASE)
_SVMLIGHT = re.compile(
    rb"(\s*+(#[^\r\n]*+|[-+.\d]++(?=\s*?\n)))*+\s*+"  # comments, and rows without entries
    rb"([^\s,;:]++[ \t]++)?(qid:\d++\s++)?(\d++:[-+.\deE]++[ \t]*+)++[#\r\n]"
)


class Format(Enum):
    DELIMITED = auto()
    WORKBOOK = auto()
    PARQUET = auto()
    ARRAY = auto()
    ARFF = auto()
    SVMLIGHT = auto()


_MAGIC = {
    b"PAR1": Format.PARQUET,
    b"\x93NUMPY": Format.ARRAY,
    b"PK\x03\x04": Format.WORKBOOK,
    b"\xd0\xcf\x11\xe0": Format.WORKBOOK,
}
SVMLIGHT_SUFFIXES = (".svmlight", ".libsvm", ".svm")
_NAMED = {".arff": Format.ARFF, **dict.fromkeys(SVMLIGHT_SUFFIXES, Format.SVMLIGHT)}
_DELIMITED = (".csv", ".tsv")
SUFFIXES = (*_DELIMITED, *_NAMED, ".txt", ".dat", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".pq", ".npy")


def suffix_of(path: Path) -> str:
    """In lower case, under any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def format_of(path: Path, opening: bytes) -> Format:
    if (suffix := suffix_of(path)) in UNREAD:
        raise ValueError(f"{path}: {UNREAD[suffix]} are not supported; use CSV, xlsx or Parquet")
    for magic, found in _MAGIC.items():
        if opening.startswith(magic) and not (found is Format.PARQUET and opening[4:5] not in b"\x15"):
            return found
    # Keywords are ASCII, whatever the encoding.
    plain = opening[:OPENING].lstrip(b"\xef\xbb\xbf\xff\xfe").replace(b"\0", b"")
    if _ARFF.match(plain):
        return Format.ARFF
    if suffix not in _DELIMITED and _SVMLIGHT.match(plain + b"\n"):
        return Format.SVMLIGHT
    return _NAMED.get(suffix, Format.DELIMITED)
