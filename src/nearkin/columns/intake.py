"""Anything that people bring, in two parts: a dense table of numbers and codes, and a sparse bag of tokens."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from nearkin.columns.bags import Vocabulary, fit_vocabulary, one_hot
from nearkin.columns.levels import MOST_INDICATORS
from nearkin.columns.matrices import as_sparse_rows
from nearkin.columns.roles import recognise
from nearkin.columns.schema import Schema, read_columns
from nearkin.columns.sources import Source, is_sparse, require_cells, require_width
from nearkin.runtime.arrays import Array

_NARROW = 100  # a sparse matrix with no more columns is a table
_SHORT_TEXT = 300  # characters; longer texts have words enough


class Contents(NamedTuple):
    values: Array  # may be the user's own memory
    bag: Any  # None if there is no sparse part

    def take(self, rows: Array | slice) -> "Contents":
        return Contents(self.values[rows], None if self.bag is None else self.bag[rows])


@dataclass(frozen=True)
class Intake:
    schema: Schema | None  # None for a sparse matrix
    width: int
    vocabularies: list[Vocabulary]

    @property
    def is_category(self) -> Array:
        return self.schema.is_category if self.schema else np.zeros(0, np.bool_)

    @property
    def bag_width(self) -> int:
        return sum(len(vocabulary.tokens) for vocabulary in self.vocabularies)

    @property
    def has_text(self) -> bool:
        """Whether the bag holds more than categories."""
        return self.bag_width > 0 and (self.schema is None or "text" in self.schema.kinds)

    def is_sound(self) -> bool:
        columns = [vocabulary.column for vocabulary in self.vocabularies]
        if self.schema is None:
            return columns == [-1]
        return self.width == len(self.schema.kinds) and all(
            self.schema.kinds[c] in ("text", "category") for c in columns
        )

    def blank(self) -> Contents:
        """A row of zeros, on which a model that comes from a file can be tried."""
        bag = sparse.csr_array((1, self.bag_width)) if self.bag_width else None
        return Contents(np.zeros((1, len(self.is_category))), bag)

    def read(self, X: Any, owner: str) -> Contents:
        if self.schema is None:
            rows = as_sparse_rows(X)
            require_width(rows.shape[1], self.width, owner)
            return self._filled(np.empty((rows.shape[0], 0)), [rows])
        source, order = self.schema.matched(as_table(X), owner)
        values = self.schema.encode(source, owner)
        self.schema.refuse_non_finite(values, None)
        blocks = [
            _block(
                self.schema,
                known.column,
                values,
                source.cells(order[known.column] if order else known.column),
                known.spelled,
            )
            for known in self.vocabularies
        ]
        return self._filled(values, blocks)

    def _filled(self, values: Array, blocks: list[Any]) -> Contents:
        parts = [vocabulary.apply(block) for vocabulary, block in zip(self.vocabularies, blocks, strict=True)]
        return Contents(values, sparse.hstack(parts, format="csr") if self.bag_width else None)


def as_table(X: Any) -> Any:
    """A plain list of texts is a table of one column."""
    if not isinstance(X, np.ndarray | list) and nw.dependencies.is_into_series(X):
        X = nw.from_native(X, series_only=True).to_list()
    listed = isinstance(X, list | tuple) or (isinstance(X, np.ndarray) and X.ndim == 1)
    return np.array(X, object)[:, None] if listed and any(isinstance(cell, str) for cell in X[:100]) else X


def _block(schema: Schema, column: int, values: Array, cells: list[Any], spelled: bool) -> Any:
    if column in schema.categories:
        return one_hot(values[:, column], len(schema.categories[column]))
    from nearkin.columns.tokens import count_tokens

    return count_tokens(cells, spelled)


def take_in(X: Any, categorical: Any = None, counters_measure: bool = False) -> tuple[Intake, Contents]:
    """Describe and read a first input. The options are those of `read_columns` and `recognise`."""
    if is_sparse(X) and X.shape[-1] > _NARROW:
        if categorical is not None:
            raise ValueError("categorical applies to tables, not to sparse input.")
        rows = as_sparse_rows(X)
        require_cells(*rows.shape)
        intake = Intake(None, rows.shape[1], [fit_vocabulary(-1, rows)])
        return intake, intake._filled(np.empty((rows.shape[0], 0)), [rows])
    source = Source(X.toarray() if is_sparse(X) else as_table(X))
    schema, values = read_columns(source, categorical, partial(recognise, counters_measure=counters_measure))
    schema.refuse_non_finite(values, None)
    vocabularies, blocks = [], []
    for column, kind in enumerate(schema.kinds):
        if kind == "text" or len(schema.categories.get(column, ())) > MOST_INDICATORS:
            cells = source.cells(column)
            spelled = kind == "text" and sum(len(str(cell)) for cell in cells) < _SHORT_TEXT * len(cells)
            blocks.append(_block(schema, column, values, cells, spelled))
            vocabularies.append(fit_vocabulary(column, blocks[-1], spelled))
    intake = Intake(schema, len(schema.kinds), vocabularies)
    return intake, intake._filled(values, blocks)
