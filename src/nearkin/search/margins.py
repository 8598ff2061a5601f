"""The margins that make filtering by a sieve safe. docs/search.md derives them."""

from typing import Any, NamedTuple

import numpy as np

from nearkin.runtime.arrays import Array
from nearkin.runtime.lanes import PACKED
from nearkin.search import distance
from nearkin.search.codes import ROUNDING
from nearkin.search.metrics import Metric
from nearkin.search.sieves import Sieve
from nearkin.search.tiles import Terms


class Margins(NamedTuple):
    terms: Terms
    gain: float
    caution: float
    zoom: float
    power: int
    angular: bool

    def in_image_units(self, distances: Any) -> Any:
        """Distances as what tiles sum up."""
        scaled = ((2 * distances) ** 0.5 if self.angular else distances) * self.zoom
        with np.errstate(over="ignore"):
            return scaled * scaled if self.power == 2 else scaled


def find_margins(sieve: Sieve, metric: Metric, gaps: Array) -> Margins:
    """``gaps`` marks the columns in which a point or a query has one."""
    imaging, formula = sieve.imaging, sieve.formula
    dtype, coding, zoom, width = imaging.dtype, imaging.coding, imaging.frame.zoom, len(formula.rules)
    rounding, floor = (ROUNDING, 2.0**-110) if dtype == np.float32 else (2.0**-51, 2.0**-1000)
    # How far an image may lie from its point, relative to the image's length. It counts four times: both
    # ends of a pair are off, and it takes two pairs to show that one point is nearer than another.
    drift = rounding + (coding.projection_error(coding.n_leading) if coding else 0)
    # The t in (a + b)^2 <= (1 + t) a^2 + (1 + 1/t) b^2, which spares the walk a square root. A gap adds
    # the same large term to all of a query's distances, and then a share of the distance is the dearer margin.
    trade = 2.0**-16 if gaps.any() else 2.0**-9
    gain = (1 + trade) ** 2 * (1 + 8 * drift + 8 * (width + 8) * rounding)
    angular = formula.finish == distance.ANGLE
    if angular:  # unit lengths and the exact cosine round in float64, however small the angle
        floor += zoom**2 * (width + 8) * 2.0**-48
    floor += (zoom * 2.0**-1072) ** metric.power  # no distance is finer than the smallest float64

    weights = imaging.splitting.jumps**metric.power
    averaged = formula.finish == distance.MEAN and bool(gaps.any())
    per_square = per_absolute = 0.0
    if metric.power == 2:
        per_square = gain * (4 * drift) ** 2 * (1 + 1 / trade)
    else:
        per_absolute = gain * 4 * drift / (float(weights[weights > 0].min()) if averaged else 1)

    rules = formula.rules
    if metric.ranges is not None:  # numbers without gaps can take the quicker rule
        plain = distance.SQUARE if metric.power == 2 else distance.ABSOLUTE
        rules = np.where(gaps | metric.is_category, rules, np.uint8(plain))
    caps = np.where(gaps & ~metric.is_category, imaging.splitting.jumps, np.inf).astype(dtype)
    only_squares = bool((rules == distance.SQUARE).all())
    terms = Terms(rules, weights.astype(dtype), caps, only_squares, averaged, floor, per_square, per_absolute)
    # Bytes' rounding errors mostly cancel, to about 1 / sqrt(2 width) of their bound. Allow six times that.
    caution = min(1.0, 0.5 + 2.1 / width**0.5) if coding and coding.balance and PACKED == 4 else 1.0
    zoom = 1.0 if formula.finish == distance.MEAN else zoom  # for Gower, the zoom is the division of its mean
    return Margins(terms, gain, caution, zoom, metric.power, angular)
