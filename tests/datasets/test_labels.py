from collections import Counter

import numpy as np

from nearkin.datasets import add_label_noise, hide_labels


def test_noise_changes_exactly_its_share_of_the_labelled_rows():
    y = np.tile([0, 1, 2, -1], 100)
    noisy = add_label_noise(y, 0.2, random_state=0)
    assert (noisy != y).sum() == 60 and ((noisy == -1) == (y == -1)).all()
    assert len(set(zip(y[noisy != y], noisy[noisy != y], strict=True))) == 6


def test_hiding_leaves_so_many_of_each_class():
    assert Counter(hide_labels([*"aaaaabbbc"], 2, random_state=0)) == {"a": 2, "b": 2, "c": 1, None: 4}
