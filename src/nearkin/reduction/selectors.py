"""The estimators that keep some of the real rows."""

import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nearkin.columns.outputs import take_rows
from nearkin.columns.schema import Schema
from nearkin.columns.targets import encode_labels
from nearkin.graph.associated import tie_order
from nearkin.reduction.condensing import angiulli, hart
from nearkin.reduction.drop import drop3
from nearkin.reduction.editing import edit, edit_repeatedly
from nearkin.reduction.exemplars import select_exemplars
from nearkin.reduction.ground import Ground
from nearkin.runtime.arrays import Array
from nearkin.runtime.checks import checked_choice, checked_count, checked_share
from nearkin.runtime.randomness import generator
from nearkin.runtime.threads import thread_count
from nearkin.search.estimator import MetricEstimator
from nearkin.search.spaces import read_rows


@dataclass(frozen=True)
class Selection:
    rows: Array
    width: int
    schema: Schema | None

    def is_sound(self) -> bool:
        return self.rows.ndim == 1


class _Selector(MetricEstimator, ABC):
    def __init__(
        self,
        *,
        ties: str = "fair",
        random_state: Any = 0,
        metric: Any = "euclidean",
        scale: str | None = None,
        categorical: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.ties = ties
        self.random_state = random_state
        self.metric = metric
        self.scale = scale
        self.categorical = categorical
        self.n_jobs = n_jobs

    @abstractmethod
    def _select(self, ground: Ground) -> Array: ...

    def fit(self, X: Any, y: Any) -> Self:
        """Find ``sample_indices_``, in ascending order. Rows labelled None, NaN or "" are never kept."""
        rows, threads = read_rows(X, self.metric, self.categorical, self.scale), thread_count(self.n_jobs)
        classes, codes = encode_labels(y, len(rows))
        order = tie_order(codes, self.ties, self.random_state)
        space, points = rows.take(order).fit(threads)
        kept = np.sort(order[self._select(Ground(space, points, codes[order], threads))])
        if not len(kept):
            raise ValueError(f"{type(self).__name__} would keep no row: every one is outvoted by its neighbours.")
        if len(lost := classes[np.bincount(codes[kept], minlength=len(classes)) == 0]):
            message = (
                f"{type(self).__name__} kept no row of {lost[:10].tolist()}: all were outvoted by their neighbours."
            )
            warnings.warn(message, stacklevel=2)
        return self._adopt(Selection(kept, space.n_features, space.columns))

    def _adopt(self, learned: Selection) -> Self:
        self._learned, self.sample_indices_ = learned, learned.rows
        self._note_columns(learned.width, learned.schema)
        return self

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        """The kept rows of ``X`` and ``y``, in their order and in the same kinds of container."""
        kept = self.fit(X, y).sample_indices_
        return take_rows(X, kept, square=str(self.metric).lower() == "precomputed"), take_rows(y, kept)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class ENN(_Selector):
    """Edited nearest neighbours (Wilson, 1972): drop the rows that their neighbours outvote, which removes noise.

    Parameters
    ----------
    n_neighbors : int
    kind : "plain", "repeated" or "all"
        "repeated" edits the survivors until none is dropped. "all" drops a row that any of 1 to k neighbours outvote.
    ties, random_state, metric, scale, categorical, recall, n_jobs
        As in `KAOGClassifier`.

    Attributes
    ----------
    sample_indices_ : array
        The kept rows. A warning names any class that has none.
    """

    def __init__(
        self,
        n_neighbors: int = 3,
        *,
        kind: str = "plain",
        ties: str = "fair",
        random_state: Any = 0,
        metric: Any = "euclidean",
        scale: str | None = None,
        categorical: Any = None,
        recall: float = 1.0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            ties=ties, random_state=random_state, metric=metric, scale=scale, categorical=categorical, n_jobs=n_jobs
        )
        self.n_neighbors, self.kind, self.recall = n_neighbors, kind, recall

    def _select(self, ground: Ground) -> Array:
        k = checked_count(self.n_neighbors, "n_neighbors")
        checked_choice(self.kind, "kind", "plain", "repeated", "all")
        ground = ground._replace(recall=checked_share(self.recall, "recall", "(]"))
        return edit_repeatedly(ground, k) if self.kind == "repeated" else edit(ground, k, every_k=self.kind == "all")


class CNN(_Selector):
    """Condensed nearest neighbours (Hart, 1968): a subset on which 1-NN labels every training row rightly.

    The result depends on the order of the rows. The parameters and attributes are those of `ENN`.
    """

    def _select(self, ground: Ground) -> Array:
        return hart(ground)


class FCNN(_Selector):
    """Fast condensed nearest neighbours (Angiulli, 2007): like `CNN`, but the order of the rows only settles ties."""

    def _select(self, ground: Ground) -> Array:
        return angiulli(ground)


class DROP3(_Selector):
    """Wilson and Martinez (2000): `ENN`, then drop each row whose neighbours are labelled as well without it.

    The parameters and attributes are those of `ENN`.
    """

    def __init__(
        self,
        n_neighbors: int = 3,
        *,
        ties: str = "fair",
        random_state: Any = 0,
        metric: Any = "euclidean",
        scale: str | None = None,
        categorical: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            ties=ties, random_state=random_state, metric=metric, scale=scale, categorical=categorical, n_jobs=n_jobs
        )
        self.n_neighbors = n_neighbors

    def _select(self, ground: Ground) -> Array:
        return drop3(ground, checked_count(self.n_neighbors, "n_neighbors"))


class Exemplars(_Selector):
    """Our selector: at most a given share of the rows, chosen so that 1-NN on them labels the others best.

    It keeps at least one row of every class. The other parameters and the attributes are those of `ENN`.

    Parameters
    ----------
    share : float
    """

    def __init__(
        self,
        share: float = 0.12,
        *,
        ties: str = "fair",
        random_state: Any = 0,
        metric: Any = "euclidean",
        scale: str | None = None,
        categorical: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            ties=ties, random_state=random_state, metric=metric, scale=scale, categorical=categorical, n_jobs=n_jobs
        )
        self.share = share

    def _select(self, ground: Ground) -> Array:
        return select_exemplars(ground, checked_share(self.share, "share", "(]"), generator(self.random_state))
