"""Reading workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl
from python_calamine import CalamineError, CellError, SheetTypeEnum, SheetVisibleEnum, load_workbook

from nearkin.columns.cells import as_text
from nearkin.files.grids import Grid, column_names, without_padding
from nearkin.files.hints import Hints
from nearkin.files.layout import SAMPLE_RECORDS, Record, find_header

_MOST_UNPACKED, _MOST_CELLS = 4 << 30, 100_000_000
_CORNER = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')


def read_workbook(path: Path, data: bytes, hints: Hints, target: str | None) -> Grid:
    try:
        _require_room(path, data)
        book = load_workbook(io.BytesIO(data))
        name, remarks = _chosen_sheet(path, book, hints.sheet, target)
        sheet = book.get_sheet_by_name(name, load_merged_cells=b"opendocument" not in data[:100])
        rows = sheet.to_python(False, preserve_errors=True, empty_as_none=True)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ValueError(f"{path}: not a workbook, or damaged or locked ({error}); save it again as xlsx") from None
    filled = [
        (number, row)
        for number, row in enumerate(rows, start=1)
        if number > (hints.skip or 0) and any(cell is not None and str(cell).strip() for cell in row)
    ]
    sample = [Record(number, number, list(map(_spelled, row))) for number, row in islice(filled, SAMPLE_RECORDS)]
    header, skipped = find_header(path, sample, hints.skip, "row")
    with suppress(CalamineError):  # OpenDocument files don't tell
        _fill_merged(rows, sheet.merged_cell_ranges, header.line)
    if not (below := [(number, row) for number, row in filled if number > header.line]):
        raise ValueError(f"{path}: there is a header on row {header.line} but no rows; add the data")
    given = [cell.strip() for cell in header.cells]
    names, columns = column_names(path, f", row {header.line}", given), zip(*(row for _, row in below), strict=True)
    typed = [_column(name, cells) for name, cells in zip(names, columns, strict=True)]
    cells, unnamed = without_padding(pl.DataFrame([column for column, _ in typed]), given)
    texts = frozenset(column.name for column, is_text in typed if is_text)
    return Grid(cells, pl.Series([n for n, _ in below]), unnamed, texts=texts, remarks=remarks + skipped, unit="row")


def _require_room(path: Path, data: bytes) -> None:
    """calamine sets memory aside for every cell up to a sheet's last, and a lack of it would end the process."""
    if not data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > _MOST_UNPACKED:
            raise ValueError(f"{path}: it unpacks to over {_MOST_UNPACKED >> 30} GB; save the table as CSV")
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and (corner := _CORNER.search(archive.open(name).read(2048))):
                width = reduce(lambda number, letter: 26 * number + letter - 64, corner[1], 0)
                if width * int(corner[2]) > _MOST_CELLS:
                    raise ValueError(
                        f"{path}: a sheet reaches to {b''.join(corner.groups()).decode()}, past the limit of "
                        f"{_MOST_CELLS:,} cells; delete stray cells, or save the table as CSV"
                    )


def _fill_merged(rows: list[Any], ranges: list[Any], first: int) -> None:
    """A cell merged down a column, as a class often is, holds for each of its rows."""
    for (top, left), (bottom, right) in ranges:
        if first <= top < len(rows) and left == right < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]


def _chosen_sheet(path: Path, book: Any, wanted: str | None, target: str | None) -> tuple[str, tuple[str, ...]]:
    """The one asked for; or of the visible ones with a table, the first that mentions the target, else the first."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is not None:
        if named := [sheet.name for sheet in sheets if sheet.name.strip().casefold() == wanted.strip().casefold()]:
            return named[0], ()
        raise ValueError(f"{path}: no sheet {wanted!r}; the sheets are {', '.join(repr(s.name) for s in sheets)}")
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible] or book.sheet_names
    if len(names) == 1:
        return names[0], ()
    tops = {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=SAMPLE_RECORDS) for name in names
    }
    names = [name for name in names if tops[name]] or names
    sought = (target or "").strip().casefold()

    def promise(name: str) -> tuple[bool, bool]:
        is_table = len(tops[name]) > 1 and len(tops[name][0]) > 1
        return bool(sought) and any(_spelled(c).strip().casefold() == sought for r in tops[name] for c in r), is_table

    chosen = max(names, key=promise)
    return chosen, (f"Took the sheet {chosen!r}, one of {len(names)}; --sheet picks another.",) * (len(names) > 1)


def _spelled(cell: Any) -> str:
    """As the spreadsheet would write it to a CSV file."""
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e18:
        return str(int(cell))
    return "" if cell is None else str(cell)


def _column(name: str, cells: Sequence[Any]) -> tuple[pl.Series, bool]:
    """In its cells' type if they share one, else as text; and whether all of them are stored as text."""
    types = set(map(type, cells)) - {type(None)}
    if types and types <= {int, float}:
        numbers = pl.Series(name, cells, pl.Float64, strict=False)
        is_whole = (numbers % 1 == 0).all() and (numbers.abs() < 1e18).all()
        return numbers.cast(pl.Int64) if is_whole else numbers, False
    if types == {date, datetime}:
        return pl.Series(
            name, [datetime.combine(cell, time()) if type(cell) is date else cell for cell in cells]
        ), False
    if len(types) == 1 and types <= {bool, date, datetime, time}:
        return pl.Series(name, cells), False
    return as_text(pl.Series(name, cells if types <= {str} else list(map(_spelled, cells)), pl.String)), types <= {str}
