"""A file as a job of learning: its features, its target and its task."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl

from nearkin.cli.reporting import columns_in_words, counted, held_warnings, listed
from nearkin.columns.roles import recognise
from nearkin.columns.sources import Source
from nearkin.files.sheets import Sheet
from nearkin.runtime.arrays import Array


@dataclass(frozen=True)
class Job:
    sheet: Sheet
    X: Any  # a frame, the array of --vectors, or the adjacency matrix of --edges
    labels: pl.Series  # null where unlabelled
    task: str
    left_out: list[str]
    categorical: list[str]
    is_network: bool = False
    sparse_names: list[str] | None = None  # of the columns, if X is a file's sparse matrix

    @property
    def default_metric(self) -> str:
        return "cosine" if self.sparse_names else "heom" if isinstance(self.X, pl.DataFrame) else "euclidean"

    def labelled(self) -> tuple[Any, Array]:
        return self.X[self.labels.is_not_null().arg_true().to_numpy()], self.labels.drop_nulls().to_numpy()

    @cached_property
    def _kinds(self) -> dict[str, str]:
        if not isinstance(self.X, pl.DataFrame):
            return {}
        source, counters_measure = Source(self.X), self.task == "regression"
        return {
            name: recognise(source, column, source.kind(column), counters_measure)
            for column, name in enumerate(self.X.columns)
            if name not in self.categorical
        }

    def columns_of(self, *kinds: str) -> list[str]:
        """The columns recognised as one of these kinds."""
        return [name for name, kind in self._kinds.items() if kind in kinds]

    def for_metric(self, metric: str) -> "Job":
        """Without the identifiers and the free text, to which a metric on columns is blind."""
        if metric in ("edit", "levenshtein") or not (dropped := self.columns_of("text", "identifier")):
            return self
        if len(dropped) == self.X.width:
            raise ValueError(
                f"{self.sheet.path}: {listed(dropped)} holds free text or identifiers, which {metric} cannot measure; "
                "use the default method or --metric edit"
            )
        if texts := self.columns_of("text"):
            held_warnings.append(f"{metric} cannot measure free text, so {listed(texts)} was left out.")
        return replace(self, X=self.X.drop(dropped), left_out=[*self.left_out, *dropped])

    @property
    def kinds(self) -> list[str]:
        """Of the features, as the Auto estimators see them."""
        if not isinstance(self.X, pl.DataFrame):
            return [] if self.is_network else ["number"] * self.X.shape[1]
        return [self._kinds.get(name, "category") for name in self.X.columns]

    def overview(self, kinds: Sequence[str] | None, skips: bool = True) -> tuple[dict[str, Any], list[str]]:
        """How the file was read, for the JSON summary and in lines of words. ``skips`` the rows without a target."""
        kinds = kinds or self.kinds
        total, labelled = len(self.labels), self.labels.count()
        names = getattr(self.X, "columns", range(len(kinds)))
        identifiers = [str(name) for name, kind in zip(names, kinds, strict=True) if kind == "identifier"]
        counts = Counter(kind for kind in kinds if kind != "identifier")
        columns = counted(len(self.sparse_names), "sparse column") if self.sparse_names else columns_in_words(counts)
        if self.is_network:
            columns = f"the nodes of a network with {counted((self.X + self.X.T).nnz // 2, 'edge')}"
        omitted = [*self.left_out, *(f"{name} (an identifier)" for name in identifiers)]
        lines = [f"Read {counted(total, 'row')}: {columns}" + (f"; left out {listed(omitted)}." if omitted else ".")]
        lines += self.sheet.grid.remarks
        if skips and labelled < total:
            lines.append(f"Skipped {counted(total - labelled, 'row')} without a target.")
        summary = {"rows": total, "labelled": labelled, "columns": counts, "ignored": [*self.left_out, *identifiers]}
        return summary | {"target": self.labels.name}, lines
