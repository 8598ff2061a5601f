"""The k-best collector, for a group of queries at once: lane i belongs to query i.

It never knows a true distance, only a lower and an upper bound for each point offered. The k-th smallest
upper bound limits the k-th distance, and every point whose lower bound is within that limit is logged. So
the log holds the k nearest and all that tie with them. With no k, the limit is a fixed radius.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from nearkin.runtime.arrays import Array, aligned
from nearkin.runtime.kernels import inlined
from nearkin.runtime.lanes import (
    WIDE_REGISTERS,
    Lanes,
    add_product,
    ascending,
    bits,
    first_bit,
    lowest,
    maximum,
    minimum,
    width_of,
)
from nearkin.runtime.transfers import load, spread, store

TILE_ROWS = 8  # at most
# Rows of `Collector.bounds`. LIMIT = KTH * gain + FLOOR, where the last two cover all rounding.
KTH, LIMIT, FLOOR, TILE = range(4)
# Places in `Collector.state`.
OVERFLOWED, WAITING, REACHED, HELD = range(4)
_SORTED, _PENDING = TILE + TILE_ROWS, TILE + 2 * TILE_ROWS
_PROMPT_DEPTH = 20
_DEPTH = 128
STRETCH = 256  # the most rows to screen between two looks at the backlog, which is drained once it holds as many


class Collector(NamedTuple):
    bounds: Array
    # Sorted upper bounds. A large k is spread over several lists, which keeps insertion short;
    # together they still vouch for k points.
    best: Array
    backlog: Array
    backlog_positions: Array
    hit_words: Array
    logged: Array
    log_positions: Array
    log_lowers: Array
    tile_positions: Array
    padding: Array  # zeros, then NaNs: added to a tile, it voids the rows past its end
    state: Array
    gain: float
    caution: float  # the share of each slack that is added; below 1, the caller must check the result


def new_collector(lanes: int, dtype: DTypeLike, k: int, capacity: int, gain: float, caution: float) -> Collector:
    lists, held = -(-k // _DEPTH), 2 * (STRETCH + TILE_ROWS)
    return Collector(
        aligned((_PENDING + TILE_ROWS, lanes), dtype),
        aligned((lists, -(-k // max(lists, 1)), lanes), dtype),
        aligned((held * lanes,), dtype),
        np.empty(held, np.int32),
        np.empty(held + 2, np.int64),
        np.empty(lanes, np.uint32),
        np.empty((lanes, capacity), np.int32),
        np.empty((lanes, capacity), dtype),
        np.zeros(2 * TILE_ROWS, np.int32),
        np.array([0] * TILE_ROWS + [np.nan] * TILE_ROWS, dtype),
        np.zeros(HELD + 1, np.int64),
        gain,
        caution,
    )


@inlined
def tile_rows(like: Lanes) -> int:
    """As many rows as leave registers for the queries."""
    return TILE_ROWS if WIDE_REGISTERS or width_of(like) == 8 else TILE_ROWS // 2


@inlined
def begin(collector: Collector, radius: float, like: Lanes) -> None:
    """Start a group whose floors are in place. A lane whose floor is NaN collects nothing."""
    lanes = width_of(like)
    for slot in range(collector.best.shape[0] * collector.best.shape[1]):
        store(collector.best, slot * lanes, like + np.inf)
    for lane in range(lanes):
        collector.logged[lane] = 0
    collector.state[OVERFLOWED] = collector.state[WAITING] = collector.state[HELD] = 0
    _set_kth(collector, like + radius)
    _clear_pending(collector, like)


@inlined
def _clear_pending(collector: Collector, like: Lanes) -> None:
    for row in range(_PENDING, _PENDING + tile_rows(like)):
        store(collector.bounds, row * width_of(like), like + np.inf)


@inlined
def limit_of(collector: Collector, like: Lanes) -> Lanes:
    return load(collector.bounds, LIMIT * width_of(like), like)


@inlined
def _set_kth(collector: Collector, kth: Lanes) -> None:
    lanes = width_of(kth)
    floor = load(collector.bounds, FLOOR * lanes, kth)
    store(collector.bounds, KTH * lanes, kth)
    store(collector.bounds, LIMIT * lanes, kth * collector.gain + floor)  # NaN in idle lanes fails every test


@inlined
def _insert_pair(array: Array, start: int, depth: int, first: Lanes, second: Lanes) -> None:
    """Merge two bounds a lane, the first no larger, into the sorted vectors from ``start`` on. No lane branches."""
    lanes = width_of(first)
    previous = before_that = minimum(first, -np.inf)
    for slot in range(start, start + depth):
        held = load(array, slot * lanes, first)
        # With `held` in the outer minimum, LLVM would make this a masked store, which is slow on AMD's AVX2.
        store(array, slot * lanes, minimum(minimum(maximum(before_that, second), held), maximum(previous, first)))
        previous, before_that = held, previous


@inlined
def settle(collector: Collector, like: Lanes) -> None:
    """Move the pending bounds into the lists, and lower the limit."""
    best, bounds, lanes = collector.best, collector.bounds, width_of(like)
    lists, depth = best.shape[0], best.shape[1]
    kth = load(bounds, KTH * lanes, like)
    for row in range(_PENDING, _PENDING + tile_rows(like), 2):
        first = load(bounds, row * lanes, like)
        improving = bits(first < kth)
        if not improving:
            break
        worst, lane = 0, first_bit(improving)
        for number in range(1, lists):  # the list that holds this lane's k-th bound; other lanes make do
            worst = number if best[number, depth - 1, lane] > best[worst, depth - 1, lane] else worst
        _insert_pair(best, worst * depth, depth, first, load(bounds, (row + 1) * lanes, like))
        kth = load(best, (depth - 1) * lanes, like)
        for number in range(1, lists):
            kth = maximum(kth, load(best, ((number + 1) * depth - 1) * lanes, like))
    _set_kth(collector, kth)
    _clear_pending(collector, like)


@inlined
def _tighten(collector: Collector, uppers: Lanes, like: Lanes) -> None:
    """Take in a tile of upper bounds. Sorting it packs each lane's few hits into the first vectors."""
    bounds, lanes = collector.bounds, width_of(like)
    kth = load(bounds, KTH * lanes, like)
    if not bits(lowest(uppers) < kth):
        return
    store(bounds, (_SORTED if collector.best.shape[1] > _PROMPT_DEPTH else _PENDING) * lanes, ascending(uppers))
    if collector.best.shape[1] > _PROMPT_DEPTH:  # a pass over a deep list is dear, so wait for a lane to fill
        for row in range(_SORTED, _SORTED + tile_rows(like), 2):
            first = load(bounds, row * lanes, like)
            if not bits(first < kth):
                break
            _insert_pair(bounds, _PENDING, tile_rows(like), first, load(bounds, (row + 1) * lanes, like))
        if not bits(load(bounds, (_PENDING + tile_rows(like) * 3 // 4 - 1) * lanes, like) < kth):
            return
    settle(collector, like)


@inlined
def prune_log(collector: Collector, lane: int) -> int:
    """Drop from one lane's log what its limit has since ruled out. Returns how many stay."""
    positions, lowers = collector.log_positions[lane], collector.log_lowers[lane]
    limit, kept = collector.bounds[LIMIT, lane], np.uint64(0)
    for entry in range(np.uint64(collector.logged[lane])):
        lower = lowers[entry]
        positions[kept], lowers[kept] = positions[entry], lower
        kept += np.uint64(lower <= limit)
    collector.logged[lane] = kept
    return int(np.int64(kept))


@inlined
def drain(collector: Collector, like: Lanes) -> None:
    """Move what the limit still admits from the backlog to each lane's log."""
    backlog, words, lanes = collector.backlog, collector.hit_words, width_of(like)
    limit, capacity = limit_of(collector, like), collector.log_positions.shape[1]
    # The hits as the bits of some words. Listing the words that have any spares a guess at each.
    per_word, n_words = min(64 // lanes, tile_rows(like)), np.uint64(0)
    for first in range(0, collector.state[HELD], per_word):
        hits = 0
        for row in range(per_word):
            hits |= bits(load(backlog, (first + row) * lanes, like) <= limit) << row * lanes
        words[n_words], words[n_words + np.uint64(1)] = hits, first * lanes
        n_words += np.uint64(2 * (hits != 0))
    collector.state[HELD] = 0
    for word in range(np.uint64(0), n_words, np.uint64(2)):
        hits, base = words[word], words[word + np.uint64(1)]
        while hits:
            hit = np.uint64(base + first_bit(hits))
            hits &= hits - 1
            lane = hit % np.uint64(lanes)
            entry = collector.logged[lane]
            collector.log_positions[lane, entry] = collector.backlog_positions[hit // np.uint64(lanes)]
            collector.log_lowers[lane, entry] = backlog[hit]
            collector.logged[lane] = entry + 1
            if entry + 1 == capacity and prune_log(collector, lane) > capacity // 2:
                collector.state[OVERFLOWED] = 1
                collector.logged[lane] = 0


@inlined
def offer(collector: Collector, tile: Lanes, count: int, slacks: Array, like: Lanes) -> None:
    """Offer the first ``count`` rows of a tile of lower bounds; ``tile_positions`` says which points they are.

    The tile waits in a backlog, which must have room: by the time it is drained, the limit rules out most of it.
    """
    held = collector.state[HELD]
    tile = uppers = tile + spread(collector.padding, TILE_ROWS - count, 0, tile)
    store(collector.backlog, held * width_of(like), tile)
    for row in range(tile_rows(like)):
        collector.backlog_positions[np.uint64(held + row)] = collector.tile_positions[row]
    collector.state[HELD] = held + tile_rows(like)
    if collector.best.shape[0]:
        if len(slacks):
            uppers = add_product(tile, spread(slacks, collector.tile_positions, 0, tile), collector.caution)
        _tighten(collector, minimum(uppers, np.inf), like)
