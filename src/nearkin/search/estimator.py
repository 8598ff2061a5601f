"""What all estimators on a neighbour index have in common."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from nearkin.runtime.threads import thread_count
from nearkin.search.index import NeighborIndex
from nearkin.search.spaces import Space


class IndexedEstimator(BaseEstimator):  # type: ignore[misc]
    metric: Any
    n_jobs: int | None

    def _index_points(self, space: Space, points: Any) -> None:
        self._index = NeighborIndex.from_points(space, points, self.n_jobs)
        self.n_features_in_, self.column_kinds_ = len(space.schema.kinds), space.schema.kinds
        self.__dict__.pop("feature_names_in_", None)
        if space.schema.names:
            self.feature_names_in_ = np.array(space.schema.names, dtype=object)

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first.")

    def _queries(self, X: Any) -> tuple[Any, int]:
        """``X`` as points, and the number of threads to use."""
        self._require_fitted()
        threads = thread_count(self.n_jobs)
        return self._index.space.points(X, type(self).__name__, threads), threads

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_learned")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        mixed = isinstance(self.metric, str) and self.metric.lower() in ("heom", "gower")
        tags.input_tags.allow_nan = mixed or getattr(self, "scale", None) is not None
        return tags
