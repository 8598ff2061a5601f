"""A table of any length, as one sheet after another."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path

from nearkin.columns.errors import LineError
from nearkin.files.arrivals import arriving_bytes, arriving_text
from nearkin.files.delimited import split_cells, split_rows
from nearkin.files.formats import Format, format_of
from nearkin.files.grids import LONGEST_ROW, too_long
from nearkin.files.hints import STANDARD_INPUT, Hints
from nearkin.files.layout import Layout, find_layout, offset_after
from nearkin.files.regular import is_well_quoted
from nearkin.files.sheets import Sheet
from nearkin.files.tables import checked_sheet, sheet_of

BLOCK = 1 << 24  # bytes


def _count_lines(text: str) -> int:
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)


def _end_among_regular_quotes(text: str, delimiter: str) -> int:
    """The last line end, if the quotes before it enclose whole cells, which is quick to check; else 0."""
    end = text.rfind("\n") + 1
    return end if end and len(delimiter) == 1 and is_well_quoted(text[:end].encode(), delimiter) else 0


def _end_of_rows(text: str, delimiter: str) -> int:
    """Where the last whole row ends. A line end within quotes ends none, and a last CR may be half of a CRLF."""
    end = len(text)
    if '"' in text and (plain := _end_among_regular_quotes(text, delimiter)):
        return plain
    if '"' in text:
        for cell in re.finditer(rf'(?<![^{re.escape(delimiter)}\r\n])"(?:[^"]+|"")*+("?)', text):
            end = end if cell.group(1) else cell.start()
            if cell.group(1) and text.find("\n", cell.end()) < 0 and text.find("\r", cell.end(), -1) < 0:
                end = min(end, cell.start())
                break
    stop = max(text.rfind("\n", 0, end), text.rfind("\r", 0, min(end, len(text) - 1))) + 1
    return stop if end == len(text) or not stop else _end_of_rows(text[:stop], delimiter)


class Follower:
    """The layout comes from the first rows. Before an error about a line, all rows above it are given."""

    def __init__(self, path: Path, hints: Hints, target: str | None = None, is_live: bool = True) -> None:
        """Rows that are not ``is_live`` come in large blocks, and a file within one block is read as a whole."""
        hints.check(path)
        self.path, self._hints, self._target, self._is_live = path, hints, target, is_live
        self._delimiter, self._skip = hints.delimiter, hints.skip

    def sheets(self, should_stop: Callable[[], bool] = bool) -> Iterator[Sheet | None]:
        """None comes now and then while a pipe is silent."""
        self._latest: Sheet | None = None
        with closing(arriving_bytes(self.path, should_stop, None if self._is_live else BLOCK)) as pieces:
            first = b""
            for piece in pieces:
                if len(first := first + piece) > 8:  # enough to tell the format
                    break
                yield None
            found = format_of(self.path, first)
            if found is Format.DELIMITED and (self._is_live or len(first) >= BLOCK):
                yield from self._delimited(chain([first], pieces), should_stop)
            elif found in (Format.PARQUET, Format.ARRAY) and _is_plain_file(self.path, first):
                from nearkin.files.binary import array_blocks, parquet_blocks

                pieces.close()
                for grid in (
                    parquet_blocks(self.path) if found is Format.PARQUET else array_blocks(self.path, self._target)
                ):
                    self._latest = checked_sheet(self.path, grid, self._hints, self._latest)
                    yield self._latest
                    if should_stop():
                        return
            elif (data := b"".join([first, *pieces])) or not should_stop():
                yield None if should_stop() else sheet_of(self.path, data, self._hints, self._target)

    def _delimited(self, pieces: Iterator[bytes], should_stop: Callable[[], bool]) -> Iterator[Sheet | None]:
        layout, text = None, ""
        for piece in arriving_text(self.path, pieces, self._hints.encoding):
            text += piece
            if layout is None and piece:
                end = _end_of_rows(text, self._delimiter or ",;\t|")
                if len(text[offset_after(text, self._skip or 0) : end].strip().splitlines()) > 1:  # a header and a row
                    layout, text = self._begin(text, end)
            if layout and piece and (end := _end_of_rows(text, layout.delimiter)):
                yield from self._split(text[:end], layout)
                text = text[end:]
            if len(text) > LONGEST_ROW:
                raise too_long(self.path, f", line {self._lines_done + 1 if layout else 1}")
            if not piece:
                yield None
        if should_stop():
            return
        if layout is None:
            layout, text = self._begin(text, len(text))
        yield from self._split(text, layout)
        if self._latest is None:
            split_cells(self.path, self._head, self._delimiter, self._skip)  # which says that there are no rows

    def _begin(self, text: str, end: int) -> tuple[Layout, str]:
        layout = find_layout(self.path, text[:end], self._delimiter, self._skip)
        start, self._lines_done = offset_after(text, layout.header.last_line), layout.header.last_line
        self._head = text[:start]
        return layout, text[start:]

    def _split(self, text: str, layout: Layout) -> Iterator[Sheet]:
        shift = self._lines_done - layout.header.last_line
        try:
            grid = split_rows(self.path, self._head + text, layout)
        except LineError as error:
            if sound := text[: offset_after(text, max(error.line - layout.header.last_line - 1, 0))]:
                yield from self._split(sound, layout)
            raise LineError(self.path, error.line + shift, error.problem) from None
        self._lines_done += _count_lines(text)
        if not grid.cells.is_empty():
            self._latest = Sheet(self.path, replace(grid, lines=grid.lines + shift), self._hints, self._latest)
            yield self._latest


def _is_plain_file(path: Path, opening: bytes) -> bool:
    """Whether it can be read at any place: neither a pipe nor gzipped."""
    if path is STANDARD_INPUT or not path.is_file():
        return False
    with open(path, "rb") as file:
        return file.read(8) == opening[:8]
