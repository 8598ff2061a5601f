"""What a table's columns are, and the same encoding for later tables: numbers, category codes, NaN for gaps."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any, get_args

import numpy as np

from nearkin.columns import Kind
from nearkin.columns.sources import Source, column_title, is_gap, is_sparse, require_cells, require_width
from nearkin.runtime.arrays import Array

UNSEEN = -1  # the code of a category that the first table didn't have


@dataclass(frozen=True)
class Schema:
    names: tuple[str, ...] | None
    kinds: tuple[Kind, ...]
    categories: dict[int, list[Any]]  # by column; a category's code is its position

    @cached_property
    def is_category(self) -> Array:
        return np.array([kind == "category" for kind in self.kinds])

    @cached_property
    def _only_numbers(self) -> bool:
        return set(self.kinds) == {"number"}

    @cached_property
    def _codes(self) -> dict[int, dict[Any, int]]:
        return {column: {cell: code for code, cell in enumerate(known)} for column, known in self.categories.items()}

    def is_sound(self) -> bool:
        named = self.names is None or len(set(self.names)) == len(self.kinds)
        return (
            named
            and set(self.kinds) <= set(get_args(Kind))
            and set(self._codes) == set(np.flatnonzero(self.is_category))
        )

    def title(self, column: int) -> str:
        return column_title(self.names, column)

    def order_in(self, names: tuple[str, ...] | None) -> list[int] | None:
        """Where these columns stand in a table with those names; None if they stand as they did."""
        if not (self.names and names) or names == self.names:
            return None
        missing, extra = set(self.names) - set(names), set(names) - set(self.names)
        if missing or extra:
            problem = f"X lacks {sorted(missing)}" if missing else f"X also has {sorted(extra)}"
            raise ValueError(f"The feature names should match those that were passed during fit: {problem}.")
        positions = {name: position for position, name in enumerate(names)}
        return [positions[name] for name in self.names]

    def matched(self, X: Any, owner: str) -> tuple[Source, list[int] | None]:
        """Another table with these columns, and their order in it."""
        if is_sparse(X):  # the first table was dense, so this width is affordable
            require_width(X.shape[-1], len(self.kinds), owner)
            X = X.toarray()
        source = X if isinstance(X, Source) else Source(X)
        order = self.order_in(source.names)
        require_width(source.shape[1], len(self.kinds), owner)
        return source, order

    def encode(self, X: Any, owner: str) -> Array:
        """Another table, in this one's encoding. Named columns are matched by name. May return ``X`` itself.

        Texts and identifiers have no encoding, and come out as zeros.
        """
        source, order = self.matched(X, owner)
        if self._only_numbers and (values := source.all_numbers()) is not None:
            return values if order is None else values.take(order, axis=1)
        return self._by_column(source, order or range(len(self.kinds)))

    def _by_column(self, source: Source, order: Iterable[int]) -> Array:
        values = np.empty(source.shape, order="F")
        for column, (kind, position) in enumerate(zip(self.kinds, order, strict=True)):
            if kind != "category":
                values[:, column] = 0 if kind in ("text", "identifier") else source.numbers(position, kind)
                continue
            cells, known = source.cells(position), self._codes[column]
            codes = {cell: np.nan if is_gap(cell) else known.get(cell, UNSEEN) for cell in dict.fromkeys(cells)}
            _refuse_other_type(codes, self.categories[column], source.title(position))
            values[:, column] = np.fromiter(map(codes.__getitem__, cells), np.float64, len(cells))
        return np.ascontiguousarray(values)

    def require_numbers(self, values: Array, remedy: str) -> None:
        """Name the first column of categories, or else the first infinity or gap."""
        if self.categories:
            raise ValueError(f"X has categories in {self.title(min(self.categories))}: {remedy}.")
        self.refuse_non_finite(values, remedy)

    def refuse_non_finite(self, values: Array, gaps_remedy: str | None) -> None:
        """Name the first infinity, or with a remedy to offer, the first gap."""
        with np.errstate(all="ignore"):
            if np.isfinite(np.einsum("ij->", values)):
                return
        bad = np.isinf(values) if gaps_remedy is None else ~np.isfinite(values)
        if bad.any():
            row, column = np.unravel_index(np.argmax(bad), bad.shape)
            place = f"in row {row} of {self.title(int(column))}"
            if np.isinf(values[row, column]):
                raise ValueError(f"X has an infinity {place}: replace it with a number or a gap.")
            raise ValueError(f"X has a gap (NaN) {place}: {gaps_remedy}.")


def _refuse_other_type(codes: dict[Any, float], known: list[Any], title: str) -> None:
    """The number 1 where fit saw the text "1" would silently be a new category."""
    unseen = [cell for cell, code in codes.items() if code == UNSEEN]
    if unseen and known and isinstance(unseen[0], str) not in (isinstance(cell, str) for cell in known):
        raise ValueError(f"X has {unseen[0]!r} in {title}, but its categories look like {known[0]!r}: convert it.")


def numeric_schema(width: int, names: tuple[str, ...] | None = None) -> Schema:
    kind: Kind = "number"
    return Schema(names, (kind,) * width, {})


def read_columns(
    X: Any, categorical: Iterable[int | str] | None = None, recognise: Callable[[Source, int, Kind], Kind] | None = None
) -> tuple[Schema, Array]:
    """Describe and encode a first table. ``categorical`` lists, by name or position, numbers that are codes.

    ``recognise`` may turn a column's kind into "text" or "identifier".
    """
    source = X if isinstance(X, Source) else Source(X)
    require_cells(*source.shape)
    width, forced = source.shape[1], column_positions(categorical, source)
    values = None if forced else source.all_numbers()
    kinds, categories = list(numeric_schema(width).kinds), {}
    for column in range(width if recognise or values is None else 0):
        kind = "category" if column in forced else source.kind(column)
        kinds[column] = recognise(source, column, kind) if recognise and column not in forced else kind
        if kinds[column] == "category":
            categories[column] = sorted(
                (cell for cell in dict.fromkeys(source.cells(column)) if not is_gap(cell)), key=str
            )
    schema = Schema(source.names, tuple(kinds), categories)
    return schema, values if values is not None and schema._only_numbers else schema._by_column(source, range(width))


def column_positions(columns: Iterable[int | str] | None, source: Source) -> set[int]:
    listed = [] if columns is None else [columns] if isinstance(columns, str | Integral) else list(columns)
    width = source.shape[1]
    if len(listed) == width and all(isinstance(entry, bool | np.bool_) for entry in listed):
        return set(np.flatnonzero(listed).tolist())
    positions = set()
    for entry in listed:
        if source.names and entry in source.names:
            positions.add(source.names.index(entry))
        elif isinstance(entry, Integral) and -width <= int(entry) < width:
            positions.add(int(entry) % width)
        else:
            raise ValueError(f"categorical lists {entry!r}, which is neither the name nor the position of a column.")
    return positions
