"""What every kind of row has in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nearkin.columns.schema import Schema
from nearkin.runtime.arrays import Array
from nearkin.search.batches import Search

MAX_ROWS = 2**31 - 64


def are_lists(X: Any) -> bool:
    """Whether this is a query's ``(distances, indices)``. No table has that shape."""
    if not (isinstance(X, tuple | list) and len(X) == 2 and all(getattr(part, "ndim", 0) == 2 for part in X)):
        return False
    return all(hasattr(part, "dtype") for part in X) and X[0].shape == X[1].shape and X[1].dtype.kind in "iu"


class Space(ABC):
    """A fitted way of measuring. It turns users' rows into points, which take NumPy's row indexing."""

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def n_features(self) -> int: ...

    @property
    def columns(self) -> Schema | None:
        """For rows that come from a table."""
        return None

    @property
    def feature_weights(self) -> Array | None:
        return None

    @abstractmethod
    def points(self, X: Any, owner: str, threads: int) -> Any: ...

    @abstractmethod
    def search(self, points: Any, threads: int) -> Search: ...

    @abstractmethod
    def table(self, queries: Any, points: Any, rows: Array) -> Array:
        """The distance from each query to each of ``points[rows]``."""

    def search_among(self, points: Any, rows: Array, threads: int) -> Search:
        """A search over ``points[rows]``, numbered anew, whose queries are points of this space."""
        return self.search(points[rows], threads)

    def depth(self, points: Any) -> int | None:
        """How many neighbours are known for every point, if not all are."""
        return None

    def take(self, points: Any, rows: Array) -> tuple[Self, Any]:
        """The space and the points as if only these rows had been given."""
        return self, points[rows]

    def weighted(self, points: Any, feature_weights: Any) -> tuple[Self, Any]:
        raise ValueError(f"feature_weights have no meaning under the {self.name} metric.")

    @abstractmethod
    def holds(self, points: Any, count: int | None = None) -> bool:
        """Whether these points, read from a file, are safe to search."""


class Rows(ABC):
    """The rows to be indexed, checked for a metric that is yet to be fitted."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, rows: Array) -> "Rows": ...

    @abstractmethod
    def fit(self, threads: int, feature_weights: Any = None, row_weights: Array | None = None) -> tuple[Space, Any]:
        """The space, and these rows as points in it that nobody else holds."""


@dataclass(frozen=True)
class ReadyRows(Rows):
    """Rows in a space that has nothing to learn from them."""

    space: Space
    points: Any

    def __len__(self) -> int:
        return int(self.points.shape[0])

    def take(self, rows: Array) -> Rows:
        return ReadyRows(*self.space.take(self.points, rows))

    def fit(self, threads: int, feature_weights: Any = None, row_weights: Array | None = None) -> tuple[Space, Any]:
        return (
            (self.space, self.points) if feature_weights is None else self.space.weighted(self.points, feature_weights)
        )


def checked_weights(given: Any, width: int) -> Array:
    weights = np.array(given, np.float64)
    if weights.shape != (width,) or not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise ValueError(f"feature_weights must be {width} finite numbers, none negative and not all 0.")
    return weights
