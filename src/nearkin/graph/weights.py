"""From the distances along edges to their weights."""

from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from nearkin.runtime.arrays import Array
from nearkin.runtime.checks import checked_choice


class Weighting(NamedTuple):
    name: str = "unit"
    width: Any = "local"
    radius: Any = None
    steepness: Any = None

    @property
    def is_local(self) -> bool:
        """Whether the two ends of an edge may weigh it differently."""
        return self.name == "gaussian" and isinstance(self.width, str)

    def checked(self) -> "Weighting":
        checked_choice(self.name, "weights", "unit", "gaussian", "tanh")
        if not (_is_positive(self.width) or (isinstance(self.width, str) and self.width == "local")):
            raise ValueError(f'width must be "local" or a number above 0, not {self.width!r}.')
        if self.name == "tanh" and not _is_positive(self.radius):
            raise ValueError(f'weights="tanh" needs a radius above 0, at which they are 1/2, not {self.radius!r}.')
        if self.steepness is not None and not _is_positive(self.steepness):
            raise ValueError(f"steepness must be None or a number above 0, not {self.steepness!r}.")
        return self

    def of(self, distances: Array, starts: Array) -> Array:
        """The weights of lists of ascending distances, where list i runs from ``starts[i]`` to ``starts[i + 1]``."""
        if self.name == "unit" or not len(distances):
            return np.ones(len(distances))
        if self.name == "tanh":  # (1 - tanh(x)) / 2, in a form that keeps small weights from cancelling to 0
            return expit(-2 * (self.steepness or 4 / self.radius) * (distances - self.radius))
        widths = self.width
        if self.is_local:
            widths = np.repeat(np.maximum(distances[starts[1:] - 1] / 2, 1e-300), np.diff(starts))
        with np.errstate(over="ignore"):
            shares = np.divide(distances, widths, out=widths if self.is_local else None)
            return np.exp(np.negative(np.square(shares, out=shares), out=shares), out=shares)


def _is_positive(value: Any) -> bool:
    return isinstance(value, Real) and 0 < float(value) < np.inf
