"""k-nearest-neighbour classification and regression."""

from abc import abstractmethod
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from nearkin.columns.targets import UNLABELLED, class_weights, encode_labels, numeric_targets, sample_weights
from nearkin.runtime.arrays import Array, is_array
from nearkin.runtime.checks import checked_count
from nearkin.runtime.threads import thread_count
from nearkin.search.batches import Batch
from nearkin.search.copies import Copies
from nearkin.search.spaces import Rows, read_rows
from nearkin.search.spaces.dense import DenseRows
from nearkin.supervised.ballots import Absences, class_absences, class_ballots, row_absences, target_ballots
from nearkin.supervised.canvass import canvass, with_absences
from nearkin.supervised.gain import as_weights, decile_bins, information_gains
from nearkin.supervised.voter import ClassVoter, Examples, Result, Voter
from nearkin.supervised.votes import Classes, Poll, Weighting, means_of, poll_places, winners_of


@dataclass(frozen=True)
class Neighborhood:
    """What a k-NN model has learned."""

    examples: Examples
    class_weights: Array | None
    k: int | None  # None: every row votes
    errors: Array | None = None  # by leave-one-out, for k = 1, 2, ...

    def is_sound(self) -> bool:
        classes = self.examples.classes
        weighted = classes is None or (
            is_array(self.class_weights, "f8", len(classes)) and self.class_weights.min() > 0
        )
        return bool(weighted and (self.k is None or (isinstance(self.k, int) and self.k >= 1)))


class _KNN(Voter):
    n_neighbors: int | str
    weights: Weighting
    feature_weights: Any
    max_neighbors: int
    categorical: Any

    @abstractmethod
    def _count_ballots(self, learned: Neighborhood) -> None: ...

    @abstractmethod
    def _absences(self) -> Absences: ...

    @abstractmethod
    def _losses(self, poll: Poll, absences: Absences) -> Array: ...

    def _wanted_k(self) -> int | None:
        """The k asked for, the largest to try, or None for all rows."""
        if not callable(self.weights) and self.weights not in ("uniform", "distance"):
            raise ValueError(f'weights must be "uniform", "distance" or a function, not {self.weights!r}.')
        if not isinstance(self.n_neighbors, str):
            return checked_count(self.n_neighbors, "n_neighbors")
        if self.n_neighbors not in ("auto", "all"):
            raise ValueError(f'n_neighbors must be a whole number, "auto" or "all", not {self.n_neighbors!r}.')
        return checked_count(self.max_neighbors, "max_neighbors") if self.n_neighbors == "auto" else None

    def _gather(self, rows: Rows, targets: Array, known: Array, classes: Array | None, sample_weight: Any) -> Examples:
        weights = sample_weights(sample_weight, len(rows))
        kept = np.flatnonzero(known & (weights > 0))
        if not len(kept):
            raise ValueError("sample_weight is zero for every row that has a target.")
        if len(kept) < len(rows):
            rows, targets, weights = rows.take(kept), targets[kept], weights[kept]
        k = self._wanted_k()
        if k and 1 < k < len(kept) and weights.sum() < 1 + 1e-6:
            raise ValueError(
                "sample_weight sums to 1 or less. A weight counts as that many copies of the row, so every row "
                "would vote: scale the weights to a mean of 1."
            )
        feature_weights = self.feature_weights
        if isinstance(feature_weights, str):
            if feature_weights != "information_gain":
                raise ValueError(f'feature_weights must be "information_gain" or numbers, not {feature_weights!r}.')
            if not isinstance(rows, DenseRows):
                raise ValueError('feature_weights="information_gain" needs a dense table.')
            columns = targets.reshape(len(kept), -1).T
            labelings = columns if classes is not None else [decile_bins(column, weights) for column in columns]
            gains = [information_gains(rows.values, rows.schema.is_category, codes, weights) for codes in labelings]
            feature_weights = as_weights(np.sum(gains, axis=0))
        space, points = rows.fit(thread_count(self.n_jobs), feature_weights, weights)
        return Examples(space, points, kept, targets, weights, classes)

    def _learn(self, examples: Examples, class_weights: Array | None) -> Self:
        self._adopt(Neighborhood(examples, class_weights, self._wanted_k()))
        if self.n_neighbors == "auto":
            errors = self._left_out_errors(int(max(min(self.max_neighbors, examples.weights.sum() - 1), 1)))
            self._choose(replace(self._learned, k=1 + int(np.argmin(errors)), errors=errors))
        return self

    def _adopt(self, learned: Neighborhood) -> Self:
        self._examples = learned.examples
        self._index_points(learned.examples.space, learned.examples.points)
        self._pooled = self._index.search.copies
        self._count_ballots(learned)
        self._light_masses = self._ballots.masses if learned.examples.weights.min() < 1 else None
        self.n_samples_fit_, self.feature_weights_ = (len(self._index), copy(learned.examples.space.feature_weights))
        self._choose(learned)
        return self

    def _choose(self, learned: Neighborhood) -> None:
        self._learned, self.loo_errors_ = learned, learned.errors
        self.n_neighbors_ = learned.k or self.n_samples_fit_

    def _left_out_errors(self, largest_k: int) -> Array:
        """The mean loss for each k, with every row in turn left out, from one query."""
        if self._examples.weights.sum() <= 1:  # nobody is left to ask
            return np.zeros(1)
        absences = self._absences()

        def losses(batch: Batch) -> Array:
            batch = with_absences(batch, absences, self.n_samples_fit_)
            weights = absences.weights[batch.asking]
            polls = (poll_places(batch, absences.ballots.masses, k + 1, self.weights) for k in range(largest_k))
            return np.array([(self._losses(poll, absences) * weights).sum() for poll in polls])

        found = canvass(self._index, None, largest_k + 1, self._light_masses, losses, thread_count(self.n_jobs))[0]
        # The last digits depend on how the rows were shared among threads.
        return np.array([float(f"{error:.11g}") for error in np.sum(found, axis=0) / absences.weights.sum()])

    def _each_poll(self, queries: Any, consume: Callable[[Poll], Result], threads: int) -> tuple[list[Result], Copies]:
        places = self._learned.k or np.inf

        def poll(batch: Batch) -> Result:
            return consume(poll_places(batch, self._ballots.masses, places, self.weights))

        return canvass(self._index, queries, places, self._light_masses, poll, threads)


class KNNClassifier(ClassVoter, _KNN):
    """Classify by a vote of the nearest rows.

    Rows tied at the k-th distance share the remaining places, so the order of the rows biases nothing.
    With fewer than k training rows, all of them vote.

    Parameters
    ----------
    n_neighbors : int, "auto" or "all"
        "auto" takes the k with the least leave-one-out error, the smallest on a tie. "all" lets every row vote.
    weights : "uniform", "distance" or callable
        "distance" weighs by 1 / distance; if any neighbour is at 0, only those vote. A callable maps an array
        of distances, a query to a row, to weights of the same shape.
    metric, categorical, recall, n_jobs
        As in `NeighborIndex`.
    scale : "standard", "range", "none" or None
        None takes the numbers as given. The others make any table fit a numeric metric: categories become
        indicator columns, gaps the column's mean, and numbers z-scores, shares of their range, or stay.
    feature_weights : "information_gain", array or None
    class_weight : dict, "balanced" or None
        Factors for each class's votes.
    max_neighbors : int
        The largest k that "auto" tries.

    Attributes
    ----------
    n_neighbors_ : int
    loo_errors_ : array or None
        With "auto", the leave-one-out error rate for k = 1, 2, ...
    feature_weights_ : array
    """

    def __init__(
        self,
        n_neighbors: int | str = 5,
        *,
        weights: Weighting = "uniform",
        metric: Any = "euclidean",
        feature_weights: Any = None,
        class_weight: Any = None,
        max_neighbors: int = 30,
        scale: str | None = None,
        categorical: Any = None,
        recall: float = 1.0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.metric = metric
        self.feature_weights = feature_weights
        self.class_weight = class_weight
        self.max_neighbors = max_neighbors
        self.scale = scale
        self.categorical = categorical
        self.recall = recall
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Rows labelled None, NaN or "" are left out. A sample weight counts as that many copies of its row."""
        rows = read_rows(X, self.metric, self.categorical, self.scale)
        classes, codes = encode_labels(y, len(rows))
        examples = self._gather(rows, codes, codes != UNLABELLED, classes, sample_weight)
        sizes = np.bincount(examples.targets, examples.weights, len(classes))
        return self._learn(examples, class_weights(self.class_weight, classes, sizes))

    def _count_ballots(self, learned: Neighborhood) -> None:
        examples = learned.examples
        assert examples.classes is not None and learned.class_weights is not None
        self.classes_ = examples.classes
        self._classes = Classes(
            learned.class_weights, np.bincount(examples.targets, examples.weights, len(self.classes_))
        )
        self._ballots = class_ballots(self._pooled, examples.targets, examples.weights)

    def _absences(self) -> Absences:
        absences = class_absences(self._ballots)
        return absences._replace(weights=absences.weights * self._classes.weights[absences.truths])

    def _losses(self, poll: Poll, absences: Absences) -> Array:
        truths = absences.truths[poll.asking]
        return winners_of(poll, absences.ballots, self._classes, absent=truths) != truths


class KNNRegressor(RegressorMixin, _KNN):  # type: ignore[misc]
    """Predict the weighted mean of the nearest rows' targets; ``y`` may have several columns.

    The parameters are those of `KNNClassifier`. ``loo_errors_`` holds mean squared errors, and information
    gain is measured against the targets' deciles.
    """

    def __init__(
        self,
        n_neighbors: int | str = 5,
        *,
        weights: Weighting = "uniform",
        metric: Any = "euclidean",
        feature_weights: Any = None,
        max_neighbors: int = 30,
        scale: str | None = None,
        categorical: Any = None,
        recall: float = 1.0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.metric = metric
        self.feature_weights = feature_weights
        self.max_neighbors = max_neighbors
        self.scale = scale
        self.categorical = categorical
        self.recall = recall
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Rows whose target is None or NaN are left out. A sample weight counts as that many copies of its row."""
        rows = read_rows(X, self.metric, self.categorical, self.scale)
        targets = numeric_targets(y, len(rows))
        known = ~np.isnan(targets.reshape(len(rows), -1)[:, 0])
        return self._learn(self._gather(rows, targets, known, None, sample_weight), None)

    def _target_table(self) -> Array:
        return self._examples.targets.reshape(len(self._examples.rows), -1)

    def _count_ballots(self, learned: Neighborhood) -> None:
        self._ballots = target_ballots(self._pooled, self._target_table(), self._examples.weights)

    def _absences(self) -> Absences:
        weights = self._examples.weights
        return row_absences(self._ballots, self._pooled, self._target_table(), weights, np.arange(len(weights)))[0]

    def _losses(self, poll: Poll, absences: Absences) -> Array:
        truths = absences.truths[poll.asking]
        return np.square(means_of(poll, absences.ballots, truths.shape[1]) - truths).mean(axis=1)

    def _predictions(self, poll: Poll) -> Array:
        means = means_of(poll, self._ballots, self._target_table().shape[1])
        return means.reshape(len(means), *self._examples.targets.shape[1:])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
