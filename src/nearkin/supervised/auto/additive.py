"""What each level of each column does to the target, as the terms of a smooth additive model."""

from typing import NamedTuple

import numpy as np

from nearkin.columns.levels import N_LEVELS
from nearkin.runtime.arrays import Array
from nearkin.runtime.kernels import inlined, kernel
from nearkin.supervised.auto.lessons import Lesson
from nearkin.supervised.auto.views import Effects, Summed, View

MOST_OUTPUTS = 64
_ROUNDS, _PENALTY = 6, 3.0


class _Work(NamedTuple):
    """Each by level and output, but for the counts."""

    slopes: Array
    curvatures: Array
    steps: Array
    counts: Array


def learn_effects(lesson: Lesson, rows: Array) -> Array:
    """Effects by column, level and output: log odds for classes, else z-scores. They average to the base rate."""
    goal, columns = lesson.goal, lesson.telling_columns(rows)
    rows, as_odds = rows[: max(5000, 10_000_000 // (len(columns) * (goal.n_outputs + 4)))], goal.numbers is None
    levels, truths = np.ascontiguousarray(lesson.features.levels[rows][:, columns].T), goal.table(rows)
    base = (truths.sum(axis=0) + 0.5 * as_odds) / len(rows)
    fitted = np.tile(base / base.sum() if as_odds else base, (len(rows), 1))
    found = np.zeros((len(columns), N_LEVELS, goal.n_outputs))
    slopes, curvatures, steps = np.empty((3, N_LEVELS, goal.n_outputs))
    work = _Work(slopes, curvatures, steps, np.empty(N_LEVELS))
    _backfit(
        levels, columns < len(lesson.leveling.numbers), truths, as_odds, fitted, found, np.ones(len(columns)), work
    )
    effects = np.zeros((lesson.features.levels.shape[1], *found.shape[1:]), np.float32)
    effects[columns] = found + (np.log(base) if as_odds else base) / len(columns)
    return effects


@inlined
def _newton_step(effects: Array, used: int, ordered: bool, penalty: float, rate: float, work: _Work) -> None:
    """Toward the best effects for one column. A number's neighbouring levels are pulled together, all else to 0."""
    tie, pull = (penalty * (used - 2) / 2, 0.01) if ordered else (0.0, penalty)
    pivots, sums, outputs = work.curvatures, work.slopes, range(np.uint64(effects.shape[1]))
    for level in range(used):  # a tridiagonal system, solved by elimination; `pivots` end as reciprocals
        own = pull + (tie * ((level > 1) + (level < used - 1)) if level else _PENALTY)
        linked, below = tie * (level > 1), max(level - 1, 0)
        for output in outputs:
            share = linked * pivots[below, output]
            sums[level, output] += pivots[level, output] * effects[level, output] + share * sums[below, output]
            pivots[level, output] = 1 / (pivots[level, output] + own - share * linked)
    for level in range(used - 1, -1, -1):
        linked, above = tie * (0 < level < used - 1), min(level + 1, used - 1)
        for output in outputs:
            sums[level, output] = (sums[level, output] + linked * sums[above, output]) * pivots[level, output]
            work.steps[level, output] = rate * min(max(sums[level, output] - effects[level, output], -2), 2)
            effects[level, output] += work.steps[level, output]


@inlined
def _spread(effects: Array, counts: Array, used: int, n_rows: int) -> float:
    variance = 0.0
    for output in range(effects.shape[1]):
        total = squares = 0.0
        for level in range(used):
            total += counts[level] * effects[level, output]
            squares += counts[level] * effects[level, output] ** 2
        variance += squares / n_rows - (total / n_rows) ** 2
    return np.sqrt(max(variance, 0) / effects.shape[1])


@kernel
def _backfit(
    levels: Array,
    ordered: Array,
    truths: Array,
    as_odds: bool,
    fitted: Array,
    effects: Array,
    trust: Array,
    work: _Work,
) -> None:
    """Column after column, a few times over. A column that has shown a large effect is smoothed less."""
    n_rows, outputs = len(truths), range(np.uint64(truths.shape[1]))
    damping = 2.0 if truths.shape[1] == 2 else 1.3  # all outputs move at once
    for sweep in range(_ROUNDS):
        for column in range(len(levels)):
            used = 2
            for row in range(n_rows):
                used = max(used, levels[column, row] + 1)
            for level in range(used):
                work.counts[level] = 0
                for output in outputs:
                    work.slopes[level, output] = work.curvatures[level, output] = 0
            for row in range(n_rows):
                level = levels[column, row]
                work.counts[level] += 1
                for output in outputs:
                    guess = fitted[row, output]
                    work.slopes[level, output] += truths[row, output] - guess
                    work.curvatures[level, output] += damping * guess * (1 - guess) + 1e-3 if as_odds else 1.0
            _newton_step(effects[column], used, ordered[column], _PENALTY / trust[column], 0.6 if sweep else 0.3, work)
            for level in range(used * as_odds):
                for output in outputs:  # the exponential, near enough for steps this small
                    step = work.steps[level, output]
                    work.steps[level, output] = (12 + step * (6 + step)) / (12 - step * (6 - step))
            for row in range(n_rows):
                steps, total = work.steps[levels[column, row]], 0.0
                for output in outputs:
                    guess = fitted[row, output]
                    fitted[row, output] = guess = guess * steps[output] if as_odds else guess + steps[output]
                    total += guess
                scale = 1 / total if as_odds else 1.0
                for output in outputs:
                    fitted[row, output] *= scale
            if sweep:
                trust[column] = 0.15 + 3 * _spread(effects[column], work.counts, used, n_rows)
            for level in range(used, N_LEVELS * (ordered[column] and sweep == _ROUNDS - 1)):
                for output in outputs:  # levels above those seen go on like the highest
                    effects[column, level, output] = effects[column, used - 1, output]


def _centred(lesson: Lesson, effects: Array) -> tuple[Array, Array, Array]:
    """The columns that have effects, those effects less their means, and their covariances."""
    columns = np.flatnonzero(effects.any(axis=(1, 2)))
    levels = lesson.features.levels[:5000, columns] + np.arange(len(columns)) * N_LEVELS
    shares = np.bincount(levels.ravel(), minlength=len(columns) * N_LEVELS).reshape(-1, 1, N_LEVELS) / len(levels)
    centred = effects[columns] - shares @ effects[columns]
    return columns, centred, (centred.transpose(0, 2, 1) * shares) @ centred


def additive_views(name: str, lesson: Lesson, effects: Array) -> list[View]:
    """One view with a coordinate or two for each column's effect, and one of the effects' sum."""
    columns, centred, covariances = _centred(lesson, effects)
    if not len(columns):
        return []
    strengths, axes = np.linalg.eigh(covariances)
    strengths, coordinates = strengths[:, -2:], centred @ axes[:, :, -2:]
    kept = np.nonzero(strengths >= np.maximum(0.2 * strengths[:, -1:], 1e-4 * strengths.max()))
    apart = Effects(name, columns[kept[0]], np.ascontiguousarray(coordinates[kept[0], :, kept[1]], np.float32))
    return [apart, Summed(f"summed {name}", columns, effects[columns], lesson.goal.numbers is None)]


def column_strengths(lesson: Lesson, effects: Array) -> Array:
    columns, _, covariances = _centred(lesson, effects)
    return np.bincount(columns, np.trace(covariances, axis1=1, axis2=2), len(effects))
