"""Rows that are measured a pair at a time: strings by edit distance, and anything by the user's function."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from nearkin.columns.schema import Schema, numeric_schema
from nearkin.columns.sources import Source, is_sparse, require_width
from nearkin.runtime.arrays import Array
from nearkin.search.batches import Search
from nearkin.search.copies import all_different, copies_by_key
from nearkin.search.scan import ScanSearch
from nearkin.search.spaces.base import Space


def _are_rows(X: Any) -> bool:
    return bool(X) and all(isinstance(row, list | tuple | np.ndarray) and len(row) == len(X[0]) for row in X)


def _items(X: Any) -> Array | None:
    """A copy of ``X`` if it lists single objects, such as strings or sets, and not rows of cells."""
    if nw.dependencies.is_into_series(X):
        X = nw.from_native(X, series_only=True).to_list()
    elif isinstance(X, np.ndarray) and X.ndim == 1:
        X = X.tolist()
    elif not isinstance(X, list | tuple) or _are_rows(X):
        return None
    return np.fromiter(X, object, len(X))


@dataclass(frozen=True)
class EditSpace(Space):
    """The fewest insertions, deletions and substitutions of characters (Levenshtein)."""

    schema: Schema

    @property
    def name(self) -> str:
        return "edit"

    @property
    def n_features(self) -> int:
        return 1

    @property
    def columns(self) -> Schema:
        return self.schema

    def points(self, X: Any, owner: str, threads: int) -> Array:
        return read_strings(X, "edit")[1]

    def search(self, points: Array, threads: int) -> Search:
        return ScanSearch(points, lambda queries, rows: self._counts(queries, points[rows]), copies_by_key, 20)

    def _counts(self, queries: Array, strings: Array) -> Array:
        from rapidfuzz.distance import Levenshtein
        from rapidfuzz.process import cdist

        return cdist(queries.tolist(), strings.tolist(), scorer=Levenshtein.distance, dtype=np.int32)

    def table(self, queries: Array, points: Array, rows: Array) -> Array:
        return self._counts(queries, points[rows]).astype(np.float64)

    def holds(self, points: Any, count: int | None = None) -> bool:
        listed = isinstance(points, np.ndarray) and points.shape == (count or max(len(points), 1),)
        return listed and all(isinstance(point, str) for point in points)

    def is_sound(self) -> bool:
        return self.schema.kinds == ("text",)


def read_strings(X: Any, metric: Any) -> tuple[Space, Array]:
    if isinstance(X, str):
        raise ValueError(f"X is a single string: pass a list, such as [{X[:20]!r}].")
    strings, names = _items(X), None
    if strings is None:
        source = Source(X)
        if source.shape[1] != 1:
            raise ValueError(f'metric="edit" takes a list or one column of strings, not {source.shape[1]} columns.')
        strings, names = np.fromiter(source.cells(0), object, source.shape[0]), source.names
    for row, string in enumerate(strings):
        if not isinstance(string, str):
            raise ValueError(f'X has {string!r} in row {row}, but metric="edit" takes only strings.')
    return EditSpace(Schema(names, ("text",), {})), strings


@dataclass(frozen=True)
class FunctionSpace(Space):
    """``function(query, row)``. A row is a read-only array of cells or, if X lists single objects, one of those."""

    function: Callable[[Any, Any], float]
    width: int
    names: tuple[str, ...] | None

    @property
    def name(self) -> str:
        return "callable"

    @property
    def n_features(self) -> int:
        return self.width

    def points(self, X: Any, owner: str, threads: int) -> Array:
        space, points = read_objects(X, self.function)
        require_width(space.width, self.width, owner)
        order = numeric_schema(self.width, self.names).order_in(space.names)
        return points if order is None else points[:, order]

    def search(self, points: Array, threads: int) -> Search:
        def table(queries: Array, rows: Array) -> Array:
            return self.table(queries, points, rows)

        # One thread: the function holds the GIL anyway, and may not be safe in several.
        return ScanSearch(points, table, lambda rows: all_different(len(rows)), 5000, serial=True)

    def table(self, queries: Array, points: Array, rows: Array) -> Array:
        queries, chosen = queries.view(), points[rows]
        queries.flags.writeable = chosen.flags.writeable = False
        listed = list(chosen)
        found = np.array([[self.function(query, point) for point in listed] for query in queries], np.float64)
        if found.size != len(queries) * len(rows) or not (np.isfinite(found) & (found > -1e-9)).all():
            raise ValueError("The metric function must return one finite number of at least 0 for each pair of rows.")
        return np.maximum(found, 0).reshape(len(queries), len(rows))  # rounding can take 1 - cosine just below 0

    def holds(self, points: Any, count: int | None = None) -> bool:
        return False  # no file holds a function


def read_objects(X: Any, metric: Any) -> tuple[FunctionSpace, Array]:
    if is_sparse(X):
        raise ValueError("A metric function takes no sparse input: pass X.toarray(), or a list of the rows.")
    if (items := _items(X)) is not None:
        return FunctionSpace(metric, 1, None), items
    source = Source(X)
    if (numbers := source.all_numbers()) is not None:
        cells = numbers.astype(np.float64)
    else:
        cells = np.stack([np.fromiter(source.cells(column), object) for column in range(source.shape[1])], axis=1)
    return FunctionSpace(metric, source.shape[1], source.names), cells
