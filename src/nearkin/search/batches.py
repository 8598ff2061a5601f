"""What every kind of search hands back: ranked neighbours, a batch of queries at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from math import ceil
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from nearkin.runtime.arrays import Array
from nearkin.runtime.threads import map_threads
from nearkin.search.copies import Copies
from nearkin.search.distance import BATCH
from nearkin.search.ranking import rank

Result = TypeVar("Result")


class Batch(NamedTuple):
    """Query ``asking[i]`` has the entries from ``starts[i]`` to ``starts[i + 1]``.

    Queries and neighbours are first copies. A row that is asked about is among its own neighbours.
    """

    asking: Array
    starts: Array
    rows: Array
    distances: Array


class Questions(NamedTuple):
    """Queries, made ready for one search."""

    copies: Copies
    count: int  # type: ignore[assignment]  # of distinct queries
    answer: Callable[[slice, int, float], Iterator[Batch]]  # a slice of them, given k (or 0) and the radius
    pair_cost: float  # processor cycles to screen one query against one row, roughly


def ranked(batch: Batch, k: int, radius: float) -> Batch:
    """Sort and cut in place: to the k nearest and all that tie with them or, for a k of 0, to the radius."""
    longest = int((batch.starts[1:] - batch.starts[:-1]).max())
    rank(batch.starts, batch.rows, batch.distances, k, radius, np.empty((longest, 3)), np.empty(2 * longest, np.uint32))
    return batch


def all_pairs(n_queries: int, n_points: int) -> Batch:
    """Every point for every query, with distances yet to be measured."""
    rows = np.zeros(n_queries * n_points + 2 * BATCH, np.int32)
    rows[: -2 * BATCH].reshape(n_queries, n_points)[:] = np.arange(n_points, dtype=np.int32)
    return Batch(np.arange(n_queries, dtype=np.int32), np.arange(n_queries + 1) * n_points, rows, np.empty(len(rows)))


class Search(ABC):
    """A search over fixed points."""

    copies: Copies
    n_points: int  # distinct ones
    measured_recall = 1.0  # of the latest answers

    @abstractmethod
    def ask(self, queries: Any, threads: int) -> Questions:
        """Prepare these points as queries, or for None, the search's own."""

    @abstractmethod
    def restricted(self, new_ids: Array, copies: Copies) -> Self:
        """This search with each first copy renamed to ``new_ids[row]``, or left out where that is -1."""

    def each_batch(
        self, questions: Questions, consume: Callable[[Batch], Result], threads: int, k: int = 0, radius: float = np.inf
    ) -> list[Result]:
        """Give ``consume`` the k nearest points of each query, ties included, or those within the radius."""
        k = 0 if k >= self.n_points else k

        def answer(part: slice) -> list[Result]:
            return [consume(batch) for batch in questions.answer(part, k, radius)]

        # Chunks small enough for the cache, for even shares and for a prompt Ctrl-C, yet worth a call.
        scanned = self.n_points * questions.pair_cost
        largest, smallest = min(65536 // (k + 8), 1e10 // scanned), min(256, 2e6 // scanned)
        parts, start = [], 0
        while start < questions.count:
            share = (questions.count - start) / (2 * threads - 1)  # they shrink, so that all threads end together
            stop = start + 32 * ceil(max(min(largest, share), smallest, 1) / 32)
            parts.append(slice(start, start := min(stop, questions.count)))
        return [result for results in map_threads(answer, parts, threads) for result in results]
