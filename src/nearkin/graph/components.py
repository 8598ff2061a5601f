"""Union-find. ``parents[row]`` is another row of the same component, or for a root, minus the component's size."""

from nearkin.runtime.arrays import Array
from nearkin.runtime.kernels import inlined


@inlined
def find(parents: Array, row: int) -> int:
    while parents[row] >= 0:
        above = parents[row]
        if parents[above] >= 0:
            parents[row] = above = parents[above]
        row = above
    return row


@inlined
def join(parents: Array, root: int, other: int) -> tuple[int, int]:
    """Merge two components, given by their different roots. Returns the root that stays and the one that goes."""
    if parents[root] > parents[other]:
        root, other = other, root
    parents[root] += parents[other]
    parents[other] = root
    return root, other
