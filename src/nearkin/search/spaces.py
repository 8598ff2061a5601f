"""From users' rows to points: a schema and a fitted metric, with the checks that the metric calls for."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from nearkin.columns.schema import Schema, read_columns
from nearkin.runtime.arrays import Array
from nearkin.runtime.threads import over_rows
from nearkin.search.dense import DenseSearch
from nearkin.search.metrics import Metric, fit_metric, metric_name, takes_mixed

MAX_ROWS = 2**31 - 64


@dataclass(frozen=True)
class Space:
    schema: Schema
    metric: Metric

    def points(self, X: Any, owner: str, threads: int) -> Array:
        values = self.schema.encode(X, owner)
        _check(self.schema, values, self.metric.name)
        return self.metric.points(values, threads)

    def search(self, points: Array, threads: int) -> DenseSearch:
        return DenseSearch(self.metric, points, threads)


@dataclass(frozen=True)
class Rows:
    """The rows to be indexed, encoded and checked for a metric that is yet to be fitted."""

    schema: Schema
    values: Array
    metric_name: str
    borrowed: bool = True  # `values` may be the user's own memory

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Array) -> "Rows":
        return Rows(self.schema, self.values.take(rows, axis=0), self.metric_name, borrowed=False)

    def fit(self, threads: int, feature_weights: Any = None, row_weights: Array | None = None) -> tuple[Space, Array]:
        """The space, and these rows as points in it that nobody else holds."""
        weights = None if feature_weights is None else _checked_weights(feature_weights, self.values.shape[1])
        metric = fit_metric(self.metric_name, self.values, self.schema.is_category, weights, row_weights)
        points = metric.points(self.values, threads)
        if points is self.values and self.borrowed:
            points = np.empty_like(points)
            over_rows(lambda part: np.copyto(points[part], self.values[part]), *points.shape, threads)
        return Space(self.schema, metric), points


def read_rows(X: Any, metric: Any, categorical: Iterable[int | str] | None = None) -> Rows:
    name = metric_name(metric)
    schema, values = read_columns(X, categorical)
    if schema.categories and not takes_mixed(name):
        column = next(iter(schema.categories))
        raise ValueError(
            f"X has text or categories in {schema.title(column)}, which metric={name!r} cannot measure: "
            'use metric="heom", or leave the column out.'
        )
    _check(schema, values, name)
    return Rows(schema, values, name)


def _check(schema: Schema, values: Array, metric: str) -> None:
    if len(values) > MAX_ROWS:
        raise ValueError(f"X has {len(values):,} rows; the limit is {MAX_ROWS:,}.")
    remedy = None if takes_mixed(metric) else f'metric={metric!r} takes none, so fill it or use metric="heom"'
    schema.refuse_non_finite(values, remedy)


def _checked_weights(given: Any, width: int) -> Array:
    weights = np.array(given, np.float64)
    if weights.shape != (width,) or not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise ValueError(f"feature_weights must be {width} finite numbers, none negative and not all 0.")
    return weights
