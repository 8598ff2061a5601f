"""Spoiling labels on purpose."""

from typing import Any

import numpy as np

from nearkin.columns.targets import UNLABELLED, as_label_array, encode_few_labels, encode_labels
from nearkin.runtime.arrays import Array, grouped
from nearkin.runtime.checks import checked_count, checked_share
from nearkin.runtime.randomness import generator


def add_label_noise(y: Any, share: float, *, unlabeled: Any = "auto", random_state: Any = None) -> Array:
    """A copy of ``y`` in which this share of the labels, rounded, has another class, any as likely.

    Unlabelled rows, as `AutoLabeler` reads them, stay as they are.
    """
    (classes, codes), random = encode_few_labels(y, len(y), unlabeled), generator(random_state)
    labelled, noisy = np.flatnonzero(codes != UNLABELLED), as_label_array(y, len(y)).copy()
    if count := round(checked_share(share, "share") * len(labelled)):
        if len(classes) < 2:
            raise ValueError("y has only one class, so no label can be made wrong.")
        rows = random.choice(labelled, count, replace=False)
        noisy[rows] = classes[(codes[rows] + random.integers(1, len(classes), count)) % len(classes)]
    return noisy


def hide_labels(y: Any, per_class: int, *, random_state: Any = None) -> Array:
    """A copy of ``y``, as objects, with this many labels of each class left and None for the others."""
    (classes, codes), random = encode_labels(y, len(y)), generator(random_state)
    fewer, per_class = np.full(len(y), None), checked_count(per_class, "per_class")
    for label, rows in zip(classes.tolist(), grouped(codes + 1)[1:], strict=True):
        fewer[random.permutation(rows)[:per_class]] = label
    return fewer
