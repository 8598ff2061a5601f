"""Equal rows. Each is searched once, under the number of its first copy."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np

from nearkin.runtime.arrays import Array, frozen
from nearkin.runtime.kernels import inlined, kernel
from nearkin.runtime.threads import over_rows

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Copies(NamedTuple):
    n_rows: int
    following: Array  # for each row, its next copy or -1; empty if all rows differ

    def firsts(self) -> Array:
        """The first row of each set of equal rows, ascending."""
        if not len(self.following):
            return np.arange(self.n_rows, dtype=np.int32)
        is_first = np.ones(self.n_rows + 1, np.bool_)
        is_first[self.following] = False
        return np.flatnonzero(is_first[:-1]).astype(np.int32)

    def first_of_each(self) -> Array:
        """For each row, the number of its first copy."""
        first = np.arange(self.n_rows, dtype=np.int32)
        if len(self.following):
            _hand_down(self.following, first)
        return first

    def spread(self, by_row: Any) -> Any:
        """What has been found for the first copies, for all rows."""
        return by_row[self.first_of_each()] if len(self.following) else by_row

    def among(self, kept: Array) -> tuple[Array, "Copies"]:
        """With only the ``kept`` rows left: what each first copy is now called (-1 if gone), and the new links."""
        if not len(self.following):
            return np.where(kept, np.arange(self.n_rows, dtype=np.int32), np.int32(-1)), self
        next_kept, following = np.full((2, self.n_rows), -1, np.int32)
        _skip_dropped(self.following, kept, next_kept, following)
        return next_kept, Copies(self.n_rows, following)


def all_different(n_rows: int) -> Copies:
    return Copies(n_rows, np.empty(0, np.int32))


def key_numbers(keys: Iterable[Hashable]) -> Array:
    """Equal keys get one number, in the order of their first appearance."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.uint32)


def copies_by_key(keys: Iterable[Hashable]) -> Copies:
    return find_copies(key_numbers(keys)[:, None], 1)


def copies_by_value(table: Array, threads: int) -> Copies:
    """For floats as users bring them: all gaps are alike, and so are both zeros."""
    return find_copies(np.ascontiguousarray(np.where(table == table, table + 0, np.inf)), threads)


def find_copies(points: Array, threads: int) -> Copies:
    count = len(points)
    if count < 2:
        return all_different(count)
    words = frozen(points.view(np.uint32))
    factors = np.cumprod(np.full(words.shape[1], _GOLDEN))
    factors ^= factors >> np.uint64(29) << np.uint64(1)
    hashes = np.empty(count, np.uint32)
    over_rows(lambda part: _hash_rows(words[part], factors, hashes[part]), count, words.shape[1], threads)
    following = np.full(count, -1, np.int32)
    linked = _chain_copies(words, hashes, np.zeros(2 * count, np.int32), following)
    return Copies(count, following) if linked else all_different(count)


@kernel
def _hash_rows(words: Array, factors: Array, hashes: Array) -> None:
    for row in range(len(words)):
        total = np.uint64(0)
        for column in range(np.uint64(words.shape[1])):
            total += np.uint64(words[row, column]) * factors[column]
        hashes[row] = (total ^ total >> np.uint64(32)) * _GOLDEN >> np.uint64(32)


@inlined
def _equal(words: Array, row: int, other: int) -> bool:
    differing = 0
    for column in range(np.uint64(words.shape[1])):
        differing |= words[row, column] ^ words[other, column]
    return differing == 0


@kernel
def _chain_copies(words: Array, hashes: Array, table: Array, following: Array) -> int:
    """Link each row to its next copy, through an open hash table of row numbers plus one. Counts the links."""
    links = 0
    for row in range(len(words) - 1, -1, -1):
        slot = np.int64(np.uint64(hashes[row]) * np.uint64(len(table) // 2) >> np.uint64(31))
        while table[slot]:
            other = table[slot] - 1
            if hashes[other] == hashes[row] and _equal(words, row, other):
                following[row] = other
                links += 1
                break
            slot = np.int64(slot + 1 if slot + 1 < len(table) else 0)
        table[slot] = row + 1
    return links


@kernel
def _hand_down(following: Array, first: Array) -> None:
    for row in range(len(following)):
        if following[row] >= 0:
            first[following[row]] = first[row]


@kernel
def _skip_dropped(following: Array, kept: Array, next_kept: Array, new_following: Array) -> None:
    for row in range(len(following) - 1, -1, -1):
        next_kept[row] = next_kept[following[row]] if following[row] >= 0 else -1
        if kept[row]:
            new_following[row], next_kept[row] = next_kept[row], row
