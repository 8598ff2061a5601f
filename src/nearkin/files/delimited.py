"""Delimited text as a grid of cells, each one text."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import polars as pl

from nearkin.columns.errors import LineError
from nearkin.files.layout import Layout, find_layout, offset_after, records

_PANDAS_PLACEHOLDER = re.compile(r"Unnamed: \d+")
_LONE_RETURN = re.compile(r"\r(?!\n)")
_BATCH_ROWS = 20_000


@dataclass(frozen=True)
class Grid:
    cells: pl.DataFrame
    lines: pl.Series
    """The line on which each row starts."""
    unnamed: list[str]
    delimiter: str


def split_cells(path: Path, text: str, delimiter: str | None, skip: int | None) -> Grid:
    """Split the text of `path` into cells; empty cells are null and empty rows are left out."""
    layout = find_layout(path, text, delimiter, skip)
    grid = split_rows(path, text, layout)
    if grid.cells.is_empty():
        raise ValueError(f"{path}: there is a header on line {layout.header.line} but no rows; add the data")
    return grid


def split_rows(path: Path, text: str, layout: Layout) -> Grid:
    """The rows below the header, with which ``text`` begins."""
    names = _unique_names(path, layout)
    cells, lines = _split_regular(text, layout, names) or _split_carefully(path, text, layout, names)
    nameless = [name for name, given in zip(names, layout.names, strict=True) if not given]
    padding = [name for name in nameless if _is_blank(cells[name]).all()]
    cells = cells.drop(padding)
    unnamed = [name for name in cells.columns if name in nameless or _PANDAS_PLACEHOLDER.fullmatch(name)]
    return Grid(cells, lines, unnamed, layout.delimiter)


def _unique_names(path: Path, layout: Layout) -> list[str]:
    for name, count in Counter(layout.names).items():
        if name and count > 1:
            raise ValueError(f"{path}, line {layout.header.line}: {count} columns are named {name!r}; rename one")
    names = []
    for position, name in enumerate(layout.names, start=1):
        if not name:
            name = f"column_{position}"
            while name in layout.names:
                name += "_"
        names.append(name)
    return names


def _is_blank(column: pl.Series) -> pl.Series:
    return (column.str.strip_chars() == "").fill_null(True)


def _is_well_quoted(text: str, delimiter: str) -> bool:
    """Whether quotes only enclose whole cells. Polars' regular expressions check this in linear time."""
    ends = rf"\x{ord(delimiter):02x}\n"
    cell = rf'("([^"]|"")*"\r?|[^"{ends}]*)'
    return bool(pl.Series([text]).str.contains(rf"^{cell}([{ends}]{cell})*$").item())


def _split_regular(text: str, layout: Layout, names: list[str]) -> tuple[pl.DataFrame, pl.Series] | None:
    """Split with Polars, or give None unless every row is certain to have come through whole.

    Polars is fast, but it pads short rows and drops stray quotes in silence, and its errors name no line.
    """
    quoted = '"' in text
    if layout.spaces_before_quotes or (quoted and not _is_well_quoted(text, layout.delimiter)):
        return None
    if "\r" in text and _LONE_RETURN.search(text):
        return None
    # Polars wants one closing line end: without it, an extra empty cell on the last row goes unnoticed.
    if not text.endswith("\n") or text.endswith(("\n\n", "\n\r\n")):
        text = text.rstrip("\r\n") + "\n"
    data = text.encode()
    start = len(text[: offset_after(text, layout.header.last_line)].encode())
    try:
        cells = pl.read_csv(
            data,
            has_header=False,
            skip_lines=layout.header.last_line,
            separator=layout.delimiter,
            infer_schema=False,
            null_values="",
        )
    except (pl.exceptions.PolarsError, OSError):
        return None
    if cells.width != len(names):
        return None
    cells.columns = names

    def count_in_cells(character: str) -> pl.Series:
        counts = pl.all().str.count_matches(character, literal=True)
        return cells.select(pl.sum_horizontal(counts).cast(pl.Int64)).to_series()

    lines = pl.int_range(cells.height, eager=True) + layout.header.last_line + 1
    if cells[:, -1].has_nulls():  # Either an empty last cell or a short row: the delimiters tell.
        in_cells = int(count_in_cells(layout.delimiter).sum()) if quoted else 0
        if data.count(layout.delimiter.encode(), start) - in_cells != (cells.width - 1) * cells.height:
            return None
    if quoted and data.count(b"\n", start, -1) >= cells.height:
        breaks = count_in_cells("\n")
        lines += breaks.cum_sum() - breaks

    blank = pl.repeat(True, cells.height, eager=True)
    for column in cells:
        blank &= _is_blank(column)
        if not blank.any():
            return cells, lines
    return cells.filter(~blank), lines.filter(~blank)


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
