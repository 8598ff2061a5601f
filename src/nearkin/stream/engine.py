"""What every stream method offers. Rows are floats, and classes are numbered in the order of their first labels."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from nearkin.columns.schema import Schema
from nearkin.columns.targets import UNLABELLED
from nearkin.runtime.arrays import Array


class Schedule(NamedTuple):
    """Rows are predicted a batch at a time. Then all labels that are ``delay`` rows old are learned."""

    batch_size: int = 1
    delay: int = 0

    def known(self, count: int) -> Array:
        """For each row, how many rows have been learned when it is predicted."""
        return np.maximum(np.arange(count, dtype=np.int64) // self.batch_size * self.batch_size - self.delay, 0)


class Answers(NamedTuple):
    codes: Array  # UNLABELLED where there was nothing to go on
    confidence: Array
    chances: Array  # by row and class; without columns unless asked for


def new_answers(count: int, n_classes: int = 0) -> Answers:
    return Answers(np.full(count, UNLABELLED, np.int32), np.full(count, np.nan), np.zeros((count, n_classes)))


class Engine(ABC):
    @property
    @abstractmethod
    def n_classes(self) -> int:
        """Of the labels learned so far."""

    @property
    @abstractmethod
    def width(self) -> int: ...

    @abstractmethod
    def describe_columns(self, is_category: Array) -> None:
        """Before the first row, and whenever a column has shown its kind."""

    def check(self, rows: Array, schema: Schema) -> None:  # noqa: B027
        """Refuse rows that it could not learn."""

    def resume(self) -> None:  # noqa: B027
        """Build what a saved state leaves out."""

    @abstractmethod
    def learn(self, rows: Array, codes: Array) -> None: ...

    @abstractmethod
    def probabilities(self, rows: Array) -> Array:
        """For each of `n_classes`, which is not 0. Changes nothing."""

    @abstractmethod
    def run(self, rows: Array, codes: Array, schedule: Schedule) -> Answers:
        """Predict and learn all these rows."""
