"""DROP3: after editing, remove each row whose associates, the rows that have it as a neighbour, do as well without.

Each row has a list of its k + 1 nearest survivors and a reserve to refill it from. A kernel removes rows until
some reserve runs out; then all that are low are searched again. A row deep inside a class would need that
endlessly, though a list of one class never sways a removal: it sleeps for as long as that is sure to hold.
"""

from typing import NamedTuple

import numpy as np

from nearkin.reduction.editing import edit
from nearkin.reduction.ground import Ground, ranked_poll
from nearkin.runtime.arrays import Array
from nearkin.runtime.kernels import inlined, kernel
from nearkin.supervised.ballots import Ballots
from nearkin.supervised.votes import Classes, Poll, elect_one

_RESERVE = 40
_ROUNDS = 8
_PATIENCE = 1  # refills before a row is worth the searches that put it to sleep


class _Lists(NamedTuple):
    rows: Array  # k + 1 survivors, nearest first, then the reserve, which may hold removed rows and ends at -1
    cursors: Array  # the next place of each reserve
    alive: Array
    # Associates as linked lists. Link `row * (k + 1) + i` is one of that row's k + 1 memberships.
    first_links: Array
    next_links: Array


class _Booth(NamedTuple):
    """For a vote of k rows at a time."""

    poll: Poll
    ballots: Ballots
    classes: Classes
    sums: Array


def drop3(ground: Ground, k: int) -> Array:
    kept, count = edit(ground, k), len(ground.codes)
    if len(kept) <= k + 1:
        return kept
    alive = np.zeros(count, np.bool_)
    alive[kept] = True
    width = k + 1 + _RESERVE
    lists = _Lists(
        np.empty((count, width + 1), np.int32),
        np.empty(count, np.int32),
        alive,
        np.empty(count, np.int64),
        np.empty(count * (k + 1), np.int64),
    )
    _refill(ground, lists, ground.everyone, k)
    sides = np.where(alive, ground.codes, ground.codes[lists.rows[:, 0]])
    enemies = ground.enemy_distances(ground.everyone, sides, kept)
    order = kept[np.argsort(-enemies[kept], kind="stable")]
    ballots, classes = ground.electorate()
    booth = _Booth(ranked_poll(np.zeros((1, k))), ballots, classes, np.zeros(len(classes.sizes)))
    step, (wakes, refills, spare) = 0, np.zeros((3, count), np.int64)
    rounds = marked = 0
    while True:
        awake, until = wakes <= step, int(wakes[wakes > step].min(initial=len(order)))
        step = _remove(order[:until], step, np.flatnonzero(awake), lists, booth, spare)
        if step == len(order) or np.count_nonzero(alive) <= k + 1:
            return np.flatnonzero(alive)
        due = np.flatnonzero((wakes <= step) & (~awake | (spare < _RESERVE // 2)))
        refills[due] += 1
        calm = due[refills[due] > _PATIENCE]
        if (rounds := rounds + 1) % _ROUNDS == 0:
            # Short rounds mean that a class is being eaten from within, and that its rows would fall due one by one.
            if 8 * (step - marked) < len(order) - step:
                calm = np.flatnonzero(wakes <= step)
                refills[calm] += _PATIENCE
            marked = step
        calm = calm[(ground.codes[lists.rows[calm, : k + 1]] == sides[calm, None]).all(axis=1)]
        _put_to_sleep(ground, calm, enemies, order, step, alive, k, wakes)
        _refill(ground, lists, due[wakes[due] <= step], k)


def _refill(ground: Ground, lists: _Lists, rows: Array, k: int) -> None:
    survivors, depth = np.flatnonzero(lists.alive), lists.rows.shape[1] - 1
    lists.rows[rows], lists.cursors[rows] = -1, k + 1
    for asked in np.array_split(rows, 1 + len(rows) // 65536) if len(rows) else ():
        if len(survivors) > depth:
            lists.rows[asked, :depth] = ground.others(asked, survivors, depth)[1]
            continue
        near = ground.nearest(asked, survivors, len(survivors))[1]
        near[near == asked[:, None]] = -1
        lists.rows[asked, : len(survivors)] = np.take_along_axis(near, np.argsort(near < 0, kind="stable"), axis=1)


def _put_to_sleep(
    ground: Ground, rows: Array, enemies: Array, order: Array, step: int, alive: Array, k: int, wakes: Array
) -> None:
    """A row may sleep until some step if k + 1 rows that will still be there are nearer than its nearest enemy."""
    for shift in (2, 5):  # the steps are round numbers, so that many rows wake together
        span = 1 << max((len(order) - step).bit_length() - shift, 0)
        until, staying = (step + span // 2) // span * span + span, alive.copy()
        staying[order[step:until]] = False
        if len(rows) > 64 and span > _RESERVE and np.count_nonzero(staying) > k + 1:
            sleeping = ground.others(rows, np.flatnonzero(staying), k + 1)[0][:, -1] < enemies[rows]
            wakes[rows[sleeping]], rows = until, rows[~sleeping]


@inlined
def _is_right(row: int, absent: int, lists: _Lists, booth: _Booth) -> bool:
    """Whether the first k of the row's list, passing over ``absent``, vote for its class."""
    place, k = 0, len(booth.poll.rows)
    for voter in range(k):
        place += lists.rows[row, place] == absent
        booth.poll.rows[voter] = lists.rows[row, place]
        place += 1
    winner = elect_one(booth.poll, 0, booth.ballots, booth.classes, -1, booth.sums[:0], booth.sums)
    return winner == booth.ballots.columns[row]


@inlined
def _gain(row: int, absent: int, lists: _Lists, booth: _Booth) -> int:
    """1 if the row is labelled rightly only without ``absent``, -1 if only with it."""
    codes, mixed = booth.ballots.columns, False
    for place in range(len(booth.poll.rows)):
        mixed |= codes[lists.rows[row, place]] != codes[lists.rows[row, place + 1]]
    return int(np.int64(_is_right(row, absent, lists, booth)) - _is_right(row, -1, lists, booth)) if mixed else 0


@inlined
def _has_reserve(row: int, lists: _Lists) -> bool:
    while lists.rows[row, lists.cursors[row]] >= 0 and not lists.alive[lists.rows[row, lists.cursors[row]]]:
        lists.cursors[row] += 1
    return lists.rows[row, lists.cursors[row]] >= 0


@inlined
def _link(link: int, member: int, lists: _Lists) -> None:
    lists.next_links[link], lists.first_links[member] = lists.first_links[member], link


@inlined
def _replace(removed: int, size: int, lists: _Lists) -> None:
    link = lists.first_links[removed]
    while link >= 0:
        row, following = link // size, lists.next_links[link]
        listed, passed = lists.rows[row], 0
        for place in range(size - 1):
            passed |= listed[place] == removed
            listed[place] = listed[place + passed]
        listed[size - 1] = listed[lists.cursors[row]]
        lists.cursors[row] += 1
        _link(link, listed[size - 1], lists)
        link = following


@kernel
def _remove(order: Array, step: int, awake: Array, lists: _Lists, booth: _Booth, spare: Array) -> int:
    """Go on from ``step`` as far as the reserves allow, and return the next step. Counts what is left in them."""
    size, n_alive = len(booth.poll.rows) + 1, 0
    for row in range(len(lists.alive)):
        lists.first_links[row] = -1
        n_alive += lists.alive[row]
    for row in awake:
        for place in range(size):
            _link(row * size + place, lists.rows[row, place], lists)
    while step < len(order) and n_alive > size:
        candidate, gain, refillable = order[step], 0, True
        link = lists.first_links[candidate]
        while link >= 0:
            row = link // size
            gain += _gain(row, candidate, lists, booth)
            refillable &= _has_reserve(row, lists)
            link = lists.next_links[link]
        if gain >= 0:
            if n_alive > size + 1:  # after the last removal that is allowed, no list is needed
                if not refillable:
                    break
                _replace(candidate, size, lists)
            lists.alive[candidate], n_alive = False, n_alive - 1
        step += 1
    for row in awake:
        spare[row] = 0
        for member in lists.rows[row, lists.cursors[row] :]:
            spare[row] += member >= 0 and lists.alive[member]
    return step
