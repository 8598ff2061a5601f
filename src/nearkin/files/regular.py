"""The fast way to split delimited text: Polars does it, and every byte is then accounted for.

Polars pads short rows and drops stray quotes in silence, and its errors name no line.
"""

import re
from contextlib import nullcontext
from itertools import islice
from mmap import mmap
from pathlib import Path

import numpy as np
import polars as pl

from nearkin.files.grids import is_blank, row_numbers
from nearkin.files.layout import Layout
from nearkin.runtime.arrays import Array
from nearkin.runtime.threads import chunks, map_threads

_QUOTE, _RETURN, _NEWLINE = b'"\r\n'
_PIECE = 1 << 20  # bytes; a comparison's result stays in the cache


def split_regular(
    data: bytes | mmap, layout: Layout, names: list[str], path: Path = Path()
) -> tuple[pl.DataFrame, pl.Series] | None:
    """The cells and the lines of the rows below the header; None unless all are certain to have come through whole.

    Polars maps the ``path`` itself if ``data`` is a mapping of it.
    """
    # Polars wants one closing line end: without it, an extra empty cell on the last row goes unnoticed.
    if data[-1:] != b"\n" or data[-3:].endswith((b"\n\n", b"\n\r\n")):
        data = data[:].rstrip(b"\r\n") + b"\n"
    above = [line.end() for line in islice(re.finditer(rb"\r\n?|\n", data), layout.header.last_line)]
    whole, start = np.frombuffer(data, np.uint8), above[-1]
    marked = len(b"\xef\xbb\xbf") * data[:3].startswith(b"\xef\xbb\xbf")
    quotes, returns = (_positions(data, byte) for byte in (_QUOTE, _RETURN))
    if layout.spaces_before_quotes or (whole[returns + 1] != _NEWLINE).any():
        return None
    if not _enclose_cells(whole[marked:], quotes - marked, layout.delimiter):
        return None
    try:
        with open(path, "rb") if isinstance(data, mmap) else nullcontext(data) as source:
            cells = pl.read_csv(
                source,
                has_header=False,
                skip_lines=len(above),
                separator=layout.delimiter,
                infer_schema=False,
                null_values="",
            )
    except (pl.exceptions.PolarsError, OSError):
        return None
    if cells.width != len(names):
        return None
    cells.columns, lines = names, row_numbers(cells.height, len(above) + 1)

    quotes, returns = (found[np.searchsorted(found, start) :] for found in (quotes, returns))
    if len(quotes) and len(breaks := _positions(data, _NEWLINE)[len(above) :]) > cells.height:
        ends_row = np.searchsorted(quotes, breaks) % 2 == 0
        lines = pl.Series(np.append(0, np.flatnonzero(ends_row)[:-1] + 1) + len(above) + 1)
        returns = returns[np.searchsorted(quotes, returns) % 2 == 0]
    # A short row, which Polars has padded, has too few delimiters.
    dropped = len(quotes) - np.count_nonzero(quotes[2::2] == quotes[1:-1:2] + 1) + len(returns)
    kept = sum(cells.select(pl.all().str.len_bytes().cast(pl.Int64).sum()).row(0))
    if kept + dropped + cells.width * cells.height != len(data) - start:
        return None
    return _without_empty_rows(cells, lines)


def _positions(data: bytes | mmap, byte: int) -> Array:
    if data.find(bytes([byte]), 0) < 0:
        return np.empty(0, np.int64)
    whole, pieces = np.frombuffer(data, np.uint8), chunks(len(data), _PIECE)
    found = map_threads(lambda piece: np.flatnonzero(whole[piece] == byte) + piece.start, pieces, pl.thread_pool_size())
    return np.concatenate(found)


def is_well_quoted(lines: bytes, delimiter: str) -> bool:
    return _enclose_cells(np.frombuffer(lines, np.uint8), _positions(lines, _QUOTE), delimiter)


def _enclose_cells(whole: Array, quotes: Array, delimiter: str) -> bool:
    """Whether the quotes open at the start of a cell and close at its end, but for doubled ones within."""
    is_edge = np.isin(np.arange(256), (ord(delimiter), _NEWLINE, _RETURN, _QUOTE))
    # Before the first byte comes, by NumPy's indexing, the closing line end.
    return len(quotes) % 2 == 0 and bool(
        is_edge[whole[quotes[::2] - 1]].all() and is_edge[whole[quotes[1::2] + 1]].all()
    )


def _without_empty_rows(cells: pl.DataFrame, lines: pl.Series) -> tuple[pl.DataFrame, pl.Series]:
    first = cells.to_series()
    # Spaces sort before all else in ASCII, or far after it; comparing is much faster than stripping.
    blank = (~first.is_between(pl.lit("!"), pl.lit("~"))).fill_null(True).arg_true()
    for column in cells:
        if (blank := blank.filter(is_blank(column.gather(blank)))).is_empty():
            return cells, lines
    kept = pl.repeat(True, cells.height, eager=True).scatter(blank, False)
    return cells.filter(kept), lines.filter(kept)
