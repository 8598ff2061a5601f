"""From a sheet and the options to a job."""

from pathlib import Path

import polars as pl

from nearkin.cli.inputs import columns_left_out, find_all, read, read_vectors, warn_of_case
from nearkin.cli.jobs import Job
from nearkin.columns.cells import is_measured
from nearkin.files.hints import Hints
from nearkin.files.sheets import Sheet


def target_labels(sheet: Sheet, target: str | None) -> pl.Series:
    target = target or sheet.grid.target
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
    labels = target_labels(sheet, sheet.find_target(target) if needs_labels else target)
    target = labels.name
    task, labels = _read_target(sheet, target, task) if needs_labels or labels.count() else ("classification", labels)
    left_out = [*left_out, *(name for name in sheet.unnamed if name not in (target, *left_out))]
    if task == "classification":
        warn_of_case(labels.unique())
    if vectors:
        return Job(sheet, read_vectors(vectors, sheet), labels, task, left_out, [])
    codes = [name for name in find_all(sheet, categorical) if name not in (target, *left_out)]
    X, names = sheet.inputs([target, *left_out], codes)
    return Job(sheet, X, labels, task, left_out, [] if names else codes, sparse_names=names)


def read_labelling_job(
    sheet: Sheet,
    target: str | None,
    id_column: str | None,
    ignore: list[str] | None,
    categorical: list[str] | None,
    vectors: Path | None,
    edges: Path | None,
    may_be_empty: bool = False,
) -> tuple[Job, str | None]:
    """A table or network whose target holds classes, and the column that names its rows."""
    labels = sheet.labels(target := sheet.find_target(target))
    if not (labels.count() or may_be_empty):
        raise ValueError(
            f"{sheet.path}: column {target!r} is empty in every row; label a few, which label --ask N picks"
        )
    if is_measured(sheet.target(target), sure=True):
        raise ValueError(f"{sheet.path}: column {target!r} holds measurements, not classes; use fit and predict")
    if edges is None:
        left_out = columns_left_out(sheet, ignore, id_column)
        return read_job(sheet, target, "classification", left_out, categorical, vectors, False), id_column
    return read_network_job(sheet, labels, id_column, vectors, edges)


def read_network_job(
    sheet: Sheet, labels: pl.Series, id_column: str | None, vectors: Path | None, edges: Path
) -> tuple[Job, str]:
    target = labels.name
    warn_of_case(labels.unique())
    if vectors:
        raise ValueError("--edges and --vectors each say which rows are near; give only one")
    from nearkin.files.networks import node_ids, read_adjacency

    others = [name for name in sheet.cells.columns if name != target] or [target]
    id_column = sheet.find(id_column or next((name for name in others if name.lower() == "id"), others[0]))
    network = read_adjacency(read(edges, Hints()), node_ids(sheet, id_column))
    return Job(sheet, network, labels, "classification", [], [], is_network=True), id_column


def _read_target(sheet: Sheet, name: str, task: str | None) -> tuple[str, pl.Series]:
    """The task and the target, null where unlabelled."""
    labels = sheet.labels(name)
    if not labels.count():
        raise ValueError(f"{sheet.path}: column {name!r} is empty in every row, so there is nothing to learn")
    if task is None:
        task = "regression" if is_measured(sheet.target(name)) else "classification"
    return task, labels if task == "classification" else sheet.features_as({name: "number"}).to_series()
