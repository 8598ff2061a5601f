"""Measured candidates in (distance, row) order, and from there to lists of rows with their copies."""

import numpy as np

from nearkin.runtime.arrays import Array
from nearkin.runtime.kernels import inlined, kernel
from nearkin.runtime.lanes import bits, count_bits
from nearkin.runtime.transfers import load, prefetch, zeros

_COUNTED = 16  # distances compared at once
_CROWD = 24  # a bucket with more goes through a heap
_ONE = np.uint64(1)


@inlined
def _before(distance: float, row: int, other_distance: float, other_row: int) -> bool:
    return (distance < other_distance) | ((distance == other_distance) & (row < other_row))


@inlined
def _sift(distances: Array, rows: Array, place: int, size: int) -> None:
    """Let an entry sink to its place in a heap whose root is the furthest."""
    distance, row = distances[place], rows[place]
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size:
            child += _before(distances[child], rows[child], distances[child + 1], rows[child + 1])
        if _before(distances[child], rows[child], distance, row):
            break
        distances[place], rows[place] = distances[child], rows[child]
        place = child
    distances[place], rows[place] = distance, row


@inlined
def _heap_sort(distances: Array, rows: Array) -> None:
    size, ordered = len(rows), True
    for entry in range(1, size):  # a crowd of ties often comes in order
        ordered &= _before(distances[entry - 1], rows[entry - 1], distances[entry], rows[entry])
    for step in range(0 if ordered else size + size // 2 - 1, 0, -1):  # first build the heap, then take it apart
        if step < size:
            distances[0], distances[step] = distances[step], distances[0]
            rows[0], rows[step] = rows[step], rows[0]
        _sift(distances, rows, max(step - size, 0), min(step, size))


@inlined
def _place_by_counting(distances: Array, rows: Array, spare: Array, counts: Array) -> None:
    """Put each entry behind those that are nearer. Reads up to `_COUNTED` numbers past the end of ``distances``."""
    size, like = len(rows), zeros(distances, _COUNTED, 1)
    last = (size - 1) // _COUNTED * _COUNTED
    for entry in range(np.uint64(size)):
        distance = distances[entry]
        nearer = count_bits(bits(load(distances, last, like) < distance) & (1 << size - last) - 1)
        for first in range(0, last, _COUNTED):
            nearer += count_bits(bits(load(distances, first, like) < distance))
        spare[entry, 0], spare[entry, 1], spare[entry, 2] = distance, rows[entry], nearer
        counts[entry] = entry
    _deal(distances, rows, spare, counts)


@inlined
def _deal(distances: Array, rows: Array, spare: Array, places: Array) -> None:
    """Move each (distance, row, bucket) of ``spare`` to its bucket's next place."""
    for entry in range(np.uint64(len(rows))):
        place = places[np.uint32(spare[entry, 2])]
        places[np.uint32(spare[entry, 2])] = place + 1
        distances[place], rows[place] = spare[entry, 0], np.int32(spare[entry, 1])


@inlined
def _place_by_buckets(distances: Array, rows: Array, k: int, spare: Array, counts: Array) -> int:
    """Nearly sort, and return how many entries at the front hold the k nearest and their ties (all, for k = 0)."""
    size, low, high = np.uint64(len(rows)), np.inf, 0.0
    for entry in range(size):
        distance = distances[entry]
        low = min(low, distance if distance > 0 else np.inf)  # the row itself, at 0, would waste most buckets
        high = max(high, distance)
        counts[entry + entry] = counts[entry + entry + _ONE] = 0
    last = 2.0 * size - 1
    scale = last / (high - low) if high > low else 0.0
    for entry in range(size):
        distance = distances[entry]
        bucket = (distance - low) * scale
        bucket = min(bucket, last) if bucket > 0 else last if distance >= high > low else 0.0
        spare[entry, 0], spare[entry, 1], spare[entry, 2] = distance, rows[entry], bucket
        counts[np.uint32(bucket)] += 1
    total, front, crowded = 0, len(rows), False
    for slot in range(size + size):
        count = counts[slot]
        counts[slot] = total
        total += count
        crowded |= count > _CROWD
        front = min(front, total if total >= k > 0 else front)
    _deal(distances, rows, spare, counts)
    start = 0
    for end in counts[: 2 * len(rows) * crowded]:
        if start < front and end - start > _CROWD:
            _heap_sort(distances[start:end], rows[start:end])
        start = end
    return front


@inlined
def _insertion_sort(distances: Array, rows: Array) -> None:
    for entry in range(_ONE, np.uint64(len(rows))):
        distance, row, place = distances[entry], rows[entry], np.uint64(entry)
        while place > 0 and _before(distance, row, distances[place - _ONE], rows[place - _ONE]):
            distances[place], rows[place] = distances[place - _ONE], rows[place - _ONE]
            place -= _ONE
        distances[place], rows[place] = distance, row


@kernel
def rank(starts: Array, rows: Array, distances: Array, k: int, radius: float, spare: Array, counts: Array) -> None:
    """Sort each list, and shrink it in place to what lies within the radius and the k-th distance.

    For each entry of the longest list, ``spare`` has a row of three and ``counts`` two places.
    """
    start, kept = 0, np.uint64(0)
    for number in range(1, len(starts)):
        stop = end = starts[number]
        if 1 < end - start <= 4 * _COUNTED and end + _COUNTED <= len(distances):
            _place_by_counting(distances[start:end], rows[start:end], spare, counts)
        elif 1 < end - start:
            stop = start + _place_by_buckets(distances[start:end], rows[start:end], k, spare, counts)
        _insertion_sort(distances[start:stop], rows[start:stop])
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
        query, own = int(np.int64(asking[number])), slice(starts[number], starts[number + 1])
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
