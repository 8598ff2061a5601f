"""What all estimators have in common."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from nearkin.columns.schema import Schema
from nearkin.runtime.threads import thread_count
from nearkin.search.index import NeighborIndex
from nearkin.search.metrics import takes_mixed
from nearkin.search.spaces import Space


class Estimator(BaseEstimator):  # type: ignore[misc]
    """It is fitted once it has ``_learned``, the record that a model file holds and ``_adopt`` takes."""

    n_jobs: int | None

    def _note_columns(self, width: int, schema: Schema | None) -> None:
        self.n_features_in_, self._schema = width, schema
        self.column_kinds_ = schema.kinds if schema else None
        self.__dict__.pop("feature_names_in_", None)
        if schema and schema.names:
            self.feature_names_in_ = np.array(schema.names, dtype=object)

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first.")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_learned")


def with_network_tags(tags: Any, network: bool) -> Any:
    if network:
        tags.input_tags.pairwise = tags.input_tags.positive_only = tags.input_tags.sparse = True
        tags.input_tags.allow_nan = False
    return tags


class MetricEstimator(Estimator):
    metric: Any

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        name, scaled = str(self.metric).lower(), getattr(self, "scale", None) is not None
        tags.input_tags.allow_nan = takes_mixed(name) or scaled
        tags.input_tags.sparse = name in ("euclidean", "manhattan", "cosine", "precomputed") and not scaled
        tags.input_tags.pairwise = tags.input_tags.positive_only = name == "precomputed"
        return tags


class Recalling(Estimator):
    """It takes ``recall``, as `NeighborIndex` does."""

    recall: float
    _index: NeighborIndex

    def _new_index(self, space: Space, points: Any) -> NeighborIndex:
        return NeighborIndex.from_points(space, points, self.n_jobs, self.recall)

    def _searched(self) -> list[NeighborIndex]:
        return [self._index] if hasattr(self, "_index") else []

    @property
    def measured_recall_(self) -> float:
        """Of the latest search, in fitting or predicting; among several indexes, the least."""
        self._require_fitted()
        return min((index.measured_recall for index in self._searched()), default=1.0)


class IndexedEstimator(Recalling, MetricEstimator):
    def _index_points(self, space: Space, points: Any) -> None:
        self._index = self._new_index(space, points)
        self._note_columns(space.n_features, space.columns)

    def _queries(self, X: Any) -> tuple[Any, int]:
        """``X`` as points, and the number of threads to use."""
        self._require_fitted()
        threads = thread_count(self.n_jobs)
        return self._index.space.points(X, type(self).__name__, threads), threads
