"""The columns that --explain adds."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from nearkin.runtime.arrays import Array

SHOWN = 5


def example_columns(examples: Iterable[tuple[Array, Array, Array]], ids: Sequence[str] | None) -> dict[str, list[str]]:
    """From each row's examples: their rows, labels and distances. Rows go by id, or by their number from 1."""
    columns: dict[str, list[str]] = {"nearest": [], "nearest_labels": [], "nearest_distances": []}
    writers: list[Any] = [lambda row: ids[row] if ids else str(row + 1), str, "{:.4g}".format]
    for example in examples:
        for cells, write, values in zip(columns.values(), writers, example, strict=True):
            cells.append("; ".join(map(write, values[:SHOWN].tolist())))
    return columns


def labelled_examples(rows: Array, distances: Array, labels: Array, ids: Sequence[str] | None) -> dict[str, list[str]]:
    """From each row's nearest labelled rows, less itself and any that no path leads to."""
    shown = (rows != np.arange(len(rows))[:, None]) & np.isfinite(distances)
    lists = zip(rows, distances, shown, strict=True)
    return example_columns(((near[kept], labels[near[kept]], apart[kept]) for near, apart, kept in lists), ids)


def explained_by_model(model: Any, X: Any, ids: Sequence[str] | None) -> dict[str, list[str]]:
    if hasattr(model, "nearest_labelled"):
        rows, distances = model.nearest_labelled(X, SHOWN)
        return example_columns(
            zip(rows, model.classes_[model._learned.labelling.given[rows]], distances, strict=True), ids
        )
    # A few rows at a time, since a whole explanation can list thousands of copies.
    explanations = (found for start in range(0, len(X), 512) for found in model.explain(X[start : start + 512]))
    return example_columns(((found.rows, found.targets, found.distances) for found in explanations), ids)
