"""A file as a job of learning: its features, its target and its task."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from nearkin.cli.inputs import columns_left_out, find_all, read_vectors
from nearkin.cli.reporting import counted, held_warnings, listed
from nearkin.columns.roles import recognise
from nearkin.columns.sources import Source
from nearkin.files.tables import Sheet, read_sheet
from nearkin.runtime.arrays import Array

_MOST_NUMERIC_CLASSES = 30


@dataclass(frozen=True)
class Job:
    sheet: Sheet
    X: Any  # a frame, the array of --vectors, or the adjacency matrix of --edges
    labels: pl.Series  # null where unlabelled
    task: str
    left_out: list[str]
    categorical: list[str]
    is_network: bool = False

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

    def overview(self, kinds: Sequence[str], skips: bool = True) -> tuple[dict[str, Any], list[str]]:
        """How the file was read, for the JSON summary and in lines of words. ``skips`` the rows without a target."""
        total, labelled = len(self.labels), self.labels.count()
        names = getattr(self.X, "columns", range(len(kinds)))
        identifiers = [str(name) for name, kind in zip(names, kinds, strict=True) if kind == "identifier"]
        counts = Counter(kind for kind in kinds if kind != "identifier")
        columns = ", ".join(counted(count, f"{kind} column") for kind, count in counts.items())
        if self.is_network:
            columns = f"the nodes of a network with {counted((self.X + self.X.T).nnz // 2, 'edge')}"
        omitted = [*self.left_out, *(f"{name} (an identifier)" for name in identifiers)]
        lines = [f"Read {counted(total, 'row')}: {columns}" + (f"; left out {listed(omitted)}." if omitted else ".")]
        if skips and labelled < total:
            lines.append(f"Skipped {counted(total - labelled, 'row')} without a target.")
        summary = {"rows": total, "labelled": labelled, "columns": counts, "ignored": [*self.left_out, *identifiers]}
        return summary | {"target": self.labels.name}, lines


def target_labels(sheet: Sheet, target: str | None) -> pl.Series:
    return sheet.labels(target) if target else pl.Series("", [None] * sheet.cells.height, pl.String)


def read_job(
    sheet: Sheet,
    target: str | None,
    task: str | None,
    left_out: list[str],
    categorical: list[str] | None,
    vectors: Path | None,
    needs_labels: bool = True,
) -> Job:
    labels = target_labels(sheet, target)
    target = labels.name
    task, labels = _read_target(sheet, target, task) if needs_labels or labels.count() else ("classification", labels)
    left_out = [*left_out, *(name for name in sheet.unnamed if name not in (target, *left_out))]
    if vectors:
        return Job(sheet, read_vectors(vectors, sheet), labels, task, left_out, [])
    codes = [name for name in find_all(sheet, categorical) if name not in (target, *left_out)]
    return Job(sheet, _read_features(sheet, [target, *left_out], codes), labels, task, left_out, codes)


def read_labelling_job(
    sheet: Sheet,
    target: str,
    id_column: str | None,
    ignore: list[str] | None,
    categorical: list[str] | None,
    vectors: Path | None,
    edges: Path | None,
    may_be_empty: bool = False,
) -> tuple[Job, str | None]:
    """A table or network whose target holds classes, and the column that names its rows."""
    labels = sheet.labels(target := sheet.find(target))
    if not (labels.count() or may_be_empty):
        raise ValueError(
            f"{sheet.path}: column {target!r} is empty in every row; label a few, which label --ask N picks"
        )
    numbers = sheet.target(target).drop_nulls()
    if numbers.dtype.is_float() and (numbers % 1 != 0).any() and 2 * numbers.n_unique() > max(len(numbers), 20):
        raise ValueError(f"{sheet.path}: column {target!r} holds measurements, not classes; use fit and predict")
    if edges is None:
        left_out = columns_left_out(sheet, ignore, id_column)
        return read_job(sheet, target, "classification", left_out, categorical, vectors, False), id_column
    return read_network_job(sheet, labels, id_column, vectors, edges)


def read_network_job(
    sheet: Sheet, labels: pl.Series, id_column: str | None, vectors: Path | None, edges: Path
) -> tuple[Job, str]:
    target = labels.name
    if vectors:
        raise ValueError("--edges and --vectors each say which rows are near; give only one")
    from nearkin.files.networks import node_ids, read_adjacency

    others = [name for name in sheet.cells.columns if name != target] or [target]
    id_column = sheet.find(id_column or next((name for name in others if name.lower() == "id"), others[0]))
    network = read_adjacency(read_sheet(edges), node_ids(sheet, id_column))
    return Job(sheet, network, labels, "classification", [], [], is_network=True), id_column


def _read_features(sheet: Sheet, left_out: Iterable[str], categorical: Iterable[str]) -> pl.DataFrame:
    skipped, codes = set(left_out), set(categorical)
    names = [name for name in sheet.cells.columns if name not in skipped]
    if not names:
        raise ValueError(f"{sheet.path}: no column is left to learn from; check --ignore, or give --vectors")
    inferred = sheet.features(name for name in names if name not in codes)
    forced = sheet.features_as({name: "category" for name in names if name in codes})
    return pl.DataFrame([(forced if name in codes else inferred).get_column(name) for name in names])


def _read_target(sheet: Sheet, name: str, task: str | None) -> tuple[str, pl.Series]:
    """The task and the target, null where unlabelled. Numbers are classes if they are few and they repeat."""
    labels = sheet.labels(name)
    if not labels.count():
        raise ValueError(f"{sheet.path}: column {name!r} is empty in every row, so there is nothing to learn")
    if task is None:
        numbers = sheet.target(name)
        task = "regression" if numbers.dtype.is_numeric() and _measured(numbers.drop_nulls()) else "classification"
    return task, labels if task == "classification" else sheet.features_as({name: "number"}).to_series()


def _measured(numbers: pl.Series) -> bool:
    distinct = numbers.n_unique()
    if (numbers.cast(pl.Float64) % 1 != 0).any():
        return distinct > 10 or 3 * distinct > len(numbers)
    return distinct > _MOST_NUMERIC_CLASSES or (distinct > 10 and 3 * distinct > len(numbers))
