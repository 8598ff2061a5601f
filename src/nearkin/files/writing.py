"""Writing a table, whole or in pieces, in the format that its name asks for."""

import gzip
import io
import json
import os
import shutil
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import Any, BinaryIO, Self

import polars as pl

from nearkin.columns.cells import TIME_OF_DAY, as_text
from nearkin.files.atomic import replacing, scratch_folder
from nearkin.files.formats import SUFFIXES, SVMLIGHT_SUFFIXES, UNREAD, suffix_of
from nearkin.files.sheets import Sheet

_TYPED = (".xlsx", ".parquet", ".pq")
_UNWRITTEN = {*SUFFIXES, *UNREAD} - {*_TYPED, ".csv", ".tsv", ".txt", ".dat"}


def check_format(path: Path | None, sparse_rows: bool = False) -> None:
    """Before any long work. Rows of svmlight, with nothing added, may be written as svmlight."""
    suffix = suffix_of(path) if path else ""
    if path and suffix in _TYPED and path.suffix.lower() == ".gz":
        raise ValueError(f"{path}: {suffix} files are compressed already; leave out .gz")
    if suffix in _UNWRITTEN and not (sparse_rows and suffix in SVMLIGHT_SUFFIXES):
        raise ValueError(f"{path}: writing {suffix} is not supported; name it .csv, .tsv, .xlsx or .parquet")


def is_appendable(path: Path) -> bool:
    return suffix_of(path) not in _TYPED


def print_utf8(text: str) -> None:
    if not hasattr(sys.stdout, "buffer"):  # Notebooks take text only.
        sys.stdout.write(text)
        return
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


def flattened(table: pl.DataFrame) -> pl.DataFrame:
    """With the types that only Parquet has as text."""

    def spelled(column: pl.Series) -> pl.Series:
        if column.dtype == pl.Duration:
            return as_text(column)
        spell: Any = partial(json.dumps, default=str) if column.dtype.is_nested() else str
        return pl.Series(column.name, [None if cell is None else spell(cell) for cell in column.to_list()], pl.String)

    odd = [
        column for column in table if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration, pl.Object)
    ]
    return table.with_columns(map(spelled, odd))


class TableWriter:
    """A file appears under its name when the block ends without an error. Without a name, CSV is printed at once."""

    def __init__(self, path: str | os.PathLike[str] | None, continued: bool = False) -> None:
        """If ``continued``, the rows come after those that the file has."""
        self._path = None if path is None else Path(path).expanduser()
        self._exits, self._continued = ExitStack(), continued
        self._file: BinaryIO | None = None
        self._columns: list[str] = []
        self._pieces: list[pl.LazyFrame] = []
        self._origin: Sheet | None = None
        self.size = self._rows = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: Any, error: BaseException | None, trace: TracebackType | None) -> None:
        if error is None:
            self.close()
        self._exits.__exit__(kind, error, trace)

    def write(self, table: pl.DataFrame, origin: Sheet | None = None) -> None:
        """``origin`` says how the cells that came from it are to be understood."""
        is_first, self._columns, self._origin = not self._columns, self._columns or table.columns, origin
        if table.columns != self._columns:  # a nameless column is left out of the pieces where it is empty
            if set(table.columns) - set(self._columns):
                raise ValueError(f"{origin and origin.path}: a column without a name has cells; name it in the header")
            blank = pl.Series([None] * len(table), dtype=pl.String)
            table = pl.DataFrame([table.get_column(name, default=blank.alias(name)) for name in self._columns])
        self._rows += len(table)
        if self._path is None:
            print_utf8(flattened(table).write_csv(include_header=is_first, time_format=TIME_OF_DAY))
        elif is_appendable(self._path):
            self._append(self._path, flattened(table), is_first and not self._continued)
        else:
            self._keep(self._path, table)

    def _append(self, path: Path, table: pl.DataFrame, header: bool) -> None:
        if self._file is None:
            self._file = self._exits.enter_context(replacing(path))
            if self._continued:
                with open(path, "rb") as earlier:
                    shutil.copyfileobj(earlier, self._file)
        style: dict[str, Any] = {"separator": "\t" if suffix_of(path) == ".tsv" else ",", "include_header": header}
        if suffix_of(path) in SVMLIGHT_SUFFIXES:
            style = {"separator": " ", "include_header": False, "quote_style": "never"}
        if path.suffix.lower() == ".gz":
            table.write_csv(plain := io.BytesIO(), time_format=TIME_OF_DAY, **style)
            self._file.write(gzip.compress(plain.getbuffer(), 6, mtime=0))  # No time: equal tables give equal files.
        else:
            self._file.flush()
            table.write_csv(self._file, time_format=TIME_OF_DAY, **style)
        self._file.flush()
        self.size = os.fstat(self._file.fileno()).st_size

    def _keep(self, path: Path, table: pl.DataFrame) -> None:
        """Types are settled at the end. Until then, all pieces but the first wait on disk."""
        if suffix_of(path) == ".xlsx":
            from nearkin.files.typed import require_room

            require_room(path, self._rows, table)
        if len(self._pieces) == 1:
            self._folder = self._exits.enter_context(scratch_folder(path))
        if self._pieces:
            table.write_parquet(piece := self._folder / f"{len(self._pieces)}.parquet", compression="lz4")
        self._pieces.append(pl.scan_parquet(piece, glob=False) if self._pieces else table.lazy())

    def close(self) -> None:
        with self._exits:
            if self._path and self._pieces:
                from nearkin.files.typed import write_parquet, write_workbook

                table, self._pieces = pl.concat(self._pieces, how="vertical_relaxed"), []
                with replacing(self._path) as file:
                    if suffix_of(self._path) == ".xlsx":
                        write_workbook(flattened(table.collect()), self._origin, file)
                    else:
                        write_parquet(table, self._origin, file)


def write_table(table: pl.DataFrame, path: str | os.PathLike[str] | None, origin: Sheet | None = None) -> None:
    with TableWriter(path) as writer:
        writer.write(table, origin)
