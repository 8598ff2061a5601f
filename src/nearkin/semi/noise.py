"""The model of wrong labels: with some chance, the noise, a label is one of the other classes, any as likely."""

import numpy as np

from nearkin.runtime.arrays import Array

_NOISES = (0.0, 0.005, 0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4)
_RELUCTANCE = 10.0  # the log odds against a noise of 1, which matter where labels are few


def chance_of_label(chance_of_class: Array, noise: float, n_classes: int) -> Array:
    stray = noise / max(n_classes - 1, 1)
    return chance_of_class * (1 - noise - stray) + stray


def chance_wrong(chance_of_class: Array, noise: float, n_classes: int) -> Array:
    """That a label is wrong, given the chance of its class before the label was seen."""
    if not noise:
        return np.zeros_like(chance_of_class)
    return 1 - chance_of_class * (1 - noise) / chance_of_label(chance_of_class, noise, n_classes)


def likeliest_noise(chances: Array, n_classes: int, penalties: float | Array = 0) -> float:
    """``chances`` has, along its last axis, each label's class under one of several models; the best one counts."""

    def loss(noise: float) -> float:
        losses = -np.log(chance_of_label(chances, noise, n_classes) + 0.002 / n_classes).sum(axis=-1, dtype=np.float64)
        return float((losses + penalties).min()) + _RELUCTANCE * noise

    return min(_NOISES, key=loss)
