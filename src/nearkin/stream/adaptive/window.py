"""The latest rows, and each query's neighbours among the last 1, 4, 16, ... of them."""

from typing import NamedTuple

import numpy as np

from nearkin.runtime.arrays import Array, aligned
from nearkin.runtime.kernels import inlined
from nearkin.runtime.lanes import absolute, add_product, bits, first_bit, inserted, maximum, minimum, sum_of, where
from nearkin.runtime.transfers import load, load_tile, store, zeros

BLOCK = 64  # rows that are measured at once
K, _TEACHERS = 16, 12  # neighbours that vote, and that shape the distance
NOBODY = np.float32(1e30)  # the distance of a neighbour that is not there
N_WINDOWS = 7
N_VOTES = 3 * N_WINDOWS
# What is kept for each column. Rows are stored less the origin, so that float32 serves for timestamps too.
IS_CATEGORY, ORIGIN, SEEN, MEAN, VARIANCE, FACTOR, LAST_GAP, RELEVANCE = range(8)
N_FACTS = 8
_FARTHEST, _MISMATCH, _GAP = 3.0, 1.5, 1.2  # in standard deviations
_RATE, _FADING = 0.02, 0.0002  # of the relevances


class Window(NamedTuple):
    """A ring that fills downward, so that rows age as their slots rise."""

    points: Array  # by block, column and lane
    codes: Array
    facts: Array  # by column


class Scratch(NamedTuple):
    query: Array  # by column
    distances: Array  # for two turns of the ring, so that they can be read by age
    lists: Array  # by rank


VALUE, WEIGHT, LIMIT, GAP, SCORE, SLOPE = range(6)  # of the query. A difference counts by its weight, up to the limit.
KEYS, _SHARP, _WIDE = range(3)  # a key is a distance whose last bits are the row's age


def new_scratch(window: Window) -> Scratch:
    return Scratch(
        np.empty((len(window.facts), 6), np.float32),
        aligned((2 * len(window.codes) + BLOCK,), np.float32),
        np.empty((3, K), np.float32),
    )


@inlined
def size_of(number: int, capacity: int) -> int:
    return capacity if number == N_WINDOWS - 1 else min(1 << 2 * number, capacity)


@inlined
def _stored(value: float, facts: Array) -> float:
    return min(max(value - facts[ORIGIN], -1e30), 1e30) if value == value and facts[SEEN] else np.nan


@inlined
def prepare(window: Window, count: int, row: Array, query: Array) -> None:
    """A column that is a gap here, or has never varied, gets the weight 0. ``GAP`` is 0 if the window has none."""
    for column in range(len(row)):
        facts, own = window.facts[column], query[column]
        own[VALUE] = value = _stored(row[column], facts)
        factor = facts[FACTOR] if value == value else 0.0
        own[WEIGHT] = factor * facts[RELEVANCE]
        own[LIMIT] = (_MISMATCH if facts[IS_CATEGORY] else _FARTHEST) / factor
        own[GAP] = _GAP / factor if facts[LAST_GAP] >= max(count - len(window.codes), 0) else 0
        own[SCORE] = min(max((value - facts[MEAN]) * factor, -4), 4) if factor and not facts[IS_CATEGORY] else 0


@inlined
def remember(window: Window, count: int, row: Array, code: int) -> None:
    """Put a row in place of the oldest, and let the scales follow."""
    capacity = len(window.codes)
    slot = capacity - 1 - count % capacity
    window.codes[slot] = code
    for column in range(len(row)):
        facts = window.facts[column]
        if row[column] == row[column]:
            facts[ORIGIN] = facts[ORIGIN] if facts[SEEN] else row[column]
            facts[SEEN] += 1
        else:
            facts[LAST_GAP] = count
        window.points[slot // BLOCK, column, slot % BLOCK] = value = _stored(row[column], facts)
        if value == value:
            rate, step = 1 / min(facts[SEEN], capacity / 2), value - facts[MEAN]
            if abs(step) * facts[FACTOR] > 50 and facts[SEEN] > 8:  # one wild value must not blind the column
                step = np.copysign(50 / facts[FACTOR], step)
            facts[MEAN] += rate * step
            facts[VARIANCE] = (1 - rate) * (facts[VARIANCE] + rate * step * step)
            if facts[VARIANCE] > 0:
                facts[FACTOR] = 2 if facts[IS_CATEGORY] else min(1 / np.sqrt(facts[VARIANCE]), 1e30)


@inlined
def _measure(window: Window, count: int, scratch: Scratch, floor: float) -> None:
    """Manhattan distances between z-scores, under the relevances, plus the floor."""
    capacity, width, query = len(window.codes), np.uint64(len(window.facts)), scratch.query
    zero, newest = zeros(window.points, 16, 4), -count % capacity
    for block in range(max(capacity - count, 0) // BLOCK, capacity // BLOCK):
        total = zero + floor
        for column in range(width):
            if query[column, WEIGHT]:
                stored = load_tile(window.points, (block * np.int64(width) + np.int64(column)) * BLOCK, zero)
                term = minimum(absolute(stored - query[column, VALUE]), query[column, LIMIT])
                if query[column, GAP]:
                    term = where(stored != stored, zero + query[column, GAP], term)
                total = add_product(total, term, query[column, WEIGHT])
        store(scratch.distances, block * BLOCK, total)
        if block * BLOCK < newest:
            store(scratch.distances, capacity + block * BLOCK, total)


@inlined
def _collect(by_age: Array, start: int, stop: int, age_bits: int, lists: Array) -> None:
    """Let the rows of these ages into the sorted keys. Of equally near ones, the newer stays."""
    like = zeros(lists, 16, 1)
    keys = load(lists, 0, like)
    limit = np.int32(np.float32(lists[KEYS, K - 1]).view(np.int32) & ~age_bits).view(np.float32)
    for at in range(start, stop, 64):
        closer = 0
        for part in range(4):
            closer |= bits(load(by_age, at + 16 * part, like) < limit) << 16 * part
        if stop - at < 64:
            closer &= (1 << stop - at) - 1
        if closer:
            while closer:
                age, closer = at + first_bit(closer), closer & (closer - 1)
                keys = inserted(
                    keys, np.int32(np.float32(by_age[age]).view(np.int32) & ~age_bits | age).view(np.float32)
                )
            store(lists, 0, keys)
            limit = np.int32(np.float32(lists[KEYS, K - 1]).view(np.int32) & ~age_bits).view(np.float32)


@inlined
def vote(window: Window, count: int, scratch: Scratch, votes: Array, slots: Array) -> None:
    """By class, for each window: a sharp vote, the same as far as it is near, and a wide one.

    ``slots`` and the scratch's keys end as those of the neighbours in the longest window.
    """
    capacity, lists, like = len(window.codes), scratch.lists, zeros(scratch.lists, 16, 1)
    newest, done, age_bits, usual = -count % capacity, 0, BLOCK - 1, 1e-9
    while age_bits < capacity - 1:
        age_bits = 2 * age_bits + 1
    for column in range(len(window.facts)):
        usual += (scratch.query[column, WEIGHT] > 0) * window.facts[column, RELEVANCE]
    _measure(window, count, scratch, 0.002 * usual)
    store(lists, 0, like + NOBODY)
    for number in range(N_WINDOWS):
        size = min(size_of(number, capacity), count)
        _collect(scratch.distances[newest:], done, size, age_bits, lists)
        done, found, first, keys = size, min(size, K), 3 * number, load(lists, 0, like)
        ratios = where(keys < NOBODY, lists[KEYS, 0] / keys, like)
        sharp, wide = ratios * ratios * (ratios * ratios), maximum(lists[KEYS, found - 1] * np.float32(1.05) - keys, 0)
        store(lists, _SHARP * K, sharp * (1 / sum_of(sharp)))
        store(lists, _WIDE * K, wide * (1 / sum_of(wide)))
        for rank in range(np.uint64(found)):
            slot = newest + (np.float32(lists[KEYS, rank]).view(np.int32) & age_bits)
            slots[rank] = slot = slot - capacity * (slot >= capacity)
            code = np.uint32(window.codes[np.uint64(slot)])
            votes[code, first] += lists[_SHARP, rank]
            votes[code, first + 2] += lists[_WIDE, rank]
        closeness = np.float32(usual / (usual + 4 * lists[KEYS, 0]))
        for row in range(np.uint64(len(votes))):
            votes[row, first + 1] = votes[row, first] * closeness


@inlined
def learn_relevance(window: Window, scratch: Scratch, slots: Array, distances: Array, code: int) -> None:
    """Weigh up the columns in which the neighbours of other classes differ more than those of the row's own."""
    query, says, width = scratch.query, scratch.lists[_SHARP], len(scratch.query)
    right, total, sharpness = 0.0, 0.0, 2 / (distances[K - 1] - distances[0] + 0.01 * distances[0])
    for rank in range(_TEACHERS):
        says[rank] = 1 / (1 + sharpness * (distances[rank] - distances[0])) ** 2
        right, total = right + says[rank] * (window.codes[slots[rank]] == code), total + says[rank]
    if not 0 < right < total:
        return
    right, size, mean = right / total, 0.0, 0.0
    for rank in range(_TEACHERS):
        says[rank] *= (right - (window.codes[slots[rank]] == code)) * sharpness / total / (right + 0.2)
    for column in range(np.uint64(width)):
        own, slope = query[column], np.float32(0)
        for rank in range(_TEACHERS if own[WEIGHT] else 0):
            slot = np.uint64(slots[rank])
            term = abs(window.points[slot // np.uint64(BLOCK), column, slot % np.uint64(BLOCK)] - own[VALUE])
            slope += says[rank] * (min(term, own[LIMIT]) if term == term else own[GAP])
        own[SLOPE] = slope * own[WEIGHT]
        size += own[SLOPE] ** 2
    size = 1 / (np.sqrt(size / width) + 0.02)
    for column in range(np.uint64(width)):
        window.facts[column, RELEVANCE] *= 1 + _RATE * min(max(query[column, SLOPE] * size, -3), 3)
        mean += window.facts[column, RELEVANCE]
    size = width / mean * (1 - _FADING)
    for column in range(np.uint64(width)):
        window.facts[column, RELEVANCE] = window.facts[column, RELEVANCE] * size + _FADING
