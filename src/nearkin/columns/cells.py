"""From a column of text cells to numbers, dates or categories, with gaps as null."""

from typing import Literal

import polars as pl

from nearkin.columns import Kind
from nearkin.columns.dates import is_date, parse_dates
from nearkin.columns.errors import CellError
from nearkin.columns.numbers import INFINITY, NUMBER, Notation, is_number, parse_numbers, plain_numbers

# Among words only these exact spellings are gaps: "none", "-" and "Na" are often real categories.
_GAPS_IN_TEXT = ["?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", r"\N"]
_GAP_IN_VALUES = r"(?i)^(\?|#?n/?a|n\.a\.|<na>|[+-]?nan|nat|null|none|missing|\\n|\.|--?|\u2013|\u2014)$"
_SPREADSHEET_ERROR = r"^(#[A-Z/0]+[!?]|#{3,}|Err:\d+)$"
_WITH_UNIT = rf"^(-?[$€£¥] ?({NUMBER})|({NUMBER}) ?([$€£¥%]|[°µ]?[A-Za-z]{{1,3}}))$"
_LEADING_ZERO = "^0[0-9]+$"
_MOST_CODES = 30  # More distinct whole numbers than this are measurements, not category codes.


def as_labels(cells: pl.Series) -> pl.Series:
    """Stripped text, null where empty. Spellings that look the same on screen become the same."""
    distinct = cells.unique()
    tidy = distinct.str.strip_chars().str.normalize("NFC").str.replace_all("\xa0", " ").replace("", None)
    return cells if tidy.equals(distinct) else cells.replace_strict(distinct, tidy, return_dtype=pl.String)


def read_as(cells: pl.Series, kind: Kind, notation: Notation) -> pl.Series:
    """A feature column as the given kind; a cell that does not fit is a `CellError`."""
    if kind == "category":
        return _without_gap_words(as_labels(cells))
    values = _values(cells.str.strip_chars())
    return parse_numbers(values, notation) if kind == "number" else parse_dates(values)


def infer_column(
    cells: pl.Series, notation: Notation, role: Literal["feature", "target", "unknown"] = "feature"
) -> pl.Series:
    """A column as the kind that its cells show. Words such as NA are gaps in text only for a feature."""
    numbers = plain_numbers(cells) if notation.trusts_points else None
    if numbers is not None and numbers.count() and not _are_identifiers(cells):
        return numbers

    labels = as_labels(cells)
    kind = _kind(labels, is_target=role == "target")
    if kind != "category":
        return read_as(labels, kind, notation)
    return _without_gap_words(labels) if role == "feature" else labels


def _without_gap_words(labels: pl.Series) -> pl.Series:
    return labels.set(labels.is_in(_GAPS_IN_TEXT).fill_null(False), None)


def _values(stripped: pl.Series) -> pl.Series:
    """The cells of a number or date column, with its gaps as null."""
    return stripped.set(((stripped == "") | stripped.str.contains(_GAP_IN_VALUES)).fill_null(False), None)


def _are_identifiers(numbers: pl.Series) -> bool:
    """Whether these are digit strings that would lose something as numbers."""
    if numbers[:64].str.contains("[.,]").any():
        return False
    padded = numbers.filter(numbers.str.starts_with("0")).str.contains(_LEADING_ZERO).any()
    long = numbers.filter(numbers.str.len_bytes() > 18)
    overflows = long.cast(pl.Int64, strict=False).has_nulls()
    return (padded or overflows) and not numbers.str.contains("[.,eE]").any()


def _kind(labels: pl.Series, is_target: bool) -> Kind:
    # Each distinct cell is judged once, which makes category columns cheap.
    tally = labels.drop_nulls().alias("cell").value_counts()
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
