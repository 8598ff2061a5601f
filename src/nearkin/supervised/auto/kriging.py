"""Weights that allow for how the neighbours lie among themselves: ordinary kriging on each query's list.

Neighbours on the same side of a query share one say, and a few weights may be negative, which lets a
trend carry on. A lane holds a neighbour; the last two lanes carry the right-hand sides through the elimination.
"""

from typing import NamedTuple

import numpy as np

from nearkin.runtime.arrays import Array, aligned
from nearkin.runtime.kernels import inlined, summing
from nearkin.runtime.lanes import Lanes, add_product, square_root
from nearkin.runtime.transfers import load, store, zeros
from nearkin.search.distance import ABSOLUTE, SQUARE, add_term

LANES = 32
NEIGHBOURS = LANES - 2
_QUERY, _ONES = NEIGHBOURS, NEIGHBOURS + 1
# Similarity is 1 / (1 + x)^2, where x is the distance (rough) or its square (smooth) in units of so many mean
# distances. The nugget is the noise that a single row is taken to have.
_ROUGH_UNIT, _ROUGH_NUGGET = 4.0, 0.05
_SMOOTH_UNIT, _SMOOTH_NUGGET = 2.1, 0.03


class Sites(NamedTuple):
    """One query's nearest points."""

    entries: Array  # their places in the batch
    masses: Array
    coordinates: Array  # a column to a row, a point to a lane
    apart: Array  # distances between them, and in lane `_QUERY`, to the query
    reduced: Array
    factors: Array
    weights: Array


def new_sites(width: int) -> Sites:
    coordinates = aligned((width, LANES), np.float32)
    coordinates[:] = 0
    apart, reduced, factors = aligned((3, NEIGHBOURS, LANES), np.float32)
    return Sites(
        np.empty(LANES, np.int64), np.empty(LANES), coordinates, apart, reduced, factors, np.empty(LANES, np.float32)
    )


@inlined
def measure_sites(sites: Sites, count: int, distances: Array, unit: float, euclidean: bool) -> None:
    """Fill ``apart``, in this unit."""
    like = zeros(sites.apart, LANES, 1)
    for site in range(count):
        total, rule = like, SQUARE if euclidean else ABSOLUTE
        for column in range(np.uint64(len(sites.coordinates))):
            difference = load(sites.coordinates, column * np.uint64(LANES), like) - sites.coordinates[column, site]
            total = add_term(rule, total, difference, 0.0)
        store(sites.apart, site * LANES, (square_root(total) if euclidean else total) * (1 / unit))
        sites.apart[site, _QUERY], sites.apart[site, _ONES] = distances[sites.entries[site]] / unit, 0


@inlined
def _similarities(distances: Lanes, smooth: bool) -> Lanes:
    base = 1 + (distances * distances * _SMOOTH_UNIT**-2 if smooth else distances * (1 / _ROUGH_UNIT))
    return 1 / (base * base)


@summing
def _substitute(factors: Array, weights: Array, count: int) -> None:
    for site in range(count - 1, -1, -1):
        total = np.float32(0)
        for later in range(np.uint64(site + 1), np.uint64(count)):
            total += factors[site, later] * weights[later]
        weights[site] -= total


@inlined
def krige(sites: Sites, count: int, smooth: bool) -> None:
    """Fill ``weights``, which sum to 1."""
    like, reduced, factors = zeros(sites.apart, LANES, 1), sites.reduced, sites.factors
    reached = full = 0.0
    for site in range(count):
        row = _similarities(load(sites.apart, site * LANES, like), smooth)
        for earlier in range(np.uint64(site)):
            row = add_product(row, load(reduced, earlier * np.uint64(LANES), like), -factors[earlier, site])
        store(reduced, site * LANES, row)
        nugget = (_SMOOTH_NUGGET if smooth else _ROUGH_NUGGET) / min(sites.masses[site], 16)
        store(factors, site * LANES, row * (1 / (max(reduced[site, site], 0) + nugget)))
        reached += reduced[site, _ONES] * factors[site, _QUERY]
        full += reduced[site, _ONES] * factors[site, _ONES]
    for site in range(count):
        sites.weights[site] = factors[site, _QUERY] + (1 - reached) / full * factors[site, _ONES]
    _substitute(factors, sites.weights, count)
