"""Which rows a person should label next."""

import heapq
from typing import Any

import numpy as np

from nearkin.columns.targets import UNLABELLED, NoLabelError, encode_few_labels
from nearkin.graph.diffusion import Diffusion
from nearkin.graph.terrain import Terrain
from nearkin.runtime.arrays import Array
from nearkin.runtime.checks import checked_count
from nearkin.runtime.randomness import generator
from nearkin.runtime.threads import thread_count
from nearkin.search.index import NeighborIndex
from nearkin.search.spaces.dense import plain_space
from nearkin.semi.auto.estimator import AutoLabeler
from nearkin.semi.auto.vantages import Survey
from nearkin.semi.labeler import nearest_labelled, require_room
from nearkin.supervised.auto.views import unit_rows

_CANDIDATES = 3000  # for a round, whose table of distances has their square
_PICKS_PER_ROUND = 1000


def rows_to_label(
    X: Any,
    y: Any = None,
    n: int = 10,
    *,
    network: bool = False,
    unlabeled: Any = "auto",
    categorical: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> Array:
    """The ``n`` unlabelled rows most worth labelling, best first: uncertain, typical of many, and unlike each other.

    ``y`` may be None or hold no label; the rows then cover the data. If fewer than ``n`` rows lack a label, all of
    them are returned. The other parameters are those of `AutoLabeler`, but "auto" reads -1 as unlabelled beside
    any number of classes, unless ``y`` has gaps.

    Examples
    --------
    >>> sorted(rows_to_label([[0], [1], [2], [20], [21], [22]], None, 2).tolist())
    [2, 4]
    """
    n, threads = checked_count(n, "n"), thread_count(n_jobs)
    model = AutoLabeler(network=network, categorical=categorical, random_state=random_state, n_jobs=n_jobs)
    survey, n_rows = model._survey(X, threads)
    codes, distributions = np.full(n_rows, UNLABELLED, np.int32), None
    try:
        if y is not None:
            classes, codes = encode_few_labels(y, n_rows, unlabeled, fewest_classes=1)
            require_room(n_rows, len(classes))
            if (codes == UNLABELLED).any():
                distributions = model._label(survey, classes, codes, threads).label_distributions_
    except NoLabelError:
        pass
    return choose_rows(leading_terrain(survey, model), codes, distributions, n, generator(random_state), threads)


def leading_terrain(survey: Survey | Terrain, model: Any) -> Terrain:
    """The graph that has, or before a fit would have, the largest say."""
    if isinstance(survey, Terrain):
        return survey
    weights = getattr(model, "member_weights_", {})
    return max(survey.graphs, key=lambda graph: (weights.get(graph.name, 0), graph.credit)).terrain


def choose_rows(
    terrain: Terrain, codes: Array, distributions: Array | None, n: int, random: np.random.Generator, threads: int
) -> Array:
    """Each next row brings a label closest to the most doubt. Copies of a chosen or labelled row come last."""
    doubts, known = np.ones(len(codes)), codes != UNLABELLED
    if distributions is not None and distributions.shape[1] > 1:
        leaders = np.sort(distributions, axis=1)[:, -2:]
        doubts = 1.03 - leaders[:, 1] + leaders[:, 0]
    masses = np.bincount(terrain.nodes, doubts)
    masses[terrain.nodes[known]] = 0
    firsts, index = np.unique(terrain.nodes, return_index=True)[1], terrain.index or _embedded(terrain, random, threads)
    chosen, n = np.empty(0, np.intp), min(n, int((~known).sum()))
    while len(chosen) < n and len(open_nodes := np.flatnonzero(masses)):
        # A sample drawn by mass stands for all nodes, with the weights of priority sampling.
        priorities = masses[open_nodes] / (1 - random.random(len(open_nodes)))
        order = np.argsort(-priorities, kind="stable")
        threshold = priorities[order[_CANDIDATES]] if len(order) > _CANDIDATES else 0
        sample = open_nodes[order[:_CANDIDATES]]
        rows, labelled = firsts[sample], np.append(np.flatnonzero(known), chosen)
        distances = index.space.table(index.points[rows], index.points, rows)
        served = np.full(len(rows), distances[np.isfinite(distances)].max(initial=0) + 1e-30)
        if len(labelled):
            nearest = nearest_labelled(index, labelled, index.points[rows], 1, threads).distances[:, 0]
            served = np.minimum(nearest, 100 * served)
        count = min(n - len(chosen), _PICKS_PER_ROUND, len(rows))
        picks = _greedy_cover(distances**2, served**2, np.maximum(masses[sample], threshold), count)
        chosen, masses[sample[picks]] = np.append(chosen, rows[picks]), 0
    return np.append(chosen, np.setdiff1d(np.flatnonzero(~known), chosen)[: n - len(chosen)])


def _greedy_cover(distances: Array, served: Array, masses: Array, count: int) -> list[int]:
    """Facility location. A pick's gain can only fall, so only the leader's needs to be measured again."""

    def gain(row: int) -> float:
        return float((np.maximum(served - distances[row], 0) * masses).sum())

    waiting, picks = sorted((-gain(row), row) for row in range(len(masses))), list[int]()
    while len(picks) < count:
        row = heapq.heappop(waiting)[1]
        if waiting and (entry := (-gain(row), row)) > waiting[0]:
            heapq.heappush(waiting, entry)
        else:
            picks.append(row)
            np.minimum(served, distances[row], out=served)
    return picks


def _embedded(terrain: Terrain, random: np.random.Generator, threads: int) -> NeighborIndex:
    """A network's nodes as points, near where short walks from them end alike."""
    noise = random.standard_normal((terrain.n_nodes, 64), np.float32)
    spread = Diffusion(terrain.graph, threads, np.float32).filtered(noise, [lambda x: ((1 + x) / 2) ** 8], 1e-3)[0]
    return NeighborIndex.from_points(plain_space("euclidean", 64), unit_rows(spread[terrain.nodes]), threads)
