"""A fitted model over Dask arrays and frames."""

from typing import Any

import dask
import dask.array as da
import numpy as np
from sklearn.base import is_regressor
from sklearn.utils.validation import check_is_fitted

from nearkin.runtime.arrays import Array
from nearkin.runtime.checks import checked_choice


def predict(model: Any, data: Any, *, method: str = "predict") -> Any:
    """Lazy answers of a fitted model, which travels to each worker once.

    A Dask array gives an array. A Dask frame gives a series named "predicted" under the same index, or a frame if a
    row has several answers, as with ``method="predict_proba"``. Columns that the model did not learn are ignored.
    """
    check_is_fitted(model)
    blank = _blank(model, checked_choice(method, "method", "predict", "predict_proba"))
    shipped = dask.delayed(model, traverse=False, pure=False)
    if hasattr(data, "map_partitions"):
        names = list(getattr(model, "feature_names_in_", ()))
        if missing := [name for name in names if name not in data.columns]:
            raise ValueError(f"The data lacks the model's columns {missing}.")
        columns = list(model.classes_) if method == "predict_proba" else None
        data = data[names] if names else data
        return data.map_partitions(
            _framed, shipped, method, blank, columns, meta=_framed(data._meta, None, method, blank, columns)
        )
    data = da.asarray(data)
    if data.ndim != 2:
        raise ValueError(f"data must be a Dask frame or a 2D array, not one of shape {data.shape}.")
    shape: dict[str, Any] = {"drop_axis": 1} if blank.ndim == 1 else {"chunks": (data.chunks[0], blank.shape[1:])}
    return data.rechunk({1: -1}).map_blocks(_answers, shipped, method=method, blank=blank, meta=blank, **shape)


def _blank(model: Any, method: str) -> Array:
    """The answers for no rows."""
    if not hasattr(model, method):
        raise ValueError(f"A {type(model).__name__} has no {method}.")
    if method == "predict_proba":
        return np.empty((0, len(model.classes_)))
    if not is_regressor(model):
        return np.empty(0, model.classes_.dtype if hasattr(model, "classes_") else np.int64)
    learned = getattr(model, "_examples", None) or getattr(model, "_learned", None)
    return np.empty((0, *learned.targets.shape[1:]) if learned else 0)


def _answers(rows: Any, model: Any, method: str, blank: Array) -> Array:
    return getattr(model, method)(rows) if rows.shape[0] else blank


def _framed(rows: Any, model: Any, method: str, blank: Array, columns: list[Any] | None) -> Any:
    import pandas as pd

    answers = _answers(rows, model, method, blank)
    if answers.ndim == 1:
        return pd.Series(answers, rows.index, "string" if answers.dtype.kind == "U" else answers.dtype, "predicted")
    return pd.DataFrame(answers, rows.index, columns or [f"predicted_{at + 1}" for at in range(answers.shape[1])])
