"""Members: the ways in which the neighbours of one view are weighed."""

from typing import Any

import numpy as np

from nearkin.runtime.arrays import Array, frozen
from nearkin.runtime.kernels import kernel
from nearkin.search.batches import Batch
from nearkin.search.spaces import Space
from nearkin.supervised.auto.kriging import NEIGHBOURS, Sites, krige, measure_sites, new_sites
from nearkin.supervised.votes import Poll, poll_places

# In the order that model files rely on: inverse square, few, many, rough kriging, smooth kriging.
PLACES = (24, 6, 48)  # of the first three
_VOTES = len(PLACES)


def count_members(space: Space) -> int:
    """Sparse rows are too dear to compare with each other, and only Euclidean distances make a smooth kernel."""
    return {"cosine": _VOTES, "manhattan": _VOTES + 1, "euclidean": _VOTES + 2}[space.name]


def member_weights(batch: Batch, masses: Array, space: Space, points: Any, stand_ins: Array, wanted: Array) -> Array:
    """For each wanted member, a weight for each unit of each entry's mass; a query's come to 1 in all.

    Point ``len(points) + i`` lies where ``stand_ins[i]`` does.
    """
    weights = np.zeros((len(wanted), len(batch.distances)))
    for member, places in enumerate(PLACES):
        if wanted[member]:
            _taper(poll_places(batch, masses, places, "uniform"), masses, member == 0, weights[member])
    if wanted[_VOTES:].any():
        sites, euclidean = new_sites(points.shape[1]), space.name == "euclidean"
        _krige_lists(batch, masses, frozen(points), stand_ins, euclidean, wanted[_VOTES:], sites, weights[_VOTES:])
    return weights


def as_poll(batch: Batch, weights: Array) -> Poll:
    return Poll(batch.asking, batch.starts, batch.starts[1:], batch.rows, batch.distances, weights)


@kernel
def _taper(poll: Poll, masses: Array, inverse: bool, weights: Array) -> None:
    """Weigh the places by the inverse square of their distance, or by how far they lie inside the last one."""
    for query in range(len(poll.asking)):
        entries = range(np.uint64(poll.starts[query]), np.uint64(poll.stops[query]))
        reach, total = poll.distances[poll.stops[query] - 1], 0.0
        for entry in entries:
            share = poll.distances[entry] / reach if reach > 0 else 0.0
            weights[entry] = poll.weights[entry] * (1 / (share + 0.02) ** 2 if inverse else 1.01 - share)
            total += weights[entry] * masses[np.uint32(poll.rows[entry])]
        for entry in entries:
            weights[entry] /= total


@kernel
def _krige_lists(
    batch: Batch,
    masses: Array,
    points: Array,
    stand_ins: Array,
    euclidean: bool,
    wanted: Array,
    sites: Sites,
    weights: Array,
) -> None:
    for query in range(len(batch.asking)):
        count, total = 0, 0.0
        for entry in range(batch.starts[query], batch.starts[query + 1]):
            point = np.int64(batch.rows[entry])
            if count == NEIGHBOURS:
                break
            if masses[point] > 0:
                sites.entries[count], sites.masses[count] = entry, masses[point]
                row = points[point if point < len(points) else stand_ins[point - len(points)]]
                for column in range(np.uint64(len(row))):
                    sites.coordinates[column, count] = row[column]
                count, total = count + 1, total + batch.distances[entry]
        measure_sites(sites, count, batch.distances, max(total / count, 1e-15), euclidean)
        for member in range(len(wanted)):
            if wanted[member]:
                krige(sites, count, member == 1)
                for site in range(count):
                    weights[member, sites.entries[site]] = sites.weights[site] / sites.masses[site]
