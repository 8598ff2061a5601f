"""How kernels are compiled and cached.

A kernel is serial, releases the GIL and never allocates: its caller hands it every array. That keeps
reference counting out of the loops, and all memory in NumPy's hands.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache
from numba.extending import overload

Compiled = Callable[..., Any]

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_INLINED = {**_OPTIONS, "forceinline": True, "no_cpython_wrapper": True}
_LOG = logging.getLogger("nearkin.compile")


def kernel(function: Compiled) -> Compiled:
    """Compile ``function`` on first use, for calls from Python."""
    dispatcher: Compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    try:
        store: Any = _KernelCache(function)
    except RuntimeError:  # no writable folder
        store = _NoCache(function)
    dispatcher._cache = store  # type: ignore[attr-defined]
    return dispatcher


def inlined(function: Compiled) -> Compiled:
    """Compile ``function`` into the kernels that call it."""
    dispatcher: Compiled = numba.njit(**_INLINED)(function)
    return dispatcher


def summing(function: Compiled) -> Compiled:
    """Like `inlined`, but sums may be reordered, so that they vectorise. NaN keeps its meaning."""
    dispatcher: Compiled = numba.njit(fastmath={"reassoc", "contract"}, **_INLINED)(function)
    return dispatcher


def by_type(versions: dict[type, Compiled]) -> Compiled:
    """One inlined function made of several, chosen at compile time by the class of the first argument.

    Passing a kernel to a kernel would do the same, but Numba cannot cache that.
    """

    def chosen(*arguments: Any) -> Any:
        return versions[type(arguments[0])](*arguments)

    overload(chosen, jit_options=_INLINED, strict=False)(lambda *types: versions[types[0].instance_class])
    return chosen


@cache
def _source_stamp() -> str:
    """A digest of every module with compiled code, since kernels inline each other across files."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.parent.rglob("*.py")))
    marks = (b"runtime.kernels", b"runtime.lanes", b"import numba", b"from numba")
    return sha256(b"".join(text for text in sources if any(mark in text for mark in marks))).hexdigest()


class _NoCache(NullCache):  # type: ignore[misc]
    def __init__(self, function: Compiled) -> None:
        self._name = function.__name__

    def load_overload(self, signature: Any, context: Any) -> None:
        _LOG.info("compiling %s", self._name)


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, with one file for each signature, so that parallel processes cannot mix them up."""

    def _file(self, key: Any) -> Any:
        name = f"{self._impl.filename_base}-{sha256(repr(key).encode()).hexdigest()[:16]}"
        return IndexDataCacheFile(self._cache_path, name, _source_stamp())

    def load_overload(self, signature: Any, context: Any) -> Any:
        # The base class first imports all of Numba's compiler, which code that never allocates doesn't need.
        key = self._index_key(signature, context.codegen())
        with suppress(OSError):
            if (stored := self._file(key).load(key)) is not None:
                return self._impl.rebuild(context, stored)
        _LOG.info("compiling %s", self._py_func.__name__)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        key = self._index_key(signature, result.codegen)
        with suppress(OSError):  # a full disk only costs the next process a compilation
            self._impl.locator.ensure_cache_path()
            self._file(key).save(key, self._impl.reduce(result))
