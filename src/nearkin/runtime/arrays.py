"""Array types and allocation shared by all layers."""

from math import prod
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

_CACHE_LINE = 64


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """An empty array that starts on a cache line, so that no vector load straddles two."""
    size = prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + _CACHE_LINE, np.uint8)
    start = -raw.__array_interface__["data"][0] % _CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)


def frozen(array: Array) -> Array:
    """A read-only view. Kernels compile once for read-only input, whether or not the caller's array is."""
    view = array.view()
    view.flags.writeable = False
    return view


def evenly_spaced(count: int, wanted: int) -> Array:
    """Up to ``wanted`` distinct positions below ``count``, in order, scattered so that no period fools them."""
    if count <= wanted:
        return np.arange(count)
    steps = np.arange(wanted)
    stride = count // wanted
    positions: Array = steps * count // wanted + steps * 2654435761 // 65536 % stride
    return positions
