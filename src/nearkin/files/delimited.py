"""Delimited text as a grid of cells, each one text."""

import codecs
from itertools import islice
from mmap import mmap
from pathlib import Path

import polars as pl

from nearkin.columns.errors import LineError
from nearkin.files.grids import Grid, column_names, without_padding
from nearkin.files.hints import Hints
from nearkin.files.layout import SAMPLE_RECORDS, Layout, find_layout, records
from nearkin.files.regular import split_regular
from nearkin.files.text import decoded, whole_lines

_BATCH_ROWS = 20_000
_OPENING = 1 << 20  # bytes


def read_delimited(path: Path, data: bytes | mmap, hints: Hints) -> Grid:
    """A long file of regular UTF-8 goes to Polars as it is, which checks the encoding as it reads."""
    if len(data) > _OPENING:
        opening, encoding = decoded(path, whole_lines(data[:_OPENING], hints.encoding), hints.encoding)
        if codecs.lookup(encoding).name == "utf-8" and opening.count("\n") > 20 * SAMPLE_RECORDS:
            layout = find_layout(path, opening, hints.delimiter, hints.skip)
            if (split := split_regular(data, layout, _names(path, layout), path)) and len(split[0]):
                return _grid(*split, layout)
    return split_cells(path, decoded(path, data[:], hints.encoding)[0], hints.delimiter, hints.skip)


def split_cells(path: Path, text: str, delimiter: str | None, skip: int | None) -> Grid:
    """Split the text of `path` into cells; empty cells are null and empty rows are left out."""
    layout = find_layout(path, text, delimiter, skip)
    grid = split_rows(path, text, layout)
    if grid.cells.is_empty():
        raise ValueError(f"{path}: there is a header on line {layout.header.line} but no rows; add the data")
    return grid


def split_rows(path: Path, text: str, layout: Layout) -> Grid:
    """The rows below the header, with which ``text`` begins."""
    names = _names(path, layout)
    return _grid(*(split_regular(text.encode(), layout, names) or _split_carefully(path, text, layout, names)), layout)


def _names(path: Path, layout: Layout) -> list[str]:
    return column_names(path, f", line {layout.header.line}", layout.names)


def _grid(cells: pl.DataFrame, lines: pl.Series, layout: Layout) -> Grid:
    cells, unnamed = without_padding(cells, layout.names)
    return Grid(cells, lines, unnamed, layout.delimiter == ";", remarks=layout.remarks)


def _split_carefully(path: Path, text: str, layout: Layout, names: list[str]) -> tuple[pl.DataFrame, pl.Series]:
    """Split record by record, naming the first line that does not fit."""
    rows = records(
        path, text, layout.delimiter, layout.header.line - 1, skip_spaces=layout.spaces_before_quotes, strict=True
    )
    next(rows)  # The header is read again so that its quotes are checked too.
    schema = dict.fromkeys(names, pl.String)
    parts, lines = [pl.DataFrame(schema=schema)], []
    while batch := list(islice(rows, _BATCH_ROWS)):
        for row in batch:
            if len(row.cells) != len(names):
                raise LineError(
                    path,
                    row.line,
                    f": {len(row.cells)} cells where the header has {len(names)}; "
                    f"correct the row, quote cells with {layout.delimiter!r}, or pass --delimiter or --skip",
                )
            lines.append(row.line)
        parts.append(pl.DataFrame([row.cells for row in batch], schema=schema, orient="row"))
    return pl.concat(parts).select(pl.all().replace("", None)), pl.Series(lines, dtype=pl.Int64)
