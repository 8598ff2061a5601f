"""Rows of a table or an array: a schema, a scaling if asked for, and a fitted metric."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nearkin.columns.scaling import Scaling, fit_scaling
from nearkin.columns.schema import Schema, numeric_schema, read_columns
from nearkin.runtime.arrays import Array, frozen, is_array
from nearkin.runtime.threads import over_rows
from nearkin.search.batches import all_pairs
from nearkin.search.dense import DenseSearch
from nearkin.search.distance import Formula, measure_lists
from nearkin.search.metrics import Metric, fit_metric, takes_mixed
from nearkin.search.spaces.base import Rows, Space, checked_weights


@dataclass(frozen=True)
class DenseSpace(Space):
    schema: Schema
    scaling: Scaling | None
    metric: Metric

    @property
    def name(self) -> str:
        return self.metric.name

    @property
    def n_features(self) -> int:
        return len(self.schema.kinds)

    @property
    def columns(self) -> Schema:
        return self.schema

    @property
    def feature_weights(self) -> Array:
        return self.metric.weights

    def points(self, X: Any, owner: str, threads: int) -> Array:
        values = self.schema.encode(X, owner)
        _check(self.schema, values, self.metric.name, self.scaling is not None)
        return self.metric.points(self.scaling.apply(values) if self.scaling else values, threads)

    def search(self, points: Array, threads: int) -> DenseSearch:
        return DenseSearch(self.metric, points, threads)

    def table(self, queries: Array, points: Array, rows: Array) -> Array:
        pairs = all_pairs(len(queries), len(rows))
        measure_lists(self._formula, frozen(points[rows]), frozen(queries), *pairs)
        return pairs.distances[: pairs.starts[-1]].reshape(-1, len(rows))

    @cached_property
    def _formula(self) -> Formula:
        return self.metric.formula()

    def holds(self, points: Any, count: int | None = None) -> bool:
        if not (is_array(points, "f4 f8", count, len(self.metric.weights)) and len(points)):
            return False
        return not np.isinf(points).any() and (takes_mixed(self.metric.name) or not np.isnan(points).any())

    def is_sound(self) -> bool:
        if self.scaling is None:
            return np.array_equal(self.schema.is_category, self.metric.is_category)
        return self.scaling.apply(np.zeros((1, len(self.schema.kinds)))).shape[1] == len(self.metric.weights)


@dataclass(frozen=True)
class DenseRows(Rows):
    schema: Schema
    values: Array
    metric_name: str
    scale: str | None
    borrowed: bool = True  # `values` may be the user's own memory

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Array) -> Rows:
        return replace(self, values=self.values.take(rows, axis=0), borrowed=False)

    def fit(self, threads: int, feature_weights: Any = None, row_weights: Array | None = None) -> tuple[Space, Array]:
        values, is_category, scaling = self.values, self.schema.is_category, None
        weights = None if feature_weights is None else checked_weights(feature_weights, values.shape[1])
        if self.scale is not None:
            scaling = fit_scaling(
                self.scale, values, is_category, np.ones(len(self)) if row_weights is None else row_weights
            )
            values, is_category = scaling.apply(values), np.zeros(scaling.width, np.bool_)
            weights = None if weights is None else weights[np.append(scaling.numbers, scaling.indicators[:, 0])]
        metric = fit_metric(self.metric_name, values, is_category, weights, row_weights)
        points = metric.points(values, threads)
        if points is self.values and self.borrowed:
            points = np.empty_like(points)
            over_rows(lambda part: np.copyto(points[part], self.values[part]), len(points), points.shape[1], threads)
        return DenseSpace(self.schema, scaling, metric), points


def plain_space(name: str, width: int) -> DenseSpace:
    """The space whose points are unnamed numbers as they are."""
    return DenseSpace(numeric_schema(width), None, Metric(name, np.zeros(width, np.bool_), np.ones(width)))


def read_dense(X: Any, name: str, categorical: Iterable[int | str] | None, scale: str | None) -> DenseRows:
    if scale is not None and takes_mixed(name):
        raise ValueError(f"The metric {name!r} scales each column by its range itself, so it takes no scale.")
    schema, values = read_columns(X, categorical)
    if schema.categories and not takes_mixed(name) and scale is None:
        column = next(iter(schema.categories))
        raise ValueError(
            f"X has text or categories in {schema.title(column)}, which metric={name!r} cannot measure: "
            'use metric="heom", or leave the column out.'
        )
    _check(schema, values, name, scale is not None)
    return DenseRows(schema, values, name, scale)


def _check(schema: Schema, values: Array, metric: str, scaled: bool) -> None:
    remedy = f'metric={metric!r} takes none, so fill it or use metric="heom"'
    schema.refuse_non_finite(values, None if scaled or takes_mixed(metric) else remedy)
