"""Measured candidates in (distance, row) order, and from there to lists of rows with their copies."""

import numpy as np

from nearkin.runtime.arrays import Array
from nearkin.runtime.kernels import inlined, kernel
from nearkin.runtime.lanes import bits, count_bits
from nearkin.runtime.transfers import load, prefetch, store, zeros

COUNTED_UP_TO = 256  # to here, counting ranks with vectors beats sorting with branches


@inlined
def _sift(distances: Array, rows: Array, place: int, size: int) -> None:
    distance, row = distances[place], rows[place]
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += child + 1 < size and (distances[child], rows[child]) < (distances[child + 1], rows[child + 1])
        if (distances[child], rows[child]) < (distance, row):
            break
        distances[place], rows[place] = distances[child], rows[child]
        place = child
    distances[place], rows[place] = distance, row


@inlined
def _heap_sort(distances: Array, rows: Array) -> None:
    size = len(rows)
    for step in range(size + size // 2 - 1, 0, -1):  # first build the heap, then take it apart
        if step < size:
            distances[0], distances[step] = distances[step], distances[0]
            rows[0], rows[step] = rows[step], rows[0]
        _sift(distances, rows, max(step - size, 0), min(step, size))


@inlined
def _count_sort(distances: Array, rows: Array, work: Array) -> None:
    size, like = len(rows), zeros(work, 16, 1)
    keys, numbers = work[0], work[1]
    store(keys, size & -16, like + np.nan)
    for entry in range(np.uint64(size)):
        keys[entry], numbers[entry] = distances[entry], rows[entry]
    for entry in range(np.uint64(size)):
        distance, row, place = keys[entry], numbers[entry], 0
        for first in range(0, size, 16):
            others = load(keys, first, like)
            tied_before = bits(others <= distance) & bits(load(numbers, first, like) < row)
            place += count_bits(bits(others < distance) | tied_before)
        distances[np.uint64(place)], rows[np.uint64(place)] = distance, np.int32(row)


@inlined
def _thin(distances: Array, rows: Array, k: int) -> int:
    """Cheaply drop most of a long list: k pieces have k minima, so the largest of them bounds the k-th."""
    size, reach, kept = len(rows), 0.0, np.uint64(0)
    for piece in range(k):
        nearest = np.inf
        for entry in range(np.uint64(piece), np.uint64(size), np.uint64(k)):
            nearest = min(nearest, distances[entry])
        reach = max(reach, nearest)
    for entry in range(np.uint64(size)):
        distance = distances[entry]
        distances[kept], rows[kept] = distance, rows[entry]
        kept += np.uint64(distance <= reach)
    return int(np.int64(kept))


@kernel
def rank(starts: Array, rows: Array, distances: Array, k: int, radius: float, work: Array) -> None:
    """Sort each list, and shrink it in place to what lies within the radius and the k-th distance."""
    start, kept = 0, np.uint64(0)
    for number in range(1, len(starts)):
        end = stop = starts[number]
        if 0 < k < (stop - start) // 8:
            stop = start + _thin(distances[start:stop], rows[start:stop], k)
        if stop - start <= COUNTED_UP_TO:
            _count_sort(distances[start:stop], rows[start:stop], work)
        else:
            _heap_sort(distances[start:stop], rows[start:stop])
        reach = distances[start + k - 1] if 0 < k <= stop - start else radius
        for entry in range(np.uint64(start), np.uint64(stop)):
            distance = distances[entry]
            distances[kept], rows[kept] = distance, rows[entry]
            kept += np.uint64(distance <= reach)
        start, starts[number] = end, kept


@inlined
def _expand(distances: Array, firsts: Array, following: Array, out_distances: Array, out_rows: Array) -> None:
    """Fill the output with the nearest rows, copies included. ``firsts`` is used up."""
    room, filled, entry = len(out_rows), 0, 0
    while entry < len(firsts) and filled < room:
        # One distance at a time: the chains of its points merge by row number, through a heap in `firsts`.
        distance, end = distances[entry], entry + 1
        while end < len(firsts) and distances[end] == distance:
            end += 1
        heads, size = firsts[entry:end], end - entry
        while size and filled < room:
            row = heads[0]
            out_distances[filled], out_rows[filled] = distance, row
            filled += 1
            moving, place = following[row], 0
            if moving < 0:
                size -= 1
                moving = heads[size]
            while 2 * place + 1 < size:
                child = 2 * place + 1
                child += child + 1 < size and heads[child + 1] < heads[child]
                if moving < heads[child]:
                    break
                heads[place], place = heads[child], child
            heads[place] = moving
        entry = end


@kernel
def write_lists(
    asking: Array,
    starts: Array,
    firsts: Array,
    distances: Array,
    following: Array,
    asking_following: Array,
    skip_self: bool,
    places: Array,
    out_distances: Array,
    out_rows: Array,
    spare_distances: Array,
    spare_rows: Array,
) -> None:
    """Write the neighbours of each query and of its copies. ``following`` is empty if no rows are equal.

    Query i owns the output from ``places[i]`` to ``places[i + 1]``; one number alone is the length for all.
    """
    for number in range(len(asking)):
        if len(places) == 1:  # queries come in tree order, so their outputs lie all over memory
            ahead = asking[min(number + 8, len(asking) - 1)] * places[0]
            for place in (ahead, ahead + places[0] // 2, ahead + places[0] - 1):
                prefetch(out_distances, place)
                prefetch(out_rows, place)
        query, own = np.int64(asking[number]), slice(starts[number], starts[number + 1])
        near, rows = distances[own], firsts[own]
        if len(following):
            room = skip_self + (places[0] if len(places) == 1 else places[query + 1] - places[query])
            _expand(near, rows, following, spare_distances[:room], spare_rows[:room])
            near, rows = spare_distances, spare_rows
        while query >= 0:
            start, stop = query * places[0], (query + 1) * places[0]
            if len(places) > 1:
                start, stop = places[query], places[query + 1]
            entry, skipped = np.uint64(0), query if skip_self else -1
            for place in range(np.uint64(start), np.uint64(stop)):
                entry += np.uint64(rows[entry] == skipped)
                out_distances[place], out_rows[place] = near[entry], rows[entry]
                entry += np.uint64(1)
            query = asking_following[query] if len(asking_following) else -1
