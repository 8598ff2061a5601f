"""Ward's merges, by following nearest neighbours until two are each other's."""

from typing import NamedTuple

import numpy as np

from nearkin.cluster.partners import Errand, Grove, cost_of, move, nearest_partner, new_errand, plant
from nearkin.runtime.arrays import Array
from nearkin.runtime.kernels import kernel
from nearkin.search.lists import nearest_rows
from nearkin.search.spaces.dense import plain_space

_SHORT_CHAIN = 16
_MERGES_PER_CALL = 2048  # for a prompt Ctrl-C


class _Clusters(NamedTuple):
    """By point of the grove."""

    names: Array  # one of the cluster's rows
    sizes: Array  # 0 once it is gone
    costs: Array  # of its last merge
    hints: Array  # a point that was its nearest
    hinted_sizes: Array  # the size that the hint then had; while that is so, it is still the nearest
    chain: Array
    starts: Array  # of chains: the smallest clusters first, whose searches are short


def ward_merges(points: Array, sizes: Array, threads: int) -> tuple[Array, Array]:
    """For distinct points that stand for so many rows each: pairs of points whose clusters merge, and the heights."""
    count = len(points)
    pairs, heights, done = np.empty((count - 1, 2), np.int32), np.empty(count - 1), 0
    names, sizes, costs, hints = (
        np.arange(count, dtype=np.int32),
        sizes.astype(np.float64),
        np.zeros(count),
        np.full(count, -1),
    )
    if count > 1 and sizes.max() == 1:
        hints = nearest_rows(plain_space("euclidean", points.shape[1]).search(points, threads), None, 1, threads)[1][
            :, 0
        ]
    while done < count - 1:  # a new tree each time that a third of its points have gone
        grove, ids, depth = plant(points, 1 / sizes, threads)
        places = np.append(np.empty(len(ids), np.int32), np.int32(-1))
        places[ids] = np.arange(len(ids))
        hints = places[hints[ids]]
        clusters = _Clusters(
            names[ids],
            sizes[ids],
            costs[ids],
            hints,
            np.where(hints < 0, -1, sizes[ids][hints]),
            np.empty(len(ids) + 1, np.int32),
            np.argsort(sizes[ids], kind="stable"),
        )
        goal, errand, place = min(done + len(ids) // 3 + 32, count - 1), new_errand(grove, depth), (0, 0)
        while done < goal:
            stop = min(done + _MERGES_PER_CALL, goal)
            place, done = _merge(grove, errand, clusters, *place, pairs[done:stop], heights[done:stop]), stop
        left = np.flatnonzero(clusters.sizes)
        places[left] = np.arange(len(left))
        hints = np.where(clusters.sizes[clusters.hints] == clusters.hinted_sizes, places[clusters.hints], -1)[left]
        points, names, sizes, costs = grove.rows[left], clusters.names[left], clusters.sizes[left], clusters.costs[left]
    return pairs, np.sqrt(2 * heights)


@kernel
def _merge(
    grove: Grove, errand: Errand, clusters: _Clusters, length: int, fresh: int, pairs: Array, costs: Array
) -> tuple[int, int]:
    """Fill ``pairs`` and ``costs``. Returns the chain's length and the next point to start one from."""
    sizes, chain, rows, done = clusters.sizes, clusters.chain, grove.rows, 0
    while done < len(pairs):
        if not length:
            while not sizes[clusters.starts[fresh]]:
                fresh = (fresh + 1) % len(sizes)
            chain[0], length, fresh = clusters.starts[fresh], 1, (fresh + 1) % len(sizes)
        point, before = chain[length - 1], np.int64(chain[length - 2]) if length > 1 else -1
        if not sizes[point] or (before >= 0 and not sizes[before]):  # only rounding lets a chain meet itself
            length = 0
            continue
        best, partner, hint = (
            cost_of(grove, point, before) if before >= 0 else np.inf,
            before,
            np.int64(clusters.hints[point]),
        )
        if hint >= 0 and sizes[hint] and cost_of(grove, point, hint) < best:
            best, partner = cost_of(grove, point, hint), hint
        if hint < 0 or sizes[hint] != clusters.hinted_sizes[point]:
            best, partner = nearest_partner(grove, errand, point, best, partner)
        clusters.hints[point], clusters.hinted_sizes[point] = partner, sizes[partner]
        if partner != before and length < len(sizes):
            chain[length], length = partner, length + 1
            continue
        # A short chain is dropped. Followed to its end, one from an outlier would grow large clusters among single
        # rows, where searches are slow.
        length = length - 2 if length > _SHORT_CHAIN else 0
        if sizes[partner] > sizes[point]:  # the larger moves less
            point, partner = partner, point
        pairs[done, 0], pairs[done, 1] = clusters.names[point], clusters.names[partner]
        costs[done] = clusters.costs[point] = max(best, clusters.costs[point], clusters.costs[partner])
        sizes[point] += sizes[partner]
        for column in range(rows.shape[1]):
            rows[point, column] += (rows[partner, column] - rows[point, column]) * (sizes[partner] / sizes[point])
            rows[partner, column] = np.inf
        sizes[partner], grove.lightness[point], clusters.hinted_sizes[point], done = 0, 1 / sizes[point], -1, done + 1
        clusters.hints[point], grove.lightness[partner] = -1, 0
        move(grove, point)
        move(grove, partner)
    return length, fresh
