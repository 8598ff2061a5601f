"""The vote: who fills the k places, with what weight, and what they decide."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from nearkin.runtime.arrays import Array, take_lists
from nearkin.runtime.kernels import inlined, kernel
from nearkin.search.batches import Batch
from nearkin.supervised.ballots import Ballots

Weighting = str | Callable[[Array], Any]
_TIE = 1e-12  # scores this close, relatively, differ by rounding alone


class Poll(NamedTuple):
    """Query ``asking[i]`` hears the entries from ``starts[i]`` to ``stops[i]``, nearest first."""

    asking: Array
    starts: Array
    stops: Array
    rows: Array
    distances: Array
    weights: Array  # for each unit of a point's mass


class Classes(NamedTuple):
    weights: Array
    sizes: Array  # the larger class wins a tie that distance cannot settle


def poll_places(batch: Batch, masses: Array, places: float, weighting: Weighting) -> Poll:
    """Fill the places, nearest first. Points tied for the last ones share them in proportion to their mass."""
    stops, weights = np.empty(len(batch.asking), np.int64), np.empty(len(batch.distances))
    poll = Poll(batch.asking, batch.starts, stops, batch.rows, batch.distances, weights)
    _share_places(poll, masses, float(places), weighting == "distance")
    if callable(weighting):
        _apply_callable(poll, masses, places, weighting)
    return poll


@kernel
def _share_places(poll: Poll, masses: Array, places: float, by_distance: bool) -> None:
    distances = poll.distances
    for query in range(len(poll.asking)):
        entry, end = np.uint64(poll.starts[query]), np.uint64(poll.starts[query + 1])
        left, nearest = places, -1.0
        while entry < end and left > _TIE:
            distance, tied, mass = distances[entry], entry, 0.0
            while tied < end and distances[tied] == distance:
                mass += masses[np.uint32(poll.rows[tied])]
                tied += np.uint64(1)
            weight = left / mass if mass > left else 1.0 if mass > _TIE * _TIE else 0.0
            left -= mass
            if by_distance and weight > 0:
                # Relative to the nearest: no overflow, and beside exact matches the others get nothing.
                nearest = distance if nearest < 0 else nearest
                weight *= nearest / distance if distance > nearest else 1.0
            while entry < tied:
                poll.weights[entry] = weight
                entry += np.uint64(1)
        poll.stops[query] = entry


def _apply_callable(poll: Poll, masses: Array, places: float, function: Callable[[Array], Any]) -> None:
    """Show the function one distance for each place, as scikit-learn would. Tied points get their places' mean."""
    starts, entries = take_lists(poll.starts[:-1], poll.stops)
    queries, distances = np.repeat(np.arange(len(poll.asking)), np.diff(starts)), poll.distances[entries]
    opens_tie = np.append(True, (queries[1:] != queries[:-1]) | (distances[1:] != distances[:-1]))
    ties = np.cumsum(opens_tie) - 1
    taken = np.bincount(ties, poll.weights[entries] * masses[poll.rows[entries]])
    widths = np.ceil(taken * (1 - 1e-9)).astype(np.int64)
    if places == np.inf:  # every row votes, so a weight of a million must not become a million places
        widths = np.minimum(widths, 1)
    lengths = np.bincount(queries[opens_tie], widths).astype(np.int64)
    place_distances, place_ties = (np.repeat(distances[opens_tie], widths), np.repeat(np.arange(len(widths)), widths))
    place_weights, place_starts = np.empty(len(place_ties)), np.cumsum(lengths) - lengths
    for length in np.unique(lengths):  # the same for all, unless sample weights are fractions
        cells = place_starts[lengths == length, None] + np.arange(length)
        place_weights[cells] = _checked_weights(function, place_distances[cells])
    poll.weights[entries] *= (np.bincount(place_ties, place_weights, len(widths)) / np.maximum(widths, 1))[ties]


def _checked_weights(function: Callable[[Array], Any], distances: Array) -> Array:
    with np.errstate(divide="ignore"):
        weights = np.asarray(function(distances), np.float64)
    if weights.shape != distances.shape or not (weights >= 0).all():
        raise ValueError("The weights function must return an array shaped like its input, without NaN or negatives.")
    # Infinite weights leave the others nothing; where all are 0, all count alike.
    top = weights.max(axis=1, keepdims=True)
    return np.divide(weights, top, out=np.ones_like(weights), where=weights < top)


@inlined
def _tally(poll: Poll, query: int, ballots: Ballots, sums: Array) -> float:
    """Add one query's votes to ``sums``. Returns the mass that voted."""
    total = 0.0
    for entry in range(np.uint64(poll.starts[query]), np.uint64(poll.stops[query])):
        point, weight = np.uint64(poll.rows[entry]), poll.weights[entry]
        total += weight * ballots.masses[point]
        for at in range(np.uint64(ballots.starts[point]), np.uint64(ballots.starts[point + np.uint64(1)])):
            sums[np.uint32(ballots.columns[at])] += weight * ballots.values[at]
    return total


@kernel
def average(poll: Poll, ballots: Ballots, means: Array) -> None:
    """Each query's weighted mean, into its row of ``means``, which holds zeros."""
    for query in range(len(poll.asking)):
        total = _tally(poll, query, ballots, means[query])
        for column in range(means.shape[1]):
            means[query, column] /= total


@inlined
def elect_one(
    poll: Poll, query: int, ballots: Ballots, classes: Classes, absent: int, shares: Array, sums: Array
) -> int:
    """A query's class and, unless ``shares`` is empty, every class's share. Both it and ``sums`` hold zeros.

    A tie goes to the nearest neighbour, then to the larger class, then to the earlier row. The class ``absent``
    is one row short.
    """
    _tally(poll, query, ballots, sums)
    winner, best, best_distance, best_size, total = 0, -1.0, 0.0, 0.0, 0.0
    for entry in range(np.uint64(poll.starts[query]), np.uint64(poll.stops[query])):
        point, distance = np.uint64(poll.rows[entry]), poll.distances[entry]
        for at in range(np.uint64(ballots.starts[point]), np.uint64(ballots.starts[point + np.uint64(1)])):
            label = np.uint32(ballots.columns[at])
            if sums[label] == 0 or ballots.values[at] <= 0:  # heard already, or has no say
                continue
            score, size = sums[label] * classes.weights[label], classes.sizes[label] - (absent == label)
            sums[label], total = 0, total + score
            if len(shares):
                shares[label] = score
            tied = score >= best * (1 - _TIE) and distance == best_distance and size > best_size * (1 + _TIE)
            if score > best * (1 + _TIE) or tied:
                winner, best, best_distance, best_size = int(np.int64(label)), score, distance, size
    rival = 0.0
    for column in range(len(shares)):
        shares[column] /= total
        rival = max(rival, shares[column] if column != winner else 0.0)
    if len(shares) and shares[winner] <= rival:  # so that the argmax shows the tie-break
        shares[winner] = rival * (1 + 2.0**-52)
    return winner


@kernel
def _elect(
    poll: Poll, ballots: Ballots, classes: Classes, absent: Array, winners: Array, shares: Array, sums: Array
) -> None:
    for query in range(len(poll.asking)):
        winners[query] = elect_one(poll, query, ballots, classes, absent[query], shares[query], sums)


def _election(poll: Poll, ballots: Ballots, classes: Classes, absent: Array | None, width: int) -> tuple[Array, Array]:
    winners, shares = np.empty(len(poll.asking), np.int32), np.zeros((len(poll.asking), width))
    absent = np.full(len(winners), -1, np.int32) if absent is None else absent
    _elect(poll, ballots, classes, absent, winners, shares, np.zeros(len(classes.sizes)))
    return winners, shares


def winners_of(poll: Poll, ballots: Ballots, classes: Classes, absent: Array | None = None) -> Array:
    return _election(poll, ballots, classes, absent, 0)[0]


def probabilities_of(poll: Poll, ballots: Ballots, classes: Classes) -> Array:
    return _election(poll, ballots, classes, None, len(classes.sizes))[1]


def means_of(poll: Poll, ballots: Ballots, width: int) -> Array:
    means = np.zeros((len(poll.asking), width))
    average(poll, ballots, means)
    return means
