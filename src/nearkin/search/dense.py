"""The search over dense rows: choose a sieve, shortlist with it, and measure the shortlist."""

import copy
from collections.abc import Callable, Iterator
from functools import partial
from typing import Self

import numpy as np

from nearkin.runtime import lanes
from nearkin.runtime.arrays import Array, aligned, evenly_spaced, frozen
from nearkin.runtime.threads import over_rows
from nearkin.search import sieves
from nearkin.search.batches import Batch, Questions, Search, ranked
from nearkin.search.collector import new_collector
from nearkin.search.copies import Copies, find_copies
from nearkin.search.distance import BATCH, measure
from nearkin.search.metrics import Metric
from nearkin.search.sieves import Arranged, Sieve, build_sieve, image_radius, terms_and_gain
from nearkin.search.tiles import Group, Products, Terms
from nearkin.search.walk import Route, shortlist

_PRODUCTS_FROM_WIDTH = 12
_PLANNED_FROM = 512  # on fewer points, choosing costs more than it saves
_PROBE_K = 8


class DenseSearch(Search):
    def __init__(self, metric: Metric, points: Array, threads: int, kind: int | None = None) -> None:
        """Search ``points``, which must not change afterwards. ``kind`` overrides the choice of sieve."""
        self.metric, self.points, self.formula = metric, frozen(points), metric.formula()
        self.copies = find_copies(points, threads)
        self._gaps = self._gaps_in(points)
        flat = points.reshape(-1)
        peaks = over_rows(lambda part: max(np.fmax.reduce(flat[part]), -np.fmin.reduce(flat[part])), len(flat), 1, threads)
        self._magnitude = float(np.nan_to_num(np.fmax.reduce(peaks)))
        self._for_gaps: Sieve | None = None
        self.n_points = len(self.copies.firsts())
        self._sieve = self._choose_sieve(self._kinds() if kind is None else [kind], threads, self.copies.firsts)
        self._margins = terms_and_gain(self._sieve.imaging, metric, self.formula, self._gaps)

    def _gaps_in(self, points: Array) -> Array:
        if self.metric.ranges is None:
            return np.zeros(points.shape[1], np.bool_)
        return np.asarray(np.isnan(points).any(axis=0))

    def _kinds(self) -> list[int]:
        """The sieves that could serve, fastest first."""
        width, metric = self.points.shape[1], self.metric
        if width > 1 << 18:  # float32 sums this long have no useful error bound
            return [sieves.DOUBLE_DIFFERENCES]
        if self.n_points < _PLANNED_FROM:
            return [sieves.FLOAT_DIFFERENCES]
        kinds = [sieves.FLOAT_DIFFERENCES, sieves.DOUBLE_DIFFERENCES]
        euclidean = metric.power == 2 and not (metric.is_category.any() or self._gaps.any())
        if euclidean and _PRODUCTS_FROM_WIDTH <= width <= 1 << 15:
            kinds = [sieves.BYTE_PRODUCTS] * lanes.BYTE_PRODUCTS + [sieves.FLOAT_PRODUCTS, *kinds]
        return kinds

    def _choose_sieve(self, kinds: list[int], threads: int, new_ids: Callable[[], Array]) -> Sieve:
        """The first kind that is fine enough for these points. All are exact; a coarse one is only slow."""
        for kind in kinds:
            sieve = build_sieve(kind, self.metric, self.formula, self.points, new_ids(), self._magnitude, threads)
            tolerated = 16 + self.n_points * {sieves.BYTE_PRODUCTS: 1 / 200, sieves.FLOAT_PRODUCTS: 1 / 2000}.get(kind, 0)
            if kind == kinds[-1] or self._needless_candidates(sieve) <= tolerated:
                return sieve
            del sieve
        raise AssertionError

    def _needless_candidates(self, sieve: Sieve) -> float:
        """How many points a query has to measure in vain, on a sample."""
        image, ids, imaged = sieve.arranged
        positions = evenly_spaced(imaged, sieve.imaging.lanes)
        probes = Arranged(type(image)(*(part[positions] for part in image)), ids[positions], len(positions))
        margins = terms_and_gain(sieve.imaging, self.metric, self.formula, self._gaps)
        needless = 0
        for batch in self._candidates(sieve, margins, self.points, probes, slice(0, len(positions)), _PROBE_K, np.inf):
            needless += int(batch.starts[-1])
            needless -= int(ranked(batch, _PROBE_K, np.inf).starts[-1])
        return needless / max(len(positions), 1)

    def ask(self, queries: Array | None, threads: int) -> Questions:
        sieve, margins = self._sieve, self._margins
        if queries is None:
            queries, copies, arranged = self.points, self.copies, sieve.arranged
        else:
            queries, gaps = frozen(queries), self._gaps_in(queries)
            if (gaps > self._gaps).any():
                if sieve.imaging.coding:  # products know no gaps
                    kinds = [sieves.FLOAT_DIFFERENCES, sieves.DOUBLE_DIFFERENCES]
                    sieve = self._for_gaps = self._for_gaps or self._choose_sieve(kinds, threads, sieve.arranged.ids.copy)
                margins = terms_and_gain(sieve.imaging, self.metric, self.formula, gaps | self._gaps)
            copies = find_copies(queries, threads)
            arranged = sieve.imaging.arrange(queries, copies.firsts(), sieves.LEAF.get("q",2) * sieve.imaging.lanes, threads)[0]
        candidates = partial(self._candidates, sieve, margins, queries, arranged)
        return Questions(copies, len(arranged.ids), candidates, queries.shape[1] / 16)

    def restricted(self, new_ids: Array, copies: Copies) -> Self:
        search = copy.copy(self)
        search.copies, search._sieve, search._for_gaps = copies, self._sieve.without(new_ids), None
        search.n_points = len(search._sieve.arranged.ids)
        return search

    def _candidates(
        self,
        sieve: Sieve,
        margins: tuple[Terms, float],
        queries: Array,
        arranged: Arranged,
        part: slice,
        k: int,
        radius: float,
    ) -> Iterator[Batch]:
        imaging, (image, ids, imaged), (terms, gain) = sieve.imaging, sieve.arranged, margins
        n_lanes, first = imaging.lanes, part.start
        route = Route(
            sieve.tree,
            ids[:imaged],
            ids[imaged:],
            np.empty(sieve.depth + 2 * n_lanes + 2, np.int32),
            np.zeros(len(sieve.tree.nodes), np.bool_),
            max(sieve.leaf_size, 2 * k),
            image_radius(imaging, self.metric, self.formula, radius),
        )
        parts = (image.codes, image.sketch) if isinstance(image, Products) else (image.leading[:, :0],) * 2
        by_lane = (aligned((rows.shape[1], n_lanes), rows.dtype) for rows in (image.leading, *parts))
        group = Group(*by_lane, aligned((3, n_lanes), imaging.dtype))  # type: ignore[call-arg]
        everything = k == 0 and radius == np.inf
        expected = self.n_points if everything else 2 * k + 16
        capacity, room = 2 * expected + 200, min((part.stop - first) * expected, n_lanes * expected + (1 << 17))
        work = aligned((BATCH * (BATCH + 1) + queries.shape[1],), np.float64)
        while first < part.stop:
            collector = new_collector(n_lanes, imaging.dtype, k, 2 if everything else capacity, gain)
            starts, rows = np.empty(part.stop - first + 1, np.int64), np.empty(room + BATCH, np.int32)
            usable = 0 if everything else arranged.imaged
            done, log_full = shortlist(
                image, terms, route, arranged.image, usable, first, part.stop, group, collector, starts, rows[:room]
            )
            if log_full:
                capacity *= 4
            elif done < min(8 * n_lanes, part.stop - first) and room < max(1 << 20, 2 * self.n_points):
                room *= 4
            if done:
                filled = int(starts[done])
                rows[filled : filled + BATCH] = 0
                batch = Batch(arranged.ids[first : first + done], starts[: done + 1], rows, np.empty(filled + BATCH))
                measure(self.formula, self.points, queries, *batch, work)
                yield batch
                first += done
