"""The search over sparse rows. They are never made dense."""

import copy
from itertools import pairwise
from typing import Any, Self

import numpy as np

from nearkin.columns.matrices import row_sums, used_columns, within_columns
from nearkin.runtime.arrays import Array, aligned, frozen
from nearkin.search import distance, postings
from nearkin.search.batches import Batch, Questions, Search
from nearkin.search.collector import TILE_ROWS, Collector, new_collector
from nearkin.search.copies import Copies, copies_by_key
from nearkin.search.postings import BLOCK, LANES, Compressed, Merged, Sizes
from nearkin.search.shortlists import Refinement, Shortlists

FINISHES = {"euclidean": distance.ROOT, "manhattan": distance.SUM, "cosine": distance.ANGLE}


def compressed(matrix: Any) -> Compressed:
    parts = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data
    return Compressed(*map(frozen, parts))


def _copies(rows: Any) -> Copies:
    entries = np.empty(rows.nnz, [("place", np.int32), ("value", np.float64)])
    entries["place"], entries["value"] = rows.indices, rows.data
    packed = entries.tobytes()
    return copies_by_key(packed[start:stop] for start, stop in pairwise((rows.indptr * np.int64(12)).tolist()))


class SparseSearch(Search):
    def __init__(self, name: str, points: Any) -> None:
        """Search the rows of a canonical float64 CSR array."""
        self._finish, self._points = FINISHES[name], points
        self._columns = used_columns(points)[0]  # only these get postings, however wide the rows are
        self.copies = _copies(points)
        self._post(self.copies.firsts())

    def _post(self, ids: Array) -> None:
        images, self._sizes = self._images(self._points[ids])
        self._ids, self.n_points, self._postings = ids, len(ids), compressed(images.tocsc())

    def _images(self, rows: Any) -> tuple[Any, Sizes]:
        """The rows within the posted columns, at unit length for cosine, and their sizes less rounding."""
        values, lengths = rows.data, np.diff(rows.indptr)
        sizes = row_sums(rows, np.abs(values) if self._finish == distance.SUM else values * values)
        if self._finish == distance.ANGLE:
            values, sizes = values / np.repeat(np.sqrt(sizes), lengths), np.ones(len(sizes))
        # A sum over both rows' entries, here or in the exact distance, errs by a rounding for each entry.
        errors = sizes * (lengths + 8) * 2.0**-49
        return within_columns(rows, values, self._columns), Sizes(sizes - errors, 2 * errors)

    def ask(self, queries: Any, threads: int) -> Questions:
        copies = self.copies if queries is None else _copies(queries)
        asking = self._ids if queries is None else copies.firsts()
        overlapping = _Overlapping(self, self._points if queries is None else queries, asking)
        return Questions(copies, len(asking), overlapping.batches, 1 + self._points.nnz / self._points.shape[0] / 16)

    def restricted(self, new_ids: Array, copies: Copies) -> Self:
        search, renamed = copy.copy(self), new_ids[self._ids]
        search.copies = copies
        search._post(np.sort(renamed[renamed >= 0]))
        return search


class _Overlapping(Refinement):
    def __init__(self, search: SparseSearch, queries: Any, asking: Array) -> None:
        self._search, self._asking, self._lanes, self._n_points = search, asking, LANES, search.n_points
        images, self._sizes = search._images(queries[asking])
        self._images, self._exact = compressed(images), (compressed(search._points), compressed(queries))
        longest = max(int(np.diff(rows.starts).max(initial=0)) for rows in self._exact)
        self._gain = 1 + (longest + 8) * 2.0**-48

    def _collector(self, k: int, capacity: int) -> Collector:
        return new_collector(LANES, np.float64, k, capacity, self._gain, 1.0)

    def _shortlist(
        self, part: slice, k: int, radius: float, collector: Collector, into: Shortlists
    ) -> tuple[int, bool]:
        search, starts = self._search, self._images.starts[part.start : part.stop + 1]
        room = LANES * int(np.diff(starts).max()) + 1
        sums = aligned(((BLOCK + TILE_ROWS) * LANES,), np.float64)
        sums[:] = 0
        merged = Merged(
            np.empty(room, np.int64),
            aligned((room, LANES), np.float64),
            np.empty(room, np.int64),
            np.empty(LANES, np.int64),
            sums,
        )
        reach = {distance.ROOT: radius * radius, distance.SUM: radius, distance.ANGLE: 2 * radius}[search._finish]
        asked = self._images._replace(starts=starts), Sizes(*(array[part] for array in self._sizes))
        posted = search._postings, search._sizes, search._ids
        return postings.shortlist(
            *posted, *asked, search._finish == distance.SUM, reach, k == 0 and radius == np.inf, merged, collector, into
        )

    def _measure(self, batch: Batch) -> None:
        postings.measure(self._search._finish, *self._exact, *batch)
