"""Splitting rows for a test."""

import numpy as np

from nearkin.runtime.arrays import Array


def dealt_folds(classes: Array | None, n_rows: int, n_folds: int, random: np.random.Generator) -> list[Array]:
    """Dealing the rows out class by class stratifies, however rare a class is."""
    order = random.permutation(n_rows)
    if classes is not None:
        order = order[np.argsort(np.unique(classes, return_inverse=True)[1][order], kind="stable")]
    return [order[fold::n_folds] for fold in range(n_folds)]
