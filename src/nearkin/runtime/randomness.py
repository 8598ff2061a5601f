"""From a ``random_state`` parameter to random numbers."""

from numbers import Integral
from typing import Any

import numpy as np


def generator(random_state: Any) -> np.random.Generator:
    """For a seed, None, a Generator or a RandomState. None follows ``np.random.seed``, as in scikit-learn."""
    if random_state is None:
        random_state = np.random.randint(2**31)  # noqa: NPY002
    if not isinstance(random_state, Integral | np.random.RandomState | np.random.Generator):
        raise ValueError(f"random_state must be a whole number, a random generator or None, not {random_state!r}.")
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    return np.random.default_rng(random_state)
