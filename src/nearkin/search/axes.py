"""Principal axes of a sample, and projection onto them.

The products run on the search's own tile. BLAS would bring threads that ignore ``n_jobs`` and keep
spinning beside ours. Rough axes do: they only need to be orthonormal for the search to stay exact.
"""

import numpy as np

from nearkin.runtime.arrays import Array, aligned
from nearkin.runtime.kernels import kernel, summing
from nearkin.runtime.transfers import store, zeros
from nearkin.search.tiles import PRODUCT_LANES, PRODUCT_ROWS, dot_products


def as_panels(columns: Array) -> Array:
    """A matrix as `project` wants it: cut into panels of `PRODUCT_LANES` columns, the last filled with zeros."""
    panels = aligned((-(-columns.shape[1] // PRODUCT_LANES), len(columns), PRODUCT_LANES), np.float32)
    panels[-1] = 0
    for number, panel in enumerate(panels):
        part = columns[:, number * PRODUCT_LANES : (number + 1) * PRODUCT_LANES]
        panel[:, : part.shape[1]] = part
    return panels


def project(rows: Array, panels: Array) -> Array:
    """``rows`` times the matrix in ``panels``, padding columns included."""
    products = np.empty((len(rows), len(panels) * PRODUCT_LANES), np.float32)
    _multiply(
        rows, panels, products, np.empty(PRODUCT_ROWS, np.int64), aligned((PRODUCT_ROWS, PRODUCT_LANES), np.float32)
    )
    return products


def principal_axes(sample: Array, count: int) -> Array:
    """``count`` orthonormal columns, roughly strongest first, by subspace iteration. A spare axis is 0."""
    sample = sample / max(np.abs(sample).max(), np.float32(1e-30))
    transposed = np.ascontiguousarray(sample.T)
    axes = np.resize(sample, (count, sample.shape[1])).astype(np.float64)
    for _ in range(3):
        scores = project(sample, as_panels(axes.T))
        axes = np.array(project(transposed, as_panels(scores))[:, :count].T, np.float64, order="C")
        _orthonormalise(axes)
    return axes.T


@kernel
def _multiply(rows: Array, panels: Array, products: Array, listed: Array, work: Array) -> None:
    for first in range(0, len(rows), PRODUCT_ROWS):
        for row in range(PRODUCT_ROWS):
            listed[row] = min(first + row, len(rows) - 1)
        for panel in range(len(panels)):
            store(work, 0, dot_products(zeros(work, PRODUCT_LANES, PRODUCT_ROWS), rows, listed, panels[panel]))
            for row in range(PRODUCT_ROWS):
                into = products[listed[row], panel * PRODUCT_LANES :]
                for lane in range(PRODUCT_LANES):
                    into[lane] = work[row, lane]


@summing
def _dot(first: Array, second: Array) -> float:
    total = 0.0
    for column in range(np.uint64(len(first))):
        total += first[column] * second[column]
    return total


@kernel
def _orthonormalise(axes: Array) -> None:
    for number in range(len(axes)):
        axis = axes[number]
        before = _dot(axis, axis)
        for other in range(2 * number):  # twice over, which is enough for Gram-Schmidt
            earlier = axes[other % number]
            overlap = _dot(axis, earlier)
            for column in range(np.uint64(len(axis))):
                axis[column] -= overlap * earlier[column]
        after = _dot(axis, axis)
        scale = 1 / np.sqrt(after) if after > 1e-20 * before and after > 1e-200 else 0.0
        for column in range(np.uint64(len(axis))):
            axis[column] *= scale
