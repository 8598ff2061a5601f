"""K-associated graphs: each row links to those of its K nearest neighbours that share its class."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse

from nearkin.columns.targets import UNLABELLED, encode_labels
from nearkin.runtime.arrays import Array
from nearkin.runtime.checks import checked_choice, checked_count
from nearkin.runtime.randomness import generator
from nearkin.runtime.threads import thread_count
from nearkin.search.index import NeighborIndex
from nearkin.search.spaces import read_rows


def tie_order(codes: Array, ties: str, random_state: Any) -> Array:
    """The labelled rows, in the order that settles equal distances.

    The published order is the file's. If the file is grouped by class, that gives every tie to the first
    class, so ``ties="fair"`` then shuffles.
    """
    checked_choice(ties, "ties", "fair", "row")
    rows = np.flatnonzero(codes != UNLABELLED)
    labels = codes if len(rows) == len(codes) else codes[rows]
    if ties == "row" or not _grouped_by_class(labels):
        return rows
    return rows[generator(random_state).permutation(len(rows))]


def _grouped_by_class(codes: Array) -> bool:
    """The runs test: whether equal labels follow each other more often than chance allows, by three sigma."""
    shares = np.bincount(codes) / len(codes)
    alike, pairs = float(shares @ shares), len(codes) - 1
    variance = max(alike - 2 * float((shares**3).sum()) + alike**2, 0) * pairs
    return bool(np.count_nonzero(codes[1:] == codes[:-1]) > len(codes) * alike - 1 + 3 * variance**0.5 + 1e-6)


def k_associated_graph(
    X: Any,
    y: Any,
    k: int,
    *,
    metric: Any = "euclidean",
    categorical: Iterable[int | str] | None = None,
    ties: str = "fair",
    random_state: Any = 0,
    recall: float = 1.0,
    n_jobs: int | None = None,
) -> sparse.csr_array:
    """The directed graph with the edge i -> j where j is among the k nearest rows to i and has its class.

    A neighbour of another class uses up its place. Rows without a label take no part. Returns a sparse
    array of ones, of shape (n_rows, n_rows). The keywords are those of `KAOGClassifier`.
    """
    k, rows = checked_count(k, "k"), read_rows(X, metric, categorical)
    codes = encode_labels(y, len(rows))[1]
    order = tie_order(codes, ties, random_state)
    index = NeighborIndex.from_points(*rows.take(order).fit(thread_count(n_jobs)), n_jobs, recall)
    neighbours = order[index.query(k=k)[1]]
    sources, places = np.nonzero(codes[neighbours] == codes[order, None])
    index_type = sparse.get_index_dtype(maxval=max(len(rows), len(sources)))
    ends = order[sources].astype(index_type), neighbours[sources, places].astype(index_type)
    return sparse.csr_array((np.ones(len(sources)), ends), shape=(len(rows), len(rows)))
