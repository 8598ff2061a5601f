"""AutoClassifier and AutoRegressor."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin

from nearkin.columns.intake import Contents, Intake, take_in
from nearkin.columns.targets import UNLABELLED, encode_labels, numeric_targets
from nearkin.runtime.arrays import Array
from nearkin.runtime.randomness import generator
from nearkin.runtime.threads import chunks, thread_count
from nearkin.search.estimator import Recalling
from nearkin.search.index import NeighborIndex
from nearkin.supervised.auto.learning import Blend, learn_blend
from nearkin.supervised.auto.panel import Panelist
from nearkin.supervised.voter import Explanation, explained


class _Auto(Recalling, ABC):
    def __init__(
        self, *, categorical: Any = None, random_state: Any = 0, recall: float = 1.0, n_jobs: int | None = None
    ) -> None:
        self.categorical = categorical
        self.random_state = random_state
        self.recall = recall
        self.n_jobs = n_jobs

    def _searched(self) -> list[NeighborIndex]:
        return [panelist.index for panelist in self._panel]

    def _learn(self, intake: Intake, contents: Contents, targets: Array, known: Array, classes: Array | None) -> Self:
        random, threads = generator(self.random_state), thread_count(self.n_jobs)
        return self._adopt(learn_blend(intake, contents, targets, np.flatnonzero(known), classes, random, threads)[0])

    def _adopt(self, learned: Blend) -> Self:
        targets, threads = learned.targets, thread_count(self.n_jobs)
        if learned.classes is None:
            targets = targets.reshape(len(targets), -1)
        else:
            self.classes_ = learned.classes
        n_outputs = targets.shape[1] if learned.classes is None else len(learned.classes)
        self._panel = [
            Panelist(seat.view, seat.points, targets, n_outputs, threads, self.recall) for seat in learned.seats
        ]
        self._learned, self._n_outputs = learned, n_outputs
        self._note_columns(learned.intake.width, learned.intake.schema)
        self.view_weights_ = {seat.view.name: float(seat.weights.sum()) for seat in learned.seats}
        self.view_errors_, self.feature_importances_ = learned.errors, learned.importances
        return self

    def _each_part(self, X: Any) -> Iterator[tuple[list[Any], Array, int]]:
        """Some rows of ``X`` at a time: their points in each view, the blend's answers, and the threads to use."""
        self._require_fitted()
        learned, threads = self._learned, thread_count(self.n_jobs)
        contents = X if isinstance(X, Contents) else learned.intake.read(X, type(self).__name__)
        step = max(1024, (1 << 24) // (self._n_outputs + learned.leveling.width))
        for part in chunks(len(contents.values), step) or [slice(0)]:
            points = list(learned.points(contents.take(part), threads))
            answers = np.zeros((points[0].shape[0], self._n_outputs))
            for seat, panelist, queries in zip(learned.seats, self._panel, points, strict=True):
                answers += seat.weights.sum() * panelist.answers(queries, seat.weights, threads)
            yield points, self._finished(answers), threads

    def _finished(self, answers: Array) -> Array:
        return answers

    @abstractmethod
    def _predictions(self, answers: Array) -> Array: ...

    def _shares(self, weights: Array, targets: Array, answer: Array) -> Array:
        return weights / weights.sum()

    def predict(self, X: Any) -> Array:
        return np.concatenate([self._predictions(answers) for _, answers, _ in self._each_part(X)])

    def explain(self, X: Any) -> list[Explanation]:
        """For each row of ``X``: the prediction, and the rows behind it with their shares of the vote in all views.

        Distances are those between the texts or sparse rows, or else in the heaviest view that goes column by column.
        """
        explanations = []
        for points, answers, threads in self._each_part(X):
            learned = self._learned
            says: Any = sum(
                seat.weights.sum() * panelist.says(queries, seat.weights, threads)
                for seat, panelist, queries in zip(learned.seats, self._panel, points, strict=True)
            )
            leading = learned.plainest
            seat = learned.seats[leading]
            for query, prediction in enumerate(self._predictions(answers)):
                own = slice(says.indptr[query], says.indptr[query + 1])
                members = says.indices[own]
                shares = self._shares(says.data[own], learned.targets[members], answers[query])
                members, shares = members[shares != 0], shares[shares != 0]
                distances = seat.view.space.table(points[leading][query : query + 1], seat.points, members)[0]
                explanations.append(explained(prediction, learned, members, distances, shares, learned.rows[members]))
        return explanations

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


class AutoClassifier(ClassifierMixin, _Auto):  # type: ignore[misc]
    """Classify any table, embeddings, texts or a sparse matrix by their neighbours, with nothing to tune.

    Neighbours vote in several views of the rows, most of them learned from the labels, and the votes are
    blended by their error on rows that the views never saw.

    Parameters
    ----------
    categorical : list of names or positions
        Columns of numbers that are category codes. Naming a column also keeps it from being taken for text
        or an identifier.
    random_state : int, generator or None
        For the folds and samples.
    recall, n_jobs
        As in `NeighborIndex`. ``recall`` bears on predicting only.

    Attributes
    ----------
    view_weights_ : dict
        The views in use, the heaviest first. Their weights sum to 1.
    view_errors_ : dict
        For every view tried, its held-out squared error (the Brier score).
    feature_importances_ : array of shape (n_columns,), or None for a wide sparse matrix
        Each column's share in the learned views.
    column_kinds_ : tuple, or None for a wide sparse matrix
        "number", "date", "category", "text" or "identifier". Identifiers are not used.

    Examples
    --------
    >>> AutoClassifier().fit([[1, "red"], [9, "green"]], ["plum", "melon"]).predict([[2, "red"]]).tolist()
    ['plum']
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Rows labelled None, NaN or "" are left out."""
        intake, contents = take_in(X, self.categorical)
        classes, codes = encode_labels(y, len(contents.values))
        return self._learn(intake, contents, codes, codes != UNLABELLED, classes)

    def _adopt(self, learned: Blend) -> Self:
        _, firsts, sizes = np.unique(learned.targets, return_index=True, return_counts=True)
        # What the nearest neighbour leaves tied goes to the larger class, then to that of the earlier row.
        self._nudges = np.ones(len(learned.classes if learned.classes is not None else ()))
        self._nudges[learned.targets[firsts]] += 2.0**-48 * np.argsort(np.lexsort((-firsts, sizes)))
        return super()._adopt(learned)

    def _finished(self, answers: Array) -> Array:
        answers = np.maximum(answers, 0) * self._nudges
        return answers / answers.sum(axis=1, keepdims=True)

    def _predictions(self, answers: Array) -> Array:
        return self.classes_[answers.argmax(axis=1)]

    def _shares(self, weights: Array, targets: Array, answer: Array) -> Array:
        """A negative weight is set off against the other rows of its class, whose shares sum to its probability."""
        weights = np.maximum(weights, 0)
        return weights * answer[targets] / np.maximum(np.bincount(targets, weights)[targets], 1e-300)

    def predict_proba(self, X: Any) -> Array:
        """Each class's probability, in the order of ``classes_``."""
        return np.concatenate([answers for _, answers, _ in self._each_part(X)])


class AutoRegressor(RegressorMixin, _Auto):  # type: ignore[misc]
    """Predict numbers from any table, embeddings, texts or a sparse matrix; ``y`` may have several columns.

    The parameters and attributes are those of `AutoClassifier`; ``view_errors_`` are in units of the target's
    variance. A prediction is a weighted mean of training targets in which some shares may be negative, so it
    can follow a trend a little past the values seen.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Rows whose target is None or NaN are left out."""
        intake, contents = take_in(X, self.categorical, counters_measure=True)
        targets = numeric_targets(y, len(contents.values))
        return self._learn(intake, contents, targets, ~np.isnan(targets.reshape(len(targets), -1)[:, 0]), None)

    def _predictions(self, answers: Array) -> Array:
        return answers.reshape(len(answers), *self._learned.targets.shape[1:])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
