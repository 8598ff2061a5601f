"""Condensing adds rows until 1-NN on them labels every training row rightly."""

import numpy as np
from scipy import sparse

from nearkin.reduction.ground import Ground
from nearkin.runtime.arrays import Array, evenly_spaced, grouped
from nearkin.search.spaces.dense import DenseSpace
from nearkin.search.spaces.sparse import SparseSpace

_RUN = 512  # rows that are visited with one table of distances
_MEDOID_SAMPLE = 1000


class _Subset:
    """The members so far, and the nearest one that each outside row has been shown."""

    def __init__(self, ground: Ground) -> None:
        count = len(ground.codes)
        self.ground, self.is_member = ground, np.zeros(count, np.bool_)
        self.distances, self.nearest = np.full(count, np.inf), np.full(count, count)

    def show(self, rows: Array, members: Array) -> None:
        if not (len(rows) and len(members)):
            return
        distances, members = self.ground.closest(rows, np.sort(members))
        held = self.distances[rows]
        nearer = (distances < held) | ((distances == held) & (members < self.nearest[rows]))
        self.distances[rows[nearer]], self.nearest[rows[nearer]] = distances[nearer], members[nearer]

    def misled(self, rows: Array) -> Array:
        return self.ground.codes[self.nearest[rows]] != self.ground.codes[rows]

    def outside(self) -> Array:
        return np.flatnonzero(~self.is_member)


def hart(ground: Ground) -> Array:
    """Start with the first row of each class; pass over the rest, adding each misled row at once, until none is."""
    subset, added = _Subset(ground), np.unique(ground.codes, return_index=True)[1]
    while len(added):
        subset.is_member[added] = True
        rows = subset.outside()
        subset.show(rows, added)
        added = _visit(subset, rows)
    return np.flatnonzero(subset.is_member)


def _visit(subset: _Subset, rows: Array) -> Array:
    """The rows that a pass adds. The second half meets what the first added in one search, not row by row."""
    misled = subset.misled(rows)
    if not misled.any():
        return rows[:0]
    rows = rows[misled.argmax() :]
    if len(rows) <= _RUN:
        return _visit_run(subset, rows)
    early, late = np.array_split(rows, 2)
    added = _visit(subset, early)
    subset.show(late, added)
    return np.append(added, _visit(subset, late))


def _visit_run(subset: _Subset, rows: Array) -> Array:
    distances, nearest, classes = subset.distances[rows], subset.nearest[rows], subset.ground.codes[rows]
    misled, added, place = subset.misled(rows), [], 0
    measured: dict[int, Array] = {}
    while place < len(rows) and misled[place := place + int(misled[place:].argmax())]:
        if place not in measured:  # measure for all that now look likely to be added
            likely = [at for at in (place + np.flatnonzero(misled[place:])).tolist() if at not in measured]
            measured |= dict(zip(likely, subset.ground.table(rows, rows[likely]).T, strict=True))
        found, row = measured[place], rows[place]
        nearer = np.flatnonzero(found <= distances)
        nearer = nearer[(found[nearer] < distances[nearer]) | (row < nearest[nearer])]
        distances[nearer], nearest[nearer], misled[nearer] = found[nearer], row, classes[nearer] != classes[place]
        added.append(row)
        place += 1
    subset.distances[rows], subset.nearest[rows] = distances, nearest
    return np.array(added, np.intp)


def angiulli(ground: Ground) -> Array:
    """Start with each class's central row; then every member adds the nearest of the rows that it misleads."""
    subset = _Subset(ground)
    added = np.array([_central_row(ground, rows) for rows in grouped(ground.codes) if len(rows)])
    while len(added):
        subset.is_member[added] = True
        rows = subset.outside()
        subset.show(rows, added)
        rows = rows[subset.misled(rows)]
        rows = rows[np.lexsort((subset.distances[rows], subset.nearest[rows]))]
        turns = np.arange(len(rows)) - np.searchsorted(subset.nearest[rows], subset.nearest[rows])
        # Later copies of members change nothing, so the rounds that add only those go by at once.
        is_inert = (subset.distances[rows] == 0) & (subset.nearest[rows] < rows)
        is_due = turns <= turns[~is_inert].min(initial=len(rows))
        subset.is_member[rows[is_due]], added = True, rows[is_due & ~is_inert]
    return np.flatnonzero(subset.is_member)


def _central_row(ground: Ground, rows: Array) -> int:
    """The row nearest to the mean or, where there is no mean, with the least distance to a sample of the rest."""
    space, points = ground.space, ground.points
    if isinstance(space, SparseSpace):
        mean = sparse.csr_array(np.full((1, len(rows)), 1 / len(rows))) @ points[rows]
        return int(rows[space.table(mean.sorted_indices(), points, rows).argmin()])
    if isinstance(space, DenseSpace) and not space.metric.is_category.any():
        mean = points[rows].mean(axis=0, keepdims=True, dtype=np.float64)
        if np.isfinite(mean).all():
            return int(rows[space.table(mean, points, rows).argmin()])
    sample = rows[evenly_spaced(len(rows), _MEDOID_SAMPLE)]
    return int(sample[ground.table(sample, sample).sum(axis=1).argmin()])
