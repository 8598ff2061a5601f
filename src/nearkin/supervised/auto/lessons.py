"""The training rows as learners see them."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nearkin.columns.intake import Contents
from nearkin.columns.levels import WIDE, Features, Leveling
from nearkin.columns.targets import renumbered
from nearkin.runtime.arrays import Array, evenly_spaced
from nearkin.search.axes import principal_axes
from nearkin.supervised.gain import decile_bins

_MOST_COLUMNS = 96  # of a wide table, for learners whose cost grows with the width


class Goal(NamedTuple):
    """What is to be learned: classes, or numbers."""

    codes: Array  # classes, numbered in the order of their first rows; for numbers, bins of the first target
    numbers: Array | None  # z-scored targets

    @property
    def n_outputs(self) -> int:
        return int(self.codes.max()) + 1 if self.numbers is None else self.numbers.shape[1]

    def table(self, rows: Array) -> Array:
        """The answers that would be exactly right for these rows."""
        if self.numbers is not None:
            return self.numbers[rows]
        table = np.zeros((len(rows), self.n_outputs))
        table[np.arange(len(rows)), self.codes[rows]] = 1
        return table

    def sketch(self, most: int) -> Array:
        """The targets, centred, in at most this many columns that keep their distances, or else roughly so."""
        count = self.n_outputs
        if self.numbers is None and count <= most + 1:
            basis = np.linalg.svd(np.eye(count) - 1 / count)[0][:, : max(count - 1, 1)]
        elif count <= most:
            basis = np.eye(count)
        else:
            basis = np.linalg.qr(np.random.default_rng(0).normal(size=(count, most)))[0]
            basis /= np.linalg.norm(basis, axis=1, keepdims=True)
        sketch = basis[self.codes] if self.numbers is None else self.numbers @ basis
        return (sketch - sketch.mean(axis=0)).astype(np.float32)


def class_goal(codes: Array) -> Goal:
    return Goal(renumbered(codes)[1], None)


def number_goal(targets: Array) -> Goal:
    shares = targets / np.maximum(np.abs(targets).max(axis=0), 1e-300)
    numbers = (shares - shares.mean(axis=0)) / np.maximum(shares.std(axis=0), 1e-15)
    return Goal(decile_bins(numbers[:, 0], np.ones(len(numbers))), numbers)


def canonical_order(contents: Contents, random: np.random.Generator) -> Array:
    """A random order that depends on what the rows hold, not on where they stand or on the columns' units."""
    key = np.zeros(len(contents.values))
    for column in evenly_spaced(contents.values.shape[1], 24):
        values = contents.values[:, column] / np.float64(2)
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        key += random.random() * np.fmax((values - low) / (high - low) if low < high else values * 0, -0.37)
    if contents.bag is not None:
        key += contents.bag @ random.random(contents.bag.shape[1])
    return np.argsort(key, kind="stable")[random.permutation(len(key))]


class Lesson:
    """Rows in random order, so that the first few of any subset are a sample of it."""

    def __init__(self, leveling: Leveling, features: Features, bag: Any, goal: Goal) -> None:
        self.leveling, self.features, self.bag, self.goal = leveling, features, bag, goal
        self.n_rows, self.targets = len(goal.codes), goal.sketch(8)

    @cached_property
    def axes(self) -> Array | None:
        """For a wide table, its principal axes, within which the learners of whole matrices work."""
        if self.leveling.width <= WIDE:
            return None
        sample = self.features.scaled[:2000]
        return principal_axes(sample - sample.mean(axis=0), min(_MOST_COLUMNS, len(sample))).astype(np.float32)

    def telling_columns(self, rows: Array) -> Array:
        """The columns of levels for learners that go column by column: all, or those that tell most on their own."""
        width = self.features.levels.shape[1]
        if width <= _MOST_COLUMNS:
            return np.arange(width)
        scaled, targets = self.features.scaled[rows[:4000]], self.targets[rows[:4000]]
        scaled = scaled - scaled.mean(axis=0)
        told = np.zeros(width)
        for signs in (scaled, np.abs(scaled) - np.abs(scaled).mean(axis=0)):  # a class may differ in spread alone
            strengths = np.square(targets.T @ signs).sum(axis=0) / (np.square(signs).sum(axis=0) + 1e-9)
            told += np.bincount(self.leveling.owners, strengths, width)
        return np.sort(np.argsort(-told, kind="stable")[:_MOST_COLUMNS])
