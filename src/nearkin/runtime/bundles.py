"""A kernel's arguments, unpacked once. Each array that Python hands a kernel costs a fifth of a microsecond.

The caller must keep the arrays alive for as long as it uses their bundle.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numba import typeof, types

from nearkin.runtime.arrays import Array
from nearkin.runtime.kernels import kernel
from nearkin.runtime.lanes import primitive

_MOST_BYTES = 1 << 12


def _place(context: Any, builder: Any, memory: Any, array: Any, content: Any) -> Any:
    assert context.get_abi_sizeof(context.get_value_type(content)) <= _MOST_BYTES
    data = context.make_array(memory)(context, builder, array).data
    return builder.bitcast(data, context.get_value_type(content).as_pointer())


@primitive
def _put(typer: Any, memory: Any, content: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[1], _place(context, builder, memory, values[0], content))

    return types.none(memory, content), generate


@kernel
def _fill(memory: Array, content: Any) -> None:
    _put(memory, content)


@primitive
def unbundled(typer: Any, memory: Any, kind: Any) -> Any:
    """The content again. ``kind`` is its Numba type."""
    content = kind.instance_type

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_place(context, builder, memory, values[0], content))

    return content(memory, kind), generate


def bound(function: Any, content: Any) -> Callable[..., None]:
    """The kernel ``function(bundle, kind, first, second)`` as a function of those two whole numbers."""
    _fill(memory := np.empty(_MOST_BYTES // 8, np.int64), content)
    kind = typeof(content)
    # Straight to the compiled code, since finding it would take longer than a row does.
    return partial(function.compile((typeof(memory), typeof(kind), types.int64, types.int64)), memory, kind)
