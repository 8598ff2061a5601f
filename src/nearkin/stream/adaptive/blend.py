"""The weights of the votes, followed by an extended Kalman filter; and which window is best just now."""

from typing import NamedTuple

import numpy as np

from nearkin.runtime.arrays import Array
from nearkin.runtime.kernels import inlined, summing
from nearkin.stream.adaptive.trends import N_TRENDS, lower_to_zero, to_chances
from nearkin.stream.adaptive.window import N_VOTES, N_WINDOWS

N_MEMBERS = N_VOTES + N_TRENDS
DOUBT, _FADING = 0.8, 0.00015  # the variance of a weight at the start, and how quickly both drift back there


class Blend(NamedTuple):
    weights: Array  # as they are now, and as they start
    doubts: Array  # their covariance
    errors: Array  # of each window's votes, lately
    slopes: Array  # scratch
    chances: Array  # scratch, by class


def first_weights() -> Array:
    """The longest window's votes."""
    by_vote = np.zeros((N_WINDOWS, 3))
    by_vote[-1] = 2, 0, 2
    return np.append(by_vote, np.zeros(N_TRENDS))


@summing
def _dot(first: Array, second: Array) -> float:
    total = 0.0
    for member in range(N_MEMBERS):
        total += first[member] * second[member]
    return total


@inlined
def blended(blend: Blend, votes: Array, chances: Array) -> None:
    for code in range(len(votes)):
        chances[code] = _dot(blend.weights[0], votes[code])
    lower_to_zero(chances, len(votes))
    to_chances(chances, len(votes))


@inlined
def follow(blend: Blend, votes: Array, truth: int) -> None:
    """One step toward the weights that would have named the truth."""
    chances = blend.chances
    blended(blend, votes, chances)
    slope, step, right = blend.slopes[0], blend.slopes[1], chances[truth]
    for member in range(N_MEMBERS):
        slope[member] = votes[truth, member]
    for code in range(len(votes)):
        for member in range(N_MEMBERS):
            slope[member] -= chances[code] * votes[code, member]
    for member in range(N_MEMBERS):
        step[member] = _dot(blend.doubts[member], slope)
    odds, size = right / (1 - right + 1e-9), _dot(slope, step)
    gain, learned = 1 / (1 + max(odds, 0.3) * size), odds / (1 + odds * size)
    for member in range(N_MEMBERS):
        blend.weights[0, member] += gain * step[member] + _FADING / 2 * (
            blend.weights[1, member] - blend.weights[0, member]
        )
        doubts, share = blend.doubts[member], learned * step[member]
        for other in range(N_MEMBERS):
            doubts[other] = (1 - _FADING) * (doubts[other] - share * step[other])
        doubts[member] += _FADING * DOUBT


@inlined
def best_window(blend: Blend, votes: Array, truth: int, current: int) -> int:
    """The window whose votes have lately erred least. It must be clearly better, unless it is longer."""
    errors, best = blend.errors, current
    for number in range(N_WINDOWS):
        first, error = 3 * number, 0.0
        for code in range(len(votes)):
            error += ((votes[code, first] + votes[code, first + 2]) / 2 - (code == truth)) ** 2
        errors[number] += 0.01 * (error - errors[number])
    for number in range(N_WINDOWS):
        best = number if errors[number] <= errors[best] else best
    margin = 0.05 + 0.15 * errors[current] if best < current else 0.0
    return best if errors[best] <= errors[current] - margin else current
