"""The frame in which points get their images: centred, with each column in its unit, zoomed to fit the type."""

from typing import NamedTuple

import numpy as np

from nearkin.runtime.arrays import Array, evenly_spaced
from nearkin.runtime.kernels import kernel, summing
from nearkin.search.distance import ANGLE, Formula
from nearkin.search.metrics import Metric

# The indexed points fill the type up to 2 ** this; queries may lie 2 ** 12 times further out.
_HEADROOM = {np.float32: 36, np.float64: 480}


class Frame(NamedTuple):
    centre: Array
    factors: Array
    zoom: float  # image units to a unit of distance; for angles, to a unit of chord
    unit_length: bool
    largest_square: float


def fit_frame(
    metric: Metric, formula: Formula, points: Array, ids: Array, magnitude: float, dtype: type[np.floating]
) -> Frame:
    """``magnitude`` is the largest absolute value in ``points``."""
    headroom, width = _HEADROOM[dtype], points.shape[1]
    largest_square = 4.0 ** (headroom + 13) * width
    if metric.ranges is not None:
        zoom = float(metric.weights.sum()) ** (-1 / metric.power)
        frame = Frame(
            np.zeros(width), np.where(metric.is_category, 1, zoom / formula.units), zoom, False, largest_square
        )
    else:
        angular = formula.finish == ANGLE
        zoom = 2.0 ** min(headroom - (0 if angular else int(np.frexp(magnitude)[1])), 1000)
        frame = Frame(np.zeros(width), np.full(width, zoom), zoom, angular, largest_square)
    sample = points[ids[evenly_spaced(len(ids), 128)]].astype(np.float64)
    if frame.unit_length:
        lengths = np.sqrt(np.einsum("ij,ij->i", sample, sample))
        sample /= np.where(lengths > 0, lengths, 1)[:, None]
    if magnitude < 2.0**1000:  # beyond it, subtracting a centre could overflow
        # The mean of the middle values: near the mean, which gives the shortest images, but deaf to outliers.
        sample.sort(axis=0)
        middle = sample[len(sample) // 16 : len(sample) - len(sample) // 16]
        means = np.nansum(middle, axis=0) / np.maximum((middle == middle).sum(axis=0), 1)
        frame.centre[:] = np.where(metric.is_category, 0, means)
    return frame


@summing
def squared_length(row: Array) -> float:
    """In float64. Gaps count as 0."""
    total = 0.0
    for column in range(np.uint64(len(row))):
        value = np.float64(row[column])
        total += value * value if value == value else 0.0
    return total


@kernel
def place(frame: Frame, points: Array, ids: Array, images: Array, squares: Array) -> None:
    """Write the images of ``points[ids]`` and their squared lengths.

    A point without direction, or too far out for the type, gets zeros and an infinite length.
    """
    centre, factors = frame.centre, frame.factors
    for number in range(len(ids)):
        point, image = points[np.uint64(ids[number])], images[number]
        scale = 1 / np.sqrt(squared_length(point)) if frame.unit_length else 1.0
        for column in range(np.uint64(len(point))):
            image[column] = (point[column] * scale - centre[column]) * factors[column]
        square = squared_length(image)
        if not (square <= frame.largest_square and scale < np.inf):
            square = np.inf
            for column in range(np.uint64(len(point))):
                image[column] = 0
        squares[number] = square
