"""Editing drops the rows that their neighbours outvote."""

import numpy as np

from nearkin.reduction.ground import Ground
from nearkin.runtime.arrays import Array


def edit(ground: Ground, k: int, every_k: bool = False) -> Array:
    """Wilson's rule; with ``every_k``, Tomek's, under which a row must win the vote of 1, 2, ... k neighbours."""
    rows, k = ground.everyone, min(k, len(ground.codes) - 1)
    if k == 0:
        return rows
    lists = ground.others(rows, rows, k)[1]
    sizes = range(1 if every_k else k, k + 1)
    return rows[np.all([ground.votes(lists[:, :size]) == ground.codes for size in sizes], axis=0)]


def edit_repeatedly(ground: Ground, k: int) -> Array:
    """Wilson's rule among the survivors until none is dropped. Only a row that lost a neighbour is judged again."""
    kept = due = ground.everyone
    alive, lists = np.ones(len(kept), np.bool_), np.zeros((len(kept), k), np.intp)
    while len(due) and len(kept) > 1:
        lists = lists[:, : len(kept) - 1]
        lists[due] = ground.others(due, kept, lists.shape[1])[1]
        alive[due] = ground.votes(lists[due]) == ground.codes[due]
        kept = np.flatnonzero(alive)
        due = kept[~alive[lists[kept]].all(axis=1)]
    return kept
