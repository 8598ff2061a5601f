"""Which columns hold free text, and which only name their rows."""

import re

import numpy as np

from nearkin.columns import Kind
from nearkin.columns.sources import Source
from nearkin.runtime.arrays import evenly_spaced

_ID_WORDS = {
    "id",
    "ids",
    "idx",
    "index",
    "key",
    "no",
    "nr",
    "num",
    "number",
    "row",
    "rowid",
    "serial",
    "uid",
    "unnamed",
}
_TIME_WORDS = {"age", "date", "day", "hour", "minute", "month", "period", "second", "step", "t", "time", "week", "year"}
_CERTAIN_FROM = 30  # among fewer rows, values may all differ by chance


def _words_of(source: Source, column: int) -> list[str]:
    name = source.names[column] if source.names else ""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def is_named_id(source: Source, column: int) -> bool:
    words = _words_of(source, column)
    return bool(words) and (words[-1] in _ID_WORDS or words[0] == "id")


def recognise(source: Source, column: int, kind: Kind, counters_measure: bool = False) -> Kind:
    """The column's kind, or "text" or "identifier". With ``counters_measure``, 1, 2, 3, ... needs an id's name."""
    words, named_id = _words_of(source, column), is_named_id(source, column)
    if kind == "category":
        return _kind_of_strings(source, column, named_id)
    if kind != "number" or source.shape[1] == 1 or source.shape[0] < (3 if named_id else _CERTAIN_FROM):
        return kind
    if not named_id and (counters_measure or _TIME_WORDS.intersection(words) or source.shape[1] > 200):
        return kind
    numbers = source.numbers(column, kind)
    for part in (numbers[:64], numbers):
        if (part != np.round(part)).any() or len(np.unique(part)) < len(part):
            return kind
    return "identifier" if named_id or np.ptp(numbers) < 2 * len(numbers) else kind


def _kind_of_strings(source: Source, column: int, named_id: bool) -> Kind:
    cells = source.cells(column)
    distinct = sorted(cell for cell in set(cells) if isinstance(cell, str) and cell)
    if len(distinct) < 2:
        return "category"
    sample = [distinct[at] for at in evenly_spaced(len(distinct), 200).tolist()]
    # In scripts written without spaces, about two characters make a word.
    words = np.mean([len(cell.split()) + sum(letter >= "\u0e00" for letter in cell[:200]) / 2 for cell in sample])
    share = len(distinct) / sum(isinstance(cell, str) and bool(cell) for cell in cells)
    if words >= 4 and (share > 0.5 or len(distinct) > _CERTAIN_FROM):
        return "text"
    if share > 0.5 and len(distinct) >= (3 if named_id else _CERTAIN_FROM):
        if source.shape[1] == 1 or (words >= 1.5 and not named_id):
            return "text"
        return "identifier" if share > 0.99 else "category"
    return "category"
