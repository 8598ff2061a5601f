"""Labelled points, and the questions that selectors ask about subsets of them. They work under any metric."""

from typing import Any, NamedTuple

import numpy as np

from nearkin.runtime.arrays import Array
from nearkin.runtime.threads import over_rows
from nearkin.search.copies import all_different
from nearkin.search.index import with_recall
from nearkin.search.lists import nearest_rows, without_self
from nearkin.search.spaces import Space
from nearkin.supervised.ballots import Ballots, class_ballots
from nearkin.supervised.votes import Classes, Poll, winners_of

_FEW_PAIRS, _FEW_MEMBERS = 40_000, 16  # a table of distances then costs less than an index


class Ground(NamedTuple):
    """Sets of rows are ascending arrays, so that equal distances go to the earlier row."""

    space: Space
    points: Any
    codes: Array
    threads: int
    recall: float = 1.0  # of `others` among all members

    @property
    def everyone(self) -> Array:
        return np.arange(len(self.codes))

    def table(self, asked: Array, members: Array) -> Array:
        return self.space.table(self.points[asked], self.points, members)

    def nearest(self, asked: Array, members: Array, k: int) -> tuple[Array, Array]:
        """Distances and rows of each asked row's k nearest members, of which it may be one."""
        search = self.space.search_among(self.points, members, self.threads)
        distances, places = nearest_rows(search, self.points[asked], k, self.threads)
        return distances, members[places]

    def closest(self, asked: Array, members: Array) -> tuple[Array, Array]:
        """`nearest` for a k of 1, in flat arrays."""
        if len(members) > _FEW_MEMBERS and len(members) * len(asked) > _FEW_PAIRS:
            distances, rows = self.nearest(asked, members, 1)
            return distances[:, 0], rows[:, 0]
        distances, rows = np.empty(len(asked)), np.empty(len(asked), np.intp)

        def fill(part: slice) -> None:
            table = self.table(asked[part], members)
            places = table.argmin(axis=1)
            distances[part], rows[part] = table[np.arange(len(table)), places], members[places]

        over_rows(fill, len(asked), 8 * len(members), 1 if self.space.name == "callable" else self.threads)
        return distances, rows

    def others(self, asked: Array, members: Array, k: int) -> tuple[Array, Array]:
        """`nearest` with each row left out of its own list; k must be less than the number of members."""
        if not np.array_equal(asked, members):
            return without_self(*self.nearest(asked, members, k + 1), asked)
        search = with_recall(self.space.search_among(self.points, members, self.threads), self.recall)
        distances, places = nearest_rows(search, None, k, self.threads)
        return distances, members[places]

    def enemy_distances(self, asked: Array, sides: Array, members: Array) -> Array:
        """From each asked row to the nearest member whose class isn't its side; infinite if there is none."""
        distances, classes = np.full(len(asked), np.inf), self.codes[members]
        # Two classes differ in some bit, so a few searches serve any number of them.
        for bit in range(int(self.codes.max()).bit_length()):
            for value in (0, 1):
                askers, enemies = (sides >> bit & 1) == value, members[(classes >> bit & 1) != value]
                if askers.any() and len(enemies):
                    distances[askers] = np.minimum(distances[askers], self.closest(asked[askers], enemies)[0])
        return distances

    def electorate(self) -> tuple[Ballots, Classes]:
        """One vote for each row, and no class preferred."""
        count, n_classes = len(self.codes), int(self.codes.max()) + 1
        ballots = class_ballots(all_different(count), self.codes, np.ones(count))
        return ballots, Classes(np.ones(n_classes), np.zeros(n_classes))

    def votes(self, lists: Array) -> Array:
        """The commonest class in each list of rows; a tie goes to the one that comes first."""
        return winners_of(ranked_poll(lists), *self.electorate())


def ranked_poll(lists: Array) -> Poll:
    """Equal votes, with a row's place in its list for its distance."""
    count, k = lists.shape
    starts, places = np.arange(count + 1) * k, np.tile(np.arange(k, dtype=np.float64), count)
    return Poll(
        np.arange(count, dtype=np.int32),
        starts,
        starts[1:],
        lists.astype(np.int32).ravel(),
        places,
        np.ones(lists.size),
    )
