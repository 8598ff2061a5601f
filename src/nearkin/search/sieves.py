"""Sieves: the points' images in tree order."""

from dataclasses import dataclass, replace
from enum import IntEnum
from threading import get_ident
from typing import NamedTuple

import numpy as np

from nearkin.runtime.arrays import Array, aligned, evenly_spaced
from nearkin.runtime.threads import chunks, map_threads, threads_worth
from nearkin.search import distance
from nearkin.search.codes import Coding, fit_coding
from nearkin.search.collector import TILE_ROWS
from nearkin.search.distance import Formula
from nearkin.search.frame import Frame, fit_frame, place
from nearkin.search.metrics import Metric
from nearkin.search.tiles import DIFFERENCE_LANES, PRODUCT_LANES, Differences, Products
from nearkin.search.tree import CHILD, Splitting, Tree, split_rows, with_boxes

_NUMBERS_IN_CACHE = 1 << 17


class Kind(IntEnum):
    """From the fastest and roughest to the finest."""

    INTEGER_PRODUCTS = 0
    FLOAT_PRODUCTS = 1
    FLOAT_DIFFERENCES = 2
    DOUBLE_DIFFERENCES = 3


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

    def arrange_queries(self, points: Array, ids: Array, threads: int) -> Arranged:
        # Full leaves take longer to build, which only the long walks of product tiles repay.
        splitting = self.splitting._replace(
            leaf_size=self.lanes * (1 if self.coding else 2), full_leaves=bool(self.coding)
        )
        return self.arrange(points, ids, splitting, threads)[0]

    def arrange(self, points: Array, ids: Array, splitting: Splitting, threads: int) -> tuple[Arranged, Array, Array]:
        """Image ``points[ids]`` in the order of a tree over them. Also returns that tree's nodes and cuts."""
        count, width, coding = len(ids), points.shape[1], self.coding
        leading = aligned((count + TILE_ROWS, coding.n_leading if coding else width), self.dtype)
        leading[count:] = 0
        sketch = np.zeros((count + TILE_ROWS, coding.n_sketch if coding else 0), np.float32)
        has_image = np.empty(count, np.bool_)
        parts = chunks(count, max(_NUMBERS_IN_CACHE // (width + (2 * PRODUCT_LANES if coding else 2)), 64))
        passing = threads_worth(count * width * (4 if coding else 1), threads)
        spares: dict[int, Array] = {}  # by thread. Some allocators, as in Dask's workers, would map each one anew.

        def images_of(chosen: Array, into: Array | None = None) -> tuple[Array, Array]:
            if into is None and get_ident() not in spares:
                spares[get_ident()] = np.empty((parts[0].stop, width), np.float32)
            images = spares[get_ident()][: len(chosen)] if into is None else into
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

        map_threads(outline, parts, passing)
        imaged = int(np.count_nonzero(has_image))
        order = np.arange(count, dtype=np.int32) if coding else ids
        if imaged < count:
            moves = np.argsort(~has_image, kind="stable")
            order, leading[:count] = order[moves], leading[moves]
        nodes, cuts = split_rows(leading, order[:imaged], splitting, threads)
        if not coding:
            return Arranged(Differences(leading), order, imaged), nodes, cuts
        ids, sketch[:count] = ids[order], sketch[order]
        image = coding.blank(leading, sketch)
        map_threads(encode, parts, passing)
        return Arranged(image, ids, imaged), nodes, cuts


@dataclass(frozen=True)
class Sieve:
    formula: Formula
    imaging: Imaging
    arranged: Arranged
    tree: Tree
    depth: int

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


def build_sieve(kind: Kind, metric: Metric, points: Array, ids: Array, magnitude: float, threads: int) -> Sieve:
    """A sieve over ``points[ids]``. It takes ``ids`` over."""
    formula = metric.formula()
    dtype = np.float64 if kind == Kind.DOUBLE_DIFFERENCES else np.float32
    frame = fit_frame(metric, formula, points, ids, magnitude, dtype)
    width, coding, leaf_size = points.shape[1], None, 64
    if kind <= Kind.FLOAT_PRODUCTS:
        chosen = ids[evenly_spaced(len(ids), max(256, min(1024, len(ids) // 32)))]
        sample, squares = np.empty((len(chosen), width), np.float32), np.empty(len(chosen))
        place(frame, points, chosen, sample, squares)
        coding, leaf_size = (
            fit_coding(sample, np.where(squares < np.inf, squares, 0), kind == Kind.INTEGER_PRODUCTS),
            256,
        )
    jumps = formula.weights ** (1 / metric.power) * frame.zoom if metric.ranges is not None else np.zeros(width)
    splitting = Splitting(jumps, metric.is_category.copy(), formula.finish == distance.MEAN, leaf_size)
    imaging = Imaging(frame, dtype, splitting, coding)
    arranged, nodes, cuts = imaging.arrange(points, ids, splitting, threads)
    tree, depth = with_boxes(arranged.image.leading, nodes, cuts, splitting)
    return Sieve(formula, imaging, arranged, tree, depth)
