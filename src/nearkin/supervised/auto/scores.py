"""Linear scores of the sparse part. A training row's score comes from a fit that never saw it."""

from typing import Any

import numpy as np

from nearkin.runtime.arrays import Array
from nearkin.runtime.threads import map_threads

_FOLDS, _STEPS = 5, 20
_RIDGES = (0.25, 4.0)  # for texts, and for categories that each have few rows


def _ridge(rows: Any, targets: Array, ridges: Array) -> Array:
    """Conjugate gradients on every column of ``targets`` at once, so that each step reads the rows just twice."""
    transposed = rows.T
    residual = direction = transposed @ targets
    solution, size = np.zeros_like(residual), np.einsum("ij,ij->j", residual, residual)
    for _ in range(_STEPS):
        pushed = transposed @ (rows @ direction) + ridges * direction
        step = size / (np.einsum("ij,ij->j", direction, pushed) + 1e-30)
        solution, residual = solution + step * direction, residual - step * pushed
        before, size = size, np.einsum("ij,ij->j", residual, residual)
        direction = residual + size / (before + 1e-30) * direction
    return solution


def fit_scores(bag: Any, targets: Array, threads: int) -> tuple[Array, Array]:
    """Coefficients for new rows, and the scores of these rows."""
    count, width = targets.shape
    rows, folds = bag.astype(np.float32), np.arange(count) % _FOLDS
    repeated, ridges = np.tile(targets, len(_RIDGES)), np.repeat(np.array(_RIDGES, np.float32), width)
    scores = np.empty_like(repeated)

    def fit(fold: int) -> Array:
        coefficients = _ridge(rows[folds != fold], repeated[folds != fold], ridges)
        scores[folds == fold] = rows[folds == fold] @ coefficients
        return coefficients

    coefficients = np.mean(map_threads(fit, range(_FOLDS), threads), axis=0)
    best = int(np.square(scores - repeated).sum(axis=0).reshape(-1, width).sum(axis=1).argmin())
    return coefficients[:, best * width : (best + 1) * width].copy(), scores[:, best * width : (best + 1) * width]
