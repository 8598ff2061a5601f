"""Reading and writing tables."""

import difflib
import gzip
import math
import os
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl

from nearkin.columns import Kind
from nearkin.columns.cells import as_labels, infer_column, read_as
from nearkin.columns.errors import CellError, LineError
from nearkin.columns.numbers import Notation, decimal_mark_seen
from nearkin.files.atomic import replacing
from nearkin.files.delimited import Grid, split_cells
from nearkin.files.text import format_suffix, read_text

_LISTED_COLUMNS = 12
_TOTAL = re.compile(r"\s*((grand )?totals?|sum):?\s*", re.IGNORECASE)


class Sheet:
    """A table as it stands in its file, from which typed columns are read on demand.

    `cells` holds every cell as text, null where empty. `unnamed` lists the columns that the header
    gives no name, such as a pandas index.
    """

    def __init__(self, path: Path, grid: Grid, decimal: str | None, earlier: "Sheet | None" = None) -> None:
        """``earlier`` holds rows that came before these in the same file."""
        if decimal not in (None, ".", ","):
            raise ValueError(f"{path}: --decimal must be '.' or ',', not {decimal!r}")
        self.path = path
        self.cells = grid.cells
        self.unnamed = grid.unnamed
        self._lines = grid.lines
        self._columns = {column.name: column for column in grid.cells}
        # Semicolons are what spreadsheets write where the comma is the decimal mark.
        seen = (earlier and earlier._notation.seen) or decimal_mark_seen(grid.cells)
        self._notation: Notation = Notation(decimal, seen, doubt_points=grid.delimiter == ";")

    def line(self, row: int) -> int:
        """The line of the file, counted from 1, on which a data row, counted from 0, starts."""
        return int(self._lines[int(row)])

    def part(self, rows: slice) -> "Sheet":
        grid = Grid(self.cells[rows], self._lines[rows], self.unnamed, ";" if self._notation.doubt_points else ",")
        return Sheet(self.path, grid, self._notation.stated, self)

    def before(self, line: int) -> "Sheet":
        return self.part(slice(int((self._lines < line).sum())))

    def has(self, name: str) -> bool:
        return any(_folded(column) == _folded(name) for column in self._columns)

    def find(self, name: str) -> str:
        """The column that `name` means: the exact one, else the only one but for case and spaces."""
        if name in self._columns:
            return name
        matches = [column for column in self._columns if _folded(column) == _folded(name)]
        if len(matches) == 1:
            return matches[0]
        spellings = {_folded(column): column for column in self._columns}
        near = matches or [spellings[key] for key in difflib.get_close_matches(_folded(name), spellings)]
        if near:
            hint = f"did you mean {' or '.join(map(repr, near))}?"
        elif self.cells.width == 1:
            hint = f"the only column is {self.cells.columns[0][:60]!r}, so --delimiter may be needed"
        else:
            hint = f"the columns are {', '.join(map(repr, self.cells.columns[:_LISTED_COLUMNS]))}"
            if self.cells.width > _LISTED_COLUMNS:
                hint += f" and {self.cells.width - _LISTED_COLUMNS} more"
        raise ValueError(f"{self.path}: no column {name!r}; {hint}")

    def features(self, names: Iterable[str]) -> pl.DataFrame:
        """The named columns, each as the kind that its cells show."""
        return self._convert(names, lambda name: infer_column(self._column(name), self._notation))

    def features_as(self, kinds: Mapping[str, Kind]) -> pl.DataFrame:
        """The named columns as the given kinds, under the given names and in the given order."""
        return self._convert(kinds, lambda name: read_as(self._column(name), kinds[name], self._notation).alias(name))

    def labels(self, name: str) -> pl.Series:
        """A column as stripped text in which only an empty cell is null."""
        return as_labels(self._column(name))

    def target(self, name: str) -> pl.Series:
        """A column of labels or measurements as the kind that its cells show."""
        return self._convert([name], lambda _: infer_column(self._column(name), self._notation, "target")).to_series()

    def typed(self, target: str | None = None) -> pl.DataFrame:
        """Every column as the kind that its cells show; see `read_table`."""
        found = None if target is None else self.find(target)

        def infer(name: str) -> pl.Series:
            if found is None:
                return infer_column(self._column(name), self._notation, "unknown")
            return infer_column(self._column(name), self._notation, "target" if name == found else "feature")

        return self._convert(self._columns, infer)

    def _column(self, name: str) -> pl.Series:
        return self._columns[self.find(name)]

    def _convert(self, names: Iterable[str], convert: Callable[[str], pl.Series]) -> pl.DataFrame:
        try:
            with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
                return pl.DataFrame(list(pool.map(convert, names)))
        except CellError as error:
            raise LineError(self.path, self.line(error.row), f", {error}") from None


def read_sheet(
    path: str | os.PathLike[str],
    *,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    skip: int | None = None,
) -> Sheet:
    """Read a CSV or TSV file, plain or gzipped, leaving its cells as text. Options as in `read_table`."""
    path = Path(path).expanduser()
    sheet = Sheet(path, split_cells(path, read_text(path, encoding), delimiter, skip), decimal)
    _refuse_totals(sheet)
    return sheet


def read_table(
    path: str | os.PathLike[str],
    *,
    target: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    skip: int | None = None,
) -> pl.DataFrame:
    """Read a CSV or TSV file, plain or gzipped, as numbers, dates and text, with gaps as null.

    Parameters
    ----------
    path : the file.
    target : the column of labels. With it, words such as NA are gaps in the other text columns.
    delimiter : the character between cells; found from the file by default.
    decimal : "." or ","; found from the numbers by default.
    encoding : needed for anything but UTF-8, UTF-16 with a byte-order mark and Windows-1252.
    skip : the number of lines above the header.

    Raises
    ------
    ValueError
        If the file is malformed or ambiguous; the message names the place and the remedy.
    """
    return read_sheet(path, delimiter=delimiter, decimal=decimal, encoding=encoding, skip=skip).typed(target)


def write_table(frame: pl.DataFrame, path: str | os.PathLike[str] | None) -> None:
    """Write UTF-8 CSV to `path`, or to standard output for None; `.tsv` gets tabs and `.gz` is gzipped."""
    if path is None:
        print_utf8(frame.write_csv())
        return
    path = Path(path).expanduser()
    data = as_bytes(frame, path)
    with replacing(path) as file:
        file.write(data)


def as_bytes(frame: pl.DataFrame, path: Path, header: bool = True) -> bytes:
    """In the format that the name asks for. Such pieces may follow each other in one file."""
    data = frame.write_csv(separator="\t" if format_suffix(path) == ".tsv" else ",", include_header=header).encode()
    # No time stamp: equal tables give equal files.
    return gzip.compress(data, compresslevel=6, mtime=0) if path.suffix.lower() == ".gz" else data


def print_utf8(text: str) -> None:
    if not hasattr(sys.stdout, "buffer"):  # Notebooks take text only.
        sys.stdout.write(text)
        return
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


def _folded(name: str) -> str:
    return "".join(unicodedata.normalize("NFC", name).casefold().split())


def _refuse_totals(sheet: Sheet) -> None:
    """A last row that is called a total and adds up a column would be learned as an example."""
    if sheet.cells.height < 3 or not any(_TOTAL.fullmatch(cell or "") for cell in sheet.cells.row(-1)):
        return
    for name in sheet.cells.columns:
        try:
            column = sheet.features_as({name: "number"}).to_series()
        except ValueError:
            continue
        if column[-1] and math.isclose(column[-1], column[:-1].sum(), rel_tol=1e-3):
            raise ValueError(f"{sheet.path}, line {sheet.line(-1)}: this is a row of totals; remove it")
