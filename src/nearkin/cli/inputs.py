"""What a command takes from its files: columns, vectors, and the names of rows."""

import re
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from nearkin.cli.progress import stage
from nearkin.cli.reporting import held_warnings, listed
from nearkin.columns.cells import as_text
from nearkin.columns.schema import Schema
from nearkin.files.binary import open_array
from nearkin.files.hints import Hints
from nearkin.files.sheets import Sheet
from nearkin.files.tables import read_sheet
from nearkin.runtime.arrays import Array


def read(path: Path, hints: Hints, target: str | None = None) -> Sheet:
    stage(f"Reading {path.name}")
    return read_sheet(path, hints, target)


def find_all(sheet: Sheet, names: Iterable[str] | None) -> list[str]:
    """The columns that repeated or comma-separated options name."""
    split = (part for name in names or () for part in ([name] if name in sheet.cells.columns else name.split(",")))
    return [sheet.find(name) for name in split]


def columns_left_out(sheet: Sheet, ignore: Iterable[str] | None, id_column: str | None) -> list[str]:
    return [*find_all(sheet, ignore), *([sheet.find(id_column)] if id_column else [])]


def row_names(sheet: Sheet, id_column: str | None) -> pl.Series:
    """Each row's id, or else its number, counting from 1 below the header."""
    if id_column:
        return as_text(sheet.cells.get_column(sheet.find(id_column))).fill_null("")
    return pl.int_range(1, sheet.cells.height + 1, eager=True).cast(pl.String)


def warn_of_case(labels: Iterable[Any]) -> None:
    spellings: dict[str, list[str]] = {}
    for label in sorted(str(label) for label in labels if label is not None):
        spellings.setdefault(label.casefold(), []).append(label)
    if twins := [" and ".join(map(repr, group)) for group in spellings.values() if len(group) > 1]:
        held_warnings.append(f"Labels that differ only by letter case count as different classes: {listed(twins)}.")


def features_for(schema: Schema, sheet: Sheet) -> pl.DataFrame:
    """The columns that a model learned from. One fitted in Python may have categories that are numbers."""
    names = schema.names or ()
    kinds = dict(zip(names, schema.kinds, strict=True))
    for column, known in schema.categories.items():
        if known and not any(isinstance(cell, str) for cell in known):
            kinds[names[column]] = "date" if isinstance(known[0], date) else "number"
    unused = [name for name, kind in kinds.items() if kind == "identifier"]  # the file need not have them
    wanted = {name: "category" if kind == "text" else kind for name, kind in kinds.items() if kind != "identifier"}
    columns = {column.name: column for column in sheet.features_as(wanted)}
    for column, known in schema.categories.items():
        if kinds[name := names[column]] == "category":
            columns[name] = _respelled(columns[name], known)
    return pl.DataFrame([*columns.values(), *(pl.Series(name, np.zeros(sheet.cells.height)) for name in unused)])


def _respelled(cells: pl.Series, known: list[Any]) -> pl.Series:
    """Formats differ in how they spell a number or a truth value: 1 and 1.0, TRUE and true."""

    def meaning(cell: str) -> str:
        if re.fullmatch(r"-?\d+\.\d+", cell):
            return cell.rstrip("0").removesuffix(".")
        return cell.lower() if cell.lower() in ("true", "false") else cell

    words, distinct = {cell for cell in known if isinstance(cell, str)}, cells.drop_nulls().unique().to_list()
    meanings = {meaning(cell): cell for cell in sorted(words)}
    matches = {cell: meanings[meaning(cell)] for cell in distinct if cell not in words and meaning(cell) in meanings}
    if words and not matches and words.isdisjoint(distinct) and cells.count() >= 20:
        held_warnings.append(f"The model knows no value of {cells.name!r}; it learned such as {min(words)!r}.")
    return cells.replace(matches) if matches else cells


def open_vectors(path: Path) -> Array:
    vectors = open_array(path)
    if vectors.ndim != 2 or vectors.dtype.kind not in "biuf":
        raise ValueError(
            f"{path}: expected a row of numbers for each row, but found {vectors.dtype} of shape {vectors.shape}"
        )
    return vectors


def read_vectors(path: Path, sheet: Sheet, start: int | None = None) -> Array:
    """From a .npy file, or a column of lists. With ``start``, the sheet is the part of its file from that row on."""
    if not path.exists() and sheet.has(str(path)):
        return _vectors_in(sheet, sheet.cells.get_column(sheet.find(str(path))))
    vectors, count = open_vectors(path), sheet.cells.height
    if start is not None and start + count > len(vectors):
        raise sheet.error_at(len(vectors) - start, f": {path} has {len(vectors):,} rows, so none for this one")
    if start is None and len(vectors) != count:
        raise ValueError(
            f"{path}: expected a row of numbers for each of the {count:,} rows of {sheet.path}, "
            f"but found {vectors.dtype} of shape {vectors.shape}"
        )
    return vectors if start is None else np.asarray(vectors[start : start + count])


def require_all_used(vectors: Path | None, n_rows: int) -> None:
    if vectors and vectors.exists() and (count := len(open_vectors(vectors))) > n_rows:
        raise ValueError(f"{vectors}: it has {count:,} rows, but the table {n_rows:,}")


def _vectors_in(sheet: Sheet, column: pl.Series) -> Array:
    if not (isinstance(column.dtype, pl.List | pl.Array) and column.dtype.inner.is_numeric()):
        raise ValueError(
            f"{sheet.path}: --vectors needs a .npy file or a column of lists, which {column.name!r} is not"
        )
    column = column.arr.to_list() if isinstance(column.dtype, pl.Array) else column
    lengths = column.list.len().fill_null(0)
    if len(odd := ((lengths != lengths[0]) | (lengths == 0)).arg_true()):
        raise sheet.error_at(odd[0], f": the vector in {column.name!r} is missing, or not as long as the first")
    return column.list.to_array(lengths[0]).to_numpy()
