"""Our selector: within a budget, the rows with which 1-NN labels the others by the widest margins.

A row earns credit by how much nearer its nearest kept friend is than its nearest kept enemy. Rows are switched in
and out by annealing, against a price that steers their number to the budget. All of it runs on neighbour lists.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from nearkin.reduction.ground import Ground
from nearkin.runtime.arrays import Array
from nearkin.runtime.kernels import inlined, kernel

_LEAST_PRICE = 0.01
_LISTED_MEMBERS = 8  # a list is long enough to hold about this many kept rows
_SHARPNESS, _HEAT = np.float32(2.5), 0.2


class _Lists(NamedTuple):
    rows: Array  # by row, nearest first, the row itself among them
    distances: Array  # in units a little beyond the last; negative for an enemy
    weights: Array  # by row, its copies
    # The reverse: from ``starts[j]`` on, the rows that list j and their distances to it.
    starts: Array
    listers: Array
    listed_at: Array


class _State(NamedTuple):
    kept: Array
    nearest: Array  # by row, distances to the first and second kept friend, then enemy; 1 for none in the list
    credits: Array


def select_exemplars(ground: Ground, share: float, random: np.random.Generator) -> Array:
    """At most this share of the rows, but one of each class."""
    copies = ground.space.search(ground.points, ground.threads).copies.first_of_each().astype(np.int64)
    _, cases, weights = np.unique(
        copies * (int(ground.codes.max()) + 1) + ground.codes, return_index=True, return_counts=True
    )
    cases, weights = np.sort(cases), weights[np.argsort(cases)]
    budget = max(int(share * len(ground.codes)), len(np.unique(ground.codes)))
    k = min(len(cases), 200, max(24, _LISTED_MEMBERS * len(cases) // budget))
    cases, lists = _lists(ground, cases, weights, k)
    codes = ground.codes[cases]
    state = _State(
        np.zeros(len(cases), np.bool_), np.ones((len(cases), 4), np.float32), np.zeros(len(cases), np.float32)
    )
    worths, price = np.empty(len(cases)), 0.5
    n_sweeps = min(max(40, 1_000_000 // len(cases)), 120)
    for sweep in range(n_sweeps):
        heat = _HEAT * max(0, 1 - sweep / (n_sweeps - 3))
        _sweep(lists, state, price + heat * random.logistic(size=len(cases)), worths)
        excess = np.log((state.kept.sum() + 1) / (1.04 * budget + 1))  # the count lags as it cools, so aim high
        price = max(price + 0.5 * (heat + 0.2 * price + 0.05) * excess, _LEAST_PRICE)
    by_worth = np.lexsort((-worths, ~state.kept))
    leaders = by_worth[np.unique(codes[by_worth], return_index=True)[1]]
    rest = by_worth[(state.kept | (worths > _LEAST_PRICE))[by_worth] & ~np.isin(by_worth, leaders)]
    return np.sort(cases[np.append(leaders, rest)[:budget]])


def _lists(ground: Ground, cases: Array, weights: Array, k: int) -> tuple[Array, _Lists]:
    """The cases in a new order, which keeps neighbours close in memory, and their lists."""
    distances, rows = ground.nearest(cases, cases, k)
    distances = np.maximum(distances / (1.1 * distances[:, -1:] + 1e-300), 1e-3).astype(np.float32)
    # Fewer new rows are copies of a kept one than training rows are, so one copy is discounted, and a row
    # without further ones serves itself only as its nearest other does.
    weights = np.maximum(weights - 1, 1)
    alone = (rows[:, 0] == cases) & (weights == 1)
    distances[alone, 0] = distances[alone, min(1, k - 1)]
    distances[ground.codes[rows] != ground.codes[cases, None]] *= -1
    count, numbers = len(cases), np.empty(len(ground.codes), np.int32)
    numbers[cases] = np.arange(count)

    def graph(values: Array, lists: Array) -> Any:
        return sparse.csr_array(
            (values.ravel(), numbers[lists].ravel(), np.arange(count + 1) * lists.shape[1]), (count, count)
        )

    order = reverse_cuthill_mckee(graph(np.ones(rows[:, :6].shape), rows[:, :6]))
    numbers[cases[order]], rows, distances = np.arange(count), rows[order], distances[order]
    reverse = graph(distances, rows).tocsc()
    listing = reverse.indptr.astype(np.int64), reverse.indices.astype(np.int32), reverse.data
    return cases[order], _Lists(numbers[rows], distances, weights[order].astype(np.float32), *listing)


@inlined
def _credit(friend: np.float32, enemy: np.float32) -> np.float32:
    """From -1 to 1; swapping the two changes its sign."""
    lead, both = _SHARPNESS * (enemy * enemy - friend * friend), enemy * enemy + friend * friend
    return lead / np.sqrt(both * both + lead * lead)


@inlined
def _update(row: int, lists: _Lists, state: _State) -> None:
    nearest = state.nearest[row]
    nearest[0] = nearest[1] = nearest[2] = nearest[3] = 1
    for place in range(np.uint64(lists.rows.shape[1])):
        if state.kept[np.uint32(lists.rows[row, place])]:
            distance, side = abs(lists.distances[row, place]), 2 * (lists.distances[row, place] < 0)
            nearest[side + 1] = min(nearest[side + 1], max(nearest[side], distance))
            nearest[side] = min(nearest[side], distance)
    state.credits[row] = _credit(nearest[0], nearest[2])


@kernel
def _sweep(lists: _Lists, state: _State, prices: Array, worths: Array) -> None:
    """Keep each row in turn if the credit that depends on it exceeds its price."""
    for candidate in range(len(prices)):
        entries = range(np.uint64(lists.starts[candidate]), np.uint64(lists.starts[candidate + 1]))
        kept, change = state.kept[candidate], np.float32(0)
        for entry in entries:
            row, signed = np.uint32(lists.listers[entry]), lists.listed_at[entry]
            distance, side = abs(signed), np.uint64(2 * (signed < 0))
            first, other = state.nearest[row, side], state.nearest[row, np.uint64(2) - side]
            switched = (
                (state.nearest[row, side + np.uint64(1)] if distance == first else first)
                if kept
                else min(first, distance)
            )
            credit = _credit(switched, other)
            change += lists.weights[row] * ((-credit if signed < 0 else credit) - state.credits[row])
        worths[candidate] = -change if kept else change
        if kept != (worths[candidate] > prices[candidate]):
            state.kept[candidate] = not kept
            for entry in entries:
                row, signed = np.uint32(lists.listers[entry]), lists.listed_at[entry]
                if abs(signed) <= state.nearest[row, 1 + 2 * (signed < 0)]:
                    _update(row, lists, state)
