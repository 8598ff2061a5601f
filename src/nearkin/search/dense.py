"""The search over dense rows, and its choice of sieve."""

import copy
from collections.abc import Callable
from typing import Self

import numpy as np

from nearkin.runtime import lanes
from nearkin.runtime.arrays import Array, evenly_spaced, frozen
from nearkin.runtime.threads import over_rows
from nearkin.search.batches import Questions, Search
from nearkin.search.copies import Copies, find_copies
from nearkin.search.margins import find_margins
from nearkin.search.metrics import Metric
from nearkin.search.sieves import Kind, Sieve, build_sieve
from nearkin.search.sifting import Sifting

_PLANNED_FROM = 512  # on fewer points, choosing costs more than it saves
_DIFFERENCES = [Kind.FLOAT_DIFFERENCES, Kind.DOUBLE_DIFFERENCES]


class DenseSearch(Search):
    def __init__(self, metric: Metric, points: Array, threads: int) -> None:
        """Search ``points``, which must not change afterwards."""
        self._metric, self._points = metric, frozen(points)
        self.copies = find_copies(points, threads)
        self.n_points = len(self.copies.firsts())
        self._gaps, self._magnitude = self._gaps_in(points), _magnitude(points, threads)
        self._sieve = self._choose_sieve(self._kinds(), self.copies.firsts, threads)
        self._margins = find_margins(self._sieve, metric, self._gaps)
        self._sieve_for_gaps: Sieve | None = None

    def _gaps_in(self, points: Array) -> Array:
        if self._metric.ranges is None:
            return np.zeros(points.shape[1], np.bool_)
        return np.asarray(np.isnan(points).any(axis=0))

    def _kinds(self) -> list[Kind]:
        """The sieves that could serve, fastest first."""
        width, metric = self._points.shape[1], self._metric
        if width > 1 << 18:  # float32 sums this long have no useful error bound
            return [Kind.DOUBLE_DIFFERENCES]
        if self.n_points < _PLANNED_FROM:
            return [Kind.FLOAT_DIFFERENCES]
        euclidean = metric.power == 2 and not (metric.is_category.any() or self._gaps.any())
        if not euclidean or not 7 <= width <= 1 << 15 or (width < 16 and self._spanned_dimensions() < 6):
            return _DIFFERENCES
        return [Kind.INTEGER_PRODUCTS] * bool(lanes.PACKED) + [Kind.FLOAT_PRODUCTS, *_DIFFERENCES]

    def _spanned_dimensions(self) -> float:
        """How many equally strong directions would spread a sample as widely (the participation ratio)."""
        sample = self._points[evenly_spaced(len(self._points), 256)].astype(np.float64)
        sample /= self._magnitude if self._metric.ranges is None else self._metric.formula().units
        sample -= sample.mean(axis=0)
        scatter = np.einsum("ij,ik->jk", sample, sample)
        return float(np.trace(scatter) ** 2 / max(np.square(scatter).sum(), 1e-300))

    def _choose_sieve(self, kinds: list[Kind], ids: Callable[[], Array], threads: int) -> Sieve:
        """The first kind that is fine enough for these points. All are exact; one too coarse is only slow."""
        sieve = build_sieve(kinds[0], self._metric, self._points, ids(), self._magnitude, threads)
        if len(kinds) == 1 or self._is_fine_enough(sieve):
            return sieve
        del sieve
        return self._choose_sieve(kinds[1:], ids, threads)

    def _is_fine_enough(self, sieve: Sieve) -> bool:
        """Whether, on a sample, the points measured in vain cost less than the slower tiles of a finer sieve."""
        imaged = sieve.arranged.imaged
        positions = evenly_spaced(imaged, sieve.imaging.lanes)
        count, width = len(positions), self._points.shape[1]
        margins = find_margins(sieve, self._metric, self._gaps)
        sifting = Sifting(sieve, margins, self._points, self._points, sieve.arranged).among(positions)
        needed = sum(int(batch.starts[-1]) for batch in sifting.batches(slice(0, count), 8, np.inf))
        # In processor cycles. A group of queries screens about four times the rows that one of them reaches.
        wasted = (sifting.rows_measured - needed - 12 * count) * (80 + width)
        return wasted <= min(4 * sifting.rows_reached, count * imaged) * width / 40

    def ask(self, queries: Array | None, threads: int) -> Questions:
        sifting, copies = self.sifting(queries, threads)
        return Questions(copies, len(sifting.arranged.ids), sifting.batches, sifting.pair_cost)

    def sifting(self, queries: Array | None, threads: int) -> tuple[Sifting, Copies]:
        sieve, margins = self._sieve, self._margins
        if queries is None:
            queries, copies, arranged = self._points, self.copies, sieve.arranged
        else:
            queries, gaps = frozen(queries), self._gaps_in(queries)
            if (gaps > self._gaps).any():
                if sieve.imaging.coding:  # products know no gaps
                    sieve = self._sieve_for_gaps or self._choose_sieve(_DIFFERENCES, sieve.arranged.ids.copy, threads)
                    self._sieve_for_gaps = sieve
                margins = find_margins(sieve, self._metric, gaps | self._gaps)
            copies = find_copies(queries, threads)
            arranged = sieve.imaging.arrange_queries(queries, copies.firsts(), threads)
        return Sifting(sieve, margins, self._points, queries, arranged), copies

    def restricted(self, new_ids: Array, copies: Copies) -> Self:
        search = copy.copy(self)
        search.copies, search._sieve, search._sieve_for_gaps = copies, self._sieve.without(new_ids), None
        search.n_points = len(search._sieve.arranged.ids)
        return search


def _magnitude(points: Array, threads: int) -> float:
    flat = points.reshape(-1)
    peaks = over_rows(lambda part: max(np.fmax.reduce(flat[part]), -np.fmin.reduce(flat[part])), len(flat), 1, threads)
    return float(np.fmax.reduce([0, *peaks]))
