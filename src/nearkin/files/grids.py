"""A table as its file holds it, whatever the format."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import polars as pl

if TYPE_CHECKING:
    from nearkin.files.sparse import SparseColumns

MOST_COLUMNS = 100_000
LONGEST_ROW = 1 << 24  # bytes
_PANDAS_INDEX = re.compile(r"Unnamed: \d+|__index_level_\d+__")


@dataclass(frozen=True)
class Grid:
    cells: pl.DataFrame
    """Text, null where empty, or the column's own type in a format that has types."""
    lines: pl.Series
    """The line on which each row starts, or its number."""
    unnamed: list[str] = field(default_factory=list)
    doubt_points: bool = False
    """Semicolons are what spreadsheets write where the comma is the decimal mark."""
    texts: frozenset[str] = frozenset()
    """The columns that the file stores as text, where it could have stored numbers."""
    categories: frozenset[str] = frozenset()
    """The columns that the file declares to be categories."""
    target: str | None = None
    """The column that the format sets apart as the label."""
    sparse: "SparseColumns | None" = None
    remarks: tuple[str, ...] = ()
    """Choices made in reading that a user should hear of."""
    unit: str = "line"

    def part(self, rows: slice) -> Self:
        sparse = self.sparse and replace(self.sparse, matrix=self.sparse.matrix[rows])
        return replace(self, cells=self.cells[rows], lines=self.lines[rows], sparse=sparse)


def require_narrow(path: Path, width: int) -> None:
    if width > MOST_COLUMNS:
        raise ValueError(f"{path}: {width:,} columns are past the limit of {MOST_COLUMNS:,}; use a sparse format")


def too_long(path: Path, place: str = "") -> ValueError:
    return ValueError(f"{path}{place}: a row is past the limit of {LONGEST_ROW >> 20} MB; is a quote not closed?")


def column_names(path: Path, place: str, given: Sequence[str]) -> list[str]:
    """A name for each column, from the header's, which are empty where it has none."""
    require_narrow(path, len(given))
    taken = Counter(given)
    for name, count in taken.items():
        if name and count > 1:
            raise ValueError(f"{path}{place}: {count} columns are named {name!r}; rename one")
        if name.startswith("^") and name.endswith("$"):  # Polars would take it for a pattern.
            raise ValueError(f"{path}{place}: a column cannot be named {name!r}; rename it")
    names = []
    for position, name in enumerate(given, start=1):
        if not name:
            name = f"column_{position}"
            while name in taken:
                name += "_"
        names.append(name)
    return names


def is_blank(column: pl.Series) -> pl.Series:
    return (column.str.strip_chars() == "").fill_null(True) if column.dtype == pl.String else column.is_null()


def without_padding(cells: pl.DataFrame, given: Sequence[str]) -> tuple[pl.DataFrame, list[str]]:
    """Less the empty columns that have no name. Also returns the other nameless ones, such as an index."""
    nameless = {name for name, written in zip(cells.columns, given, strict=True) if not written}
    cells = cells.drop(name for name in nameless if is_blank(cells[name]).all())
    return cells, [name for name in cells.columns if name in nameless or _PANDAS_INDEX.fullmatch(name)]


def row_numbers(count: int, first: int = 1) -> pl.Series:
    return pl.int_range(first, first + count, eager=True)
