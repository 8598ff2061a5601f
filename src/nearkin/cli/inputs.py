"""What a command takes from its files: features, a target, and a safe place for its output."""

import os
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from nearkin.columns.schema import Schema
from nearkin.files.tables import Sheet
from nearkin.runtime.arrays import Array

_MOST_NUMERIC_CLASSES = 30


def check_output(output: Path | None, *inputs: Path | None) -> None:
    """Before any long work: the output has a folder, and would not destroy one of these inputs."""
    if output is None:
        return
    if output.is_dir() or not output.parent.is_dir():
        raise ValueError(
            f"{output}: {'this is a folder' if output.is_dir() else 'no such folder'}; give -o a file name"
        )
    if output.is_file() and any(path and path.exists() and os.path.samefile(output, path) for path in inputs):
        raise ValueError(f"{output}: the output would replace an input; give -o another name")


def find_all(sheet: Sheet, names: Iterable[str] | None) -> list[str]:
    """The columns that repeated or comma-separated options name."""
    split = (part for name in names or () for part in ([name] if name in sheet.cells.columns else name.split(",")))
    return [sheet.find(name) for name in split]


def read_features(sheet: Sheet, left_out: Iterable[str], categorical: Iterable[str]) -> pl.DataFrame:
    skipped, codes = {*left_out, *sheet.unnamed}, set(categorical)
    names = [name for name in sheet.cells.columns if name not in skipped]
    if not names:
        raise ValueError(f"{sheet.path}: no column is left to learn from; check --ignore, or give --vectors")
    inferred = sheet.features(name for name in names if name not in codes)
    forced = sheet.features_as({name: "category" for name in names if name in codes})
    return pl.DataFrame([(forced if name in codes else inferred).get_column(name) for name in names])


def features_for(schema: Schema, sheet: Sheet) -> pl.DataFrame:
    """The columns that a model learned from. One fitted in Python may have categories that are numbers."""
    kinds = dict(zip(schema.names or (), schema.kinds, strict=True))
    for column, known in schema.categories.items():
        if known and not any(isinstance(cell, str) for cell in known):
            kinds[(schema.names or ())[column]] = "date" if isinstance(known[0], date) else "number"
    return sheet.features_as(kinds)


def read_vectors(path: Path, sheet: Sheet) -> Array:
    try:
        vectors: Array = np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        raise ValueError(f"{path}: not a .npy array of numbers ({error}); write it with numpy.save") from None
    if vectors.ndim != 2 or vectors.dtype.kind not in "biuf" or len(vectors) != sheet.cells.height:
        raise ValueError(
            f"{path}: expected a row of numbers for each of the {sheet.cells.height:,} rows of {sheet.path}, "
            f"but found {vectors.dtype} of shape {vectors.shape}"
        )
    return vectors


def read_target(sheet: Sheet, name: str, task: str | None) -> tuple[str, pl.Series]:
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


def with_columns(sheet: Sheet, added: dict[str, Any]) -> pl.DataFrame:
    """The file's cells and the new columns. A name that the file already uses gets a number."""
    taken, columns = set(sheet.cells.columns), []
    for name, values in added.items():
        free = next(
            option for n in range(1, len(taken) + 2) if (option := name if n == 1 else f"{name}_{n}") not in taken
        )
        columns.append(pl.Series(free, values))
    return sheet.cells.hstack(columns)
