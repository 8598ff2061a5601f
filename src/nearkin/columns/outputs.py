"""Results in the kinds of container that the user brought."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from nearkin.columns.sources import is_sparse
from nearkin.runtime.arrays import Array


def count_rows(data: Any) -> int:
    """Sparse matrices have no length, and lists no shape."""
    return int(data.shape[0]) if hasattr(data, "shape") else len(data)


def take_rows(data: Any, rows: Array, square: bool = False, renumber: bool = False) -> Any:
    """These rows of a table or a column; if ``square``, also these columns. pandas keeps its index unless told."""
    if is_sparse(data):
        taken = data.tocsr()[rows]
        return (taken[:, rows] if square else taken).asformat(data.format)
    if nw.dependencies.is_into_dataframe(data) or nw.dependencies.is_into_series(data):
        taken = nw.from_native(data, eager_only=True, allow_series=True)[rows]
        taken = taken[:, rows] if square else taken
        return (nw.maybe_reset_index(taken) if renumber else taken).to_native()
    if isinstance(data, list | tuple) and not square:
        return [data[row] for row in rows.tolist()]
    return np.asanyarray(data)[np.ix_(rows, rows) if square else rows]


def like_table(table: Any, values: Array) -> Any:
    """``values`` as a frame with the columns of ``table``, if that is one."""
    if not nw.dependencies.is_into_dataframe(table):
        return values
    if nw.dependencies.is_pandas_like_dataframe(table):  # whose column labels need not be text
        return type(table)(values, columns=table.columns)
    frame = nw.from_native(table, eager_only=True)
    return nw.from_numpy(values, frame.columns, backend=frame.implementation).to_native()
