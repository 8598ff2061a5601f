"""Estimators that answer by a poll of training rows, and can show those rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from sklearn.base import ClassifierMixin

from nearkin.runtime.arrays import Array, is_array, take_lists
from nearkin.search.copies import Copies
from nearkin.search.estimator import IndexedEstimator
from nearkin.search.spaces import Space
from nearkin.supervised.ballots import Ballots
from nearkin.supervised.votes import Classes, Poll, probabilities_of, winners_of

Result = TypeVar("Result")


@dataclass(frozen=True)
class Explanation:
    """One answer, and the training rows that voted for it or against it, nearest first."""

    prediction: Any
    rows: Array  # positions in the X that was fitted
    distances: Array
    shares: Array  # of the vote; they sum to 1
    targets: Array  # those rows' labels or numbers


@dataclass(frozen=True)
class Examples:
    """The training rows that have a target and a weight."""

    space: Space
    points: Any
    rows: Array  # their positions in X
    targets: Array  # positions in `classes` or, without classes, numbers
    weights: Array
    classes: Array | None

    def is_sound(self) -> bool:
        count = len(self.rows)
        weighted = is_array(self.weights, "f8", count) and self.weights.min() > 0 and np.isfinite(self.weights.sum())
        placed = is_array(self.rows, "i8", count) and self.space.holds(self.points, count)
        return bool(weighted and placed and are_targets(self.targets, self.classes, count))


def explained(
    prediction: Any, learned: Any, members: Array, distances: Array, shares: Array, ranks: Array
) -> Explanation:
    """The explanation by these members of a record with rows, targets and classes. ``ranks`` settle ties."""
    order = np.lexsort((ranks, distances))
    targets = learned.targets[members[order]]
    targets = targets if learned.classes is None else learned.classes[targets]
    return Explanation(prediction, learned.rows[members[order]], distances[order], shares[order], targets)


def are_targets(targets: Array, classes: Array | None, count: int) -> bool:
    if classes is None:
        return is_array(targets, "f8", *(count, None)[: targets.ndim]) and bool(np.isfinite(targets).all())
    return is_array(targets, "i4", count) and classes.ndim == 1 and 0 <= targets.min() <= targets.max() < len(classes)


class Voter(IndexedEstimator, ABC):
    _examples: Examples
    _ballots: Ballots
    _pooled: Copies  # the rows that vote together

    @abstractmethod
    def _each_poll(self, queries: Any, consume: Callable[[Poll], Result], threads: int) -> tuple[list[Result], Copies]:
        """Poll each distinct query. Also returns the queries' copies."""

    @abstractmethod
    def _predictions(self, poll: Poll) -> Array: ...

    def _says(self, members: Array) -> Array:
        """How much each of these examples weighs in a vote, distance aside."""
        return self._examples.weights[members]

    def _answers(self, X: Any, answer: Callable[[Poll], Array]) -> Array:
        """``answer`` gives an entry for each query of a poll; this puts them in the order of ``X``."""
        queries, threads = self._queries(X)
        none = np.empty(0, np.int32)
        blank = answer(Poll(none, np.zeros(1, np.int64), np.empty(0, np.int64), none, np.empty(0), np.empty(0)))
        answers = np.empty((queries.shape[0], *blank.shape[1:]), blank.dtype)

        def write(poll: Poll) -> None:
            answers[poll.asking] = answer(poll)

        return self._each_poll(queries, write, threads)[1].spread(answers)

    def predict(self, X: Any) -> Array:
        return self._answers(X, self._predictions)

    def explain(self, X: Any) -> list[Explanation]:
        """For each row of ``X``: the prediction, and the rows behind it with their distances and shares of the vote."""
        self._require_fitted()
        examples, firsts = self._examples, self._pooled.first_of_each()
        by_point = np.argsort(firsts, kind="stable")
        bounds = np.append(0, np.cumsum(np.bincount(firsts)))

        def explanations(poll: Poll) -> Array:
            found = np.empty(len(poll.asking), object)
            for query, prediction in enumerate(self._predictions(poll)):
                own = slice(poll.starts[query], poll.stops[query])
                voting = poll.weights[own] > 0
                points = poll.rows[own][voting]
                starts, places = take_lists(bounds[points], bounds[points + 1])
                members, sizes = by_point[places], np.diff(starts)
                distances = np.repeat(poll.distances[own][voting], sizes)
                shares = np.repeat(poll.weights[own][voting], sizes) * self._says(members)
                found[query] = explained(prediction, examples, members, distances, shares / shares.sum(), members)
            return found

        return list(self._answers(X, explanations))


class ClassVoter(ClassifierMixin, Voter):  # type: ignore[misc]
    classes_: Array
    _classes: Classes

    def _predictions(self, poll: Poll) -> Array:
        return self.classes_[winners_of(poll, self._ballots, self._classes)]

    def _says(self, members: Array) -> Array:
        return super()._says(members) * self._classes.weights[self._examples.targets[members]]

    def predict_proba(self, X: Any) -> Array:
        """Each class's share of the vote, in the order of ``classes_``."""
        return self._answers(X, lambda poll: probabilities_of(poll, self._ballots, self._classes))
