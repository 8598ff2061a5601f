"""A stream's score in constant memory."""

import numpy as np
import polars as pl

_RECENT = 1000  # rows


class RunningScore:
    def __init__(self) -> None:
        self.scored = self._right = self._repeats = 0
        self._recent, self._last = np.empty(0, np.bool_), pl.Series([None], dtype=pl.String)

    def add(self, predicted: pl.Series, labels: pl.Series) -> None:
        """The next rows. Those count that have both."""
        latest = pl.concat([self._last, labels]).forward_fill()
        counts = predicted.is_not_null() & labels.is_not_null()
        right = (predicted == labels).filter(counts).to_numpy()
        self.scored, self._right = self.scored + len(right), self._right + int(right.sum())
        self._repeats += int((latest[:-1] == labels).filter(counts).sum())
        self._recent, self._last = np.append(self._recent, right)[-_RECENT:], latest[-1:]

    def figures(self) -> dict[str, float | None]:
        """The accuracy over all rows and the last thousand, and that of repeating the last label."""
        shares = (
            (self._right / self.scored, float(self._recent.mean()), self._repeats / self.scored)
            if self.scored
            else [None] * 3
        )
        return dict(zip(("accuracy", "recent", "baseline"), shares, strict=True))
