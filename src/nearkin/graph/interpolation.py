"""From a table of answers at the fitted rows to answers for new ones."""

from typing import Any

import numpy as np

from nearkin.graph.neighbors import fair_lists
from nearkin.graph.weights import Weighting
from nearkin.runtime.arrays import Array
from nearkin.search.index import NeighborIndex


def interpolated(index: NeighborIndex, table: Array, queries: Any, k: int, weighting: Weighting, threads: int) -> Array:
    """The weighted mean of the rows of ``table`` at each query's neighbours (Delalleau, Bengio and Le Roux, 2005).

    A query that equals a fitted row, or is so far off that every weight is 0, takes its nearest row alone.
    """
    lists = fair_lists(index.search, queries, k, threads)
    weights, lengths = lists.weighted(weighting, len(table)), np.diff(lists.starts)
    firsts = lists.starts[:-1][lengths > 0]
    alone = (lists.distances[firsts] == 0) | (weights.data[firsts] < 1e-200)
    weights.data[np.repeat(alone, lengths[lengths > 0])] = 0
    weights.data[firsts[alone]] = 1
    return weighted_means(weights, table)


def pooled(index: NeighborIndex, table: Array) -> Array:
    """With the mean of each set of equal rows at the first of them."""
    if index.search.n_points == len(index):
        return table
    firsts, sums = index.search.copies.first_of_each(), np.zeros_like(table)
    np.add.at(sums, firsts, table)
    return sums / np.maximum(np.bincount(firsts, minlength=len(table)), 1)[:, None]


def weighted_means(weights: Any, table: Array) -> Array:
    sums = weights @ table
    totals = sums.sum(axis=1, keepdims=True)
    return np.where(totals > 0, sums / np.maximum(totals, 1e-300), 1 / table.shape[1])
