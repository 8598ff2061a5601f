"""Feature weights from information gain."""

import numpy as np

from nearkin.runtime.arrays import Array


def decile_bins(values: Array, weights: Array) -> Array:
    """Each value's bin between the deciles; a value on an edge goes up. Weights count as copies."""
    order = np.argsort(values)
    reached = np.cumsum(weights[order])
    # An interpolated decile splits the values just as the next value above it does.
    positions = np.ceil(np.arange(1, 10) * (reached[-1] - 1) / 10 - 1e-9)
    edges = values[order[np.searchsorted(reached[:-1], positions, side="right")]]
    return np.searchsorted(np.unique(edges), values, side="right")


def _entropy_mass(cells: Array, weights: Array) -> float:
    """The entropy of a weighted sample of whole numbers, in bits, times its total weight."""
    if cells.max() > 4 * len(cells):
        cells = np.unique(cells, return_inverse=True)[1]
    masses = np.bincount(cells, weights)
    masses = masses[masses > 0]
    return float(-(masses * np.log2(masses / masses.sum())).sum())


def information_gains(values: Array, is_category: Array, codes: Array, weights: Array) -> Array:
    """For each column, what it tells about the class where it is present, in bits, times its share of such rows."""
    gains, n_classes = np.zeros(values.shape[1]), int(codes.max()) + 1
    for column, cells in enumerate(values.T):
        present = ~np.isnan(cells)
        if present.any():
            cells, labels, masses = cells[present], codes[present], weights[present]
            bins = cells.astype(np.int64) if is_category[column] else decile_bins(cells, masses)
            apart = _entropy_mass(labels, masses) + _entropy_mass(bins, masses)
            gains[column] = (apart - _entropy_mass(bins * n_classes + labels, masses)) / weights.sum()
    return np.where(gains > 1e-12, gains, 0)


def as_weights(gains: Array) -> Array:
    return gains / gains.sum() if gains.any() else np.full(len(gains), 1 / len(gains))
