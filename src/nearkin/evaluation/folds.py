"""Splitting rows for a test."""

import numpy as np

from nearkin.runtime.arrays import Array


def dealt_folds(classes: Array | None, n_rows: int, n_folds: int, random: np.random.Generator) -> list[Array]:
    """Dealing the rows out class by class stratifies, however rare a class is."""
    order = random.permutation(n_rows)
    if classes is not None:
        _, firsts, codes = np.unique(classes, return_index=True, return_inverse=True)
        order = order[np.argsort(firsts[codes[order]], kind="stable")]  # not by the labels' spelling
    return [order[fold::n_folds] for fold in range(n_folds)]
