"""The search for distances that allow no shortcut: a table of them is made, a few queries at a time."""

import copy
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np

from nearkin.columns.sources import is_sparse
from nearkin.runtime.arrays import Array
from nearkin.runtime.threads import chunks
from nearkin.search.batches import Batch, Questions, Result, Search, ranked
from nearkin.search.copies import Copies

_CELLS = 1 << 19  # of one table


class ScanSearch(Search):
    def __init__(
        self,
        points: Any,
        table: Callable[[Any, Array], Any],
        copies: Callable[[Any], Copies],
        pair_cost: float,
        serial: bool = False,
        are_given: bool = False,
    ) -> None:
        """``table(queries, rows)`` measures from some queries to these rows; if they ``are_given``, maybe sparsely."""
        self._points, self._table, self._find_copies, self._pair_cost, self._serial = (
            points,
            table,
            copies,
            pair_cost,
            serial,
        )
        self._are_given, self.copies = are_given, copies(points)
        self._ids = self.copies.firsts()
        self.n_points = len(self._ids)

    def ask(self, queries: Any, threads: int) -> Questions:
        copies = self.copies if queries is None else self._find_copies(queries)
        asking, source = (self._ids, self._points) if queries is None else (copies.firsts(), queries)

        # Stored distances take no more room when all are looked up, and each lookup passes over all columns.
        stored = self._table(source[asking], self._ids) if self._are_given and is_sparse(source) else None
        step = _CELLS if is_sparse(stored) else max(_CELLS // self.n_points, 1)

        def answer(part: slice, k: int, radius: float) -> Iterator[Batch]:
            for piece in chunks(part.stop - part.start, step):
                asked = asking[part][piece]
                table = self._table(source[asked], self._ids) if stored is None else stored[part][piece]
                lists = _near(table, k, radius) if isinstance(table, np.ndarray) else _stored(table, k, radius)
                yield ranked(Batch(asked, lists[0], self._ids[lists[1]], lists[2]), k, radius)

        return Questions(copies, len(asking), answer, self._pair_cost if stored is None else 1000 / self.n_points)

    def each_batch(
        self, questions: Questions, consume: Callable[[Batch], Result], threads: int, k: int = 0, radius: float = np.inf
    ) -> list[Result]:
        return super().each_batch(questions, consume, 1 if self._serial else threads, k, radius)

    def restricted(self, new_ids: Array, copies: Copies) -> Self:
        search, renamed = copy.copy(self), new_ids[self._ids]
        search.copies, search._ids = copies, np.sort(renamed[renamed >= 0])
        search.n_points = len(search._ids)
        return search


def _near(table: Array, k: int, radius: float) -> tuple[Array, Array, Array]:
    """Starts, columns and distances of the cells within each row's k-th smallest, or within the radius."""
    reach = np.partition(table, k - 1, axis=1)[:, k - 1 : k] if k else radius
    cells = np.flatnonzero(table <= reach)
    starts = np.searchsorted(cells, np.arange(len(table) + 1) * table.shape[1])
    return starts, cells % table.shape[1], table.ravel()[cells].astype(np.float64)


def _stored(graph: Any, k: int, radius: float) -> tuple[Array, Array, Array]:
    needed, fewest = k or graph.shape[1] * (radius == np.inf), int(np.diff(graph.indptr).min())
    if fewest < needed:
        raise ValueError(
            f"The sparse distances store only {fewest} usable neighbours for some row, and {needed} are needed: "
            "store more, or pass a dense matrix."
        )
    return graph.indptr.astype(np.int64), graph.indices, graph.data.copy()
