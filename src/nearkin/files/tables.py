"""Reading a whole table, in any format."""

import math
import os
import re
from gzip import GzipFile
from mmap import ACCESS_READ, mmap
from pathlib import Path

import polars as pl

from nearkin.files.delimited import read_delimited
from nearkin.files.formats import OPENING, Format, format_of
from nearkin.files.grids import LONGEST_ROW, Grid, require_narrow, too_long
from nearkin.files.hints import STANDARD_INPUT, Hints
from nearkin.files.sheets import Sheet
from nearkin.files.text import decoded, opened

_TOTAL = re.compile(r"\s*((grand )?totals?|sum):?\s*", re.IGNORECASE)
_MOST_DENSE_CELLS = 500_000_000
_NO_HINTS = Hints()


def as_path(path: str | os.PathLike[str]) -> Path:
    return STANDARD_INPUT if path is STANDARD_INPUT or os.fspath(path) == "-" else Path(path).expanduser()


def read_sheet(path: str | os.PathLike[str], hints: Hints = _NO_HINTS, target: str | None = None) -> Sheet:
    """A file, or for "-" standard input, with its cells as they are."""
    hints.check(path := as_path(path))
    return sheet_of(path, _read_bytes(path), hints, target)


def _read_bytes(path: Path) -> bytes | mmap:
    """Text with an overlong row is refused before it can fill the memory."""
    with opened(path) as (file, is_stored):
        is_text = format_of(path, file.peek(16)[:16]) not in (Format.WORKBOOK, Format.PARQUET, Format.ARRAY)

        def checked(block: bytes) -> bytes:
            if is_text and len(block) == LONGEST_ROW and b"\n" not in block and b"\r" not in block:
                raise too_long(path)
            return block

        if not is_stored or isinstance(file, GzipFile):
            return b"".join(map(checked, iter(lambda: file.read(LONGEST_ROW), b"")))
        size = os.fstat(file.fileno()).st_size
        for start in range(first := file.tell(), size, LONGEST_ROW):
            file.seek(start)
            checked(file.readline(LONGEST_ROW))
        file.seek(first)
        if size > LONGEST_ROW and path.is_file() and format_of(path, file.read(OPENING)) is Format.DELIMITED:
            return mmap(file.fileno(), 0, access=ACCESS_READ)  # which spares a copy
        file.seek(first)
        return file.read(size) + file.read()


def sheet_of(path: Path, data: bytes | mmap, hints: Hints, target: str | None) -> Sheet:
    sheet = checked_sheet(path, _read_grid(path, data, hints, target), hints)
    _refuse_totals(sheet)
    return sheet


def checked_sheet(path: Path, grid: Grid, hints: Hints, earlier: Sheet | None = None) -> Sheet:
    if grid.cells.is_empty():
        raise ValueError(f"{path}: the table has no rows; add the data")
    return Sheet(path, grid, hints, earlier)


def _read_grid(path: Path, data: bytes | mmap, hints: Hints, target: str | None) -> Grid:
    """Each format's library is imported only when a file needs it."""
    if isinstance(data, mmap):
        return read_delimited(path, data, hints)
    match format_of(path, data):
        case Format.WORKBOOK:
            from nearkin.files.workbooks import read_workbook

            return read_workbook(path, data, hints, target)
        case Format.PARQUET:
            from nearkin.files.binary import read_parquet

            return read_parquet(path, data)
        case Format.ARRAY:
            from nearkin.files.binary import array_grid, open_array

            return array_grid(path, open_array(path, data), target)
        case Format.ARFF:
            from nearkin.files.attributes import read_attributes

            return read_attributes(path, decoded(path, data, hints.encoding)[0], target)
        case Format.SVMLIGHT:
            from nearkin.files.sparse import read_svmlight

            return read_svmlight(path, decoded(path, data, hints.encoding)[0], target)
    return read_delimited(path, data, hints)


def read_table(
    path: str | os.PathLike[str],
    *,
    target: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    skip: int | None = None,
    sheet: str | None = None,
    dates: str | None = None,
) -> pl.DataFrame:
    """Read CSV, TSV, a workbook, Parquet, ARFF, KEEL, svmlight or .npy as numbers, dates and text, with gaps as null.

    Parameters
    ----------
    path : the file, gzipped or not; "-" is standard input.
    target : the column of labels. With it, words such as NA are gaps in the other text columns.
    delimiter : the character between cells; found from the file by default.
    decimal : "." or ","; found from the numbers by default.
    encoding : needed for anything but UTF-8, UTF-16 with a byte-order mark and Windows-1252.
    skip : the number of lines above the header.
    sheet : the name of a workbook's sheet.
    dates : "day-first" or "month-first"; found from the dates by default.

    Raises
    ------
    ValueError
        If the file is malformed or ambiguous; the message names the place and the remedy.
    """
    found = read_sheet(path, Hints(delimiter, decimal, encoding, skip, sheet, dates), target)
    table, sparse = found.typed(target), found.grid.sparse
    if sparse is None or set(sparse.names) <= set(table.columns):
        return table
    require_narrow(found.path, len(sparse.names))
    if math.prod(sparse.matrix.shape) > _MOST_DENSE_CELLS:
        raise ValueError(f"{path}: a frame of it would have over {_MOST_DENSE_CELLS:,} cells; commands keep it sparse")
    return sparse.frame().hstack(table[:, :-1])  # less the entries in words


def _refuse_totals(sheet: Sheet) -> None:
    """A last row that is called a total and adds up a column would be learned as an example."""
    last = sheet.cells.select(pl.col(pl.String)).tail(1).rows()
    if sheet.cells.height < 3 or not any(_TOTAL.fullmatch(cell or "") for row in last for cell in row):
        return
    for name in sheet.cells.columns:
        try:
            column = sheet.features_as({name: "number"}).to_series()
        except ValueError:
            continue
        if column[-1] and math.isclose(column[-1], column[:-1].sum(), rel_tol=1e-3):
            raise sheet.error_at(-1, ": this is a row of totals; remove it")
