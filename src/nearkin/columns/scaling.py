"""Any encoded table as plain numbers on a common scale, for metrics that take nothing else."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nearkin.runtime.arrays import Array, is_array

SCALES = ("standard", "range", "none")
_MOST_INDICATORS = 100  # for one column; its rarer categories get none


@dataclass(frozen=True)
class Scaling:
    """Numbers are shifted and divided, with the mean for a gap. Each category becomes an indicator column."""

    numbers: Array  # the positions of the numeric columns
    means: Array
    shifts: Array
    units: Array
    indicators: Array  # rows of (position, code)

    @property
    def width(self) -> int:
        return len(self.numbers) + len(self.indicators)

    def is_sound(self) -> bool:
        scales = (self.means, self.shifts, self.units)
        return (
            is_array(self.numbers, "i8", None)
            and is_array(self.indicators, "i8", None, 2)
            and all(is_array(array, "f8", len(self.numbers)) for array in scales)
        )

    def apply(self, values: Array) -> Array:
        scaled, count = np.empty((len(values), self.width)), len(self.numbers)
        numbers = values[:, self.numbers]
        scaled[:, :count] = (np.where(np.isnan(numbers), self.means, numbers) - self.shifts) / self.units
        scaled[:, count:] = values[:, self.indicators[:, 0]] == self.indicators[:, 1]
        return scaled


def fit_scaling(scale: str, values: Array, is_category: Array, weights: Array) -> Scaling:
    if scale not in SCALES:
        raise ValueError(f"scale must be None or one of {', '.join(SCALES)}, not {scale!r}.")
    positions = np.flatnonzero(~is_category)
    numbers = values[:, positions].astype(np.float64)
    lows, highs = (np.nan_to_num(extreme.reduce(numbers)) for extreme in (np.fmin, np.fmax))
    ranges = np.where(highs > lows, highs - lows, 1)
    fractions, masses = (numbers - lows) / ranges, np.maximum(weights @ ~np.isnan(numbers), 1e-300)
    centres = np.einsum("i,ij->j", weights, np.nan_to_num(fractions)) / masses
    spreads = np.sqrt(np.einsum("i,ij->j", weights, np.nan_to_num(fractions - centres) ** 2) / masses)
    means = lows + centres * ranges
    shifts, units = {
        "standard": (means, np.where(spreads > 0, spreads, 1) * ranges),
        "range": (lows, ranges),
        "none": (np.zeros(len(lows)), np.ones(len(lows))),
    }[scale]
    indicators: list[tuple[Any, Any]] = []
    for position in np.flatnonzero(is_category):
        present = ~np.isnan(values[:, position])
        sizes = np.bincount(values[present, position].astype(np.int64), weights[present], minlength=1)
        # Cutting above a size, not at a count, keeps the order of the rows out of it.
        too_rare = np.sort(sizes)[-_MOST_INDICATORS - 1] if len(sizes) > _MOST_INDICATORS else -1
        indicators += [(position, code) for code in np.flatnonzero(sizes > too_rare)] or [(position, -2)]
    return Scaling(positions, means, shifts, units, np.array(indicators, np.int64).reshape(-1, 2))


def share_a_unit(spreads: Array) -> bool:
    """Whether columns with these spreads are likely coordinates, whose distances scaling would distort."""
    varied = spreads[spreads > 0]
    return not len(varied) or bool(varied.max() <= 6 * np.quantile(varied, 0.3, method="lower"))
