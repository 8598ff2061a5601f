"""Any table as floats. A category is its hash, so no vocabulary grows and no later row changes an earlier one."""

import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from nearkin.columns import Kind
from nearkin.columns.bags import sketched
from nearkin.columns.matrices import as_sparse_rows
from nearkin.columns.schema import Schema, column_positions, numeric_schema
from nearkin.columns.sources import Source, is_gap, is_sparse, require_cells, require_width
from nearkin.runtime.arrays import Array

MOST_COLUMNS = 4096
_WIDEST_SPARSE, _SKETCH = 512, 256


def category_code(cell: Any) -> float:
    """23 bits, whose differences float32 holds exactly. Saved states depend on it."""
    if is_gap(cell):
        return np.nan
    whole = isinstance(cell, float | np.floating) and float(cell).is_integer()
    return float(zlib.crc32(str(int(cell) if whole else cell).encode(errors="replace")) >> 9)


@dataclass(frozen=True)
class Columns:
    names: tuple[str, ...] | None
    kinds: tuple[Kind | None, ...]  # None while a column has had nothing but gaps
    sparse_width: int = 0  # of a wide sparse matrix, of which the columns are a sketch

    @classmethod
    def first(cls, X: Any, categorical: Any) -> Self:
        if is_sparse(X) and X.shape[-1] > _WIDEST_SPARSE:
            return cls(None, numeric_schema(_SKETCH).kinds, X.shape[-1])
        source = Source(X.toarray() if is_sparse(X) else X)
        require_cells(*source.shape)
        if source.shape[1] > MOST_COLUMNS:
            raise ValueError(
                f"X has {source.shape[1]:,} columns; a stream's limit is {MOST_COLUMNS:,}, unless it is sparse."
            )
        forced = column_positions(categorical, source)
        return cls(source.names, tuple("category" if column in forced else None for column in range(source.shape[1])))

    def is_sound(self) -> bool:
        return self.schema.is_sound() and (not self.sparse_width or len(self.kinds) == _SKETCH)

    @cached_property
    def is_category(self) -> Array:
        return np.array([kind == "category" for kind in self.kinds], np.bool_)

    @cached_property
    def schema(self) -> Schema:
        kinds = tuple(kind or "number" for kind in self.kinds)
        return Schema(self.names, kinds, {column: [] for column in np.flatnonzero(self.is_category).tolist()})

    @cached_property
    def _only_numbers(self) -> bool:
        return set(self.kinds) == {"number"}

    def read(self, X: Any, owner: str) -> tuple[Array, "Columns"]:
        """The rows, and the columns as they would be known after them."""
        if self.sparse_width:
            require_width((rows := as_sparse_rows(X)).shape[1], self.sparse_width, owner)
            return sketched(rows, _SKETCH), self
        (source, order), kinds = self.schema.matched(X, owner), list(self.kinds)
        if self._only_numbers and (numbers := source.all_numbers()) is not None:
            rows = np.ascontiguousarray(numbers if order is None else numbers[:, order], np.float64)
        else:
            rows = np.empty(source.shape)
            for column, position in enumerate(order or range(len(kinds))):
                kind = kinds[column] or source.kind(position)
                rows[:, column] = (
                    _codes(source.cells(position)) if kind == "category" else source.numbers(position, kind)
                )
                kinds[column] = kinds[column] or (None if np.isnan(rows[:, column]).all() else kind)
        self.schema.refuse_non_finite(rows, None)
        return rows, self if tuple(kinds) == self.kinds else replace(self, kinds=tuple(kinds))


def _codes(cells: list[Any]) -> Array:
    codes = {cell: category_code(cell) for cell in dict.fromkeys(cells)}
    return np.fromiter(map(codes.__getitem__, cells), np.float64, len(cells))
