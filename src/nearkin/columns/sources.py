"""Arrays, lists and data frames behind one face, a column at a time."""

import sys
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from nearkin.columns import Kind
from nearkin.runtime.arrays import Array

_NUMBER_TYPES = (Real, Decimal, np.bool_)
_DATE_TYPES = (date, np.datetime64)


def is_gap(value: Any) -> bool:
    """None, NaN, pandas' NA and NaT, or an empty cell."""
    if isinstance(value, str):
        return not value
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA is neither equal nor unequal
        return True


def is_sparse(X: Any) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(X))


def require_cells(count: int, width: int) -> None:
    if not count or not width:
        what = "sample(s)" if width else "feature(s)"
        raise ValueError(f"X has 0 {what} (shape=({count}, {width})) while a minimum of 1 is required.")


def require_width(found: int, expected: int, owner: str) -> None:
    if found != expected:
        raise ValueError(f"X has {found} features, but {owner} is expecting {expected} features as input.")


def column_title(names: tuple[str, ...] | None, column: int) -> str:
    return f"column {names[column]!r}" if names else f"column {column}"


def as_floats(values: Array) -> Array:
    """C-ordered floats: float32 if that loses nothing, else float64."""
    dtype: type[np.floating] = np.float32 if np.can_cast(values.dtype, np.float32) else np.float64
    if values.dtype.kind in "iu" and values.size and -(2**24) <= values.min() and values.max() <= 2**24:
        dtype = np.float32
    return np.ascontiguousarray(values, dtype)


class Source:
    """A user's table. It only reads."""

    def __init__(self, X: Any) -> None:
        self._frame: Any = None
        self._last: tuple[int, list[Any]] = -1, []
        self.names: tuple[str, ...] | None = None
        if is_sparse(X):
            raise TypeError("Sparse input is not supported here: pass X.toarray().")
        if not isinstance(X, np.ndarray | list) and nw.dependencies.is_into_dataframe(X):
            self._frame = nw.from_native(X, eager_only=True)
            schema = self._frame.schema
            self._labels, self._dtypes, self.shape = list(schema), list(schema.values()), self._frame.shape
            if all(isinstance(label, str) for label in self._labels):
                self.names = tuple(self._labels)
            return
        array = np.asarray(X)
        if array.dtype.kind in "US" and not isinstance(X, np.ndarray):
            array = np.asarray(X, dtype=object)  # NumPy turned the list's numbers into text
        if isinstance(X, np.ma.MaskedArray):
            array = np.where(np.ma.getmaskarray(X), np.nan if array.dtype.kind in "biuf" else None, array)  # type: ignore[arg-type]
        if array.dtype.kind == "c":
            raise ValueError("Complex data not supported.")
        if array.ndim != 2:
            raise ValueError(
                f"Expected a 2D array or a table, got {array.ndim}D. Reshape your data with "
                "X.reshape(-1, 1) for a single column or X.reshape(1, -1) for a single row."
            )
        self._array, self.shape = array, array.shape

    def title(self, column: int) -> str:
        return column_title(self.names, column)

    def all_numbers(self) -> Array | None:
        """The whole table as floats, if its types say that it holds only numbers. May be the user's own array."""
        return self._numbers

    @cached_property
    def _numbers(self) -> Array | None:
        if self._frame is None:
            return as_floats(self._array) if self._array.dtype.kind in "biuf" else None
        if not all(dtype.is_float() or dtype.is_integer() for dtype in self._dtypes):
            return None
        array = self._frame.to_native().to_numpy() if self._frame.implementation.is_pandas() else self._frame.to_numpy()
        return as_floats(array) if array.dtype.kind in "iuf" else None

    def cells(self, column: int) -> list[Any]:
        if self._last[0] != column:  # callers go column by column, and ask for each several times
            self._last = (
                column,
                self._array[:, column].tolist() if self._frame is None else self._series(column).to_list(),
            )
        return self._last[1]

    def _series(self, column: int) -> Any:
        return self._frame.get_column(self._labels[column])

    def _declared_kind(self, column: int) -> Kind | None:
        if self._frame is None:
            return "number" if self._array.dtype.kind in "biufm" else "date" if self._array.dtype.kind == "M" else None
        dtype = self._dtypes[column]
        if dtype.is_numeric() or dtype in (nw.Boolean, nw.Duration):
            return "number"
        if dtype in (nw.Date, nw.Datetime):
            return "date"
        return "category" if dtype in (nw.Categorical, nw.Enum) else None

    def kind(self, column: int) -> Kind:
        if declared := self._declared_kind(column):
            return declared
        cells = self._distinct(column)
        if self._frame is None and self._array.dtype.kind in "US":  # one text column makes all of an array text
            try:
                np.array(cells, np.float64)
            except ValueError:
                return "category"
            return "number"
        numbers = [isinstance(cell, _NUMBER_TYPES) for cell in cells]
        if any(numbers) and not all(numbers):
            raise ValueError(
                f"X mixes numbers with {cells[numbers.index(False)]!r} in {self.title(column)}: use None or NaN "
                "for gaps, or list the column in categorical=."
            )
        if all(numbers):
            return "number"
        return "date" if all(isinstance(cell, _DATE_TYPES) for cell in cells) else "category"

    def _distinct(self, column: int) -> list[Any]:
        try:
            return [cell for cell in dict.fromkeys(self.cells(column)) if not is_gap(cell)]
        except TypeError as error:
            raise TypeError(f"In {self.title(column)}, each argument must be a string or a number: {error}.") from None

    def numbers(self, column: int, kind: Kind) -> Array:
        """A column in float64, gaps as NaN. Dates count seconds from 1970, and durations are in seconds."""
        if kind == "number" and self._numbers is not None:
            return self._numbers[:, column].astype(np.float64)
        if self._declared_kind(column) == kind:
            values = self._array[:, column] if self._frame is None else self._series(column).to_numpy()
            if values.dtype.kind in "mM":
                return _seconds(values)
            if values.dtype.kind in "biuf":
                return np.asarray(values, np.float64)
        from_text = self._frame is None and self._array.dtype.kind in "US"
        numbers = np.full(self.shape[0], np.nan)
        for row, cell in enumerate(self.cells(column)):
            try:
                if is_gap(cell):
                    continue
                if not (from_text or isinstance(cell, _DATE_TYPES if kind == "date" else _NUMBER_TYPES)):
                    raise ValueError
                if kind == "number":
                    numbers[row] = float(cell)
                elif isinstance(cell, datetime) and cell.tzinfo:
                    numbers[row] = cell.timestamp()
                else:
                    numbers[row] = _seconds(np.array(cell, "datetime64[us]"))
            except ValueError:
                raise ValueError(
                    f"X has {cell!r} in row {row} of {self.title(column)}, where a {kind} is expected."
                ) from None
        return numbers


def _seconds(times: Array) -> Array:
    times = times.astype(f"{times.dtype.kind}8[us]")
    return np.where(np.isnat(times), np.nan, times.view(np.int64) / 1e6)
