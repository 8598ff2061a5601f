"""The blend: members are weighed by their errors on rows that they never saw."""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import nnls

from nearkin.runtime.arrays import Array

# The pull toward equal weights is worth about this many rows. Measured: flat between 50 and 200.
_PULL = 100.0


def error_products(errors: Array) -> Array:
    """From each member's errors (members, rows, ...), the mean over rows of each pair's products."""
    flat = errors.reshape(len(errors), -1)
    return (flat @ flat.T).astype(np.float64) / errors.shape[1]


def blend_weights(products: Array, n_rows: int, pulls: float | Array = _PULL) -> Array:
    """The weights, none negative and summing to 1, whose blend has the least squared error.

    They are shrunk toward equal or, if the members' ``pulls`` differ, toward the inverse of those.
    """
    scaled = products / (products.diagonal().min() + 1e-4)
    factor = np.linalg.cholesky(scaled + np.diag(pulls / n_rows + 1e-3 * scaled.diagonal()))
    # Least w'Pw with a sum of 1 is, but for its scale, least w'Pw - 2 sum(w).
    weights = nnls(factor.T, solve_triangular(factor, np.ones(len(factor)), lower=True), maxiter=100 * len(factor))[0]
    return weights / weights.sum()


def lean_weights(products: Array, n_rows: int, groups: Array, tolerance: float) -> Array:
    """`blend_weights` without those groups of members whose loss raises the error by less than this share."""

    def blend(kept: Array) -> tuple[float, Array]:
        weights = np.zeros(len(groups))
        weights[kept] = blend_weights(products[np.ix_(kept, kept)], n_rows)
        return float(weights @ products @ weights), weights

    error, weights = blend(np.ones(len(groups), np.bool_))
    allowed, shares = error * (1 + tolerance) + tolerance * 1e-3, np.bincount(groups, weights)
    kept = shares[groups] > 0
    for group in np.argsort(shares)[:-1]:
        if 0 < shares[group] < 0.02 + 20 * tolerance:
            error, leaner = blend(kept & (groups != group))
            if error <= allowed:
                weights, kept = leaner, kept & (groups != group)
    return weights
