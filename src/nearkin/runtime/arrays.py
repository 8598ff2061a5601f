"""Array types and allocation shared by all layers."""

import io
from math import prod
from typing import Any, TypeGuard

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


def take_lists(starts: Array, stops: Array) -> tuple[Array, Array]:
    """Join the ranges from ``starts`` to ``stops``. Returns where each now starts, and all their positions."""
    new_starts = np.zeros(len(starts) + 1, np.int64)
    np.cumsum(stops - starts, out=new_starts[1:])
    return new_starts, np.arange(new_starts[-1]) + np.repeat(starts - new_starts[:-1], stops - starts)


def is_array(value: Any, dtypes: str, *shape: int | None) -> TypeGuard[Array]:
    """Whether ``value`` is a C-ordered array of this shape (None: any length) and of one of these type codes."""
    return (
        isinstance(value, np.ndarray)
        and value.dtype.str[1:] in dtypes.split()
        and value.dtype.isnative
        and value.flags.c_contiguous
        and value.ndim == len(shape)
        and all(wanted in (None, length) for wanted, length in zip(shape, value.shape, strict=True))
    )


def grouped(codes: Array) -> list[Array]:
    """For each code from 0 up, the positions that hold it, ascending."""
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])


def array_in(data: bytes) -> Array:
    """A view of the bytes of a .npy file, so that a false shape cannot claim memory. Objects are refused."""
    stream = io.BytesIO(data)
    is_first_version = np.lib.format.read_magic(stream)[0] == 1
    read_header = np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
    shape, by_column, dtype = read_header(stream)
    return np.frombuffer(data, dtype, prod(shape), stream.tell()).reshape(shape, order="F" if by_column else "C")
