"""What a user may say about a file that the file does not show."""

from dataclasses import dataclass
from pathlib import Path

STANDARD_INPUT = Path("standard input")


@dataclass(frozen=True)
class Hints:
    """As the options of `read_table`."""

    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    skip: int | None = None
    sheet: str | None = None
    dates: str | None = None

    def check(self, path: Path) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"{path}: --decimal must be '.' or ',', not {self.decimal!r}")
        if self.dates not in (None, "day-first", "month-first"):
            raise ValueError(f"{path}: --dates must be day-first or month-first, not {self.dates!r}")
        if self.skip is not None and self.skip < 0:
            raise ValueError(f"{path}: --skip must be 0 or more, not {self.skip}")
