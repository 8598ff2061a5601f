"""Two classes in the plane, as defined by PRTools. Each function returns X and y, in random order."""

from typing import Any

import numpy as np

from nearkin.runtime.arrays import Array
from nearkin.runtime.checks import checked_count, checked_radius
from nearkin.runtime.randomness import generator


def _halves(n_samples: int, random_state: Any) -> tuple[Array, np.random.Generator]:
    random = generator(random_state)
    return random.permutation(checked_count(n_samples, "n_samples")) % 2, random


def make_banana(n_samples: int = 1000, *, noise: float = 1.0, random_state: Any = None) -> tuple[Array, Array]:
    """Two interlocking arcs of radius 5, blurred with the standard deviation ``noise``."""
    y, random = _halves(n_samples, random_state)
    angles = np.pi * (random.uniform(0.125, 1.375, len(y)) - y)
    arcs = 5 * (np.column_stack([np.sin(angles), np.cos(angles)]) - 0.75 * y[:, None])
    return random.normal(arcs, checked_radius(noise, "noise")), y


def make_highleyman(n_samples: int = 1000, *, random_state: Any = None) -> tuple[Array, Array]:
    """A wide Gaussian, crossed by a tall and very narrow one."""
    y, random = _halves(n_samples, random_state)
    return random.normal(np.array([[1, 1], [2, 0]])[y], np.array([[1, 0.5], [0.1, 2]])[y]), y


def make_lithuanian(n_samples: int = 1000, *, noise: float = 1.0, random_state: Any = None) -> tuple[Array, Array]:
    """Two concentric arcs, of radius 10 and 6.2, blurred with the standard deviation ``noise``."""
    y, random = _halves(n_samples, random_state)
    angles = random.uniform(-np.pi / 3, np.pi / 3, len(y))
    arcs = np.array([10, 6.2])[y, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    return random.normal(arcs, checked_radius(noise, "noise")), y
