"""Single rows, with next to nothing spent outside the kernel."""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from nearkin.runtime.arrays import Array, frozen
from nearkin.runtime.bundles import bound, unbundled
from nearkin.runtime.kernels import kernel
from nearkin.stream.adaptive.engine import AdaptiveEngine
from nearkin.stream.adaptive.loop import run_rows
from nearkin.stream.adaptive.window import Window
from nearkin.stream.engine import new_answers

_ONLY_PREDICT = -2


class OneByOne:
    """A row that was just predicted is learned without a second search. New columns or classes need a new one."""

    def __init__(self, engine: AdaptiveEngine, n_classes: int) -> None:
        engine.make_room(n_classes)
        row, answers = np.empty((1, engine.width)), new_answers(1, n_classes)
        state = Window(engine.points, engine.codes, engine.facts), engine.counters, engine.shifts, engine.new_desk(1)
        self._arrays = *state, frozen(row), np.zeros(1, np.int32), np.zeros(1, np.int64), answers
        self._step, self._write = bound(_step, self._arrays), struct.Struct(f"{engine.width}d").pack_into
        self._row, self._chances, self._winner = row.data, answers.chances[0], answers.codes.data
        self._predicted: Sequence[float] | None = None

    def predict(self, cells: Sequence[float]) -> int:
        self._write(self._row, 0, *cells)
        self._step(0, _ONLY_PREDICT)
        self._predicted = cells
        return self._winner[0]

    def probabilities(self, cells: Sequence[float]) -> list[float]:
        self.predict(cells)
        return self._chances.tolist()

    def learn(self, cells: Sequence[float], code: int) -> None:
        if cells == self._predicted:
            self._step(1, code)
        else:
            self._write(self._row, 0, *cells)
            self._step(0, code)
        self._predicted = None


@kernel
def _step(bundle: Array, kind: Any, is_predicted: int, code: int) -> None:
    window, counters, shifts, desk, rows, codes, known, answers = unbundled(bundle, kind)
    codes[0], first, last = code, np.int64(0), np.int64(code != _ONLY_PREDICT)
    run_rows(window, counters, shifts, desk, rows, codes, known, is_predicted, first + 1, first, last, answers)
