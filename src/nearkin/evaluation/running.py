"""A stream's score in constant memory."""

import numpy as np
import polars as pl

from nearkin.runtime.arrays import Array

_RECENT = 1000  # rows
_MOST_SPANS = 100


class RunningScore:
    def __init__(self) -> None:
        self.scored = self._right = self._repeats = 0
        self._recent, self._last = np.empty(0, np.bool_), pl.Series([None], dtype=pl.String)
        self.span, self._seen = 10, 0
        self._by_span = np.zeros((3, _MOST_SPANS))  # the rows that count, are right, and repeat the last label

    def add(self, predicted: pl.Series, labels: pl.Series) -> None:
        """The next rows. Those count that have both."""
        latest = pl.concat([self._last, labels]).forward_fill()
        counts = predicted.is_not_null() & labels.is_not_null()
        right = (predicted == labels).filter(counts).to_numpy()
        self.scored, self._right = self.scored + len(right), self._right + int(right.sum())
        repeats = (latest[:-1] == labels).fill_null(False).filter(counts).to_numpy()
        self._repeats += int(repeats.sum())
        places, self._seen = self._seen + counts.arg_true().to_numpy().astype(np.int64), self._seen + len(labels)
        while self._seen > self.span * _MOST_SPANS:
            halved = self._by_span.reshape(3, -1, 2).sum(axis=2)
            self.span, self._by_span = 2 * self.span, np.hstack([halved, 0 * halved])
        self._by_span += [np.bincount(places // self.span, hits, _MOST_SPANS) for hits in (None, right, repeats)]
        self._recent, self._last = np.append(self._recent, right)[-_RECENT:], latest[-1:]

    def curves(self) -> tuple[Array, Array, Array]:
        """For each `span` of rows: where it ends, the accuracy, and that of repeating the last label."""
        spans = np.flatnonzero(self._by_span[0])
        counts, right, repeats = self._by_span[:, spans]
        return np.minimum((spans + 1) * self.span, self._seen), right / counts, repeats / counts

    def figures(self) -> dict[str, float | None]:
        """The accuracy over all rows and the last thousand, and that of repeating the last label."""
        shares = (
            (self._right / self.scored, float(self._recent.mean()), self._repeats / self.scored)
            if self.scored
            else [None] * 3
        )
        return dict(zip(("accuracy", "recent", "baseline"), shares, strict=True))
