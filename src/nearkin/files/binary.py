"""Parquet files and NumPy arrays, whole or a block of rows at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from nearkin.files.grids import Grid, column_names, require_narrow, row_numbers, without_padding
from nearkin.runtime.arrays import Array, array_in

_BLOCK_CELLS = 4_000_000


def _grid(path: Path, cells: pl.DataFrame, before: int = 0) -> Grid:
    given = [name.strip() for name in cells.columns]
    cells.columns = column_names(path, "", given)
    cells, unnamed = without_padding(cells, given)
    categories = frozenset(name for name, dtype in cells.schema.items() if dtype in (pl.Categorical, pl.Enum))
    return Grid(
        cells, row_numbers(len(cells), before + 1), unnamed, False, frozenset(cells.columns), categories, unit="row"
    )


@contextmanager
def _parquet_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0][:100]
        raise ValueError(f"{path}: the Parquet data is damaged or cut short ({cause}); copy the file again") from None


def read_parquet(path: Path, data: bytes) -> Grid:
    with _parquet_errors(path):
        return _grid(path, pl.read_parquet(data))


def parquet_blocks(path: Path) -> Iterator[Grid]:
    # An open file, since Polars would read a name as a pattern or an address.
    with open(path, "rb") as file, _parquet_errors(path):
        table = pl.scan_parquet(file)
        step, count = max(1, _BLOCK_CELLS // len(table.collect_schema())), table.select(pl.len()).collect().item()
        for start in range(0, max(count, 1), step):
            yield _grid(path, table.slice(start, step).collect(), start)


def open_array(path: Path, data: bytes | None = None) -> Array:
    """Mapped into memory, unless its bytes are given. No pickled object is ever loaded."""
    try:
        return np.lib.format.open_memmap(path, mode="r") if data is None else array_in(data)
    except OSError:
        raise
    except Exception as error:  # a damaged header fails in Python's own parser
        cause = str(error).partition("\n")[0][:100]
        raise ValueError(f"{path}: not a .npy array of numbers ({cause}); write it with numpy.save") from None


def array_grid(path: Path, array: Array, target: str | None, rows: slice = slice(0, None)) -> Grid:
    """A plain array's columns go by position. A target such as y.npy is a second array, of labels."""
    if (
        array.ndim not in ((1,) if array.dtype.names else (1, 2))
        or array.dtype.kind not in "biufSUMV"
        or not array.size
    ):
        raise ValueError(f"{path}: expected a table of rows, but found {array.dtype} of shape {array.shape}")
    part = np.array(array[rows], array.dtype.newbyteorder("="))
    if not part.dtype.names:
        part = part.reshape(len(part), -1)
        require_narrow(path, part.shape[1])
    names = list(part.dtype.names or column_names(path, "", [""] * part.shape[1]))
    cells = pl.from_numpy(part, names, orient="row").with_columns(pl.col(pl.Binary).cast(pl.String, strict=False))
    grid = _grid(path, cells, rows.start)
    if not (target and target.lower().endswith(".npy")):
        return grid
    if (labels := open_array(Path(target))).shape not in ((len(array),), (len(array), 1)):
        raise ValueError(f"{target}: expected a label for each of {len(array):,} rows, but found shape {labels.shape}")
    column = array_grid(Path(target), labels, None, rows).cells.to_series().alias(target)
    return replace(grid, cells=grid.cells.hstack([column]), target=target)


def array_blocks(path: Path, target: str | None) -> Iterator[Grid]:
    shape = open_array(path).shape or (1,)
    step = max(1, _BLOCK_CELLS // max(shape[-1] if len(shape) > 1 else 8, 1))
    for start in range(0, max(shape[0], 1), step):
        # Mapped anew, so that the rows already done leave memory.
        yield array_grid(path, open_array(path), target, slice(start, start + step))
