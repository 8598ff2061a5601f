"""Learners of whole matrices M, under which the squared distance of a difference d is d'Md."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from nearkin.columns.bags import one_hot
from nearkin.runtime.arrays import Array
from nearkin.supervised.auto.lessons import Lesson
from nearkin.supervised.auto.views import Projected, View


def _coordinates(lesson: Lesson, rows: Array) -> Array:
    scaled = lesson.features.scaled[rows]
    scaled = scaled if lesson.axes is None else scaled @ lesson.axes
    return scaled - scaled.mean(axis=0)


def _root(matrix: Array) -> Array:
    """A such that AA' is the matrix, scaled to a mean eigenvalue of 1. Strongest column first."""
    strengths, axes = np.linalg.eigh(matrix / max(np.trace(matrix) / len(matrix), 1e-300))
    return (axes * np.sqrt(np.maximum(strengths, 0)))[:, ::-1].astype(np.float32)


def learn_whitening(lesson: Lesson, rows: Array) -> Array:
    """The inverse of the covariance within classes, shrunk as far as the rows are few."""
    rows = rows[:20_000]
    points = _coordinates(lesson, rows).astype(np.float64)
    members = one_hot(lesson.goal.codes[rows], int(lesson.goal.codes.max()) + 1)
    within = points - members @ (members.T @ points / np.maximum(members.sum(axis=0), 1)[:, None])
    covariance, width = within.T @ within / len(rows), points.shape[1]
    shrinkage = min(0.9, 0.02 + 1.5 * width / len(rows))
    return np.linalg.inv(
        (1 - shrinkage) * covariance + shrinkage * (np.trace(covariance) / width + 1e-6) * np.eye(width)
    )


def learn_gradients(lesson: Lesson, rows: Array) -> Array:
    """Stretch the directions in which a kernel fit of the target changes most, and fit again.

    This is the average gradient outer product of Radhakrishnan and others' recursive feature machines.
    """
    rows = rows[: min(max(400, lesson.n_rows // 8), 1500)]
    points, targets = _coordinates(lesson, rows), lesson.targets[rows]
    count, width = points.shape
    stretch = np.eye(width, dtype=np.float32)
    for _ in range(3):
        seen = points @ stretch
        squares = np.einsum("ij,ij->i", seen, seen)
        distances = seen @ (-2 * seen.T)
        distances += squares
        distances += squares[:, None]
        np.sqrt(np.maximum(distances, 0, out=distances), out=distances)
        distances /= 1.5 * distances.mean() + 1e-9
        similarities = np.exp(-distances)
        slopes = similarities * (distances > 0.01)  # a row says nothing of the gradient at itself
        slopes /= distances + 0.05
        similarities.flat[:: count + 1] += 0.1
        factor = cho_factor(similarities.T, lower=True, overwrite_a=True, check_finite=False)
        pulls = cho_solve(factor, targets - targets.mean(axis=0), check_finite=False)
        toward = (slopes @ (pulls[:, :, None] * seen[:, None]).reshape(count, -1)).reshape(count, -1, width)
        gradients = (toward - (slopes @ pulls)[:, :, None] * seen[:, None]).reshape(-1, width) @ stretch.T
        outer = (gradients.T @ gradients).astype(np.float64)
        stretch = _root(0.7 * outer + 0.3 * np.diag(outer.diagonal()) + 1e-20 * np.eye(width))
    return stretch @ stretch.T


def projected(name: str, lesson: Lesson, matrix: Array) -> list[View]:
    stretch = _root(matrix)
    spreads = np.square(_coordinates(lesson, np.arange(min(lesson.n_rows, 500))) @ stretch).mean(axis=0) + 1e-30
    spreads = np.maximum(spreads, 0.02 * np.square(stretch).sum(axis=0))  # for what the sample missed
    stretch = stretch[:, spreads >= 2e-4 * spreads.sum() * min(1, 16 / len(spreads))]
    return [Projected(name, np.ascontiguousarray(stretch if lesson.axes is None else lesson.axes @ stretch))]


def column_strengths(lesson: Lesson, matrix: Array) -> Array:
    """How much each column of levels counts under the matrix."""
    diagonal = matrix.diagonal() if lesson.axes is None else np.einsum("ij,ij->i", lesson.axes @ matrix, lesson.axes)
    return np.bincount(lesson.leveling.owners, diagonal * lesson.features.scaled[:2000].var(axis=0))
