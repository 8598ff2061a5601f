"""Harmonic propagation, label spreading and Poisson learning."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from nearkin.graph.coarsening import preconditioner
from nearkin.graph.diffusion import FAINT, Diffusion, steps_to_cover
from nearkin.graph.networks import Hops
from nearkin.graph.terrain import Labels, Terrain
from nearkin.graph.weights import Weighting
from nearkin.runtime.arrays import Array
from nearkin.runtime.checks import checked_count, checked_share
from nearkin.semi.published import Outcome, PublishedLabeler

_PRECONDITIONED_FROM = 5000  # nodes


class _Diffuser(PublishedLabeler):
    weights: str
    width: float | str
    steepness: float | None

    @property
    def _weighting(self) -> Weighting:
        return Weighting(self.weights, self.width, self.radius, self.steepness)


def _solved(terrain: Terrain, diffusion: Diffusion, sources: Array, damping: Array, tol: Any, max_iter: Any) -> Outcome:
    if tol is None:
        tol = 1e-4 if terrain.n_nodes <= 100_000 else 1e-2
    limits = checked_share(tol, "tol"), checked_count(max_iter, "max_iter")
    is_slow = terrain.n_nodes >= _PRECONDITIONED_FROM and damping.max() > 0.995
    precondition = preconditioner(terrain.graph, diffusion.degrees, damping) if is_slow else None
    solution = diffusion.solved(sources, damping, *limits, precondition)
    if not solution.converged:
        warnings.warn(f"No convergence in {solution.n_iter} steps: raise max_iter.", ConvergenceWarning, stacklevel=6)
    scores = np.maximum(solution.table, 0)
    scores[scores.sum(axis=1) < 10 * FAINT] = 0
    return Outcome(scores, solution.n_iter)


class HarmonicPropagation(_Diffuser):
    """Each unlabelled row is the weighted mean of its neighbours; labels stay (Zhu and Ghahramani, 2002).

    Parameters
    ----------
    n_neighbors, kind, radius, weights, width, steepness
        The graph, as in `neighbor_graph`; it cannot be directed. Equal rows are one node.
    tol : float or None
        The iteration ends once no probability moves by more than this: by default 1e-4, and 1e-2 past 100,000 rows,
        where the worst row says little of the rest.
    max_iter : int
    network : bool
        If true, X is the adjacency matrix of a network. An edge in either direction counts for both.
    unlabeled : "auto", None or a value
        None, NaN and "" always mean "no label", and so does this value. "auto" stands for -1 if y has none of
        those and at least two other classes.
    metric, categorical, recall, n_jobs
        As in `NeighborIndex`.
    scale
        As in `KNNClassifier`.

    Attributes
    ----------
    transduction_ : array of shape (n_rows,)
        Each fitted row's label.
    label_distributions_ : array of shape (n_rows, n_classes)
    overlap_ : array of shape (n_rows,)
        The second largest probability over the largest: 0 within a class, 1 on a border.
    unreached_ : boolean array of shape (n_rows,)
        Rows with no path to a label. Their probabilities are even, and their label is the nearest one.
    n_iter_ : int

    Examples
    --------
    >>> HarmonicPropagation(1).fit([[0], [1], [9], [10]], ["a", None, None, "b"]).transduction_.tolist()
    ['a', 'a', 'b', 'b']
    """

    def __init__(
        self,
        n_neighbors: int | None = None,
        *,
        kind: str = "symmetric",
        radius: float | None = None,
        weights: str = "gaussian",
        width: float | str = "local",
        steepness: float | None = None,
        tol: float | None = None,
        max_iter: int = 10_000,
        network: bool = False,
        unlabeled: Any = "auto",
        metric: Any = "euclidean",
        scale: str | None = None,
        categorical: Any = None,
        recall: float = 1.0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors, self.kind, self.radius = n_neighbors, kind, radius
        self.weights, self.width, self.steepness = weights, width, steepness
        self.tol, self.max_iter = tol, max_iter
        self.network, self.unlabeled = network, unlabeled
        self.metric, self.scale, self.categorical = metric, scale, categorical
        self.recall, self.n_jobs = recall, n_jobs

    @property
    def _keeps_labels(self) -> bool:
        return True

    def _spread(self, terrain: Terrain, labels: Labels, hops: Hops, threads: int) -> Outcome:
        diffusion, sources, homes = (
            Diffusion(terrain.graph, threads),
            terrain.counts(labels),
            terrain.nodes[labels.rows],
        )
        sources[homes] /= sources[homes].sum(axis=1, keepdims=True)
        return _solved(terrain, diffusion, sources, hops.counts[:, 0] > 0, self.tol, self.max_iter)


class LabelSpreading(_Diffuser):
    """The limit of ``F = alpha * S @ F + (1 - alpha) * Y`` (Zhou, Bousquet, Lal, Weston and Schölkopf, 2004).

    Labelled rows may change their class. ``alpha``, between 0 and 1, says how far a label carries. The paper has
    0.99; by default it is nearer 1 the more edges lie between rows and labels. The other parameters
    and the attributes are those of `HarmonicPropagation`.
    """

    def __init__(
        self,
        n_neighbors: int | None = None,
        *,
        alpha: float | None = None,
        kind: str = "symmetric",
        radius: float | None = None,
        weights: str = "gaussian",
        width: float | str = "local",
        steepness: float | None = None,
        tol: float | None = None,
        max_iter: int = 10_000,
        network: bool = False,
        unlabeled: Any = "auto",
        metric: Any = "euclidean",
        scale: str | None = None,
        categorical: Any = None,
        recall: float = 1.0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors, self.alpha, self.kind, self.radius = n_neighbors, alpha, kind, radius
        self.weights, self.width, self.steepness = weights, width, steepness
        self.tol, self.max_iter = tol, max_iter
        self.network, self.unlabeled = network, unlabeled
        self.metric, self.scale, self.categorical = metric, scale, categorical
        self.recall, self.n_jobs = recall, n_jobs

    def _spread(self, terrain: Terrain, labels: Labels, hops: Hops, threads: int) -> Outcome:
        alpha = 1 - 1 / steps_to_cover(hops, 3) if self.alpha is None else checked_share(self.alpha, "alpha", "()")
        diffusion = Diffusion(terrain.graph, threads)
        # S is the walk scaled by the root of the degrees on both sides, and a row's scale is of no account.
        sources = terrain.counts(labels) / np.sqrt(diffusion.degrees)[:, None]
        return _solved(terrain, diffusion, sources, np.full(terrain.n_nodes, alpha), self.tol, self.max_iter)


class PoissonLearning(_Diffuser):
    """Labels are sources and sinks, which suits very few of them (Calder, Cook, Thorpe and Slepčev, 2020).

    It takes the classes to be about as frequent among all rows as each other. ``n_steps`` is the number of steps
    of the iteration: None for at least 100 and more the farther rows lie from labels, or "mixing" for the published
    rule. The other parameters and the attributes are those of `HarmonicPropagation`.
    """

    def __init__(
        self,
        n_neighbors: int | None = None,
        *,
        n_steps: int | str | None = None,
        kind: str = "symmetric",
        radius: float | None = None,
        weights: str = "gaussian",
        width: float | str = "local",
        steepness: float | None = None,
        network: bool = False,
        unlabeled: Any = "auto",
        metric: Any = "euclidean",
        scale: str | None = None,
        categorical: Any = None,
        recall: float = 1.0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors, self.n_steps, self.kind, self.radius = n_neighbors, n_steps, kind, radius
        self.weights, self.width, self.steepness = weights, width, steepness
        self.network, self.unlabeled = network, unlabeled
        self.metric, self.scale, self.categorical = metric, scale, categorical
        self.recall, self.n_jobs = recall, n_jobs

    def _spread(self, terrain: Terrain, labels: Labels, hops: Hops, threads: int) -> Outcome:
        diffusion, counts = Diffusion(terrain.graph, threads), terrain.counts(labels)
        if self.n_steps is None:
            steps = steps_to_cover(hops)
        elif isinstance(self.n_steps, str) and self.n_steps == "mixing":
            steps = _mixing_steps(terrain.graph, diffusion.degrees, counts.sum(axis=1) / len(labels.rows))
        else:
            steps = checked_count(self.n_steps, 'n_steps, unless None or "mixing",')
        tolerance = 1e-7
        heat = diffusion.heated(counts, [steps], tolerance)[0]
        totals = heat.sum(axis=1, keepdims=True)
        clear = totals[:, 0] > tolerance * np.median(totals[terrain.nodes[labels.rows]])
        # The published U is the heat less each class's share of the labels' total.
        excess = heat[clear] / totals[clear] - np.bincount(labels.codes) / len(labels.rows)
        scores = np.zeros(heat.shape)
        excess -= excess.max(axis=1, keepdims=True)
        scores[clear] = np.exp(4 * excess / (np.mean(-excess.min(axis=1)) + 1e-300))
        return Outcome(scores, steps)


def _mixing_steps(graph: Any, degrees: Array, chances: Array) -> int:
    """When a walk from the labels has come within 1 / n of its limit at every node, from 50 to 1,000."""
    limit = degrees / degrees.sum()
    for step in range(1000):
        if step >= 50 and np.abs(chances - limit).max() <= 1 / len(degrees):
            return step
        chances = graph @ (chances / degrees)
    return 1000
