"""Neighbour lists by row: batches of distinct points, spread over their copies."""

from typing import Any

import numpy as np

from nearkin.runtime.arrays import Array
from nearkin.runtime.threads import map_threads
from nearkin.search.batches import Batch, Questions, Search
from nearkin.search.ranking import write_lists


def nearest_rows(search: Search, queries: Any, k: int, threads: int) -> tuple[Array, Array]:
    """Distances and rows, k to a query. For ``queries=None``, each row against the others."""
    questions, own = search.ask(queries, threads), queries is None
    distances, rows = np.empty((questions.copies.n_rows, k)), np.empty((questions.copies.n_rows, k), np.intp)
    places = np.array([k], np.int64)

    def write(batch: Batch) -> None:
        _write(batch, search, questions, own, places, distances.reshape(-1), rows.reshape(-1), k)

    search.each_batch(questions, write, threads, k=k + own)
    return distances, rows


def without_self(distances: Array, rows: Array, asked: Array) -> tuple[Array, Array]:
    """Lists one shorter: less the asked row or, if it isn't there, less the last."""
    passed = np.logical_or.accumulate(rows[:, :-1] == asked[:, None], axis=1)
    return np.where(passed, distances[:, 1:], distances[:, :-1]), np.where(passed, rows[:, 1:], rows[:, :-1])


def rows_within(search: Search, queries: Any, radius: float, threads: int) -> tuple[Array, Array, Array]:
    """Distances and rows within the radius, list after list, and where each query's list starts."""
    questions, own = search.ask(queries, threads), queries is None
    n_copies = np.bincount(search.copies.first_of_each())
    lengths = np.zeros(questions.copies.n_rows, np.int64)

    def keep(batch: Batch) -> Batch:
        rows, distances = batch.rows[: batch.starts[-1]].copy(), batch.distances[: batch.starts[-1]].copy()
        lengths[batch.asking] = np.diff(np.append(0, np.cumsum(n_copies[rows]))[batch.starts])
        if own:  # under HEOM and cosine a row can lie outside its own radius
            asked = np.repeat(batch.asking, np.diff(batch.starts))
            lengths[asked[asked == rows]] -= 1
        return batch._replace(rows=rows, distances=distances)

    batches = search.each_batch(questions, keep, threads, radius=radius)
    starts = np.append(0, np.cumsum(lengths[questions.copies.first_of_each()]))
    distances, rows = np.empty(starts[-1]), np.empty(starts[-1], np.intp)
    longest = int(lengths.max(initial=0))
    map_threads(lambda batch: _write(batch, search, questions, own, starts, distances, rows, longest), batches, threads)
    return distances, rows, starts


def _write(
    batch: Batch,
    search: Search,
    questions: Questions,
    own: bool,
    places: Array,
    distances: Array,
    rows: Array,
    longest: int,
) -> None:
    spare = np.empty(longest + 1), np.empty(longest + 1, np.int32)
    write_lists(*batch, search.copies.following, questions.copies.following, own, places, distances, rows, *spare)
