"""Dates and times as people write them."""

import polars as pl

from nearkin.columns.errors import CellError

_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*"
# The shape of a date, and the formats that it can stand for. %B reads short month names too.
_FORMATS = {
    r"\d{4}-\d\d?-\d\d?": ["%Y-%m-%d"],
    r"\d{4}/\d\d?/\d\d?": ["%Y/%m/%d"],
    r"\d{4}\.\d\d\.\d\d": ["%Y.%m.%d"],
    r"\d\d?\.\d\d?\.\d{4}": ["%d.%m.%Y"],
    r"\d\d\.\d\d\.\d\d": ["%d.%m.%y"],
    r"\d\d?/\d\d?/\d{4}": ["%d/%m/%Y", "%m/%d/%Y"],
    r"\d\d?-\d\d?-\d{4}": ["%d-%m-%Y", "%m-%d-%Y"],
    r"\d\d?/\d\d?/\d\d": ["%d/%m/%y", "%m/%d/%y"],
    rf"\d\d? {_MONTH} \d{{4}}": ["%d %B %Y"],
    rf"\d\d?-{_MONTH}-\d{{4}}": ["%d-%B-%Y"],
    rf"\d\d?-{_MONTH}-\d\d": ["%d-%B-%y"],
    rf"\d\d?{_MONTH}\d{{4}}": ["%d%B%Y"],
    rf"{_MONTH} \d\d?, \d{{4}}": ["%B %d, %Y"],
    rf"{_MONTH} \d\d? \d{{4}}": ["%B %d %Y"],
    rf"(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*, {_MONTH} \d\d?, \d{{4}}": ["%A, %B %d, %Y"],
    rf"(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*, \d\d? {_MONTH} \d{{4}}": ["%A, %d %B %Y"],
}
_TIME = r"[T ]\d\d?:\d\d(:\d\d(\.\d+)?)?( ?([AaPp][Mm]|Z|UTC|[+-]\d\d(:?\d\d)?))?"
_TIME_FORMATS = [" %H:%M:%S%.f", " %H:%M", " %H:%M:%S%.f%#z", " %H:%M%#z", " %I:%M:%S %p", " %I:%M %p"]
DATE = f"({'|'.join(_FORMATS)})({_TIME})?"
_REMEDY = "write it as YYYY-MM-DD, or --ignore the column"


def is_date(cells: pl.Series) -> pl.Series:
    """Which cells have the shape of a date, with or without a time."""
    return cells.str.contains(f"^{DATE}$")


def plain_dates(cells: pl.Series) -> pl.Series | None:
    """The cells as Date or Datetime if all are as a program writes them."""
    first = cells[:64].drop_nulls()
    if first.is_empty() or not first.str.contains(r"^\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d+)?)?$").all():
        return None
    if between := first[0][10:11]:
        dates = cells.str.to_datetime(f"%Y-%m-%d{between}%H:%M:%S%.f", time_unit="us", strict=False, cache=False)
    else:
        dates = cells.str.to_date("%Y-%m-%d", strict=False, cache=False)
    return dates if dates.count() == cells.count() and (cells.str.len_bytes() >= 10).all() else None


def parse_dates(cells: pl.Series, order: str | None = None) -> pl.Series:
    """Stripped cells as Date, or as Datetime if any has a time. Times with an offset become UTC."""
    has_times = cells.str.contains(":", literal=True).any()
    dates = pl.Series(cells.name, dtype=pl.Datetime("us")).extend_constant(None, len(cells))
    for shape, formats in _FORMATS.items():
        if dates.count() == cells.count():
            break
        if (shaped := _has_shape(cells, shape)).any():
            stated = formats[-1:] if order == "month-first" else formats[:1] if order else formats
            dates = dates.fill_null(_settle(cells.set(~shaped.fill_null(False), None), stated, has_times))
    if (wrong := dates.is_null() & cells.is_not_null()).any():
        raise CellError(cells, wrong, f"is not a date; {_REMEDY}")
    return dates if has_times else dates.dt.date()


def _has_shape(cells: pl.Series, shape: str) -> pl.Series:
    return cells.str.contains(f"^({shape})({_TIME})?$")


def _settle(cells: pl.Series, formats: list[str], has_times: bool) -> pl.Series:
    """The reading that fits most cells, unless another fits as many and disagrees."""
    readings = (_read(cells, date_format, has_times) for date_format in formats)
    best, *others = sorted(readings, key=pl.Series.null_count)
    for other in others:
        if other.count() == best.count() and (differs := other != best).any():
            raise CellError(
                cells, differs, "may have the day or the month first; pass --dates day-first or month-first"
            )
    return best


def _read(cells: pl.Series, date_format: str, has_times: bool) -> pl.Series:
    dates = cells.str.to_date(date_format, strict=False).cast(pl.Datetime("us"))
    if has_times:
        cells = cells.str.replace(r"(\d)T(\d)", "$1 $2").str.replace(" ?UTC$", "Z")
    for time_format in _TIME_FORMATS if has_times else []:
        if dates.count() == cells.count():
            break
        moments = cells.str.to_datetime(date_format + time_format, time_unit="us", strict=False)
        dates = dates.fill_null(moments.dt.replace_time_zone(None))
    return dates
