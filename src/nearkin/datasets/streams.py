"""Streams that drift. Each function returns X and y in order of arrival.

All but the hyperplane and the rotating Gaussians have four concepts of equal length, with abrupt changes.
"""

from typing import Any

import numpy as np

from nearkin.runtime.arrays import Array
from nearkin.runtime.checks import checked_count, checked_radius, checked_share
from nearkin.runtime.randomness import generator


def _concepts(n_samples: int) -> Array:
    return 4 * np.arange(checked_count(n_samples, "n_samples")) // n_samples


def _flipped(y: Array, noise: float, random: np.random.Generator) -> Array:
    return (y ^ (random.random(len(y)) < checked_share(noise, "noise"))).astype(np.int64)


def _under_the_wave(points: Array) -> Array:
    return points[:, 1] < 0.5 + 0.3 * np.sin(3 * np.pi * points[:, 0])


def make_sea(n_samples: int = 20_000, *, noise: float = 0.1, random_state: Any = None) -> tuple[Array, Array]:
    """Class 1 is ``x1 + x2 <= 8, 9, 7, 9.5`` in turn, and x3 is irrelevant (Street and Kim, 2001)."""
    limits, random = np.array([8, 9, 7, 9.5])[_concepts(n_samples)], generator(random_state)
    X = random.uniform(0, 10, (n_samples, 3))
    return X, _flipped(X[:, 0] + X[:, 1] <= limits, noise, random)


def make_hyperplane(
    n_samples: int = 20_000,
    *,
    n_features: int = 10,
    n_drifting: int = 5,
    drift: float = 1e-4,
    noise: float = 0,
    random_state: Any = None,
) -> tuple[Array, Array]:
    """A plane through the unit cube's centre, whose first weights move by ``drift`` a row (Hulten and others, 2001).

    At each eighth of the stream, each of those turns round with a chance of a tenth.
    """
    shape = checked_count(n_samples, "n_samples"), checked_count(n_features, "n_features")
    if not 0 <= n_drifting <= n_features:
        raise ValueError(f"n_drifting must be from 0 to n_features, not {n_drifting!r}.")
    random = generator(random_state)
    X, weights = random.random(shape), np.tile(random.random(n_features), (n_samples, 1))
    turns = np.where(random.random((8, n_drifting)) < np.array([0.5, *[0.1] * 7])[:, None], -1, 1).cumprod(axis=0)
    steps = checked_radius(drift, "drift") * turns[8 * np.arange(n_samples) // n_samples]
    weights[:, :n_drifting] += steps.cumsum(axis=0) - steps
    return X, _flipped(np.einsum("ij,ij->i", X - 0.5, weights) >= 0, noise, random)


def make_circles(n_samples: int = 20_000, *, noise: float = 0, random_state: Any = None) -> tuple[Array, Array]:
    """Class 1 is a disc in the unit square, which jumps to the right and grows (Gama and others, 2004)."""
    concepts, random = _concepts(n_samples), generator(random_state)
    X = random.random((n_samples, 2))
    return X, _flipped(np.hypot(X[:, 0] - 0.2 * (concepts + 1), X[:, 1] - 0.5) <= 0.15 + 0.05 * concepts, noise, random)


def make_sine(n_samples: int = 20_000, *, noise: float = 0, random_state: Any = None) -> tuple[Array, Array]:
    """Class 1 is ``x2 < 0.5 + 0.3 sin(3 pi x1)`` in the unit square. The classes swap at each change."""
    swapped, random = _concepts(n_samples) % 2, generator(random_state)
    X = random.random((n_samples, 2))
    return X, _flipped(_under_the_wave(X) ^ swapped, noise, random)


def make_gauss(n_samples: int = 20_000, *, noise: float = 0, random_state: Any = None) -> tuple[Array, Array]:
    """Gaussians at (0, 0) and (2, 0), with standard deviations of 1 and 4. The classes swap at each change."""
    swapped, random = _concepts(n_samples) % 2, generator(random_state)
    wide = random.integers(0, 2, n_samples)
    X = random.normal(np.outer(wide, [2, 0]), 1 + 3 * wide[:, None])
    return X, _flipped(wide ^ swapped, noise, random)


def make_mixed(n_samples: int = 20_000, *, noise: float = 0, random_state: Any = None) -> tuple[Array, Array]:
    """Class 1 has at least two of: the first bit, the second, and `make_sine`'s rule for the other two columns.

    The classes swap at each change.
    """
    swapped, random = _concepts(n_samples) % 2, generator(random_state)
    bits, points = random.integers(0, 2, (n_samples, 2)), random.random((n_samples, 2))
    return np.hstack([bits, points]), _flipped(
        (bits.sum(axis=1) + _under_the_wave(points) >= 2) ^ swapped, noise, random
    )


def make_rotating_gaussians(n_samples: int = 50_000, *, random_state: Any = None) -> tuple[Array, Array]:
    """Four unit Gaussians on a circle of radius 3 make one turn, in steps of 100 rows (Breve and Zhao, 2012).

    50,000 rows are the slow stream, and 10,000 the fast one.
    """
    n_steps, random = -(-checked_count(n_samples, "n_samples") // 100), generator(random_state)
    y = random.permuted(np.tile(np.arange(4), (n_steps, 25)), axis=1).ravel()[:n_samples]
    angles = (y + 1) * np.pi / 2 + 2 * np.pi * (np.arange(n_samples) // 100 + 1) / n_steps
    return random.normal(3 * np.column_stack([np.sin(angles), np.cos(angles)])), y
