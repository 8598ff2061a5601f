"""One set of queries going through one sieve."""

import numpy as np

from nearkin.runtime.arrays import Array, aligned
from nearkin.search.batches import Batch
from nearkin.search.collector import REACHED, Collector, new_collector
from nearkin.search.distance import measure_lists
from nearkin.search.margins import Margins
from nearkin.search.shortlists import Refinement, Shortlists
from nearkin.search.sieves import Arranged, Sieve
from nearkin.search.tiles import Group, Products
from nearkin.search.walk import Route, shortlist


class Sifting(Refinement):
    def __init__(self, sieve: Sieve, margins: Margins, points: Array, queries: Array, arranged: Arranged) -> None:
        self.sieve, self._margins, self.points = sieve, margins, points
        self.queries, self.arranged = queries, arranged
        self._asking, self._lanes, self._n_points = arranged.ids, sieve.imaging.lanes, len(sieve.arranged.ids)
        # Shared by the threads. Like the two counts, it bears on speed alone.
        self._caution = margins.caution
        self.rows_reached = self.rows_measured = 0

    @property
    def pair_cost(self) -> float:
        return self.queries.shape[1] / 16

    def among(self, positions: Array) -> "Sifting":
        """Of these queries only, which have images."""
        image, ids, _ = self.arranged
        arranged = Arranged(type(image)(*(part[positions] for part in image)), ids[positions], len(positions))
        return Sifting(self.sieve, self._margins, self.points, self.queries, arranged)

    def _collector(self, k: int, capacity: int) -> Collector:
        caution = self._caution if k else 1.0
        return new_collector(self._lanes, self.sieve.imaging.dtype, k, capacity, self._margins.gain, caution)

    def _shortlist(
        self, part: slice, k: int, radius: float, collector: Collector, into: Shortlists
    ) -> tuple[int, bool]:
        imaged = 0 if k == 0 and radius == np.inf else self.arranged.imaged
        sieve = self.sieve.arranged.image, self._margins.terms, self._route(k, radius)
        return shortlist(*sieve, self.arranged.image, imaged, part.start, part.stop, self._group(), collector, into)

    def _measure(self, batch: Batch) -> None:
        self.rows_measured += int(batch.starts[-1])
        measure_lists(self.sieve.formula, self.points, self.queries, *batch)

    def _stands(self, batch: Batch, first: int, collector: Collector, lists: Shortlists) -> bool:
        """Whether each exact k-th distance is within the guess that the walk pruned by; then it missed nothing."""
        self.rows_reached += int(collector.state[REACHED])
        if collector.caution == 1:
            return True
        assert isinstance(self.arranged.image, Products)
        count = len(batch.asking)
        guesses = lists.kths[:count] + collector.caution * self.arranged.image.slacks[first : first + count]
        if (self._margins.in_image_units(batch.distances[batch.starts[1:] - 1]) <= guesses).all():
            return True
        self._caution = 1.0
        return False

    def _route(self, k: int, radius: float) -> Route:
        sieve = self.sieve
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
        image, imaging = self.sieve.arranged.image, self.sieve.imaging

        def by_lane(rows: Array) -> Array:
            return aligned((rows.shape[1], imaging.lanes), rows.dtype)

        leading = by_lane(image.leading)
        if isinstance(image, Products):
            return Group(leading, by_lane(image.codes), by_lane(image.sketch), aligned((3, imaging.lanes), np.float32))
        return Group(leading, leading, leading, leading)
