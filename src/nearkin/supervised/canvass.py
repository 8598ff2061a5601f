"""Finding enough neighbours for a vote, for new rows and for each training row left out."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from nearkin.runtime.arrays import Array, take_lists
from nearkin.search.batches import Batch
from nearkin.search.copies import Copies
from nearkin.search.index import NeighborIndex
from nearkin.supervised.ballots import Absences

Result = TypeVar("Result")


def _lists(batch: Batch, chosen: Array) -> Batch:
    starts, entries = take_lists(batch.starts[chosen], batch.starts[chosen + 1])
    return Batch(batch.asking[chosen], starts, batch.rows[entries], batch.distances[entries])


def canvass(
    index: NeighborIndex,
    queries: Any,
    places: float,
    light_masses: Array | None,
    consume: Callable[[Batch], Result],
    threads: int,
) -> tuple[list[Result], Copies]:
    """Give ``consume`` each distinct query with neighbours enough for the places. Also returns the queries' copies.

    ``light_masses`` are the points' masses, needed only if some are below 1: a list of k points may then fall short.
    """
    search = index.search
    questions = search.ask(queries, threads)
    k = int(min(np.ceil(places), search.n_points))
    if light_masses is None:
        return search.each_batch(questions, consume, threads, k), questions.copies

    def consume_full(batch: Batch) -> tuple[list[Result], Array]:
        held = np.add.reduceat(light_masses[batch.rows[: batch.starts[-1]]], batch.starts[:-1])
        full = (held >= places) | (k >= search.n_points)
        batch = batch._replace(asking=numbers[batch.asking])
        return [consume(_lists(batch, np.flatnonzero(full)))] if full.any() else [], batch.asking[~full]

    results, copies = [], questions.copies
    numbers = np.arange(copies.n_rows, dtype=np.int32)
    while True:
        answers = search.each_batch(questions, consume_full, threads, k)
        results += [result for done, _ in answers for result in done]
        numbers = np.concatenate([numbers[:0], *(short for _, short in answers)])
        if not len(numbers):
            return results, copies
        questions, k = search.ask((index.points if queries is None else queries)[numbers], threads), 4 * k


def with_absences(batch: Batch, absences: Absences, n_rows: int) -> Batch:
    """Turn the lists of training points into one list for each case, in which the point is one row short.

    The result's ``asking`` holds case numbers.
    """
    first, last = np.searchsorted(absences.points, (batch.asking, batch.asking + 1))
    cases = take_lists(first, last)[1].astype(np.int32)
    batch = _lists(batch, np.repeat(np.arange(len(first)), last - first))
    lengths = np.diff(batch.starts)
    own = batch.rows == np.repeat(batch.asking, lengths)
    batch.rows[own] = np.repeat(n_rows + cases, lengths)[own]
    return batch._replace(asking=cases)
