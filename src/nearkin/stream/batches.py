"""Methods that learn a batch at a time."""

import copy
from abc import abstractmethod
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from nearkin.columns.schema import Schema
from nearkin.runtime.arrays import Array, is_array
from nearkin.runtime.checks import checked_count
from nearkin.search.index import NeighborIndex
from nearkin.search.metrics import metric_name, takes_mixed
from nearkin.search.spaces import read_rows
from nearkin.stream.engine import Answers, Engine, Schedule, new_answers

_SMALLEST_BATCH = 20  # smaller calls are collected


def empty(*shape: int, dtype: Any = np.float64) -> Any:
    """A field of an engine that starts without rows."""
    return field(default_factory=partial(np.zeros, (0, *shape), dtype))


def takes_gaps(metric: Any, scale: str | None) -> bool:
    return takes_mixed(str(metric).lower()) or scale not in (None, "none")


@dataclass(kw_only=True)
class BatchEngine(Engine):
    """``absorb`` must replace its fields and never change them, so that a shallow copy is a separate engine."""

    USUAL_BATCH: ClassVar[int] = 200
    LARGEST_BATCH: ClassVar[int] = 1000

    batch_size: int | None
    is_category: Array = empty(dtype=np.bool_)
    waiting_rows: Array = empty(0)
    waiting_codes: Array = empty(dtype=np.int32)
    known_classes: int = 0

    def __post_init__(self) -> None:
        self._stand_in: BatchEngine | None = None
        self.stands_for: int | None = None  # in a stand-in, the number of rows
        if self.batch_size is not None:
            self.batch_size = checked_count(self.batch_size, "batch_size, unless None,")

    def is_sound(self) -> bool:
        return (
            is_array(self.is_category, "b1", None)
            and is_array(self.waiting_rows, "f8", len(self.waiting_codes), self.width)
            and self.are_codes(self.waiting_codes, None, -1)
        )

    def are_codes(self, codes: Array, count: int | None, lowest: int = 0) -> bool:
        return is_array(codes, "i4", count) and bool(((lowest <= codes) & (codes < self.known_classes)).all())

    @property
    def n_classes(self) -> int:
        return self.known_classes

    @property
    def width(self) -> int:
        return len(self.is_category)

    @property
    @abstractmethod
    def is_ready(self) -> bool:
        """Whether the batches so far are enough to predict from."""

    @abstractmethod
    def absorb(self, rows: Array, codes: Array) -> None: ...

    @abstractmethod
    def scores(self, rows: Array) -> Array:
        """By row and class, none negative. Classes that came after the last batch may be missing."""

    def describe_columns(self, is_category: Array) -> None:
        self.is_category, self.waiting_rows = (
            is_category,
            self.waiting_rows.reshape(len(self.waiting_codes), len(is_category)),
        )

    def resume(self) -> None:
        """Until it is ready, a copy answers that has absorbed the waiting rows, less up to a fifth of many."""
        if self.is_ready or not self.known_classes:
            self._stand_in = None
            return
        count, firsts = len(self.waiting_codes), np.unique(self.waiting_codes, return_index=True)[1]
        if count > _SMALLEST_BATCH:
            count = max(count - count % (1 << count.bit_length() - 3), int(firsts.max()) + 1)
        if self._stand_in is None or self._stand_in.stands_for != count:
            stand_in = copy.copy(self)
            stand_in._stand_in, stand_in.stands_for = None, count
            stand_in.absorb(self.waiting_rows[:count], self.waiting_codes[:count])
            self._stand_in = stand_in

    def learn(self, rows: Array, codes: Array) -> None:
        self._collect(rows, codes, len(rows))

    def _is_a_batch(self, call_size: int) -> bool:
        return self.batch_size is None and call_size >= _SMALLEST_BATCH

    def _collect(self, rows: Array, codes: Array, call_size: int) -> None:
        rows, codes = np.concatenate([self.waiting_rows, rows]), np.concatenate([self.waiting_codes, codes])
        if self._is_a_batch(call_size):
            bounds = np.linspace(0, len(rows), -(-len(rows) // self.LARGEST_BATCH) + 1).astype(int)
        else:
            bounds = np.arange(0, len(rows) + 1, self.batch_size or self.USUAL_BATCH)
        for start, stop in pairwise(bounds):
            self.known_classes = max(self.known_classes, int(codes[start:stop].max()) + 1)
            self.absorb(rows[start:stop], codes[start:stop])
            self._stand_in = None
        self.known_classes = max(self.known_classes, int(codes.max(initial=-1)) + 1)
        self.waiting_rows, self.waiting_codes = rows[bounds[-1] :].copy(), codes[bounds[-1] :].copy()
        self.resume()

    def probabilities(self, rows: Array) -> Array:
        scores, table = (self._stand_in or self).scores(rows), np.zeros((len(rows), self.known_classes))
        table[:, : scores.shape[1]] = scores * (1 + 2.0**-48 * np.arange(scores.shape[1])[::-1])  # ties: the earliest
        return table / table.sum(axis=1, keepdims=True)

    def run(self, rows: Array, codes: Array, schedule: Schedule) -> Answers:
        """Nothing changes between batches, so all rows until the next one are predicted at once."""
        known, answers, learned, start = schedule.known(len(rows)), new_answers(len(rows)), 0, 0
        while start < len(rows):
            self._collect(
                rows[learned : known[start]],
                codes[learned : known[start]],
                min(schedule.batch_size, known[start] - learned),
            )
            learned, steady = known[start], (self.batch_size or self.USUAL_BATCH) - len(self.waiting_codes)
            if self._is_a_batch(schedule.batch_size) or not self.is_ready:
                steady = 1
            part = slice(start, start := int(np.searchsorted(known, learned + steady)))
            if self.known_classes:
                table = self.probabilities(rows[part])
                answers.codes[part], answers.confidence[part] = table.argmax(axis=1), table.max(axis=1)
        self._collect(rows[learned:], codes[learned:], min(schedule.batch_size, len(rows) - learned))
        return answers


@dataclass(kw_only=True)
class MetricEngine(BatchEngine):
    """It keeps rows, and measures among them. Ranges and scales come from the rows at hand, never from later ones."""

    metric: str
    scale: str | None
    rows: Array = empty(0)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._index: Any = None
        if metric_name(self.metric) in ("callable", "edit", "precomputed"):
            raise ValueError(f"A stream needs a metric on columns, not {self.metric!r}.")
        read_rows(np.zeros((1, 1)), self.metric, None, self.scale)  # which checks that the two go together

    def check(self, rows: Array, schema: Schema) -> None:
        if not takes_gaps(self.metric, self.scale):
            schema.require_numbers(rows, 'use metric="heom", or give scale=')

    def describe_columns(self, is_category: Array) -> None:
        super().describe_columns(is_category)
        self.rows = self.rows.reshape(len(self.rows), len(is_category))

    def indexed(self, rows: Array) -> NeighborIndex:
        categories = np.flatnonzero(self.is_category).tolist() or None
        return NeighborIndex.from_points(*read_rows(rows, self.metric, categories, self.scale).fit(1), 1)

    def queries(self, rows: Array) -> Any:
        return self._index.space.points(rows, "The stream", 1)

    def resume(self) -> None:
        if self._index is None and len(self.rows):
            self._index = self.indexed(self.rows)
        super().resume()

    def is_sound(self) -> bool:
        return super().is_sound() and is_array(self.rows, "f8", None, self.width)
