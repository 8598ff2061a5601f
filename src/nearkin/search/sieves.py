"""Sieves: the points' images in tree order, with the margins that make filtering by them safe."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nearkin.runtime.arrays import Array, aligned, evenly_spaced
from nearkin.runtime.threads import chunks, map_threads, over_rows
from nearkin.search import distance
from nearkin.search.codes import ROUNDING, Coding, fit_coding
from nearkin.search.collector import TILE_ROWS
from nearkin.search.distance import Formula
from nearkin.search.frame import Frame, fit_frame, place
from nearkin.search.metrics import Metric
from nearkin.search.tiles import DIFFERENCE_LANES, PRODUCT_LANES, Differences, Products, Terms
from nearkin.search.tree import CHILD, Splitting, Tree, split_rows, with_boxes

# Kinds of sieve, from the fastest and roughest to the finest.
BYTE_PRODUCTS, FLOAT_PRODUCTS, FLOAT_DIFFERENCES, DOUBLE_DIFFERENCES = range(4)
_TRADE = 2.0**-9  # t in (a + b)^2 <= (1 + t) a^2 + (1 + 1/t) b^2, which spares the walk a square root
_NUMBERS_IN_CACHE = 1 << 17
LEAF = {}


class Arranged(NamedTuple):
    """Points in an order that keeps near ones together. Those from position ``imaged`` on have no image."""

    image: Differences | Products
    ids: Array
    imaged: int


@dataclass(frozen=True)
class Imaging:
    """How points get their images; the same for the indexed rows and for queries."""

    frame: Frame
    dtype: type[np.floating]
    splitting: Splitting
    coding: Coding | None

    @property
    def lanes(self) -> int:
        return PRODUCT_LANES if self.coding else DIFFERENCE_LANES

    def arrange(self, points: Array, ids: Array, leaf_size: int, threads: int) -> tuple[Arranged, Array, Array]:
        """Image ``points[ids]`` in the order of a tree over them. Also returns that tree's nodes and cuts."""
        count, width, coding = len(ids), points.shape[1], self.coding
        leading = aligned((count + TILE_ROWS, coding.n_leading if coding else width), self.dtype)
        leading[count:] = 0
        sketch = np.zeros((count + TILE_ROWS, coding.n_sketch if coding else 0), np.float32)
        has_image = np.empty(count, np.bool_)
        parts = chunks(count, max(_NUMBERS_IN_CACHE // (width + 2), 64))

        def images_of(chosen: Array, into: Array | None = None) -> tuple[Array, Array]:
            images = np.empty((len(chosen), width), np.float32) if into is None else into
            squares = np.empty(len(chosen))
            place(self.frame, points, chosen, images, squares)
            return images, squares

        def outline(part: slice) -> None:
            images, squares = images_of(ids[part], None if coding else leading[part])
            has_image[part] = squares < np.inf
            if coding:
                leading[part], sketch[part] = coding.outline(images, np.where(has_image[part], squares, 0))

        def encode(part: slice) -> None:
            assert coding is not None and isinstance(image, Products)
            images, squares = images_of(ids[part])
            coding.encode(images, np.where(squares < np.inf, squares, 0), image, part)

        map_threads(outline, parts, threads)
        imaged = int(np.count_nonzero(has_image))
        order = np.arange(count, dtype=np.int32) if coding else ids
        if imaged < count:
            moves = np.argsort(~has_image, kind="stable")
            order, leading[:count] = order[moves], leading[moves]
        nodes, cuts = split_rows(leading, order[:imaged], self.splitting, leaf_size, threads)
        if not coding:
            return Arranged(Differences(leading), order, imaged), nodes, cuts
        ids, sketch[:count] = ids[order], sketch[order]
        image = coding.blank(leading, sketch)
        map_threads(encode, parts, threads)
        return Arranged(image, ids, imaged), nodes, cuts


@dataclass(frozen=True)
class Sieve:
    imaging: Imaging
    arranged: Arranged
    tree: Tree
    depth: int
    leaf_size: int

    def without(self, new_ids: Array) -> "Sieve":
        """The same sieve with each point renamed to ``new_ids[id]``, or left out where that is -1.

        The boxes stay as they are: too wide is safe.
        """
        image, ids, imaged = self.arranged
        renamed = new_ids[ids]
        kept = np.append(renamed >= 0, np.ones(TILE_ROWS, np.bool_))
        before = np.zeros(len(kept) + 1, np.int32)
        np.cumsum(kept, out=before[1:])
        nodes = self.tree.nodes.copy()
        nodes[:, :CHILD] = before[nodes[:, :CHILD]]
        positions = np.flatnonzero(kept)
        image = type(image)(*(part.take(positions, axis=0) for part in image))
        arranged = Arranged(image, renamed[positions[:-TILE_ROWS]], int(before[imaged]))
        return replace(self, arranged=arranged, tree=self.tree._replace(nodes=nodes))


def build_sieve(kind: int, metric: Metric, formula: Formula, points: Array, ids: Array, magnitude: float, threads: int) -> Sieve:
    """A sieve over ``points[ids]``. It takes ``ids`` over."""
    dtype = np.float64 if kind == DOUBLE_DIFFERENCES else np.float32
    frame = fit_frame(metric, formula, points, ids, magnitude, dtype)
    width, coding, leaf_size = points.shape[1], None, LEAF.get("d", 32)
    if kind <= FLOAT_PRODUCTS:
        chosen = ids[evenly_spaced(len(ids), max(256, min(1024, len(ids) // 32)))]
        sample, squares = np.empty((len(chosen), width), np.float32), np.empty(len(chosen))
        place(frame, points, chosen, sample, squares)
        coding, leaf_size = fit_coding(sample, np.where(squares < np.inf, squares, 0), kind == BYTE_PRODUCTS), LEAF.get("p", 128)
    jumps = formula.weights ** (1 / metric.power) * frame.zoom if metric.ranges is not None else np.zeros(width)
    splitting = Splitting(jumps, metric.is_category.copy(), formula.finish == distance.MEAN)
    imaging = Imaging(frame, dtype, splitting, coding)
    arranged, nodes, cuts = imaging.arrange(points, ids, leaf_size, threads)
    tree, depth = with_boxes(arranged.image.leading, nodes, cuts, splitting)
    return Sieve(imaging, arranged, tree, depth, leaf_size)


def terms_and_gain(imaging: Imaging, metric: Metric, formula: Formula, gaps: Array) -> tuple[Terms, float]:
    """The column rules and margins for a sieve, given the columns in which a point or a query has a gap."""
    dtype, coding, width = imaging.dtype, imaging.coding, len(formula.rules)
    single = dtype == np.float32
    rounding = ROUNDING if single else 2.0**-51
    # How far an image may lie from its point, relative to the image's length. Both ends of a pair are off,
    # and it takes two pairs to show that one point is nearer than another.
    drift = rounding + (coding.projection_error(coding.n_leading) if coding else 0)
    gain = (1 + _TRADE) ** 2 * (1 + 8 * drift + 8 * (width + 8) * rounding)
    floor, per_square, per_absolute = 2.0**-110 if single else 2.0**-1000, 0.0, 0.0
    if formula.finish == distance.ANGLE:  # unit lengths and the exact cosine round in float64, whatever the angle
        floor += imaging.frame.zoom**2 * (width + 8) * 2.0**-48
    weights = imaging.splitting.jumps**metric.power
    averaged = formula.finish == distance.MEAN and bool(gaps.any())
    if metric.power == 2:
        per_square = gain * (4 * drift) ** 2 * (1 + 1 / _TRADE)
    else:
        per_absolute = gain * 4 * drift / (weights[weights > 0].min() if averaged else 1)
    if metric.ranges is None:  # the exact distance rounds to the smallest float64
        floor += (imaging.frame.zoom * 2.0**-1072) ** metric.power
    plain = distance.SQUARE if metric.power == 2 else distance.ABSOLUTE
    rules = formula.rules if metric.ranges is None else np.where(gaps | metric.is_category, formula.rules, plain)
    caps = np.where(gaps & ~metric.is_category, imaging.splitting.jumps, np.inf)
    terms = Terms(rules.astype(np.uint8), weights.astype(dtype), caps.astype(dtype), averaged, floor, float(per_square), float(per_absolute))
    return terms, gain


def image_radius(imaging: Imaging, metric: Metric, formula: Formula, radius: float) -> float:
    """A distance in the units that tiles sum up."""
    chord = (2 * radius) ** 0.5 if formula.finish == distance.ANGLE else radius
    scaled = chord * imaging.frame.zoom
    return scaled * scaled if metric.power == 2 else scaled
