"""A preconditioner for diffusion, which on a wide graph would otherwise take thousands of steps."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from nearkin.columns.bags import one_hot
from nearkin.graph.networks import nearest_sources
from nearkin.runtime.arrays import Array, evenly_spaced
from nearkin.runtime.kernels import kernel

_SOLVED_OUTRIGHT = 600  # nodes
_NODES_PER_PATCH = 8
_BOOST = 1.6  # a correction that is flat within patches falls short of a smooth error by about this much


def _patches(graph: Any) -> tuple[Array, int]:
    """Each node's patch, or -1 in a component too small to have one, and the number of patches."""
    count = graph.shape[0] // _NODES_PER_PATCH
    return nearest_sources(graph, evenly_spaced(graph.shape[0], count)).sources[:, 0], count


def _approximate_inverse(system: Any) -> Callable[[Array], Array]:
    """A multigrid cycle: smooth, correct by the same for patches of nodes, and smooth again."""
    diagonal = system.diagonal()
    diagonal[diagonal <= 0] = 1  # a patch without free nodes
    if system.shape[0] <= _SOLVED_OUTRIGHT:
        solve: Callable[[Array], Array] = splu((system + sparse.diags_array(1e-9 * diagonal)).tocsc()).solve
        return solve
    members = one_hot(*_patches(system))
    gathering, smoothing = members.T.tocsr(), 0.75 / diagonal[:, None]
    coarser = _approximate_inverse(gathering @ system @ members)

    def cycle(residual: Array) -> Array:
        guess = smoothing * residual
        guess += members @ (_BOOST * coarser(gathering @ (residual - system @ guess)))
        guess += smoothing * (residual - system @ guess)
        return guess

    return cycle


def preconditioner(graph: Any, degrees: Array, damping: Array) -> Callable[[Array, Array], None]:
    """For `Diffusion.solved`, with this damping."""
    patches, count = _patches(graph)
    patches = np.where(damping > 0, patches, np.int32(-1))
    members = one_hot(patches, count)
    gathering = members.T.tocsr()
    coarser = _approximate_inverse(
        sparse.diags_array(gathering @ degrees, format="csr") - damping.max() * (gathering @ graph @ members)
    )

    def precondition(residual: Array, aim: Array) -> None:
        pooled = np.zeros((count, residual.shape[1]))
        _pool(patches, degrees, residual, pooled)
        _correct(patches, residual, np.ascontiguousarray(_BOOST * coarser(pooled)), aim)

    return precondition


@kernel
def _pool(patches: Array, degrees: Array, residual: Array, pooled: Array) -> None:
    for node in range(len(patches)):
        if patches[node] >= 0:
            for column in range(np.uint64(residual.shape[1])):
                pooled[patches[node], column] += degrees[node] * residual[node, column]


@kernel
def _correct(patches: Array, residual: Array, corrections: Array, aim: Array) -> None:
    for node in range(len(patches)):
        patch, share = max(patches[node], 0), 1.0 * (patches[node] >= 0)
        for column in range(np.uint64(residual.shape[1])):
            aim[node, column] = residual[node, column] + share * corrections[patch, column]
