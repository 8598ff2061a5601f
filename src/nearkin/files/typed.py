"""Writing the formats that have types. Text becomes a number only where that loses nothing."""

from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import polars as pl

from nearkin.columns.numbers import Notation
from nearkin.files.sheets import Sheet

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_CELL = 1_048_575, 16_384, 32_767  # Excel's
_EXACT = 10**15  # a spreadsheet keeps 15 digits
_TOO_FINE = "[1-9]([.,]?[0-9]){17}"  # more digits than a float has


class _Exact(float):
    """XlsxWriter formats a number to 16 digits, and a float may need 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self)).removesuffix(".0")


class _Numbers(NamedTuple):
    values: pl.Expr  # null where a cell is something else
    is_whole: bool
    are_all: bool
    decimals: int | None  # if every number is written with as many


def _number_columns(table: pl.LazyFrame, origin: Sheet | None) -> dict[str, _Numbers]:
    """Not those with leading zeros, long digit strings, or 1.1 beside 1.10, nor those that the input stored as text."""
    notation = origin.notation if origin else Notation()
    mark = "." if notation.trusts_points else notation.stated or notation.seen  # None while 1.234 could be either
    kept = origin.grid.texts if origin else frozenset()
    schema = enumerate(table.collect_schema().items())  # by position, since a name may be a wildcard
    names = {name: pl.nth(at) for at, (name, dtype) in schema if dtype == pl.String and name not in kept}
    fraction = f"([{mark}][0-9]{{1,20}})?" if mark else ""
    plain = rf"^-?(0|[1-9][0-9]{{0,14}}){fraction}([eE][+-][0-9]{{1,2}})?$"
    facts = []
    for name, cells in names.items():
        is_plain = cells.str.contains(plain)
        numbers = cells.filter(is_plain)
        decimals = numbers.str.extract(r"[.,]([0-9]+)$").str.len_bytes().fill_null(0)
        found = pl.struct(
            some=is_plain.any(),
            all=is_plain.all(),
            lossy=(cells.str.contains(r"^[-+]?[0-9.,]+$") & ~is_plain).any() | numbers.str.contains(_TOO_FINE).any(),
            whole=~numbers.str.contains("[.,eE]").any(),
            padded=numbers.str.contains("[.,][0-9]+0$").any(),
            fewest=decimals.min(),
            most=decimals.max(),
        )
        facts.append(found.alias(name))
    columns = {}
    for name, fact in (table.select(facts).collect(engine="streaming").row(0, named=True) if names else {}).items():
        is_fixed = fact["fewest"] == fact["most"]
        if fact["some"] and not fact["lossy"] and (is_fixed or not fact["padded"]):
            digits = pl.when(names[name].str.contains(plain)).then(names[name].str.replace(",", "."))
            values = digits.cast(pl.Int64 if fact["whole"] else pl.Float64)
            columns[name] = _Numbers(values, fact["whole"], fact["all"], fact["most"] if is_fixed else None)
    return columns


def write_parquet(table: pl.LazyFrame, origin: Sheet | None, file: BinaryIO) -> None:
    numbers = _number_columns(table, origin).values()
    table.with_columns(column.values for column in numbers if column.are_all).sink_parquet(file)


def require_room(path: Path, n_rows: int, table: pl.DataFrame) -> None:
    if n_rows > _MOST_ROWS or table.width > _MOST_COLUMNS:
        limits = f"{_MOST_ROWS:,} rows and {_MOST_COLUMNS:,} columns"
        raise ValueError(f"{path}: a workbook holds {limits} at most; write .csv or .parquet")
    for column in table:
        if column.dtype == pl.String and (column.str.len_chars() > _LONGEST_CELL).any():
            problem = f"column {column.name!r} has a cell of over {_LONGEST_CELL:,} characters"
            raise ValueError(f"{path}: {problem}, which a workbook cannot hold; write .csv or .parquet")


def write_workbook(table: pl.DataFrame, origin: Sheet | None, file: BinaryIO) -> None:
    """Each cell is written by the method for its type, so that no text becomes a formula or a link."""
    import xlsxwriter

    numbers = _number_columns(table.lazy(), origin)
    with xlsxwriter.Workbook(file, {"in_memory": True, "use_zip64": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # Equal tables give equal files.
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, table.height, table.width - 1)
        for place, column in enumerate(table):
            values, write, pattern = _native(table, column, numbers.get(column.name), sheet)
            style = book.add_format({"num_format": pattern}) if pattern else None
            words = column.cast(pl.String).replace("NaN", None) if column.dtype.is_float() else column.cast(pl.String)
            widest = max(len(column.name) + 2, *words[:200].str.len_chars().drop_nulls(), 6)
            sheet.set_column(place, place, min(widest, 50) + 2)
            _write_text(sheet, 0, place, column.name, bold)
            for row, (value, word) in enumerate(zip(values.to_list(), words.to_list(), strict=True), start=1):
                if value is not None:
                    write(row, place, _Exact(value) if isinstance(value, float) else value, style)
                elif word is not None:
                    _write_text(sheet, row, place, word, None)


def _write_text(sheet: Any, row: int, place: int, text: str, style: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would copy it into the file as markup.
        sheet.write_rich_string(row, place, text[:1], text[1:2], text[2:], *[style] * bool(style))
    else:
        sheet.write_string(row, place, text, style)


def _native(table: pl.DataFrame, column: pl.Series, numbers: _Numbers | None, sheet: Any) -> tuple[pl.Series, Any, str]:
    """The cells that a workbook can hold as other than text, the method that writes them, and their format."""
    if numbers:
        pattern = "0" if numbers.is_whole else f"0.{'0' * numbers.decimals}" if numbers.decimals else ""
        return table.select(numbers.values).to_series(), sheet.write_number, pattern
    if column.dtype == pl.Boolean:
        return column, sheet.write_boolean, ""
    if column.dtype.is_numeric():
        values = column.cast(pl.String).cast(pl.Float64)  # by way of text, so that a float32 0.1 stays 0.1
        is_exact = values.is_finite() if column.dtype.is_float() else (values.abs() < _EXACT).all()
        if column.dtype.is_decimal() and column.cast(pl.String).str.strip_chars_end("0").str.contains(_TOO_FINE).any():
            is_exact = False
        values = pl.select(pl.when(is_exact).then(values)).to_series()
        return values, sheet.write_number, "0" * column.dtype.is_integer()
    if column.dtype == pl.Time:
        return column, sheet.write_datetime, "hh:mm:ss"
    if (
        column.dtype in (pl.Date, pl.Datetime)
        and not getattr(column.dtype, "time_zone", None)
        and (column.dt.year() > 1900).all()
    ):
        return column, sheet.write_datetime, "yyyy-mm-dd" + " hh:mm:ss" * (column.dtype != pl.Date)
    return column.clear(len(column)), None, ""
