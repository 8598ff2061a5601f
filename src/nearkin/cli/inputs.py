"""What a command takes from its files: columns, vectors, and a safe place for its output."""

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


def check_output(output: Path | None, *inputs: Path | None, option: str = "-o") -> None:
    """Before any long work: the output has a folder, and would not destroy one of these inputs."""
    if output is None:
        return
    if output.is_dir() or not output.parent.is_dir():
        raise ValueError(
            f"{output}: {'this is a folder' if output.is_dir() else 'no such folder'}; give {option} a file name"
        )
    if output.is_file() and any(path and path.exists() and os.path.samefile(output, path) for path in inputs):
        raise ValueError(f"{output}: the output would replace an input; give {option} another name")


def find_all(sheet: Sheet, names: Iterable[str] | None) -> list[str]:
    """The columns that repeated or comma-separated options name."""
    split = (part for name in names or () for part in ([name] if name in sheet.cells.columns else name.split(",")))
    return [sheet.find(name) for name in split]


def columns_left_out(sheet: Sheet, ignore: Iterable[str] | None, id_column: str | None) -> list[str]:
    return [*find_all(sheet, ignore), *([sheet.find(id_column)] if id_column else [])]


def row_names(sheet: Sheet, id_column: str | None) -> pl.Series:
    """Each row's id, or else its number, counting from 1 below the header."""
    if id_column:
        return sheet.cells.get_column(sheet.find(id_column)).fill_null("")
    return pl.int_range(1, sheet.cells.height + 1, eager=True).cast(pl.String)


def features_for(schema: Schema, sheet: Sheet) -> pl.DataFrame:
    """The columns that a model learned from. One fitted in Python may have categories that are numbers."""
    kinds = dict(zip(schema.names or (), schema.kinds, strict=True))
    for column, known in schema.categories.items():
        if known and not any(isinstance(cell, str) for cell in known):
            kinds[(schema.names or ())[column]] = "date" if isinstance(known[0], date) else "number"
    unused = [name for name, kind in kinds.items() if kind == "identifier"]  # the file need not have them
    wanted = {name: "category" if kind == "text" else kind for name, kind in kinds.items() if kind != "identifier"}
    blanks = [pl.Series(name, np.zeros(sheet.cells.height)) for name in unused]
    return pl.DataFrame([*sheet.features_as(wanted), *blanks])


def open_vectors(path: Path) -> Array:
    try:
        vectors: Array = np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        raise ValueError(f"{path}: not a .npy array of numbers ({error}); write it with numpy.save") from None
    if vectors.ndim != 2 or vectors.dtype.kind not in "biuf":
        raise ValueError(
            f"{path}: expected a row of numbers for each row, but found {vectors.dtype} of shape {vectors.shape}"
        )
    return vectors


def read_vectors(path: Path, sheet: Sheet) -> Array:
    if len(vectors := open_vectors(path)) != sheet.cells.height:
        raise ValueError(
            f"{path}: expected a row of numbers for each of the {sheet.cells.height:,} rows of {sheet.path}, "
            f"but found {vectors.dtype} of shape {vectors.shape}"
        )
    return vectors


def with_columns(sheet: Sheet, added: dict[str, Any]) -> pl.DataFrame:
    """The file's cells and the new columns. A name that the file already uses gets a number."""
    taken, columns = set(sheet.cells.columns), []
    for name, values in added.items():
        free = next(
            option for n in range(1, len(taken) + 2) if (option := name if n == 1 else f"{name}_{n}") not in taken
        )
        columns.append(pl.Series(free, values))
    return sheet.cells.hstack(columns)
