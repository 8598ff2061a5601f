"""An encoded table in two forms that need no units: scaled coordinates, and each cell's level within its column."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nearkin.runtime.arrays import Array, frozen, is_array
from nearkin.runtime.kernels import kernel
from nearkin.runtime.threads import over_rows

N_LEVELS = 256  # level 0 is a gap or a category too rare to know
MOST_INDICATORS = 24  # for one column
WIDE = 128  # more numbers than this are likely an embedding or an image
_SAMPLED_CELLS = 1 << 21


class Features(NamedTuple):
    scaled: Array  # float32: a z-score for each number, then indicators of gaps and categories
    levels: Array  # uint8: for the numbers, then for the categories

    def take(self, rows: Array | slice) -> "Features":
        return Features(self.scaled[rows], self.levels[rows])


@dataclass(frozen=True)
class Leveling:
    numbers: Array  # positions of the columns of numbers that vary
    scales: Array  # for each: its centre, its spread, what stands in for a gap
    cuts: Array  # for each: where its levels from 2 on begin, then infinities
    ranks: Array  # for each: every level's rank, as a z-score
    categories: Array  # positions of the categories that vary
    code_levels: list[Array]  # for each: the level of every code, and last, that of all others
    indicators: Array  # rows of (column of `Features.levels`, level)
    heights: Array  # of the indicators

    @property
    def width(self) -> int:
        """Of `Features.scaled`, which has a column of zeros if nothing varies."""
        return max(len(self.numbers) + len(self.indicators), 1)

    @property
    def sources(self) -> Array:
        """For each column of `Features.levels`, its position in the table."""
        return np.append(self.numbers, self.categories)

    @property
    def owners(self) -> Array:
        """For each scaled column, its column of `Features.levels`."""
        return np.append(np.arange(len(self.numbers)), self.indicators[:, 0])

    def is_sound(self) -> bool:
        count = len(self.numbers)
        return (
            is_array(self.numbers, "i8", count)
            and is_array(self.scales, "f8", count, 3)
            and is_array(self.cuts, "f8", count, N_LEVELS - 1)
            and is_array(self.ranks, "f4", count, N_LEVELS)
            and is_array(self.categories, "i8", len(self.code_levels))
            and all(is_array(levels, "u1", None) for levels in self.code_levels)
            and is_array(self.indicators, "i8", len(self.heights), 2)
            and bool(np.isinf(self.cuts[:, -1]).all() and self.sources.min(initial=0) >= 0)
        )

    def apply(self, values: Array, threads: int) -> Features:
        if self.sources.max(initial=-1) >= values.shape[1]:
            raise ValueError("The table is narrower than the one that was fitted.")
        count = len(self.numbers)
        features = Features(
            np.zeros((len(values), self.width), np.float32), np.empty((len(values), len(self.sources)), np.uint8)
        )

        def fill(part: slice) -> None:
            scaled, levels = features.take(part)
            _place_numbers(frozen(values[part]), *map(frozen, (self.numbers, self.scales, self.cuts)), scaled, levels)
            scaled[:, :count] = 4 * np.arcsinh(scaled[:, :count] / 4)  # an outlier must not decide every distance
            for column, (position, by_code) in enumerate(zip(self.categories, self.code_levels, strict=True), count):
                levels[:, column] = by_code[
                    np.fmin(np.fmax(values[part, position], -1), len(by_code) - 1).astype(np.intp)
                ]
            marked = levels[:, self.indicators[:, 0]] == self.indicators[:, 1]
            scaled[:, count : count + len(self.heights)] = marked * self.heights

        over_rows(fill, len(values), 4 * self.width, threads)
        return features

    def ranked(self, features: Features, columns: Array) -> Array:
        """These scaled columns, with ranks in the place of z-scores."""
        chosen, is_number = features.scaled.take(columns, axis=1), columns < len(self.numbers)
        chosen[:, is_number] = self.ranks[columns[is_number], features.levels[:, columns[is_number]]]
        return chosen


def fit_leveling(values: Array, is_category: Array, order: Array | None = None) -> Leveling:
    """Fit on the first rows, or on the first of ``order``, so that should be random."""
    lows, highs = np.fmin.reduce(values), np.fmax.reduce(values)
    gaps = np.isnan(values.min(axis=0)) & ~np.isnan(lows)
    varied = (lows < highs) | gaps
    numbers, categories = np.flatnonzero(varied & ~is_category), np.flatnonzero(varied & is_category)
    first = slice(max(2000, _SAMPLED_CELLS // (len(numbers) + 8)))
    ordered = np.array(values[first if order is None else order[first]][:, numbers].T, np.float64, order="C")
    ordered.sort(axis=1)
    scales, cuts = np.empty((len(numbers), 3)), np.full((len(numbers), N_LEVELS - 1), np.inf)
    ranks = np.zeros((len(numbers), N_LEVELS), np.float32)
    _describe_numbers(ordered, np.stack([lows[numbers], highs[numbers]], axis=1, dtype=np.float64), scales, cuts, ranks)
    if len(numbers) > WIDE and np.quantile(scales[:, 1], 0.95) < 3 * np.median(scales[:, 1]):
        scales[:, 1] = np.quantile(scales[:, 1], 0.75)  # one unit, in which a quiet column is rightly quiet

    indicators, code_levels = [(column, 0, 2**0.5) for column in np.flatnonzero(gaps[numbers]).tolist()], []
    for column, position in enumerate(categories, len(numbers)):
        sizes = np.bincount(np.fmax(values[:, position], -1).astype(np.intp) + 1)
        common = np.argsort(-sizes[1:], kind="stable")[: min(N_LEVELS - 1, np.count_nonzero(sizes[1:]))]
        code_levels.append(np.zeros(len(sizes), np.uint8))
        code_levels[-1][common] = np.arange(1, len(common) + 1)
        marked = range(0 if sizes[0] else 1, min(len(common), MOST_INDICATORS) + 1)
        # Two different categories lie 2 apart, like the two values of a z-scored yes or no.
        indicators += [(column, 1, 2.0)] if len(marked) == 2 else [(column, level, 2**0.5) for level in marked]
    table = np.array(indicators).reshape(-1, 3)
    return Leveling(
        numbers,
        scales,
        cuts,
        ranks,
        categories,
        code_levels,
        table[:, :2].astype(np.int64),
        table[:, 2].astype(np.float32),
    )


@kernel
def _describe_numbers(ordered: Array, extremes: Array, scales: Array, cuts: Array, ranks: Array) -> None:
    """From each column's sorted sample. Levels hold equal shares of it, as far as equal values allow."""
    for column in range(len(ordered)):
        sample, count, distinct = ordered[column], 0, 0
        while count < len(sample) and sample[count] == sample[count]:
            distinct += count == 0 or sample[count] != sample[count - 1]
            count += 1
        low, high = extremes[column, 0], extremes[column, 1]
        if distinct < 2:  # what varies is too rare for the sample, or is only the gaps
            cuts[column, 0], ranks[column, 2] = low / 2 + high / 2 if low < high else np.inf, 2
            scales[column, 0], scales[column, 1] = low, high / 2 - low / 2 if low < high else 1.0
            scales[column, 2] = sample[0] if count else low
            continue
        level, start, squares = 1, 0, 0.0
        for end in range(1, count + 1):
            if end < count and sample[end] == sample[end - 1]:
                continue
            distinct -= 1
            left = N_LEVELS - 1 - level
            if end == count or (left > 0 and (distinct <= left or (end - start) * (left + 1) >= count - start)):
                ranks[column, level] = rank = (start + end) / (2 * count) - 0.5
                squares += rank * rank * (end - start)
                if end < count:
                    cuts[column, level - 1] = max(
                        sample[end - 1] / 2 + sample[end] / 2, np.nextafter(sample[end - 1], np.inf)
                    )
                level, start = level + 1, end
        two_valued = level == 3
        unit = (ranks[column, 2] - ranks[column, 1]) / 2 if two_valued else max(np.sqrt(squares / count), 0.1)
        for number in range(1, level):
            ranks[column, number] /= unit
        # The spread of all but the outermost values, unless those are all that varies.
        low, high = sample[(count + 100) // 200], sample[count - 1 - (count + 100) // 200]
        low, high = (low, high) if low < high else (sample[0], sample[count - 1])
        half, mean, squares = max(high / 2 - low / 2, 5e-324), 0.0, 0.0
        for row in range(count):
            share = (min(max(sample[row], low), high) / 2 - low / 2) / half
            mean, squares = mean + share / count, squares + share * share / count
        scales[column, 0], scales[column, 2] = low * (1 - mean) + high * mean, sample[count // 2]
        scales[column, 1] = half if two_valued else max(half * (2 * np.sqrt(max(squares - mean * mean, 0))), 5e-324)


@kernel
def _place_numbers(values: Array, numbers: Array, scales: Array, cuts: Array, scaled: Array, levels: Array) -> None:
    for column in range(len(numbers)):
        position, (centre, spread, stand_in) = np.uint64(numbers[column]), scales[column]
        for row in range(len(values)):
            value, below = values[row, position], np.uint64(0)
            for step in (128, 64, 32, 16, 8, 4, 2, 1):
                below += np.uint64(step * (cuts[column, below + np.uint64(step - 1)] <= value))
            levels[row, column] = below + np.uint64(value == value)
            scaled[row, column] = min(max(((value if value == value else stand_in) - centre) / spread, -1e6), 1e6)
