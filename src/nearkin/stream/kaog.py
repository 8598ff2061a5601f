"""The incremental K-associated optimal graph. The rules are our reconstruction; docs/streams.md gives them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nearkin.graph.optimal import neighbour_says, optimal_graph
from nearkin.runtime.arrays import Array, is_array
from nearkin.runtime.checks import checked_choice, checked_count
from nearkin.search.lists import nearest_rows
from nearkin.stream.batches import MetricEngine, empty
from nearkin.stream.estimator import StreamClassifier


@dataclass(kw_only=True)
class PartsEngine(MetricEngine):
    tau: int | None
    forgetting: str
    vote: str
    k_max: int
    max_rows: int
    clock: int = 0
    parts: Array = empty(dtype=np.int64)  # by row; the other arrays are by part
    codes: Array = empty(dtype=np.int32)
    k: Array = empty(dtype=np.int32)
    purity: Array = empty()
    last_used: Array = empty(dtype=np.int64)

    def is_sound(self) -> bool:
        count = len(self.codes)
        return bool(
            super().is_sound()
            and self.are_codes(self.codes, None)
            and is_array(self.parts, "i8", len(self.rows))
            and np.array_equal(np.unique(self.parts), np.arange(count))
            and all(
                is_array(array, kind, count)
                for array, kind in ((self.k, "i4"), (self.purity, "f8"), (self.last_used, "i8"))
            )
            and (self.k > 0).all()
        )

    @property
    def is_ready(self) -> bool:
        return len(self.rows) > 0

    def _neighbours(self, rows: Array) -> Array:
        """The parts of each row's nearest stored rows."""
        k = int(min(self.k.max(), len(self.rows)))
        return self.parts[nearest_rows(self._index.search, self.queries(rows), k, 1)[1]]

    def scores(self, rows: Array) -> Array:
        parts, scores = self._neighbours(rows), np.zeros((len(rows), self.known_classes))
        asking = np.arange(len(rows))
        np.add.at(scores, (asking[:, None], self.codes[parts]), neighbour_says(parts, self.purity, self.k, self.vote))
        scores[asking, self.codes[parts[:, 0]]] *= 1 + 1e-9  # an even vote goes to the nearest
        return scores

    def _survivors(self, rows: Array, codes: Array) -> Array:
        """Let the batch link to the stored parts, and say which of them stay."""
        balances = np.zeros(len(self.k))
        if self.is_ready and self.forgetting != "age":
            parts = self._neighbours(rows)
            asking, ranks = np.nonzero(np.arange(parts.shape[1]) < self.k[parts])
            linked, self.last_used = parts[asking, ranks], self.last_used.copy()
            np.maximum.at(self.last_used, linked, self.clock + 1 + asking)
            if self.forgetting == "veto":
                np.add.at(balances, linked, np.where(codes[asking] == self.codes[linked], 1, -1) * (codes[asking] >= 0))
        self.clock += len(rows)
        return (self.clock - self.last_used <= (self.tau or len(rows))) & (balances >= 0)

    def absorb(self, rows: Array, codes: Array) -> None:
        kept, rows, codes = self._survivors(rows, codes), rows[codes >= 0], codes[codes >= 0]
        if len(rows):
            graph = optimal_graph(self.indexed(rows), codes, self.k_max, 1)
            purity, classes = graph.purity, np.zeros(len(graph.k), np.int32)
            classes[graph.parts] = codes
            if not (purity.any() or self.is_ready):  # all that is left is 1-NN
                purity = np.ones(len(purity))
            self.rows, self.parts = np.vstack([self.rows, rows]), np.append(self.parts, graph.parts + len(self.k))
            self.codes, self.k = np.append(self.codes, classes), np.append(self.k, graph.k)
            self.purity, kept = np.append(self.purity, purity), np.append(kept, purity > 0)
            self.last_used = np.append(self.last_used, np.full(len(purity), self.clock))
        kept = kept if kept.any() else self.purity > 0  # rather the old graph than none
        staying = np.flatnonzero(kept[self.parts])[-self.max_rows :]
        names, self.parts = np.unique(self.parts[staying], return_inverse=True)
        self.codes, self.k, self.purity, self.last_used = (
            array[names] for array in (self.codes, self.k, self.purity, self.last_used)
        )
        self.rows = self.rows[staying]
        self._index = self.indexed(self.rows) if len(staying) else None


class KAOGInc(StreamClassifier):
    """KAOG for streams (Bertini, Zhao and Lopes, 2013): each batch adds its components, and old ones are forgotten.

    The paper's text was not at hand, so every rule of forgetting is our reconstruction, and "veto" is our own.

    Parameters
    ----------
    tau : int or None
        In rows; by default, the size of the batch.
    forgetting : "veto", "idle" or "age"
        "idle" drops a component that no row has linked to for ``tau`` rows, and fails where labels change in place.
        "veto" also drops one that most of a batch's links contradict. "age" drops all that are ``tau`` rows old.
    batch_size : int or None
        By default, a call with at least 20 rows is a batch, and smaller ones are collected into batches of 200.
    max_rows : int
        The most rows that are kept. The oldest go first.
    k_max, vote, metric, scale, categorical
        As in `KAOGClassifier`.

    Attributes
    ----------
    n_stored_ : int
    component_classes_, component_k_, component_purity_ : arrays of shape (n_components,)
    """

    def __init__(
        self,
        tau: int | None = None,
        *,
        forgetting: str = "veto",
        batch_size: int | None = None,
        max_rows: int = 5000,
        k_max: int = 30,
        vote: str = "own",
        metric: str = "euclidean",
        scale: str | None = None,
        categorical: Any = None,
    ) -> None:
        self.tau, self.forgetting, self.batch_size, self.max_rows = tau, forgetting, batch_size, max_rows
        self.k_max, self.vote, self.metric, self.scale, self.categorical = k_max, vote, metric, scale, categorical

    def _new_engine(self) -> PartsEngine:
        return PartsEngine(
            tau=None if self.tau is None else checked_count(self.tau, "tau, unless None,"),
            forgetting=checked_choice(self.forgetting, "forgetting", "veto", "idle", "age"),
            vote=checked_choice(self.vote, "vote", "own", "shared"),
            k_max=checked_count(self.k_max, "k_max"),
            max_rows=checked_count(self.max_rows, "max_rows"),
            batch_size=self.batch_size,
            metric=self.metric,
            scale=self.scale,
        )

    @property
    def n_stored_(self) -> int:
        return len(self._engine.rows)

    @property
    def component_classes_(self) -> Array:
        return self._learned.labels[self._engine.codes]

    @property
    def component_k_(self) -> Array:
        return np.array(self._engine.k)

    @property
    def component_purity_(self) -> Array:
        return np.array(self._engine.purity)
