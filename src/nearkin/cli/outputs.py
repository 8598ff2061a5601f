"""A command's table of results, and a safe place for it."""

import os
import sys
from pathlib import Path
from typing import Any

import polars as pl

from nearkin.cli.progress import stage
from nearkin.files.sheets import Sheet
from nearkin.files.writing import check_format, write_table


def check_place(output: Path | None, *others: Path | None, option: str = "-o") -> None:
    """Before any long work: the output has a folder, and would not destroy one of these other files."""
    if output is None:
        return
    if output.is_dir() or not output.parent.is_dir():
        raise ValueError(
            f"{output}: {'this is a folder' if output.is_dir() else 'no such folder'}; give {option} a file name"
        )
    for path in filter(None, others):
        if output.is_file() and path.exists() and os.path.samefile(output, path):
            raise ValueError(f"{output}: the output would replace an input; give {option} another name")
        if not output.exists() and output.resolve() == path.resolve():
            raise ValueError(f"{output}: two outputs need a file each; give {option} another name")


def check_output(output: Path | None, file: Path | None, *inputs: Path | None) -> None:
    """For a table that holds all of ``file``, which it may replace unless that has other sheets, formulas or styles."""
    check_place(output, *inputs, file if output and output.suffix.lower() == ".xlsx" else None)
    check_format(output)


def with_columns(sheet: Sheet, added: dict[str, Any]) -> pl.DataFrame:
    """The file's cells and the new columns. A name that the file already uses gets a number."""
    taken, columns = set(sheet.cells.columns), []
    for name, values in added.items():
        free = next(
            option for n in range(1, len(taken) + 2) if (option := name if n == 1 else f"{name}_{n}") not in taken
        )
        columns.append(pl.Series(free, values))
    return sheet.cells.hstack(columns)


def stage_beside(output: Path | None, title: str) -> None:
    """No bar gets among rows that are printed to the terminal."""
    stage("" if output is None and sys.stdout.isatty() else title)


def emit(table: pl.DataFrame, output: Path | None, origin: Sheet | None) -> None:
    stage_beside(output, "Writing")
    write_table(table, output, origin)
    stage("Summing up")
