"""A view with its training points, ready to be asked."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from nearkin.columns.bags import one_hot
from nearkin.runtime.arrays import Array, is_array
from nearkin.search.batches import Batch
from nearkin.search.copies import Copies
from nearkin.search.index import NeighborIndex
from nearkin.supervised.auto.members import PLACES, as_poll, count_members, member_weights
from nearkin.supervised.auto.views import View
from nearkin.supervised.ballots import class_ballots, row_absences, target_ballots
from nearkin.supervised.canvass import canvass, with_absences
from nearkin.supervised.votes import Poll, means_of

Result = TypeVar("Result")


@dataclass(frozen=True)
class Seat:
    """A view that the blend kept."""

    view: View
    points: Any
    weights: Array  # of its members

    def is_sound(self) -> bool:
        space = self.view.space
        return (
            space.holds(self.points) and is_array(self.weights, "f8", count_members(space)) and self.weights.sum() > 0
        )


class Panelist:
    def __init__(
        self, view: View, points: Any, targets: Array, n_outputs: int, threads: int, recall: float = 1.0
    ) -> None:
        """``targets`` are class codes, or a table of numbers."""
        self.index = NeighborIndex.from_points(view.space, points, threads, recall)
        self._targets, self._n_outputs = targets, n_outputs
        count_ballots = class_ballots if targets.ndim == 1 else target_ballots
        self._ballots = count_ballots(self.index.search.copies, targets, np.ones(len(targets)))

    def left_out(self, rows: Array, threads: int) -> Array:
        """Each member's answer for each of these training rows, from all the others: (members, rows, outputs)."""
        index, wanted = self.index, np.ones(count_members(self.index.space), np.bool_)
        absences, order = row_absences(self._ballots, index.search.copies, self._targets, np.ones(len(index)), rows)
        asked = np.unique(absences.points).astype(np.int32)
        answers = np.empty((len(wanted), len(rows), self._n_outputs), np.float32)

        def answer(batch: Batch) -> None:
            batch = with_absences(
                batch if everyone else batch._replace(asking=asked[batch.asking]), absences, len(index)
            )
            weights = member_weights(batch, absences.ballots.masses, index.space, index.points, absences.points, wanted)
            for member, own in enumerate(weights):
                answers[member, order[batch.asking]] = means_of(as_poll(batch, own), absences.ballots, self._n_outputs)

        everyone = len(rows) == len(index)
        canvass(index, None if everyone else index.points[asked], max(PLACES) + 1, None, answer, threads)
        return answers

    def each_poll(
        self, queries: Any, blend: Array, consume: Callable[[Poll], Result], threads: int
    ) -> tuple[list[Result], Copies]:
        """Poll each distinct query, with the members blended by these weights."""
        index, masses, wanted = self.index, self._ballots.masses, blend > 0

        def poll(batch: Batch) -> Result:
            weights = member_weights(batch, masses, index.space, index.points, np.empty(0, np.int64), wanted)
            blended = (weights * (blend / blend.sum())[:, None]).sum(axis=0)
            # A nudge that settles an even vote for the nearest.
            blended[batch.starts[:-1]] += 1e-9 / masses[batch.rows[batch.starts[:-1]]]
            return consume(as_poll(batch, blended))

        return canvass(index, queries, max(PLACES), None, poll, threads)

    def answers(self, queries: Any, blend: Array, threads: int) -> Array:
        answers = np.empty((queries.shape[0], self._n_outputs))

        def write(poll: Poll) -> None:
            answers[poll.asking] = means_of(poll, self._ballots, self._n_outputs)

        return self.each_poll(queries, blend, write, threads)[1].spread(answers)

    def says(self, queries: Any, blend: Array, threads: int) -> Any:
        """Each training row's weight in each query's answer, as a sparse array."""

        def entries(poll: Poll) -> tuple[Array, Array, Array]:
            filled = poll.starts[-1]
            return poll.weights[:filled], np.repeat(poll.asking, np.diff(poll.starts)), poll.rows[:filled]

        found, copies = self.each_poll(queries, blend, entries, threads)
        none, count = np.empty(0, np.int32), len(self.index)
        weights, asking, points = map(np.concatenate, zip((np.empty(0), none, none), *found, strict=True))
        by_point = copies.spread(sparse.csr_array((weights, (asking, points)), (queries.shape[0], count)))
        return by_point @ one_hot(self.index.search.copies.first_of_each(), count).T.tocsr()
