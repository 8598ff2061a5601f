"""AdaptiveKNN."""

from typing import Any

from nearkin.runtime.arrays import Array
from nearkin.runtime.checks import checked_count
from nearkin.stream.adaptive.engine import MOST_ROWS, USUAL_ROWS, AdaptiveEngine, Shift
from nearkin.stream.adaptive.window import BLOCK, RELEVANCE, VARIANCE
from nearkin.stream.estimator import StreamClassifier


class AdaptiveKNN(StreamClassifier):
    """Classify a drifting stream of any table by its neighbours, with no window to choose.

    The neighbours among the last 1, 4, 16, ... labelled rows vote, beside three running regressions, and each label
    shifts their weights toward the votes that would have named it.

    Parameters
    ----------
    max_rows : int
        The labelled rows that are kept, rounded down to a multiple of 64. Time and memory go with it.
    categorical : list of names or positions
        Columns of numbers that are category codes.

    Attributes
    ----------
    memory_ : int
        The size of the window whose votes have lately erred least.
    shifts_ : list of (row, before, after)
        The last 256 changes of ``memory_``. A fall says that the concept changed shortly before that row.
    feature_importances_ : array of shape (n_columns,)
        The columns' shares in the learned distance.

    Examples
    --------
    >>> AdaptiveKNN().partial_fit([[1, "red"], [9, "green"]], ["plum", "melon"]).predict([[2, "red"]]).tolist()
    ['plum']
    """

    def __init__(self, max_rows: int = USUAL_ROWS, *, categorical: Any = None) -> None:
        self.max_rows, self.categorical = max_rows, categorical

    def _new_engine(self) -> AdaptiveEngine:
        if not BLOCK <= checked_count(self.max_rows, "max_rows") <= MOST_ROWS:
            raise ValueError(f"max_rows must be from {BLOCK} to {MOST_ROWS:,}, not {self.max_rows}.")
        return AdaptiveEngine.start(self.max_rows)

    @property
    def memory_(self) -> int:
        return int(self._engine.memory)

    @property
    def shifts_(self) -> list[Shift]:
        return list(self._engine.latest_shifts())

    @property
    def feature_importances_(self) -> Array:
        weights = self._engine.facts[:, RELEVANCE] * (self._engine.facts[:, VARIANCE] > 0)
        return weights / max(weights.sum(), 1e-300)
