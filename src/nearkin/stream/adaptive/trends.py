"""Three running softmax regressions: a slow and a quick one on the z-scores, and one on each column's level."""

from typing import NamedTuple

import numpy as np

from nearkin.runtime.arrays import Array
from nearkin.runtime.kernels import inlined
from nearkin.runtime.lanes import add_product
from nearkin.runtime.transfers import load, store, zeros
from nearkin.stream.adaptive.window import IS_CATEGORY, SCORE, VALUE, WEIGHT

N_TRENDS = 3
N_LEVELS = 32  # of a column; the next two places hold its slopes
CLASS_LANES = 8  # room for classes comes in multiples of this
_RATES, _FADING = (0.045, 0.45, 0.15), 0.002  # of the slow line, the quick line and the levels; of the quick line


class Trends(NamedTuple):
    effects: Array  # by column, place and class; the last column is the constant
    scores: Array  # scratch, by trend and class


@inlined
def _term(trends: Trends, facts: Array, query: Array, column: int) -> tuple[float, float, int, int]:
    """A column's z-score, whether it is known, and the offsets of its slopes and of its level's effects."""
    value, known, level = np.float32(1), np.float32(1), 0
    if column < len(query):
        value, known = query[column, SCORE], np.float32(query[column, WEIGHT] > 0)
        level = min(max(int(3 * value + 8), 0), 15)
        if facts[column, IS_CATEGORY] and known:
            level = int(query[column, VALUE]) & N_LEVELS - 1
    first, room = column * (N_LEVELS + 2), trends.effects.shape[2]
    return value, known, (first + N_LEVELS) * room, (first + level) * room  # type: ignore[return-value]


@inlined
def score(trends: Trends, facts: Array, query: Array, n_classes: int) -> None:
    """Put each trend's log odds in ``scores``, the largest as 0."""
    zero, effects, room = zeros(trends.effects, 8, 1), trends.effects, trends.effects.shape[2]
    for first in range(0, n_classes, CLASS_LANES):
        slow = quick = levels = zero
        for column in range(len(effects)):
            value, known, slopes, level = _term(trends, facts, query, column)
            slow = add_product(slow, load(effects, slopes + first, zero), value)
            quick = add_product(quick, load(effects, slopes + room + first, zero), value)
            levels = add_product(levels, load(effects, level + first, zero), known)
        store(trends.scores, first, slow)
        store(trends.scores, room + first, quick)
        store(trends.scores, 2 * room + first, levels)
    for trend in range(N_TRENDS):
        lower_to_zero(trends.scores[trend], n_classes)


@inlined
def lower_to_zero(scores: Array, n_classes: int) -> None:
    top = scores[0]
    for code in range(np.uint64(n_classes)):
        top = max(top, scores[code])
    for code in range(np.uint64(n_classes)):
        scores[code] -= top


@inlined
def to_chances(scores: Array, n_classes: int) -> None:
    """From log odds whose largest is 0."""
    total = 0.0
    for code in range(np.uint64(n_classes)):
        scores[code] = np.exp(max(scores[code], np.float32(-30)))
        total += scores[code]
    for code in range(np.uint64(n_classes)):
        scores[code] /= total


@inlined
def learn_trends(trends: Trends, facts: Array, query: Array, truth: int, n_classes: int, count: int) -> None:
    """One step of descent, from the ``scores`` of this row."""
    zero, effects, room = zeros(trends.effects, 8, 1), trends.effects, trends.effects.shape[2]
    squares = n_known = 1.0
    for column in range(np.uint64(len(query))):
        squares, n_known = squares + query[column, SCORE] ** 2, n_known + (query[column, WEIGHT] > 0)
    for trend in range(N_TRENDS):
        errors = trends.scores[trend]
        to_chances(errors, n_classes)
        errors[truth] -= 1
        rate = (
            _RATES[trend]
            * (1 + 300 / (count + 100))
            / np.sqrt(np.sqrt((n_known if trend == 2 else squares) * len(effects)))
        )
        for code in range(room):
            errors[code] = -rate * errors[code] if code < n_classes else 0
    for first in range(0, n_classes, CLASS_LANES):
        slow, quick = load(trends.scores, first, zero), load(trends.scores, room + first, zero)
        levels = load(trends.scores, 2 * room + first, zero)
        for column in range(len(effects)):
            value, known, slopes, level = _term(trends, facts, query, column)
            if known:
                store(effects, slopes + first, add_product(load(effects, slopes + first, zero), slow, value))
                faded = load(effects, slopes + room + first, zero) * (1 - _FADING)
                store(effects, slopes + room + first, add_product(faded, quick, value))
                store(effects, level + first, load(effects, level + first, zero) + levels)
