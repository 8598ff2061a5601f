"""Images for product tiles: float32 or integer codes, a sketch of principal components, and their error bounds."""

from dataclasses import dataclass

import numpy as np

from nearkin.runtime.arrays import Array, aligned
from nearkin.runtime.kernels import kernel, summing
from nearkin.runtime.lanes import PACKED
from nearkin.search.axes import as_panels, principal_axes, project
from nearkin.search.collector import TILE_ROWS
from nearkin.search.tiles import Products

ROUNDING = 2.0**-24 * 1.1  # of one float32 operation; the tenth covers products of errors
LEADING = 16
# Steps up to a row's largest value (bytes) or to its length (int16, so that no sum of products leaves int32).
_STEPS = np.float32(127 if PACKED == 4 else 32000)


@dataclass(frozen=True)
class Coding:
    width: int
    axes: Array  # in panels
    n_leading: int
    n_sketch: int  # 0 for no sketch
    balance: float  # 0 for float32 codes; for integers, the typical length of a row's error over the row's own

    def projection_error(self, n_axes: int) -> float:
        """A bound on the error of a projection, relative to the row's length."""
        return float(n_axes**0.5 * (self.width + 4) * ROUNDING)

    @property
    def product_error(self) -> float:
        """A row's share of the rounding in an expanded square, relative to its squared length."""
        return (self.width + 24) * ROUNDING

    def outline(self, images: Array, squares: Array) -> tuple[Array, Array]:
        """The leading components of these images, and their sketches."""
        components = project(images, self.axes)
        if self.n_sketch:
            kept = components[:, : self.n_sketch - 1]
            rest = np.maximum(squares - np.einsum("ij,ij->i", kept, kept), 0)
            components[:, self.n_sketch - 1] = np.sqrt(rest + self._sketch_error * squares)
        return components[:, : self.n_leading], components[:, : self.n_sketch]

    @property
    def _sketch_error(self) -> float:
        return 3 * self.projection_error(self.n_sketch) + 2 * self.product_error

    def blank(self, leading: Array, sketch: Array) -> Products:
        """An image for `encode` to fill."""
        count = len(leading)
        dtype, words = (np.int32, -(-self.width // PACKED)) if self.balance else (np.float32, self.width)
        codes = aligned((count, words), dtype)
        codes[-TILE_ROWS:] = 0
        scales, offsets, slacks, sketch_offsets = np.zeros((4, count), np.float32)
        return Products(leading, codes, np.zeros(count, dtype), scales, offsets, slacks, sketch, sketch_offsets)

    def encode(self, images: Array, squares: Array, into: Products, part: slice) -> None:
        slack = self.product_error * squares
        if self.balance:
            errors = np.empty(len(images))
            codes = into.codes[part].view(f"i{4 // PACKED}")
            _quantise(images, squares, codes, into.biases[part], into.scales[part], errors)
            lengths = np.sqrt(squares)
            errors = np.sqrt(errors * (1 + self.product_error)) + 2 * ROUNDING * lengths
            slack += self.balance * (lengths + errors) ** 2 + errors**2 / self.balance
        else:
            into.codes[part], into.scales[part] = images, 1
        into.offsets[part], into.slacks[part] = squares - slack, 2 * slack
        into.sketch_offsets[part] = squares * (1 - self._sketch_error)


def fit_coding(sample: Array, squares: Array, as_integers: bool) -> Coding:
    """Choose the axes, and whether a sketch pays, from the images of a sample."""
    width = sample.shape[1]
    packed = PACKED if as_integers else 1
    n_sketch = {1: 64, 2: 48, 4: 32}[packed]  # the dearer a full product, the more a tight sketch saves
    may_sketch = width // packed >= 2 * n_sketch
    unseen = sample[::8].copy()
    axes = principal_axes(np.delete(sample, np.s_[8::8], axis=0), n_sketch - 1 if may_sketch else min(LEADING, width))
    if may_sketch:
        kept = np.square(project(unseen, as_panels(axes)), dtype=np.float64).sum(axis=1)
        may_sketch = bool(np.median(kept - 0.55 * squares[::8]) > 0)
    balance = 0.0
    if as_integers:  # rounding leaves a twelfth of a squared step in each column
        errors = (np.abs(unseen).max(axis=1) if packed == 4 else np.sqrt(squares[::8])) / _STEPS * (width / 12) ** 0.5
        balance = max(float(np.median(errors / np.sqrt(squares[::8] + 1e-60))), 1e-4)
    axes = axes if may_sketch else axes[:, :LEADING]
    return Coding(width, as_panels(axes), min(LEADING, width), n_sketch * may_sketch, balance)


@summing
def _round_row(image: Array, scale: float, inverse: float, codes: Array) -> tuple[int, float]:
    total, error = np.int32(0), np.float32(0)
    for column in range(np.uint64(len(image))):
        level = np.rint(image[column] * inverse)
        codes[column] = np.int32(level)
        total = np.int32(total + np.int32(level))
        miss = image[column] - level * scale
        error += miss * miss
    return total, error  # type: ignore[return-value]


@kernel
def _quantise(images: Array, squares: Array, codes: Array, biases: Array, scales: Array, errors: Array) -> None:
    """Round each row to integers on its own scale, and note the squared length of what that loses."""
    for row in range(len(images)):
        image, largest = images[row], np.int32(0)
        for column in range(np.uint64(len(image) * (PACKED == 4))):  # sizes order like their bits, which vectorise
            largest = max(largest, np.int32(np.float32(image[column]).view(np.int32) & 0x7FFFFFFF))
        peak = np.int32(largest).view(np.float32) if PACKED == 4 else np.float32(np.sqrt(squares[row]))
        scales[row] = peak / _STEPS if peak > 2.0**-100 else 0
        inverse = _STEPS / peak if peak > 2.0**-100 else np.float32(0)
        total, errors[row] = _round_row(image, scales[row], inverse, codes[row])
        biases[row] = -128 * total * (PACKED == 4)
        for column in range(len(image), codes.shape[1]):
            codes[row, column] = 0
