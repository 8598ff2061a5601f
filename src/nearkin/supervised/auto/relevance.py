"""A weight for each column of ranks, by descent on the error of a soft nearest-neighbour vote under Manhattan."""

import numpy as np

from nearkin.runtime.arrays import Array
from nearkin.search.lists import nearest_rows, without_self
from nearkin.search.spaces.dense import plain_space
from nearkin.supervised.auto.lessons import Lesson
from nearkin.supervised.auto.views import Ranked, View

_ROUNDS, _STEPS, _CANDIDATES = 3, 7, 32


def learn_relevance(lesson: Lesson, rows: Array) -> Array:
    """A weight for each scaled column. Each round finds the neighbours of fresh rows, and descends on those lists."""
    columns = np.flatnonzero(np.isin(lesson.leveling.owners, lesson.telling_columns(rows)))
    rows = rows[:10_000]
    points, targets = lesson.leveling.ranked(lesson.features.take(rows), columns), lesson.targets[rows]
    space, k = plain_space("manhattan", len(columns)), min(_CANDIDATES, len(rows) - 1)
    n_asked = min(len(rows), max(400, min(lesson.n_rows // 8, 1500)))
    weights, momentum = np.ones(len(columns), np.float32), np.float32(0)
    for number in range(_ROUNDS):
        asked = (number * n_asked + np.arange(n_asked)) % len(rows)
        seen = points * weights
        distances, near = without_self(*nearest_rows(space.search(seen, 1), seen[asked], k + 1, 1), asked)
        if number == 0:  # sharp enough to tell the candidates apart
            weights /= np.float32(distances.std(axis=1).mean() + 0.01)
        near = near.T
        apart = np.abs(points[near] - points[asked]).reshape(-1, len(columns))
        misses = np.ascontiguousarray((targets[near] - targets[asked]).transpose(2, 0, 1))
        for _ in range(_STEPS):
            costs = (apart @ weights).reshape(k, -1)
            says = np.exp(np.maximum(costs.min(axis=0) - costs, -30))
            says /= says.sum(axis=0)
            errors = np.einsum("kq,tkq->tq", says, misses)
            blame = says * (np.einsum("tq,tkq->kq", errors, misses) - np.square(errors).sum(axis=0))
            momentum = 0.6 * momentum + (blame.ravel() @ apart) * weights
            weights *= np.exp(0.35 * momentum / (np.abs(momentum) + np.abs(momentum).mean() + 1e-20))
    learned = np.zeros(lesson.leveling.width)
    learned[columns] = weights / weights.sum()
    return learned


def ranked(name: str, lesson: Lesson, weights: Array) -> list[View]:
    columns = np.flatnonzero(weights >= 0.01 * weights.max())
    return [Ranked(name, columns, weights[columns].astype(np.float32))]


def column_strengths(lesson: Lesson, weights: Array) -> Array:
    return np.bincount(lesson.leveling.owners, weights * lesson.features.scaled[:2000].std(axis=0)) ** 2
