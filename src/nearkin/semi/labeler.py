"""What every estimator that labels the rows it was fitted on has in common."""

import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import ClassifierMixin

from nearkin.columns.sources import require_width
from nearkin.columns.targets import UNLABELLED, encode_few_labels
from nearkin.graph.interpolation import weighted_means
from nearkin.graph.networks import nearest_sources, read_links
from nearkin.graph.terrain import Labels, Terrain, labels_of
from nearkin.particles.competition import overlap_of
from nearkin.runtime.arrays import Array, is_array
from nearkin.runtime.checks import checked_count
from nearkin.runtime.threads import thread_count
from nearkin.search.estimator import Estimator, with_network_tags
from nearkin.search.index import NeighborIndex
from nearkin.search.lists import nearest_rows

_NUDGE = 2.0**-44
_MOST_CELLS = 1 << 29  # rows times classes


@dataclass(frozen=True)
class Labelling:
    """By row of the fitted table."""

    classes: Array
    given: Array  # positions in `classes`, or UNLABELLED
    distributions: Array
    unreached: Array

    def is_sound(self) -> bool:
        count, width = len(self.given), len(self.classes)
        return bool(
            is_array(self.given, "i4", count)
            and UNLABELLED <= self.given.min() <= self.given.max() < width
            and is_array(self.distributions, "f8", count, width)
            and is_array(self.unreached, "b1", count)
            and np.isfinite(self.distributions).all()
        )


class NearestLabelled(NamedTuple):
    """By row, nearest first. A network's distances are hops; past the last that a path leads to, rows are -1."""

    rows: Array
    distances: Array


def require_room(n_rows: int, n_classes: int) -> None:
    if n_rows * n_classes > _MOST_CELLS:
        raise ValueError(f"{n_rows:,} rows times {n_classes:,} classes is past the limit of {_MOST_CELLS:,}.")


def settled(scores: Array, labels: Labels, nearest: Array, n_classes: int) -> Array:
    """Scores by `Labels` number as probabilities by class. A row of zeros becomes an even vote.

    A nudge gives an even vote to the class ``nearest`` or, where that is not among the leaders, to the earliest.
    """
    shares = np.maximum(scores, 0, dtype=np.float64)
    totals = shares.sum(axis=1, keepdims=True)
    shares /= np.maximum(totals, 1e-300)
    shares[totals[:, 0] == 0] = 1 / labels.n_classes
    shares *= 1 + _NUDGE * np.linspace(1, 0, labels.n_classes)
    shares[np.arange(len(shares)), nearest] *= 1 + 2 * _NUDGE
    table = np.zeros((len(shares), n_classes))
    table[:, labels.positions] = shares / shares.sum(axis=1, keepdims=True)
    return table


def nearest_labelled(index: NeighborIndex, labelled: Array, queries: Any, k: int, threads: int) -> NearestLabelled:
    distances, near = nearest_rows(index.space.search_among(index.points, labelled, threads), queries, k, threads)
    return NearestLabelled(labelled[near], distances)


def nearest_by_hops(network: Any, labelled: Array, k: int) -> NearestLabelled:
    found, hops = nearest_sources(network, labelled, k)
    return NearestLabelled(np.where(found < 0, -1, labelled[found]), np.where(found < 0, np.inf, hops))


def nearest_classes(terrain: Terrain, labels: Labels, by_hops: Array, threads: int) -> Array:
    """For each row, the class of the nearest label: along the graph, else in space, else the most frequent one."""
    classes, cut_off = labels.codes[by_hops], np.flatnonzero(by_hops < 0)
    classes[cut_off] = np.bincount(labels.codes).argmax()
    if (index := terrain.full_index) and len(cut_off):
        found = nearest_labelled(index, labels.rows, index.points[cut_off], 1, threads)
        seen = np.isfinite(found.distances[:, 0])
        classes[cut_off[seen]] = labels.codes[np.searchsorted(labels.rows, found.rows[seen, 0])]
    return classes


class Labeler(ClassifierMixin, Estimator, ABC):  # type: ignore[misc]
    """Its record has a ``labelling`` and, if it was fitted on one, the ``network``."""

    network: bool
    unlabeled: Any
    _learned: Any

    @abstractmethod
    def _survey(self, X: Any, threads: int) -> tuple[Any, int]:
        """All that can be done without the labels, and the number of rows."""

    @abstractmethod
    def _label(self, survey: Any, classes: Array, codes: Array, threads: int) -> Self: ...

    @abstractmethod
    def _new_rows(self, X: Any, threads: int) -> Array:
        """The probabilities for rows of a table."""

    @abstractmethod
    def _among_fitted(self, X: Any, threads: int) -> tuple[NeighborIndex, Any]:
        """The fitted rows' index, and ``X``, or for None those rows, as queries to it."""

    def fit(self, X: Any, y: Any) -> Self:
        """Label the rows whose ``y`` is None, NaN, "" or the ``unlabeled`` mark."""
        return self._fit_surveyed(*self._survey(X, thread_count(self.n_jobs)), y)

    def _fit_surveyed(self, survey: Any, n_rows: int, y: Any) -> Self:
        classes, codes = encode_few_labels(y, n_rows, self.unlabeled)
        require_room(n_rows, len(classes))
        self._label(survey, classes, codes, thread_count(self.n_jobs))
        if count := int(self.unreached_.sum()):
            message = f"No label reaches {count:,} of the {n_rows:,} rows, so their labels are guesses: see unreached_."
            warnings.warn(message, UnreachedWarning, stacklevel=3)
        return self

    def fit_predict(self, X: Any, y: Any) -> Array:
        return self.fit(X, y).transduction_

    def _show(self, learned: Any) -> Self:
        labelling: Labelling = learned.labelling
        self._learned, self.classes_, self.unreached_ = learned, labelling.classes, labelling.unreached
        self.label_distributions_ = labelling.distributions
        self.transduction_ = self.classes_[labelling.distributions.argmax(axis=1)]
        self.overlap_ = overlap_of(labelling.distributions)
        # An even vote between neighbours goes to the class of the earliest label.
        self._nudges = np.ones(len(self.classes_))
        self._labelled_rows, _, self._earliest = labels_of(labelling.given)
        self._nudges[self._earliest] += _NUDGE / 4 * np.linspace(1, 0, len(self._earliest))
        return self

    def predict_proba(self, X: Any) -> Array:
        """For new rows, without a refit. After a network, ``X`` has the weights of their edges to the fitted nodes."""
        self._require_fitted()
        if self._learned.network is None:
            table = self._new_rows(X, thread_count(self.n_jobs))
        else:
            links = read_links(X)
            require_width(links.shape[1], self.n_features_in_, type(self).__name__)
            table = weighted_means(links, self.label_distributions_)
        table = table * self._nudges
        return table / table.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> Array:
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def nearest_labelled(self, X: Any = None, k: int = 5) -> NearestLabelled:
        """The labelled rows nearest to each row of ``X`` or, by default, to each fitted row: rows and distances."""
        self._require_fitted()
        labelled, threads = self._labelled_rows, thread_count(self.n_jobs)
        k = min(checked_count(k, "k"), len(labelled))
        if self._learned.network is None:
            index, queries = self._among_fitted(X, threads)
            return nearest_labelled(index, labelled, queries, k, threads)
        if X is not None:
            raise ValueError("For a network, nearest_labelled knows only the fitted nodes: leave X out.")
        return nearest_by_hops(self._learned.network, labelled, k)

    def __sklearn_tags__(self) -> Any:
        return with_network_tags(super().__sklearn_tags__(), self.network)


class UnreachedWarning(UserWarning):
    """Some rows have no path to any label."""
