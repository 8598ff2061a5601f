"""Filter, then refine: candidates from a collector are measured exactly and ranked."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nearkin.runtime.arrays import Array
from nearkin.runtime.kernels import inlined
from nearkin.search.batches import Batch, ranked
from nearkin.search.collector import KTH, Collector, prune_log
from nearkin.search.distance import BATCH


class Shortlists(NamedTuple):
    """Query i has the candidates from ``starts[i]`` to ``starts[i + 1]``, and ``kths[i]`` bounds its k-th distance."""

    starts: Array
    rows: Array
    kths: Array


@inlined
def hand_over(
    collector: Collector, count: int, screened: int, ids: Array, strays: Array, into: Shortlists, done: int
) -> int:
    """Append the logs of ``count`` lanes to the ``done`` lists, as far as they fit. Returns how many there are now.

    Lanes from ``screened`` on get all of ``ids``, and every lane gets the ``strays``.
    """
    for lane in range(count):
        filled, found = into.starts[done], prune_log(collector, lane) if lane < screened else len(ids)
        if filled + found + len(strays) > len(into.rows):
            break
        rows, positions = into.rows[filled:], collector.log_positions[lane]
        for entry in range(np.uint64(found)):
            rows[entry] = ids[np.uint64(positions[entry]) if lane < screened else entry]
        for entry in range(len(strays)):
            rows[found + entry] = strays[entry]
        into.kths[done] = collector.bounds[KTH, lane] if lane < screened else np.inf
        done += 1
        into.starts[done] = filled + found + len(strays)
    return done


class Refinement(ABC):
    """One set of queries on its way through a filter."""

    _asking: Array  # the queries' rows, in the order in which they are answered
    _lanes: int
    _n_points: int

    @abstractmethod
    def _collector(self, k: int, capacity: int) -> Collector: ...

    @abstractmethod
    def _shortlist(
        self, part: slice, k: int, radius: float, collector: Collector, into: Shortlists
    ) -> tuple[int, bool]:
        """List candidates until ``into`` or a log is full. Returns how many queries are done, and if it was a log."""

    @abstractmethod
    def _measure(self, batch: Batch) -> None: ...

    def _stands(self, batch: Batch, first: int, collector: Collector, lists: Shortlists) -> bool:
        """A last look at a ranked batch, which is searched again if this says no."""
        return True

    def batches(self, part: slice, k: int, radius: float) -> Iterator[Batch]:
        """The answers to a slice of the queries. Buffers start small and grow when ties or a radius fill them."""
        first, everything = part.start, k == 0 and radius == np.inf
        expected = self._n_points if everything else 2 * k + 16
        capacity = 2 if everything else 2 * expected + 200
        room = min((part.stop - first) * expected, self._lanes * expected + (1 << 17))
        while first < part.stop:
            left, collector, rows = (
                part.stop - first,
                self._collector(k, capacity),
                np.empty(room + 2 * BATCH, np.int32),
            )
            lists = Shortlists(np.zeros(left + 1, np.int64), rows[:room], np.empty(left))
            done, log_full = self._shortlist(slice(first, part.stop), k, radius, collector, lists)
            if log_full:
                capacity *= 4
            elif done < min(8 * self._lanes, left) and room < max(1 << 20, 2 * self._n_points):
                room *= 4
            if not done:
                continue
            filled = int(lists.starts[done])
            rows[filled : filled + 2 * BATCH] = 0
            batch = Batch(
                self._asking[first : first + done], lists.starts[: done + 1], rows, np.empty(filled + 2 * BATCH)
            )
            self._measure(batch)
            if self._stands(ranked(batch, k, radius), first, collector, lists):
                yield batch
                first += done
