"""The error for a cell that cannot be read."""

import polars as pl

_SHOWN_CHARACTERS = 40


class CellError(ValueError):
    """Names the column and the value of the first `wrong` cell; `row` lets a caller add the line."""

    def __init__(self, cells: pl.Series, wrong: pl.Series, problem: str) -> None:
        self.row: int = wrong.arg_true()[0]
        super().__init__(f"column {cells.name!r}: {cells[self.row][:_SHOWN_CHARACTERS]!r} {problem}")
