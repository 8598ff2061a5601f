"""The classifier on the K-associated optimal graph."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nearkin.columns.targets import encode_labels
from nearkin.graph.associated import tie_order
from nearkin.graph.optimal import OptimalGraph, neighbour_says, optimal_graph
from nearkin.runtime.arrays import Array
from nearkin.runtime.checks import checked_choice, checked_count
from nearkin.runtime.threads import over_rows, thread_count
from nearkin.search.copies import Copies, all_different
from nearkin.search.lists import nearest_rows
from nearkin.search.spaces import read_rows
from nearkin.supervised.ballots import class_ballots
from nearkin.supervised.voter import ClassVoter, Examples, Result
from nearkin.supervised.votes import Classes, Poll


@dataclass(frozen=True)
class Components:
    """What a KAOG model has learned."""

    examples: Examples
    graph: OptimalGraph
    n_rows: int  # of X, unlabelled ones included

    def is_sound(self) -> bool:
        rows = self.examples.rows
        return len(self.graph.parts) == len(rows) and 0 <= rows.min() <= rows.max() < self.n_rows < 2**31


class KAOGClassifier(ClassVoter):
    """Classify by the K-associated optimal graph (Bertini, Zhao, Motta and Lopes, 2011).

    The rows fall into components of one class, each with its own K and purity. A neighbour at rank r adds
    purity / K to its class if r <= K. Rows of purity 0 are discarded, which filters out wrong labels.

    Parameters
    ----------
    k_max : int
        K grows until the purity of the whole graph falls, and at most to here.
    vote : "own" or "shared"
        With "shared", each of the first max K neighbours adds its component's purity.
    ties : "fair" or "row"
        Equal distances go to the earlier row. "fair" first shuffles rows that are grouped by class.
    random_state : int, RandomState or None
        For that shuffle.
    metric, categorical, recall, n_jobs
        As in `NeighborIndex`.
    scale
        As in `KNNClassifier`.

    Attributes
    ----------
    component_labels_ : array of shape (n_rows,)
        Each row's component, or -1 for a row without a label.
    component_classes_, component_k_, component_purity_, component_sizes_ : arrays of shape (n_components,)
    k_ : int
        The K at which growth stopped.
    """

    def __init__(
        self,
        k_max: int = 30,
        *,
        vote: str = "own",
        ties: str = "fair",
        random_state: Any = 0,
        metric: Any = "euclidean",
        scale: str | None = None,
        categorical: Any = None,
        recall: float = 1.0,
        n_jobs: int | None = None,
    ) -> None:
        self.k_max = k_max
        self.vote = vote
        self.ties = ties
        self.random_state = random_state
        self.metric = metric
        self.scale = scale
        self.categorical = categorical
        self.recall = recall
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Rows labelled None, NaN or "" are left out."""
        k_max, threads = checked_count(self.k_max, "k_max"), thread_count(self.n_jobs)
        checked_choice(self.vote, "vote", "own", "shared")
        rows = read_rows(X, self.metric, self.categorical, self.scale)
        classes, codes = encode_labels(y, len(rows))
        order = tie_order(codes, self.ties, self.random_state)
        examples = Examples(*rows.take(order).fit(threads), order, codes[order], np.ones(len(order)), classes)
        self._index_points(examples.space, examples.points)
        self._settle(Components(examples, optimal_graph(self._index, examples.targets, k_max, threads), len(rows)))
        lost = np.bincount(examples.targets[self._voting], minlength=len(classes)) == 0
        if lost.any():
            warnings.warn(
                f"KAOG will never predict {classes[lost][:10].tolist()}: all their rows have purity 0.", stacklevel=2
            )
        return self

    def _adopt(self, learned: Components) -> Self:
        self._index_points(learned.examples.space, learned.examples.points)
        self._settle(learned)
        return self

    def _settle(self, learned: Components) -> None:
        examples, graph = learned.examples, learned.graph
        assert examples.classes is not None
        self._learned, self._examples, self.classes_ = learned, examples, examples.classes
        self.k_, self.component_k_, self.component_purity_ = graph.last_k, graph.k, graph.purity
        self.component_labels_, self.component_sizes_ = np.full(learned.n_rows, -1), np.bincount(graph.parts)
        self.component_labels_[examples.rows] = graph.parts
        codes = np.zeros(len(graph.k), np.int32)
        codes[graph.parts] = examples.targets
        self.component_classes_ = self.classes_[codes]

        pure = graph.purity > 0
        # If no two neighbours agree anywhere, all that is left is 1-NN.
        self._purity: Array = graph.purity if pure.any() else np.ones(len(pure))
        self._reach: Array = graph.k * pure if pure.any() else np.ones(len(pure), np.int64)
        self._voting = self._reach[graph.parts] > 0
        if not self._voting.all():
            self._index = self._index.restricted(self._voting)
        self._most_k = int(min(self._reach.max(), len(self._index)))
        self._pooled = all_different(len(examples.rows))  # equal rows may lie in different components
        self._ballots = class_ballots(self._pooled, examples.targets, examples.weights)
        self._classes = Classes(np.ones(len(self.classes_)), np.zeros(len(self.classes_)))

    def _each_poll(self, queries: Any, consume: Callable[[Poll], Result], threads: int) -> tuple[list[Result], Copies]:
        k = self._most_k
        distances, neighbours = nearest_rows(self._index.search, queries, k, threads)

        def poll(part: slice) -> Result:
            parts = self._learned.graph.parts[neighbours[part]]
            weights = neighbour_says(parts, self._purity, self._reach, self.vote)
            starts = np.arange(len(parts) + 1) * k
            asking, rows = np.arange(part.start, part.stop, dtype=np.int32), neighbours[part].astype(np.int32)
            return consume(Poll(asking, starts, starts[1:], rows.ravel(), distances[part].ravel(), weights.ravel()))

        return over_rows(poll, len(neighbours), k + len(self.classes_), threads), all_different(len(neighbours))
