"""AdaptiveKNN's state."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from nearkin.runtime.arrays import Array, aligned, frozen, is_array
from nearkin.stream.adaptive import window as windows
from nearkin.stream.adaptive.blend import DOUBT, N_MEMBERS, Blend, first_weights
from nearkin.stream.adaptive.loop import BEST, CLASSES, LABELS, MOST_SHIFTS, ROWS, SHIFTS, Desk, Tickets, run_rows
from nearkin.stream.adaptive.trends import CLASS_LANES, N_LEVELS, N_TRENDS, Trends
from nearkin.stream.adaptive.window import BLOCK, N_FACTS, N_WINDOWS, K, Window
from nearkin.stream.engine import Answers, Engine, Schedule, new_answers

USUAL_ROWS, MOST_ROWS = 3072, 1 << 15
_MOST_TICKETS, _MOST_TICKET_CELLS = 4096, 1 << 22


class Shift(NamedTuple):
    row: int  # counted from 0
    before: int
    after: int


@dataclass
class AdaptiveEngine(Engine):
    points: Array
    codes: Array
    facts: Array
    effects: Array
    weights: Array
    doubts: Array
    errors: Array
    counters: Array
    shifts: Array  # a ring of (row, old window, new window)

    @classmethod
    def start(cls, max_rows: int) -> Self:
        blocks = max_rows // BLOCK
        return cls(
            np.empty((blocks, 0, BLOCK), np.float32),
            np.zeros(blocks * BLOCK, np.int32),
            np.empty((0, N_FACTS)),
            np.zeros((1, N_LEVELS + 2, CLASS_LANES), np.float32),
            np.tile(first_weights(), (2, 1)),
            DOUBT * np.eye(N_MEMBERS),
            np.zeros(N_WINDOWS),
            np.array([0, 0, 0, N_WINDOWS - 1, 0], np.int64),
            np.zeros((MOST_SHIFTS, 3), np.int64),
        )

    def is_sound(self) -> bool:
        width, capacity, counters = len(self.facts), len(self.codes), self.counters
        return bool(
            is_array(self.points, "f4", capacity // BLOCK, width, BLOCK)
            and is_array(self.codes, "i4", len(self.points) * BLOCK)
            and is_array(self.facts, "f8", width, N_FACTS)
            and is_array(self.effects, "f4", width + 1, N_LEVELS + 2, None)
            and is_array(self.weights, "f8", 2, N_MEMBERS)
            and is_array(self.doubts, "f8", N_MEMBERS, N_MEMBERS)
            and is_array(self.errors, "f8", N_WINDOWS)
            and is_array(self.shifts, "i8", MOST_SHIFTS, 3)
            and is_array(counters, "i8", 5)
            and 0 <= counters.min() <= counters.max() < 2**60
            and self.effects.shape[2] % CLASS_LANES == 0
            and capacity <= MOST_ROWS
            and counters[BEST] < N_WINDOWS
            and (counters[LABELS] > 0) <= counters[CLASSES] <= self.effects.shape[2]
            and 0 <= self.codes.min() <= self.codes.max() < max(counters[CLASSES], 1)
            and np.isfinite(self.facts).all()
        )

    @property
    def n_classes(self) -> int:
        return int(self.counters[CLASSES])

    @property
    def width(self) -> int:
        return len(self.facts)

    def describe_columns(self, is_category: Array) -> None:
        if extra := len(is_category) - self.width:
            facts = np.zeros((extra, N_FACTS))
            facts[:, windows.RELEVANCE], facts[:, windows.LAST_GAP] = 1, self.counters[LABELS] - 1
            self.points = np.pad(self.points, ((0, 0), (0, extra), (0, 0)), constant_values=np.nan)
            self.effects = np.insert(self.effects, [self.width] * extra, 0, axis=0)
            self.facts = np.vstack([self.facts, facts])
        self.facts[:, windows.IS_CATEGORY] = is_category
        self.resume()

    def resume(self) -> None:
        self.points, unaligned = aligned(self.points.shape, np.float32), self.points
        self.points[:] = unaligned

    def __setstate__(self, state: dict[str, Array]) -> None:
        self.__dict__.update({name: np.array(array) for name, array in state.items()})  # joblib's are read-only

    def _size(self, number: int) -> int:
        return int(windows.size_of.py_func(number, len(self.codes)))  # type: ignore[attr-defined]

    @property
    def n_rows(self) -> int:
        return int(self.counters[ROWS])

    @property
    def memory(self) -> int:
        return self._size(self.counters[BEST])

    def latest_shifts(self) -> list[Shift]:
        count = int(self.counters[SHIFTS])
        entries = self.shifts[np.arange(max(count - MOST_SHIFTS, 0), count) % MOST_SHIFTS].tolist()
        shifts = [Shift(row, self._size(before), self._size(after)) for row, before, after in entries]
        return [shift for shift in shifts if shift.before != shift.after]

    def make_room(self, n_classes: int) -> None:
        if (extra := int(n_classes) - self.effects.shape[2]) > 0:
            self.effects = np.pad(self.effects, ((0, 0), (0, 0), (0, extra + -extra % CLASS_LANES)))

    def new_desk(self, n_tickets: int) -> Desk:
        room = self.effects.shape[2]
        count = max(min(n_tickets, _MOST_TICKETS, _MOST_TICKET_CELLS // (N_MEMBERS * room)), 1)
        return Desk(
            windows.new_scratch(Window(self.points, self.codes, self.facts)),
            Trends(self.effects, np.empty((N_TRENDS, room), np.float32)),
            Blend(self.weights, self.doubts, self.errors, np.empty((2, N_MEMBERS)), np.empty(room)),
            Tickets(
                np.full(count, -1),
                np.empty(count, np.int64),
                np.empty((count, room, N_MEMBERS), np.float32),
                np.empty((count, K), np.int32),
                np.empty((count, K), np.float32),
            ),
        )

    def work(
        self, desk: Desk, rows: Array, codes: Array, known: Array, part: slice, span: tuple[int, int], answers: Answers
    ) -> None:
        """Predict ``rows[part]``, each once ``known`` rows are learned; and learn the rows of ``span`` in all."""
        window = Window(self.points, self.codes, self.facts)
        run_rows(window, self.counters, self.shifts, desk, rows, codes, known, part.start, part.stop, *span, answers)

    def probabilities(self, rows: Array) -> Array:
        answers, nothing = new_answers(len(rows), self.n_classes), np.zeros(len(rows), np.int32)
        self._in_parts(self.new_desk(1), rows, nothing, nothing.astype(np.int64), 0, 0, answers)
        return answers.chances

    def learn(self, rows: Array, codes: Array) -> None:
        """The votes are judged on the last rows, as they would have been predicted before this call."""
        self.make_room(codes.max(initial=0) + 1)
        desk, known = self.new_desk(len(rows)), np.zeros(len(rows), np.int64)
        self._in_parts(desk, rows, codes, known, len(rows) - len(desk.tickets.rows), len(rows), new_answers(len(rows)))

    def run(self, rows: Array, codes: Array, schedule: Schedule) -> Answers:
        self.make_room(codes.max(initial=0) + 1)
        answers, desk = new_answers(len(rows)), self.new_desk(schedule.batch_size + schedule.delay)
        self._in_parts(desk, rows, codes, schedule.known(len(rows)), 0, len(rows), answers)
        return answers

    def _in_parts(
        self, desk: Desk, rows: Array, codes: Array, known: Array, first: int, last: int, answers: Answers
    ) -> None:
        step, learned = 1 + 200_000 // (self.width + 8), 0  # for a prompt Ctrl-C
        for start in range(max(first, 0), len(rows), step):
            stop = min(start + step, len(rows))
            until = last if stop == len(rows) else int(known[stop])
            self.work(desk, frozen(rows), codes, known, slice(start, stop), (learned, until), answers)
            learned = until
