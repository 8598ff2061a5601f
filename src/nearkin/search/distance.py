"""The distance. Every metric is a rule for each column and a last step; filters and boxes share the rules."""

from typing import NamedTuple

import numpy as np

from nearkin.runtime.arrays import Array, aligned
from nearkin.runtime.kernels import inlined, kernel
from nearkin.runtime.lanes import Lanes, absolute, add_product, maximum, minimum, square_root, where
from nearkin.runtime.transfers import gather_column, gather_columns, load, prefetch, store, zeros

# Column rules. A gap costs the column's weight under the HEOM rules, and nothing under the Gower ones.
SQUARE, ABSOLUTE, LARGEST, HEOM_NUMBER, HEOM_CATEGORY, GOWER_NUMBER, GOWER_CATEGORY = range(7)
# Last steps: the sum, the root of the sum, that root with columns in their own units, Gower's mean, 1 - cosine.
SUM, ROOT, SCALED_ROOT, MEAN, ANGLE = range(5)

BATCH = 8  # points measured at once, one to a lane
_AHEAD = 8  # queries whose rows are already on their way from memory
_ZOOM = 2.0**600  # brings squares that left the range of float64 back into it

Sums = tuple[Lanes, Lanes, float]  # the total; the weight present or the rows' squares; the query's squares


class Formula(NamedTuple):
    rules: Array
    units: Array  # what a column's differences are divided by, under SCALED_ROOT and MEAN
    weights: Array  # what a mismatch or a gap costs
    finish: int


@inlined
def add_term(rule: int, total: Lanes, difference: Lanes, weight: float) -> Lanes:
    if rule == SQUARE:
        return add_product(total, difference, difference)
    if rule == ABSOLUTE:
        return total + absolute(difference)
    if rule == LARGEST:
        return maximum(absolute(difference), total)
    if rule == HEOM_NUMBER:
        return where(difference != difference, total + weight, add_product(total, difference, difference))
    if rule == HEOM_CATEGORY:
        return where(difference != 0, total + weight, total)
    if rule == GOWER_NUMBER:
        return total + maximum(absolute(difference), 0)
    return where(0 < absolute(difference), total + weight, total)


@inlined
def add_presence(present: Lanes, difference: Lanes, weight: float) -> Lanes:
    return where(difference != difference, present, present + weight)


@inlined
def mean_over_present(total: Lanes, present: Lanes) -> Lanes:
    return where(0 < present, total / present, 1)


@inlined
def _add_column(
    finish: int, formula: Formula, column: int, values: Lanes, asked: float, sums: Sums, zoom: float
) -> Sums:
    total, other, length = sums
    if finish == ROOT:
        return add_term(SQUARE, total, (values - asked) * zoom, 0.0), other, length
    if finish == ANGLE:
        return add_product(total, values, asked), add_product(other, values, values), length + asked * asked
    difference = values - asked
    if finish != SUM:
        other = add_presence(other, difference, formula.weights[column])
        difference = difference / formula.units[column]
    return add_term(formula.rules[column], total, difference, formula.weights[column]), other, length


@inlined
def _add_columns(
    finish: int, formula: Formula, points: Array, rows: Array, query: Array, work: Array, zoom: float
) -> Sums:
    """Each lane adds the columns of its row from left to right, as a plain loop would."""
    width, step, blank = np.uint64(points.shape[1]), np.uint64(BATCH), zeros(work, BATCH, 1)
    sums, whole = (blank, blank, 0.0), width - width % step
    for first in range(np.uint64(0), whole, step):
        store(work, 0, gather_columns(points, rows, first))
        for lane in range(step if width > 16 else np.uint64(0)):  # long rows come from far: fetch the next eight
            prefetch(points, np.uint64(rows[step + lane]) * width + first)
        for within in range(step):
            values = load(work, within * step, blank)
            sums = _add_column(finish, formula, first + within, values, np.float64(query[first + within]), sums, zoom)
    for column in range(whole, width):
        values = gather_column(points, rows, column)
        sums = _add_column(finish, formula, column, values, np.float64(query[column]), sums, zoom)
    return sums


@inlined
def _measure_batch(formula: Formula, points: Array, rows: Array, query: Array, work: Array, zoom: float) -> Lanes:
    """The distances to eight rows."""
    finish = formula.finish
    # The same call three times, so that the compiler makes a tight loop for each common case.
    if finish == ROOT:
        total, other, length = _add_columns(finish, formula, points, rows, query, work, zoom)
    elif finish == ANGLE:
        total, other, length = _add_columns(finish, formula, points, rows, query, work, 1.0)
    else:
        total, other, length = _add_columns(finish, formula, points, rows, query, work, 0.0)
    if finish == SUM:
        return total
    if finish == MEAN:
        return mean_over_present(total, other)
    if finish == ANGLE:
        # One root of the product, so that a row is at exactly 0 from itself.
        lengths = square_root(other * length)
        return where(0 < lengths, 1 - maximum(minimum(total / lengths, 1), -1), 1)
    return square_root(total)


@inlined
def _needed_zoom(distance: float, point: Array, query: Array) -> float:
    """The factor under which a Euclidean distance must be measured again, or 1."""
    if distance == np.inf:
        return 1 / _ZOOM
    if distance < 2.0**-450:
        for column in range(len(point)):
            if point[column] != query[column]:
                return _ZOOM
    return 1.0


def measure_lists(formula: Formula, points: Array, queries: Array, *lists: Array) -> None:
    """`_measure`, given its ``asking``, ``starts``, ``rows`` and ``distances``."""
    _measure(formula, points, queries, *lists, aligned((BATCH * (BATCH + 1),), np.float64))


@kernel
def _measure(
    formula: Formula,
    points: Array,
    queries: Array,
    asking: Array,
    starts: Array,
    rows: Array,
    distances: Array,
    work: Array,
) -> None:
    """Measure from ``queries[asking[i]]`` to ``points[rows[starts[i]:starts[i + 1]]]``, in float64.

    ``rows`` (with valid numbers) and ``distances`` run on for two batches. ``work`` holds 72 numbers.
    """
    width, fetched = points.shape[1], 0
    redo = points.itemsize + queries.itemsize > 8 and formula.finish == ROOT  # float32 cannot leave the range
    for number in range(len(asking)):
        query, start, stop = queries[asking[number]], starts[number], starts[number + 1]
        ahead = min(number + _AHEAD, len(asking) - 1)
        prefetch(queries, asking[ahead] * width)
        while fetched < min(starts[ahead + 1], stop + 4 * _AHEAD):
            prefetch(points, rows[fetched] * width)
            fetched += 1
        for first in range(start, stop, BATCH):
            lane, last, zoom = -1, min(BATCH, stop - first), 1.0
            while lane < last:  # once, and again for each lane that needs a zoom
                measured = _measure_batch(formula, points, rows[first:], query, work, zoom)
                if lane < 0:
                    store(distances, first, measured)
                else:
                    store(work, BATCH * BATCH, measured)
                    distances[first + lane] = work[BATCH * BATCH + lane] / zoom
                lane = lane + 1 if redo else last
                while lane < last:
                    zoom = _needed_zoom(distances[first + lane], points[rows[first + lane]], query)
                    if zoom != 1:
                        break
                    lane += 1
