"""Numbers as people write them: with a decimal point or comma, and with thousands marks."""

from dataclasses import dataclass

import polars as pl

from nearkin.columns.errors import CellError

_GROUP_MARKS = {".": r"[,'\u2019\s]", ",": r"[.'\u2019\s]"}
_PATTERNS = {
    mark: rf"[+\-\u2212]?(([1-9][0-9]{{0,2}}({group}[0-9]{{3}})+|[0-9]+)([{mark}][0-9]*)?|[{mark}][0-9]+)"
    r"([eE][+-]?[0-9]+)?"
    for mark, group in _GROUP_MARKS.items()
}
NUMBER = "|".join(_PATTERNS.values())
INFINITY = r"(?i)^[+-]?(inf|infinity|∞)$"
_EVIDENCE_CELLS = 50_000


@dataclass(frozen=True)
class Notation:
    """What is known about how a table writes numbers and dates."""

    stated: str | None = None
    """The mark that the user gave, which holds for every column."""
    seen: str | None = None
    """The mark that the table shows, which settles columns that could have either."""
    doubt_points: bool = False
    """Whether 1.234 is ambiguous when nothing settles it; 1,234 always is."""
    dates: str | None = None
    """Whether they are day-first or month-first, if the user said so."""

    @property
    def trusts_points(self) -> bool:
        mark = self.stated or self.seen
        return mark == "." if mark else not self.doubt_points


def decimal_mark_seen(table: pl.DataFrame) -> str | None:
    """The decimal mark of the first rows' unambiguous numbers, if they agree on one."""
    sample = [column for column in table.head(max(10, _EVIDENCE_CELLS // table.width)) if column.dtype == pl.String]
    if not sample:
        return None
    cells = pl.concat(sample).str.strip_chars()
    point, comma = _fits(cells, "."), _fits(cells, ",")
    points, commas = (point & ~comma).any(), (comma & ~point).any()
    return None if points == commas else "." if points else ","


def is_number(cells: pl.Series) -> pl.Series:
    """Which cells are numbers under either decimal mark."""
    return cells.str.contains(f"^({NUMBER})$")


def plain_numbers(cells: pl.Series, gap: str | None = None) -> pl.Series | None:
    """The cells as Int64 or Float64 if all are finite numbers as a program writes them, or else match ``gap``."""

    def converted(part: pl.Series, dtype: type[pl.DataType]) -> pl.Series | None:
        numbers = part.cast(dtype, strict=False)
        if numbers.count() < part.count():
            others = part.filter(numbers.is_null()).drop_nulls()
            return numbers if gap and all(some.str.contains(gap).all() for some in (others[:64], others)) else None
        return numbers

    for dtype in (pl.Int64, pl.Float64):
        # The short trial saves converting a whole column to the wrong type.
        if converted(cells[:64], dtype) is not None and (numbers := converted(cells, dtype)) is not None:
            return numbers if dtype is pl.Int64 or numbers.is_finite().all() else None
    return None


def parse_numbers(cells: pl.Series, notation: Notation) -> pl.Series:
    """Stripped cells as Int64 or Float64; any that is not a finite number is a `CellError`."""
    if notation.trusts_points and (numbers := plain_numbers(cells)) is not None:
        return numbers
    mark = notation.stated or _decimal_mark(cells, notation)
    plain = cells.str.replace_all(_GROUP_MARKS[mark], "").str.replace(",", ".").str.replace("\u2212", "-")
    infinite = cells.str.contains(INFINITY) | plain.cast(pl.Float64, strict=False).is_infinite()
    if infinite.any():
        raise CellError(cells, infinite, "is infinite; correct or empty the cell, or --ignore the column")
    if (wrong := ~is_number(cells)).any():
        raise CellError(cells, wrong, "is not a number; correct or empty the cell, or --ignore the column")
    if (wrong := ~_fits(cells, mark)).any():
        raise CellError(cells, wrong, f"does not fit the decimal mark {mark!r}; correct it, or see --decimal")
    numbers = plain_numbers(plain)
    assert numbers is not None
    return numbers


def _fits(cells: pl.Series, mark: str) -> pl.Series:
    return cells.str.contains(f"^{_PATTERNS[mark]}$")


def _decimal_mark(cells: pl.Series, notation: Notation) -> str:
    point, comma = _fits(cells, "."), _fits(cells, ",")
    points, commas = (point & ~comma).sum(), (comma & ~point).sum()
    if points or commas:
        return "." if points >= commas else ","
    if notation.seen:
        return notation.seen
    ambiguous = point & cells.str.contains("[.,]" if notation.doubt_points else ",")
    if ambiguous.any():
        raise CellError(cells, ambiguous, "may have decimals or thousands; pass --decimal . or --decimal ,")
    return "."
