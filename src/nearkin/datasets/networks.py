"""Networks with planted groups."""

from typing import Any

import numpy as np
from scipy import sparse

from nearkin.runtime.arrays import Array
from nearkin.runtime.checks import checked_count, checked_radius
from nearkin.runtime.randomness import generator


def make_girvan_newman(
    z_out: float = 4, *, n_nodes: int = 128, n_groups: int = 4, degree: float = 16, random_state: Any = None
) -> tuple[sparse.csr_array, Array]:
    """Equal groups whose nodes have ``degree`` edges on average, ``z_out`` of them to other groups.

    Every edge is drawn independently. Returns the symmetric adjacency matrix and each node's group.
    """
    size, left_over = divmod(checked_count(n_nodes, "n_nodes"), checked_count(n_groups, "n_groups"))
    if left_over or size < 2 or n_groups < 2:
        raise ValueError(f"{n_nodes} nodes do not make {n_groups} equal groups, at least two of at least two nodes.")
    z_in = checked_radius(degree, "degree") - checked_radius(z_out, "z_out")
    if not 0 <= z_in <= size - 1 or z_out > n_nodes - size:
        raise ValueError(f"A node cannot have {z_in:g} edges to its {size - 1} mates and {z_out:g} to the others.")
    random = generator(random_state)

    def drawn(n_partners: int, mean: float) -> tuple[Array, Array]:
        pairs = n_nodes * n_partners
        return np.divmod(random.choice(pairs, random.binomial(pairs, mean / n_partners), replace=False), n_partners)

    inner, steps = drawn(size - 1, z_in)
    outer, leaps = drawn(n_nodes - size, z_out)
    mates = inner // size * size + (inner + 1 + steps) % size
    strangers = (outer // size * size + size + leaps) % n_nodes
    starts, ends = np.append(inner, outer), np.append(mates, strangers)
    upward = starts < ends  # each pair was drawn from both ends
    half = sparse.csr_array((np.ones(upward.sum()), (starts[upward], ends[upward])), (n_nodes, n_nodes))
    return half + half.T, np.arange(n_nodes) // size
