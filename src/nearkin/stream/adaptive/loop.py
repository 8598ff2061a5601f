"""The one loop that predicts and learns."""

from typing import NamedTuple

from nearkin.runtime.arrays import Array
from nearkin.runtime.kernels import inlined, kernel
from nearkin.stream.adaptive import window as windows
from nearkin.stream.adaptive.blend import Blend, best_window, blended, follow
from nearkin.stream.adaptive.trends import N_TRENDS, Trends, learn_trends, score
from nearkin.stream.adaptive.window import N_VOTES, K, Scratch, Window
from nearkin.stream.engine import Answers

MOST_SHIFTS = 256
ROWS, LABELS, CLASSES, BEST, SHIFTS = range(5)  # the counters


class Tickets(NamedTuple):
    """What was said of each row whose label is awaited. The label then judges the votes as they were."""

    rows: Array
    sizes: Array  # the number of classes at the time
    votes: Array  # by ticket, class and member
    slots: Array
    distances: Array


class Desk(NamedTuple):
    """All that the loop writes while it predicts."""

    scratch: Scratch
    trends: Trends
    blend: Blend
    tickets: Tickets


@inlined
def _predict(window: Window, counters: Array, desk: Desk, row: Array, number: int, answers: Answers) -> None:
    n_classes, tickets, chances = counters[CLASSES], desk.tickets, desk.blend.chances
    ticket = number % len(tickets.rows)
    votes = tickets.votes[ticket, :n_classes]
    for code in range(n_classes):
        for member in range(N_VOTES):
            votes[code, member] = 0
    windows.prepare(window, counters[LABELS], row, desk.scratch.query)
    windows.vote(window, counters[LABELS], desk.scratch, votes, tickets.slots[ticket])
    score(desk.trends, window.facts, desk.scratch.query, n_classes)
    for trend in range(N_TRENDS):
        for code in range(n_classes):
            votes[code, N_VOTES + trend] = max(desk.trends.scores[trend, code], -8) / 2
    tickets.rows[ticket], tickets.sizes[ticket] = number, n_classes
    for rank in range(K):
        tickets.distances[ticket, rank] = desk.scratch.lists[windows.KEYS, rank]
    blended(desk.blend, votes, chances)
    winner = window.codes[tickets.slots[ticket, 0]]
    chances[winner] *= 1 + 2.0**-40  # an even vote goes to the nearest
    for code in range(n_classes):
        winner = code if chances[code] > chances[winner] else winner
        if answers.chances.shape[1]:
            answers.chances[number, code] = chances[code]
    answers.codes[number], answers.confidence[number] = winner, min(chances[winner], 1)


@inlined
def _learn(window: Window, counters: Array, shifts: Array, desk: Desk, row: Array, number: int, truth: int) -> None:
    tickets, query = desk.tickets, desk.scratch.query
    ticket = number % len(tickets.rows)
    windows.prepare(window, counters[LABELS], row, query)
    if tickets.rows[ticket] == number and truth < tickets.sizes[ticket]:
        votes = tickets.votes[ticket, : tickets.sizes[ticket]]
        follow(desk.blend, votes, truth)
        best = best_window(desk.blend, votes, truth, counters[BEST])
        if best != counters[BEST]:
            shift = shifts[counters[SHIFTS] % MOST_SHIFTS]
            shift[0], shift[1], shift[2] = counters[ROWS], counters[BEST], best
            counters[BEST], counters[SHIFTS] = best, counters[SHIFTS] + 1
        if tickets.distances[ticket, K - 1] < windows.NOBODY:
            windows.learn_relevance(window, desk.scratch, tickets.slots[ticket], tickets.distances[ticket], truth)
    counters[CLASSES] = max(counters[CLASSES], truth + 1)
    score(desk.trends, window.facts, query, counters[CLASSES])
    learn_trends(desk.trends, window.facts, query, truth, counters[CLASSES], counters[LABELS])
    windows.remember(window, counters[LABELS], row, truth)
    counters[LABELS] += 1


@kernel
def run_rows(
    window: Window,
    counters: Array,
    shifts: Array,
    desk: Desk,
    rows: Array,
    codes: Array,
    known: Array,
    start: int,
    stop: int,
    learned: int,
    last: int,
    answers: Answers,
) -> None:
    for number in range(start, stop + 1):
        while learned < (known[number] if number < stop else last):
            if codes[learned] >= 0:
                _learn(window, counters, shifts, desk, rows[learned], learned, codes[learned])
            learned, counters[ROWS] = learned + 1, counters[ROWS] + 1
        if number < stop and counters[LABELS]:
            _predict(window, counters, desk, rows[number], number, answers)
