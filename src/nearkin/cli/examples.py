"""Each row's nearest examples, and the columns that --explain makes of them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from nearkin.runtime.arrays import Array

SHOWN = 5


class Examples(NamedTuple):
    rows: Array
    labels: Array
    distances: Array

    def without(self, row: int) -> "Examples":
        """Less that row, and any to which no path leads."""
        kept = (self.rows != row) & np.isfinite(self.distances)
        return Examples(*(part[kept] for part in self))


def example_columns(examples: Iterable[Examples], ids: Sequence[str] | None) -> dict[str, list[str]]:
    """Rows go by id, or by their number from 1."""
    columns: dict[str, list[str]] = {"nearest": [], "nearest_labels": [], "nearest_distances": []}
    writers: list[Any] = [lambda row: ids[row] if ids else str(row + 1), str, "{:.4g}".format]
    for example in examples:
        for cells, write, values in zip(columns.values(), writers, example, strict=True):
            cells.append("; ".join(map(write, values[:SHOWN].tolist())))
    return columns


def labelled_examples(nearest: tuple[Array, Array], labels: Array, rows: Iterable[int]) -> Iterator[Examples]:
    """For these rows, from each row's nearest labelled rows and their distances."""
    return (Examples(nearest[0][row], labels[nearest[0][row]], nearest[1][row]).without(row) for row in rows)


def can_explain(model: Any) -> bool:
    return hasattr(model, "explain") or hasattr(model, "nearest_labelled")


def model_examples(model: Any, X: Any) -> Iterator[Examples]:
    if not X.shape[0]:
        return
    if hasattr(model, "nearest_labelled"):
        rows, distances = model.nearest_labelled(X, SHOWN)
        yield from map(Examples, rows, model.classes_[model._learned.labelling.given[rows]], distances)
        return
    # A few rows at a time, since a whole explanation can list thousands of copies.
    for start in range(0, X.shape[0], 512):
        yield from (
            Examples(found.rows, found.targets, found.distances) for found in model.explain(X[start : start + 512])
        )
