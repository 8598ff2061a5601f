"""What each point has to say. Equal rows are one point, so they vote together at the cost of one."""

from typing import NamedTuple

import numpy as np

from nearkin.runtime.arrays import Array, take_lists
from nearkin.runtime.kernels import kernel
from nearkin.search.copies import Copies


class Ballots(NamedTuple):
    """A sparse table of points by classes (weights) or by targets (weighted sums), and each point's weight."""

    starts: Array
    columns: Array
    values: Array
    masses: Array


class Absences(NamedTuple):
    """The cases of leave-one-out, by rising point. In case i, point ``n_rows + i`` stands in for ``points[i]``."""

    ballots: Ballots  # the real points, then each case's point less one row
    points: Array
    truths: Array
    weights: Array  # of the rows that a case stands for


def _masses(copies: Copies, weights: Array) -> Array:
    return np.bincount(copies.first_of_each(), weights, len(weights)) if len(copies.following) else weights


def class_ballots(copies: Copies, codes: Array, weights: Array) -> Ballots:
    """A point's classes come in the order of their first rows."""
    count = len(codes)
    if not len(copies.following):
        return Ballots(np.arange(count + 1), codes, weights, weights)
    ballots = Ballots(
        np.zeros(count + 1, np.int64), np.empty(count, np.int32), np.zeros(count), _masses(copies, weights)
    )
    filled = _pool_classes(copies.following, codes, weights, ballots, np.full(codes.max() + 1, -1))
    return ballots._replace(columns=ballots.columns[:filled], values=ballots.values[:filled])


def target_ballots(copies: Copies, targets: Array, weights: Array) -> Ballots:
    count, width = targets.shape
    sums = np.stack([_masses(copies, column * weights) for column in targets.T], axis=1)
    columns = np.tile(np.arange(width, dtype=np.int32), count)
    return Ballots(np.arange(count + 1) * width, columns, sums.ravel(), _masses(copies, weights))


def class_absences(ballots: Ballots) -> Absences:
    """One case for each class at each point."""
    points = np.repeat(np.arange(len(ballots.masses)), np.diff(ballots.starts))
    return _absences(ballots, points, ballots.columns, ballots.values)


def row_absences(
    ballots: Ballots, copies: Copies, targets: Array, weights: Array, rows: Array
) -> tuple[Absences, Array]:
    """One case for each of these rows, and each case's position among them. ``targets`` are codes or a table."""
    points = copies.first_of_each()[rows].astype(np.int64)
    order = np.argsort(points, kind="stable")
    return _absences(ballots, points[order], targets[rows[order]], weights[rows[order]]), order


def _absences(ballots: Ballots, points: Array, truths: Array, weights: Array) -> Absences:
    starts, entries = take_lists(ballots.starts[points], ballots.starts[points + 1])
    columns, absent, lengths = ballots.columns[entries], np.minimum(weights, 1), np.diff(starts)
    own = columns == np.repeat(truths, lengths) if truths.ndim == 1 else truths.ravel()
    values = ballots.values[entries] - own * np.repeat(absent, lengths)
    return Absences(
        _joined(ballots, Ballots(starts, columns, values, ballots.masses[points] - absent)), points, truths, weights
    )


def _joined(first: Ballots, second: Ballots) -> Ballots:
    second = second._replace(starts=second.starts[1:] + first.starts[-1])
    return Ballots(*map(np.concatenate, zip(first, second, strict=True)))


@kernel
def _pool_classes(following: Array, codes: Array, weights: Array, ballots: Ballots, slots: Array) -> int:
    filled = 0
    for point in range(len(codes)):
        start, row = filled, point if ballots.masses[point] > 0 else -1
        while row >= 0:
            if slots[codes[row]] < start:
                slots[codes[row]], ballots.columns[filled] = filled, codes[row]
                filled += 1
            ballots.values[slots[codes[row]]] += weights[row]
            row = following[row]
        ballots.starts[point + 1] = filled
    return filled
