"""Metrics, fitted on the indexed rows. A metric turns rows into points, and has the formula that measures them."""

from dataclasses import dataclass

import numpy as np

from nearkin.runtime.arrays import Array, frozen, is_array
from nearkin.runtime.kernels import kernel
from nearkin.runtime.threads import over_rows
from nearkin.search import distance
from nearkin.search.distance import Formula

# Each metric's rule for a number, its rule for a category (None: it takes neither categories nor gaps), last step.
_DEFINITIONS = {
    "euclidean": (distance.SQUARE, None, distance.ROOT),
    "manhattan": (distance.ABSOLUTE, None, distance.SUM),
    "chebyshev": (distance.LARGEST, None, distance.SUM),
    "cosine": (distance.SQUARE, None, distance.ANGLE),
    "pearson": (distance.SQUARE, None, distance.ANGLE),
    "mahalanobis": (distance.SQUARE, None, distance.ROOT),
    "heom": (distance.HEOM_NUMBER, distance.HEOM_CATEGORY, distance.SCALED_ROOT),
    "gower": (distance.GOWER_NUMBER, distance.GOWER_CATEGORY, distance.MEAN),
}
_ALIASES = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan", "correlation": "pearson"}
_ALIASES["levenshtein"] = "edit"


def metric_name(metric: object) -> str:
    if callable(metric):
        return "callable"
    names = [*_DEFINITIONS, "edit", "precomputed"]
    name = _ALIASES.get(metric.lower(), metric.lower()) if isinstance(metric, str) else None
    if name is None or name not in names:
        raise ValueError(f"metric must be a function or one of {', '.join(names)}, not {metric!r}.")
    return name


def takes_mixed(name: str) -> bool:
    """Whether the metric takes categories and gaps."""
    return name in _DEFINITIONS and _DEFINITIONS[name][1] is not None


@dataclass(frozen=True)
class Metric:
    name: str
    is_category: Array
    weights: Array
    ranges: Array | None = None  # HEOM and Gower
    centre: Array | None = None  # Mahalanobis
    whitening: Array | None = None

    @property
    def power(self) -> int:
        """The power to which column differences are raised before they are summed."""
        return 2 if _DEFINITIONS[self.name][0] in (distance.SQUARE, distance.HEOM_NUMBER) else 1

    def is_sound(self) -> bool:
        width, mixed, whitened = len(self.is_category), takes_mixed(self.name), self.name == "mahalanobis"
        shapes = [(self.weights, (width,)), (self.ranges, mixed * (width,)), (self.centre, whitened * (width,))]
        return (
            self.name in _DEFINITIONS
            and is_array(self.is_category, "b1", width)
            and all(
                is_array(array, "f8", *shape) and np.isfinite(array).all() if shape else array is None
                for array, shape in [*shapes, (self.whitening, whitened * (width, width))]
            )
            and bool(self.weights.min() >= 0 < self.weights.max() and (mixed or not self.is_category.any()))
        )

    def formula(self) -> Formula:
        number, category, finish = _DEFINITIONS[self.name]
        rules = np.where(self.is_category, category or 0, number).astype(np.uint8)
        units = np.ones(len(rules))
        if self.ranges is not None:
            spans = self.weights ** (1 / self.power)
            units = np.divide(self.ranges, spans, out=units * np.inf, where=(self.ranges > 0) & (spans > 0))
            units[self.is_category] = 1
        return Formula(rules, units, self.weights.copy(), finish)

    def points(self, values: Array, threads: int) -> Array:
        """``values`` as the formula measures them: the same array, unless the metric must transform it."""
        points = values
        if self.name == "pearson" or (self.name == "cosine" and not _safe_to_square(values)):
            points = np.empty(values.shape)
            centred = self.name == "pearson"
            over_rows(
                lambda part: _directions(frozen(values[part]), centred, points[part]),
                len(values),
                values.shape[1],
                threads,
            )
        if self.whitening is not None:
            points = np.zeros(values.shape)
            transform = frozen(self.centre), frozen(self.whitening)  # type: ignore[arg-type]
            over_rows(
                lambda part: _whiten(frozen(values[part]), *transform, points[part]),
                len(values),
                values.shape[1],
                threads,
            )
            if not np.isfinite(points).all():
                raise ValueError("X has values too far from the indexed rows to measure under 'mahalanobis'.")
        elif self.ranges is None and (self.weights != 1).any():
            points = points * self.weights ** (1 / self.power)
        return points


def fit_metric(
    name: str, values: Array, is_category: Array, weights: Array | None = None, row_weights: Array | None = None
) -> Metric:
    """Fit on encoded rows. ``weights`` multiply the columns' terms; ``row_weights`` count as copies."""
    if weights is None:
        weights = np.ones(values.shape[1])
    elif name == "mahalanobis":
        raise ValueError("feature_weights have no effect under 'mahalanobis', which undoes every scaling.")
    if takes_mixed(name):
        with np.errstate(over="ignore"):
            ranges = np.fmax.reduce(values).astype(np.float64) - np.fmin.reduce(values)
        if np.isinf(ranges).any():
            raise ValueError(f"The range of column {int(np.argmax(np.isinf(ranges)))} is too wide for float64.")
        return Metric(name, is_category, weights, ranges=np.nan_to_num(ranges))
    if name == "mahalanobis":
        centre, whitening = _fit_whitening(values, row_weights)
        return Metric(name, is_category, weights, centre=centre, whitening=whitening)
    return Metric(name, is_category, weights)


def _safe_to_square(values: Array) -> bool:
    """Whether the product of any two rows' squared lengths stays within float64."""
    if values.dtype == np.float32:
        return True
    sizes = np.einsum("ij,ij->i", values, values)
    return bool((sizes < 2.0**400).all() and not values[sizes < 2.0**-400].any())


def centre_and_units(low: Array, high: Array) -> tuple[Array, Array]:
    """In units of each column's range, a column of small numbers isn't mistaken for a null direction."""
    return low / 2 + high / 2, np.where(high > low, high / 2 - low / 2, 1)


def _fit_whitening(values: Array, row_weights: Array | None) -> tuple[Array, Array]:
    count, width = values.shape
    copies = np.ones(count) if row_weights is None else row_weights
    low, high = values.min(axis=0).astype(np.float64), values.max(axis=0).astype(np.float64)
    centre, units = centre_and_units(low, high)

    def scaled(part: slice) -> Array:
        return (values[part] - centre) / units

    mean = sum(over_rows(lambda part: copies[part] @ scaled(part), count, width, 1)) / copies.sum()

    def scatter(part: slice) -> Array:
        deviations = (scaled(part) - mean) * np.sqrt(copies[part, None])
        return deviations.T @ deviations

    freedom = copies.sum() - 1 if copies.sum() > 1 else copies.sum()
    return centre, whitening_of(sum(over_rows(scatter, count, width, 1)) / freedom, units)


def whitening_of(covariance: Array, units: Array) -> Array:
    """A matrix W such that W W' is the pseudo-inverse of a covariance that is given in these units."""
    (variances, axes), width = np.linalg.eigh(covariance), len(units)
    kept = variances > variances[-1] * width * 2.0**-48
    whitening = np.zeros((width, width))
    whitening[:, kept] = axes[:, kept] / np.sqrt(variances[kept]) / units[:, None]
    if not kept.all():  # the pseudo-inverse ignores what is orthogonal to the data in the columns' own units
        null = np.linalg.qr(axes[:, ~kept] / units[:, None])[0]
        whitening -= null @ (null.T @ whitening)
    return whitening


@kernel
def _whiten(values: Array, centre: Array, whitening: Array, points: Array) -> None:
    """Unlike a BLAS product, this gives a row the same bits in any batch."""
    for row in range(len(values)):
        for source in range(len(centre)):
            deviation = values[row, source] - centre[source]
            for column in range(np.uint64(len(centre))):
                points[row, column] += deviation * whitening[source, column]


@kernel
def _directions(values: Array, centred: bool, points: Array) -> None:
    """Rows scaled to about unit size by a power of two, which is exact, and if asked, less their own mean."""
    width = np.uint64(values.shape[1])
    for row in range(len(values)):
        low = high = np.float64(values[row, 0])
        for column in range(width):
            low, high = min(low, values[row, column]), max(high, values[row, column])
        size, scale, total = max(high, -low), 1.0, 0.0
        while size * scale > 2.0**100:
            scale *= 2.0**-100
        while 0 < size * scale < 2.0**-100:
            scale *= 2.0**100
        for column in range(width):
            total += values[row, column] * scale
        mean = (low * scale if low == high else total / values.shape[1]) if centred else 0.0
        for column in range(width):
            points[row, column] = values[row, column] * scale - mean
