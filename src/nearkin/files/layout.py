"""How delimited text is laid out: its records, its delimiter and its header."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from nearkin.columns.errors import LineError
from nearkin.files.grids import LONGEST_ROW, require_narrow

# Commas come last: they also occur inside the numbers and names of files that use the others.
_DELIMITERS = "\t;|,"
SAMPLE_RECORDS = 100
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_EXCEL_DELIMITER_LINE = re.compile(r'"?sep=([^\r\n"])"?[,;\t]*[\r\n]', re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?")


class Record(NamedTuple):
    line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> list[int]:
        """The positions of the cells that hold something."""
        return [position for position, cell in enumerate(self.cells) if cell.strip()]


@dataclass(frozen=True)
class Layout:
    delimiter: str
    spaces_before_quotes: bool
    header: Record
    names: list[str]
    """One for each cell of a data row, stripped; empty where the header gives none."""
    remarks: tuple[str, ...]


def offset_after(text: str, lines: int) -> int:
    """Where the text goes on after its first `lines` lines."""
    return max((line.end() for line in islice(_LINE.finditer(text), lines)), default=0)


def records(
    path: Path, text: str, delimiter: str, skip: int, *, skip_spaces: bool = False, strict: bool = False
) -> Iterator[Record]:
    """The records below the first `skip` lines, without those that hold nothing."""
    csv.field_size_limit(max(LONGEST_ROW, csv.field_size_limit()))  # A cell may hold a whole document.
    lines = (line.group() for line in _LINE.finditer(text, offset_after(text, skip)))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=skip_spaces, strict=strict)
    line = skip + 1
    try:
        for cells in reader:
            require_narrow(path, len(cells))
            if any(map(str.strip, cells)):
                yield Record(line, skip + reader.line_num, cells)
            line = skip + reader.line_num + 1
    except csv.Error:
        problem = (
            ': a quote is not closed at the end of its cell; close it, and write a quote inside a quoted cell as ""'
        )
        raise LineError(path, line, problem) from None


def find_layout(path: Path, text: str, delimiter: str | None, skip: int | None) -> Layout:
    """Work the layout out from the first records. A given `skip` vouches for the header."""
    start = skip or 0
    if declared := _EXCEL_DELIMITER_LINE.match(text):
        delimiter, start = delimiter or declared.group(1), max(start, 1)

    def sample(delimiter: str, skip_spaces: bool = False) -> list[Record]:
        return list(islice(records(path, text, delimiter, start, skip_spaces=skip_spaces), SAMPLE_RECORDS))

    if delimiter is None:
        fits = {candidate: _fit(sample(candidate)) for candidate in _DELIMITERS}
        delimiter = max(fits, key=fits.__getitem__) if any(map(any, fits.values())) else ","
    delimiter = "\t" if delimiter in ("tab", r"\t") else delimiter
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n':
        raise ValueError(f"{path}: --delimiter must be one character such as ';', or tab, not {delimiter!r}")

    skip_spaces = delimiter == " " or any(
        re.match(' +"', cell) for record in sample(delimiter) for cell in record.cells
    )
    first = sample(delimiter, skip_spaces)
    header, remarks = find_header(path, first, skip, "line")
    return Layout(delimiter, skip_spaces, header, _names(header, first[first.index(header) + 1 :]), remarks)


def find_header(path: Path, sample: list[Record], skip: int | None, unit: str) -> tuple[Record, tuple[str, ...]]:
    """The first record, or the one below a title; and a remark if there is a title."""
    if not sample:
        problem = f"nothing is left after --skip {skip}" if skip else "the file is empty"
        raise ValueError(f"{path}: {problem}; a header line and at least one row are needed")
    if skip is not None:
        return sample[0], ()
    titles = _count_titles(path, sample, unit)
    _refuse_data_as_header(path, sample[titles:], unit)
    return sample[titles], (f"Took the column names from {unit} {sample[titles].line}, below a title.",) * (titles > 0)


def _usual_width(sample: list[Record]) -> int:
    return Counter(len(record.cells) for record in sample).most_common(1)[0][0]


def _fit(sample: list[Record]) -> tuple[bool, float, bool]:
    """How well a delimiter splits the sample; all false if it splits next to nothing."""
    if not sample:
        return False, 0.0, False
    width, header_width = _usual_width(sample), len(sample[0].cells)
    share = sum(len(record.cells) == width for record in sample) / len(sample) if width > 1 else 0.0
    return header_width > 1 and share > 0, share, header_width > 1


def _names(header: Record, rows: list[Record]) -> list[str]:
    """The header's names, allowing for a closing delimiter on the header alone or on the rows alone."""
    names = [cell.strip() for cell in header.cells]
    width = _usual_width(rows) if rows else len(names)
    longer = [row for row in rows if len(row.cells) == width > len(names)]
    if any(names[width:]) or any(row.filled[-1] >= len(names) for row in longer):
        return names
    return (names + [""] * width)[:width]


def _numbers_in(record: Record) -> list[str]:
    return [cell for cell in record.cells if _NUMBER.fullmatch(cell.strip())]


def _count_titles(path: Path, sample: list[Record], unit: str) -> int:
    """The records above the header. It is sure to be one if a word of it tops a column of numbers."""
    width = _usual_width(sample)
    # The first column is left out because an index column has no name.
    filled = {position for record in sample for position in record.filled if position < width}
    used = filled - {min(filled, default=0)}
    header = next((record for record in sample if 2 * len(used.intersection(record.filled)) > len(used)), None)
    if header is None or header is sample[0] or _numbers_in(header):
        return 0
    count = sample.index(header)
    below = [record.cells for record in sample[count + 1 :] if len(record.cells) == len(header.cells)]
    for place in header.filled:
        numbers = sum(bool(_NUMBER.fullmatch(cells[place].strip())) for cells in below)
        if 2 * numbers > len(below) and all(cells[place] != header.cells[place] for cells in below):
            return count
    title = sample[0].cells[sample[0].filled[0]]
    raise ValueError(
        f"{path}, {unit} {sample[0].line}: {title[:40]!r} looks like a title; "
        f"pass --skip {header.line - 1} if the column names are on {unit} {header.line}"
    )


def _refuse_data_as_header(path: Path, sample: list[Record], unit: str) -> None:
    header, *rows = sample
    numbers = _numbers_in(header)
    if not numbers:
        return
    # Whole numbers alone prove nothing: years and 0, 1, 2 are common names.
    has_fractions = 2 * len(numbers) > len(header.cells) and not all(n.strip().isdigit() for n in numbers)
    words = set(header.cells) - {*numbers, ""}
    word_recurs = any(
        name == cell and name in words for row in rows for name, cell in zip(header.cells, row.cells, strict=False)
    )
    if has_fractions or word_recurs:
        raise ValueError(
            f"{path}, {unit} {header.line}: this looks like data, not column names; "
            f"add a header line, or pass --skip {header.line - 1} if these are the names"
        )
