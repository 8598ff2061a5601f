"""Making prototypes: k-means within each class, and learning vector quantisation from there."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from sklearn.cluster import kmeans_plusplus

from nearkin.runtime.arrays import Array, frozen, grouped
from nearkin.runtime.kernels import inlined, kernel, summing
from nearkin.search.copies import find_copies
from nearkin.search.lists import nearest_rows
from nearkin.search.spaces import Space
from nearkin.search.spaces.dense import plain_space

_LLOYD_STEPS = 20
_FEW_STEPS = 150_000  # a table of distances then costs less than an index
# With more prototypes than the first, a row looks only at a few, found anew for each epoch: the nearest of all,
# of which the last give way if they lack a friend or an enemy.
_ALL_UP_TO, _OWN, _NEAREST = 64, 4, 12


class Prototypes(NamedTuple):
    points: Array
    codes: Array


@lru_cache(1)
def _space(width: int) -> Space:
    return plain_space("euclidean", width)


def _nearest(prototypes: Array, points: Array, k: int, threads: int) -> Array:
    space = _space(points.shape[1])
    if len(points) * len(prototypes) * (points.shape[1] + 4 * k) <= _FEW_STEPS:
        table = space.table(points, prototypes, np.arange(len(prototypes)))
        return table.argmin(axis=1)[:, None] if k == 1 else np.argsort(table, axis=1, kind="stable")[:, :k]
    return nearest_rows(space.search(prototypes, threads), points, min(k, len(prototypes)), threads)[1]


def class_means(points: Array, codes: Array, share: float, random: np.random.Generator, threads: int) -> Prototypes:
    """For each class, this share of its rows as k-means centres: at least one, and at most its distinct rows."""
    groups = sorted((rows for rows in grouped(codes) if len(rows)), key=lambda rows: rows[0])
    centres = [_k_means(points[rows], max(1, int(share * len(rows) + 0.5)), random, threads) for rows in groups]
    return Prototypes(np.concatenate(centres), np.repeat([codes[rows[0]] for rows in groups], list(map(len, centres))))


def _k_means(points: Array, count: int, random: np.random.Generator, threads: int) -> Array:
    """Lloyd's steps on our own search, which need not compare every row with every centre."""
    if count == 1:
        return points.mean(axis=0, keepdims=True)
    distinct = random.permutation(find_copies(points, threads).firsts())[: max(4 * count, 1000)]
    count, seeds = min(count, len(distinct)), points[distinct] - points[distinct].mean(axis=0)
    chosen = kmeans_plusplus(seeds, count, random_state=int(random.integers(2**31)), n_local_trials=1)[1]
    centres, owners = points[distinct[chosen]], np.empty(0)
    for _ in range(_LLOYD_STEPS):
        before, owners = owners, _nearest(centres, points, 1, threads)[:, 0]
        if np.array_equal(before, owners):
            break
        sizes = np.bincount(owners, minlength=count)[:, None]
        centres = np.where(sizes > 0, _sums(points, owners, count) / np.maximum(sizes, 1), centres)
    return centres


def _sums(points: Array, owners: Array, count: int) -> Array:
    sums = np.zeros((count, points.shape[1]))
    _add_to_owners(points, np.ascontiguousarray(owners), sums)
    return sums


@kernel
def _add_to_owners(points: Array, owners: Array, sums: Array) -> None:
    for row in range(len(points)):
        for column in range(np.uint64(points.shape[1])):
            sums[owners[row], column] += points[row, column]


def quantise(
    points: Array,
    codes: Array,
    start: Prototypes,
    rate: float,
    epochs: int,
    sharpness: float,
    random: np.random.Generator,
    threads: int,
) -> Prototypes:
    """Shuffled epochs of GLVQ or, for a sharpness of 0, of LVQ1. The rate falls evenly to 0."""
    moved, count = Prototypes(start.points.copy(), start.codes), len(points)
    candidates = np.arange(len(moved.codes))[None]
    for epoch in range(epochs):
        if len(moved.codes) > _ALL_UP_TO:
            candidates = _candidates(points, codes, moved, sharpness > 0, threads)
        rates = rate * (1 - (epoch + np.arange(count) / count) / epochs)
        _epoch(frozen(points), codes, random.permutation(count), rates, sharpness, candidates, moved)
    return moved


def _candidates(points: Array, codes: Array, prototypes: Prototypes, both_sides: bool, threads: int) -> Array:
    candidates = _nearest(prototypes.points, points, _NEAREST, threads)
    is_own = prototypes.codes[candidates] == codes[:, None]
    # GLVQ needs a friend and an enemy, however far. Where the nearest lack one, it takes the last places.
    for lacking, want_own in ((~is_own.any(axis=1), True), (is_own.all(axis=1), False)) if both_sides else ():
        for code in np.unique(codes[lacking]):
            rows, side = (
                np.flatnonzero(lacking & (codes == code)),
                np.flatnonzero((prototypes.codes == code) == want_own),
            )
            if len(side):
                found = side[_nearest(prototypes.points[side], points[rows], _OWN, threads)]
                candidates[rows, -found.shape[1] :] = found
    return candidates


@summing
def _squared_distance(point: Array, prototype: Array) -> float:
    total = 0.0
    for column in range(np.uint64(len(point))):
        total += (point[column] - prototype[column]) ** 2
    return total


@inlined
def _pull(prototype: Array, point: Array, share: float) -> None:
    for column in range(np.uint64(len(point))):
        prototype[column] += share * (point[column] - prototype[column])


@kernel
def _epoch(
    points: Array, codes: Array, order: Array, rates: Array, sharpness: float, candidates: Array, prototypes: Prototypes
) -> None:
    for step in range(len(order)):
        row, friend, enemy, near, far = order[step], -1, -1, np.inf, np.inf
        for candidate in candidates[row if len(candidates) > 1 else 0]:
            square = _squared_distance(points[row], prototypes.points[candidate])
            if prototypes.codes[candidate] == codes[row]:
                friend, near = (candidate, square) if square < near else (friend, near)
            elif square < far:
                enemy, far = candidate, square
        if sharpness == 0:
            _pull(
                prototypes.points[friend if near <= far else enemy],
                points[row],
                rates[step] * (1 if near <= far else -1),
            )
        elif 0 < near + far < np.inf:
            wrongness = 1 / (1 + np.exp(-sharpness * (near - far) / (near + far)))
            strength = 4 * wrongness * (1 - wrongness) * rates[step] / (near + far)
            _pull(prototypes.points[friend], points[row], strength * far)
            _pull(prototypes.points[enemy], points[row], -strength * near)
