"""A table as it stands in its file, from which typed columns are read on demand."""

import difflib
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from nearkin.columns import Kind
from nearkin.columns.cells import Role, as_labels, infer_column, read_as
from nearkin.columns.errors import CellError, LineError
from nearkin.columns.numbers import Notation, decimal_mark_seen
from nearkin.files.grids import Grid
from nearkin.files.hints import Hints
from nearkin.runtime.threads import map_threads

_LISTED_COLUMNS = 12


class Sheet:
    """`cells` are as the file has them. `unnamed` lists the columns without a name, such as a pandas index."""

    def __init__(self, path: Path, grid: Grid, hints: Hints, earlier: "Sheet | None" = None) -> None:
        """``earlier`` holds rows that came before these in the same file."""
        self.path, self.grid, self.cells, self.unnamed, self._hints = path, grid, grid.cells, grid.unnamed, hints
        self._columns = {column.name: column for column in grid.cells}
        seen = (earlier and earlier.notation.seen) or decimal_mark_seen(grid.cells)
        self.notation: Notation = Notation(hints.decimal, seen, grid.doubt_points, hints.dates)

    def line(self, row: int) -> int:
        """The line of the file, counted from 1, on which a data row, counted from 0, starts."""
        return int(self.grid.lines[int(row)])

    def error_at(self, row: int, problem: str) -> LineError:
        return LineError(self.path, self.line(row), problem, self.grid.unit)

    def part(self, rows: slice) -> "Sheet":
        return Sheet(self.path, self.grid.part(rows), self._hints, self)

    def before(self, line: int) -> "Sheet":
        return self.part(slice(int((self.grid.lines < line).sum())))

    def has(self, name: str) -> bool:
        return name in self._columns or any(_folded(column) == _folded(name) for column in self._columns)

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
                hint += f" and {self.cells.width - _LISTED_COLUMNS} more, up to {self.cells.columns[-1]!r}"
        raise ValueError(" ".join([f"{self.path}: no column {name!r}; {hint}", *self.grid.remarks]))

    def find_target(self, name: str | None) -> str:
        """The named column, or else the one that the format sets apart."""
        if not (name := name or self.grid.target):
            raise ValueError(f"{self.path}: give --target, the column to learn, such as {self.cells.columns[-1]!r}")
        return self.find(name)

    def features(self, names: Iterable[str]) -> pl.DataFrame:
        """The named columns, each as the kind that its cells show."""
        return self._convert(names, lambda name: self._inferred(name, "feature"))

    def features_as(self, kinds: Mapping[str, Kind]) -> pl.DataFrame:
        """The named columns as the given kinds, under the given names and in the given order."""
        return self._convert(kinds, lambda name: read_as(self._column(name), kinds[name], self.notation).alias(name))

    def inputs(self, left_out: Iterable[str], codes: Iterable[str] = ()) -> tuple[Any, list[str] | None]:
        """All other columns as a frame, with ``codes`` as categories; or as a sparse matrix, and their names."""
        skipped, codes, sparse = set(left_out), set(codes), self.grid.sparse
        if not (names := [name for name in (sparse.names if sparse else self._columns) if name not in skipped]):
            raise ValueError(f"{self.path}: no column is left to learn from; check --ignore, or give --vectors")
        if sparse:
            return sparse.matched(names), names

        def convert(name: str) -> pl.Series:
            return infer_column(
                self._columns[name], self.notation, "feature", name in codes or name in self.grid.categories
            )

        return self._convert(names, convert), None

    def sparse_inputs(self, names: Sequence[str]) -> Any:
        """The columns that a sparse file had, from a file of any format."""
        from scipy.sparse import csr_array

        if not (sparse := self.grid.sparse):
            return csr_array(self.features_as(dict.fromkeys(names, "number")).to_numpy().astype(float))
        if sparse.names and set(sparse.names).isdisjoint(names) and not sparse.names[0].isdecimal():
            raise ValueError(f"{self.path}: it has none of the columns that are needed, such as {names[0]!r}")
        return sparse.matched(names)

    def labels(self, name: str) -> pl.Series:
        """A column as stripped text in which only an empty cell is null."""
        return self._convert([name], lambda _: as_labels(self._column(name))).to_series()

    def target(self, name: str) -> pl.Series:
        """A column of labels or measurements as the kind that its cells show."""
        return self._convert([name], lambda _: self._inferred(name, "target")).to_series()

    def typed(self, target: str | None = None) -> pl.DataFrame:
        """Every column as the kind that its cells show; see `read_table`."""
        found = self.find(target) if target else self.grid.target

        def infer(name: str) -> pl.Series:
            if self._columns[name].dtype.is_nested():
                return self._columns[name]
            return self._inferred(name, "unknown" if found is None else "target" if name == found else "feature")

        return self._convert(self._columns, infer)

    def _column(self, name: str) -> pl.Series:
        return self._columns[self.find(name)]

    def _inferred(self, name: str, role: Role) -> pl.Series:
        column = self._column(name)
        return infer_column(column, self.notation, role, column.name in self.grid.categories)

    def _convert(self, names: Iterable[str], convert: Callable[[str], pl.Series]) -> pl.DataFrame:
        def attempt(name: str) -> pl.Series | ValueError:  # so that the first fault is told, whichever thread met it
            try:
                return convert(name)
            except ValueError as error:
                return error

        columns = map_threads(attempt, list(names), pl.thread_pool_size())
        for fault in columns:
            if isinstance(fault, ValueError):
                raise self.error_at(fault.row, f", {fault}") if isinstance(fault, CellError) else fault
        return pl.DataFrame(columns)


def _folded(name: str) -> str:
    return "".join(unicodedata.normalize("NFC", name).casefold().split())
