"""From a column of text cells to numbers, dates or categories, with gaps as null."""

from typing import Literal

import polars as pl

from nearkin.columns import Kind
from nearkin.columns.dates import DATE, is_date, parse_dates, plain_dates
from nearkin.columns.errors import CellError
from nearkin.columns.numbers import INFINITY, NUMBER, Notation, is_number, parse_numbers, plain_numbers

# Among words only these exact spellings are gaps: "none", "-" and "Na" are often real categories.
_GAPS_IN_TEXT = ["?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", r"\N"]
_GAP_IN_VALUES = r"(?i)^(\?|#?n/?a|n\.a\.|<na>|[+-]?nan|nat|null|none|missing|\\n|\.|--?|\u2013|\u2014)$"
_SPREADSHEET_ERROR = r"^(#[A-Z/0]+[!?]|#{3,}|Err:\d+)$"
_WITH_UNIT = rf"^(-?[$€£¥] ?({NUMBER})|({NUMBER}) ?([$€£¥%]|[°µ]?[A-Za-z]{{1,3}}))$"
_LEADING_ZERO = "^0[0-9]+$"
TIME_OF_DAY = "%H:%M:%S%.f"
_SAMPLE = 2000
Role = Literal["feature", "target", "unknown"]
_MOST_CODES = 30  # More distinct whole numbers than this are measurements, not category codes.


def as_text(cells: pl.Series) -> pl.Series:
    """A column of any type as a CSV file would have it."""
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object):
        problem = "is no single value; --ignore the column or, if it holds embeddings, name it in --vectors"
        raise CellError(pl.Series(cells.name, [str(cells[:1].to_list()[0])]), pl.Series([True]), problem)
    if cells.dtype.is_float():  # whole numbers with a gap among them are often stored as floats
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if cells.dtype == pl.Time:
        return cells.dt.to_string(TIME_OF_DAY)
    if cells.dtype == pl.Duration:
        return as_text(cells.dt.total_seconds(fractional=True))
    return cells.cast(pl.String).replace("", None)


def as_labels(cells: pl.Series) -> pl.Series:
    """Stripped text, null where empty. Spellings that look the same on screen become the same."""
    cells = cells if cells.dtype == pl.String else as_text(cells)
    return _tidied(cells, cells.unique())[0]


def _tidied(cells: pl.Series, distinct: pl.Series) -> tuple[pl.Series, bool]:
    """Also returns whether any cell changed. ``distinct`` may have repeats."""
    odd = distinct.filter(distinct.str.contains(r"^$|^[\x00- ]|[\x00- ]$|[^\x00-\x7f]")).unique()
    tidy = odd.str.strip_chars().str.normalize("NFC").str.replace_all("\xa0", " ").replace("", None)
    return (cells, False) if tidy.equals(odd) else (cells.replace(odd, tidy), True)


def _stored_as(cells: pl.Series) -> Kind | None:
    return "number" if cells.dtype.is_numeric() else "date" if cells.dtype in (pl.Date, pl.Datetime) else None


def read_as(cells: pl.Series, kind: Kind, notation: Notation) -> pl.Series:
    """A feature column as the given kind; a cell that does not fit is a `CellError`."""
    if kind == "category":
        return _without_gap_words(as_labels(cells))
    if _stored_as(cells) == kind:
        return cells if kind == "date" else _stored_numbers(cells)
    if cells.dtype == pl.Boolean and kind == "number":
        return cells.cast(pl.Int64)
    cells = cells if cells.dtype == pl.String else as_text(cells)
    if kind == "date":
        dates = plain_dates(cells)
        return parse_dates(_values(cells.str.strip_chars()), notation.dates) if dates is None else dates
    numbers = _plain_among_gaps(cells, notation)
    return parse_numbers(_values(cells.str.strip_chars()), notation) if numbers is None else numbers


def _stored_numbers(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_integer():
        return cells
    numbers = (cells if cells.dtype in (pl.Float32, pl.Float64) else cells.cast(pl.Float64)).fill_nan(None)
    if (infinite := numbers.is_infinite()).any():
        raise CellError(cells, infinite, "is infinite; correct or empty the cell, or --ignore the column")
    return numbers


def _plain_among_gaps(cells: pl.Series, notation: Notation) -> pl.Series | None:
    return plain_numbers(cells, _GAP_IN_VALUES) if notation.trusts_points else None


def infer_column(cells: pl.Series, notation: Notation, role: Role = "feature", is_category: bool = False) -> pl.Series:
    """A column as the kind that its cells show. Words such as NA are gaps in text only for a feature."""
    if (stored := _stored_as(cells)) and not is_category:
        return read_as(cells, stored, notation)
    cells = cells if cells.dtype == pl.String else as_text(cells)
    if not is_category:
        numbers = _plain_among_gaps(cells, notation)
        if numbers is not None and numbers.count() and (role != "target" or numbers.count() == cells.count()):
            has_gap_words = numbers.count() < cells.count()
            if not _are_identifiers(
                cells.filter(numbers.is_not_null()) if has_gap_words else cells, numbers.dtype.is_integer()
            ):
                return numbers
            if not has_gap_words:
                return cells
        if (dates := plain_dates(cells)) is not None:
            return dates

    # Each distinct cell is judged once, which makes category columns cheap. Names and free text show in a sample.
    sample = cells.gather_every(1 + len(cells) // _SAMPLE).drop_nulls().unique()
    if len(sample) > _SAMPLE // 4 and not sample.str.contains(rf"^\s*({NUMBER}|{DATE})\s*$|{_WITH_UNIT}").any():
        labels, distinct = _tidied(cells, cells)[0], None
    else:
        tally = _tally(cells)
        labels, has_changed = _tidied(cells, tally["cell"])
        tally = _tally(labels) if has_changed else tally
        if not is_category and (kind := _kind(labels, tally, role == "target")) != "category":
            return read_as(labels, kind, notation)
        distinct = tally["cell"]
    return _without_gap_words(labels, distinct) if role == "feature" else labels


def _tally(cells: pl.Series) -> pl.DataFrame:
    return cells.alias("cell").value_counts().drop_nulls()


def _without_gap_words(labels: pl.Series, distinct: pl.Series | None = None) -> pl.Series:
    words = _GAPS_IN_TEXT if distinct is None else distinct.filter(distinct.is_in(_GAPS_IN_TEXT)).to_list()
    if not words:
        return labels
    return labels.set((labels == words[0] if len(words) == 1 else labels.is_in(words)).fill_null(False), None)


def _values(stripped: pl.Series) -> pl.Series:
    """The cells of a number or date column, with its gaps as null."""
    return stripped.set(((stripped == "") | stripped.str.contains(_GAP_IN_VALUES)).fill_null(False), None)


def _are_identifiers(numbers: pl.Series, are_whole: bool = False) -> bool:
    """Whether these are digit strings that would lose something as numbers."""
    if numbers[:64].str.contains("[.,]").any():
        return False
    padded = any(p.filter(p.str.starts_with("0")).str.contains(_LEADING_ZERO).any() for p in (numbers[:64], numbers))
    long = numbers.clear() if padded else numbers.filter(numbers.str.len_bytes() > 18)
    overflows = long.cast(pl.Int64, strict=False).has_nulls()
    return (padded or overflows) and (are_whole or not numbers.str.contains("[.,eE]").any())


def _kind(labels: pl.Series, tally: pl.DataFrame, is_target: bool) -> Kind:
    present = tally.filter(_values(tally["cell"]).is_not_null())
    if present.is_empty():
        return "category"
    distinct, counts = present["cell"], present["count"]

    if 5 * counts.filter(is_date(distinct)).sum() >= 4 * counts.sum():
        return "date"
    numeric = is_number(distinct)
    numbers = distinct.filter(numeric)
    if numbers.is_empty() and not is_target:
        _refuse_units(labels, distinct)
    if numbers.is_empty() or _are_identifiers(numbers):
        return "category"
    if is_target and not _are_measurements(numbers) and len(numbers) < tally.height:
        return "category"  # Classes such as 1, 2 and None.
    strays = distinct.filter(~numeric)
    if (strays.str.contains(_SPREADSHEET_ERROR) | strays.str.contains(INFINITY)).all():
        return "number"
    stray_share = int(counts.filter(~numeric).sum()) / int(counts.sum())
    if _are_measurements(numbers):
        few_words = len(strays) <= 3 and len(numbers) > 3 * len(strays)
        return "number" if stray_share <= 0.25 or few_words else "category"
    # Among a few codes a recurring word is one more code, as in 2, 4, more; a rare one is a slip.
    lone_slip = counts.filter(~numeric).sum() == 1 and stray_share <= 0.2
    return "number" if lone_slip or stray_share <= 0.01 else "category"


def _are_measurements(distinct: pl.Series) -> bool:
    return len(distinct) > _MOST_CODES or distinct.str.contains("[.,]").any()


def _refuse_units(labels: pl.Series, distinct: pl.Series) -> None:
    """Amounts such as 12.5 kg would otherwise become one category each."""
    if len(distinct) < 10 or not distinct.str.contains(_WITH_UNIT).all() or not _are_measurements(distinct):
        return
    if distinct.str.replace_all(r"[-+0-9.,\s]", "").n_unique() == 1:
        problem = "is a number with a unit; move the unit to the header, or --ignore the column"
        raise CellError(labels, labels.str.contains(_WITH_UNIT), problem)


def is_measured(target: pl.Series, sure: bool = False) -> bool:
    """Numbers are classes if they are few and they repeat. To be ``sure`` takes fractions that mostly differ."""
    if not target.dtype.is_numeric():
        return False
    numbers = target.drop_nulls()
    distinct, has_fractions = numbers.n_unique(), (numbers.cast(pl.Float64) % 1 != 0).any()
    if sure:
        return has_fractions and 2 * distinct > max(len(numbers), 20)
    if has_fractions:
        return distinct > 10 or 3 * distinct > len(numbers)
    return distinct > _MOST_CODES or (distinct > 10 and 3 * distinct > len(numbers))
