"""One set of queries going through one sieve: shortlist, measure, rank."""

from collections.abc import Iterator

import numpy as np

from nearkin.runtime.arrays import Array, aligned
from nearkin.search.batches import Batch, ranked
from nearkin.search.collector import REACHED, new_collector
from nearkin.search.distance import BATCH, measure
from nearkin.search.margins import Margins
from nearkin.search.sieves import Arranged, Sieve
from nearkin.search.tiles import Group, Products
from nearkin.search.walk import Route, shortlist


class Sifting:
    def __init__(self, sieve: Sieve, margins: Margins, points: Array, queries: Array, arranged: Arranged) -> None:
        self._sieve, self._margins, self._points = sieve, margins, points
        self._queries, self._arranged = queries, arranged
        # Shared by the threads. Like the two counts, it bears on speed alone.
        self._caution = margins.caution
        self.rows_reached = self.rows_measured = 0

    def batches(self, part: slice, k: int, radius: float) -> Iterator[Batch]:
        """The answers to a slice of the queries. Buffers start small and grow when ties or a radius fill them."""
        sieve, margins, arranged = self._sieve, self._margins, self._arranged
        lanes, n_points, first = sieve.imaging.lanes, len(sieve.arranged.ids), part.start
        route, group = self._route(k, radius), self._group()
        everything = k == 0 and radius == np.inf
        expected = n_points if everything else 2 * k + 16
        capacity = 2 if everything else 2 * expected + 200
        room = min((part.stop - first) * expected, lanes * expected + (1 << 17))
        work = aligned((BATCH * (BATCH + 1),), np.float64)
        while first < part.stop:
            left, caution = part.stop - first, self._caution if k else 1.0
            collector = new_collector(lanes, sieve.imaging.dtype, k, capacity, margins.gain, caution)
            starts, rows, kths = (np.empty(left + 1, np.int64), np.empty(room + 2 * BATCH, np.int32), np.empty(left))
            asked = arranged.image, 0 if everything else arranged.imaged, first, part.stop
            done, log_full = shortlist(
                sieve.arranged.image, margins.terms, route, *asked, group, collector, starts, rows[:room], kths
            )
            if log_full:
                capacity *= 4
            elif done < min(8 * lanes, left) and room < max(1 << 20, 2 * n_points):
                room *= 4
            if not done:
                continue
            filled = int(starts[done])
            self.rows_reached += int(collector.state[REACHED])
            self.rows_measured += filled
            rows[filled : filled + 2 * BATCH] = 0
            batch = Batch(arranged.ids[first : first + done], starts[: done + 1], rows, np.empty(filled + 2 * BATCH))
            measure(sieve.formula, self._points, self._queries, *batch, work)
            ranked(batch, k, radius)
            if caution < 1 and not self._was_cautious_enough(batch, kths[:done], first, caution):
                self._caution = 1.0
                continue
            yield batch
            first += done

    def _was_cautious_enough(self, batch: Batch, kths: Array, first: int, caution: float) -> bool:
        """Whether each exact k-th distance is within the guess that the walk pruned by; then it missed nothing."""
        assert isinstance(self._arranged.image, Products)
        guesses = kths + caution * self._arranged.image.slacks[first : first + len(kths)]
        return bool((self._margins.in_image_units(batch.distances[batch.starts[1:] - 1]) <= guesses).all())

    def _route(self, k: int, radius: float) -> Route:
        sieve = self._sieve
        _, ids, imaged = sieve.arranged
        return Route(
            sieve.tree,
            ids[:imaged],
            ids[imaged:],
            np.empty(sieve.depth + 2 * sieve.imaging.lanes + 2, np.int32),
            np.zeros(len(sieve.tree.nodes), np.bool_),
            max(sieve.imaging.splitting.leaf_size, 2 * k),
            self._margins.in_image_units(radius),
        )

    def _group(self) -> Group:
        image, imaging = self._sieve.arranged.image, self._sieve.imaging

        def by_lane(rows: Array) -> Array:
            return aligned((rows.shape[1], imaging.lanes), rows.dtype)

        leading = by_lane(image.leading)
        if isinstance(image, Products):
            return Group(leading, by_lane(image.codes), by_lane(image.sketch), aligned((3, imaging.lanes), np.float32))
        return Group(leading, leading, leading, leading)
