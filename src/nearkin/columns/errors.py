"""The errors for a cell, and for a line, that cannot be read."""

from pathlib import Path

import polars as pl

_SHOWN_CHARACTERS = 40


class CellError(ValueError):
    """Names the column and the value of the first `wrong` cell; `row` lets a caller add the line."""

    def __init__(self, cells: pl.Series, wrong: pl.Series, problem: str) -> None:
        self.row: int = wrong.arg_true()[0]
        super().__init__(f"column {cells.name!r}: {str(cells[self.row])[:_SHOWN_CHARACTERS]!r} {problem}")


class LineError(ValueError):
    """All lines before this one may be in order."""

    def __init__(self, path: Path, line: int, problem: str, unit: str = "line") -> None:
        """``problem`` starts with its punctuation."""
        super().__init__(path, line, problem, unit)
        self.path, self.line, self.problem, self.unit = path, line, problem, unit

    def __str__(self) -> str:
        return f"{self.path}, {self.unit} {self.line}{self.problem}"
