"""Peak memory of a build and a query, beyond the input. Kernels never allocate, so tracemalloc sees all of it."""

import tracemalloc

from common import header, row
from search import data_sets

from nearkin import NeighborIndex


def peak(job):
    """The most bytes that a job holds at once, and its result."""
    tracemalloc.start()
    result = job()
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most, result


def share(X, Q, metric, k):
    NeighborIndex(X, metric).query(X[:64], k)
    most, result = peak(lambda: NeighborIndex(X, metric, 2).query(Q, k))
    return most / sum(part.nbytes for part in (X, Q, *result) if part is not None)


def run(options):
    header(
        "peak / (input + result), the worse of euclidean and cosine", "queries, k = 1", "k = 10", "self-join, k = 10"
    )
    for name, whole, split in data_sets(options):
        if options.only in name:
            cases = [(*split, 1), (*split, 10)] + [(whole, None, 10)] * (whole is not None)
            row(name, *(f"{max(share(X, Q, m, k) for m in ('euclidean', 'cosine')):.1f}" for X, Q, k in cases))
