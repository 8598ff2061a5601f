"""Equal and nearly equal rows."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from nearkin.columns import Kind
from nearkin.columns.bags import fit_vocabulary, sketched
from nearkin.columns.intake import as_table
from nearkin.columns.levels import fit_leveling
from nearkin.columns.matrices import as_sparse_rows
from nearkin.columns.roles import is_named_id, recognise
from nearkin.columns.schema import read_columns
from nearkin.columns.sources import Source, is_gap, is_sparse, require_cells, require_width
from nearkin.columns.targets import UNLABELLED, NoLabelError, encode_labels
from nearkin.columns.tokens import count_tokens
from nearkin.runtime.arrays import Array, evenly_spaced
from nearkin.runtime.checks import checked_share
from nearkin.runtime.threads import chunks, thread_count
from nearkin.search.copies import copies_by_value, key_numbers
from nearkin.search.lists import nearest_rows
from nearkin.search.spaces.dense import plain_space

_CANDIDATES = 6  # for each row; larger groups hang together by chains
_FALSE_PAIRS = 0.05  # expected in a whole table of independent rows
_TEXT_TOLERANCE, _SHORT_TEXT = 0.1, 40


@dataclass(frozen=True)
class Duplicates:
    """By row of X."""

    group: Array  # numbered from 0 in the order of their first rows; -1 for a row without a duplicate
    keep: Array  # the first row of each group, and all rows in none; with ``against``, only the latter
    conflict: Array  # the row's group has more than one label
    original: Array  # the group's first row, in ``against`` if that was given; -1 for a row in no group
    exact: Array  # the row equals that one
    column_kinds: tuple[Kind, ...] | None  # None for a sparse matrix


class _Parts(NamedTuple):
    """The rows of ``against``, then those of X."""

    numbers: Array
    codes: Array  # must be equal
    texts: list[list[str]]  # by column
    kinds: tuple[Kind, ...] | None
    n_against: int


def find_duplicates(
    X: Any,
    y: Any = None,
    *,
    against: Any = None,
    against_y: Any = None,
    tolerance: float | None = None,
    categorical: Any = None,
    n_jobs: int | None = None,
) -> Duplicates:
    """Group the equal and nearly equal rows of a table, embeddings or texts, and show where their labels conflict.

    Categories must match, but for case and spaces. Columns that only number the rows are left out.

    Parameters
    ----------
    y, against_y : labels, optional
    against : a table with the same columns, optional
        Find only the rows of X that duplicate one of these, such as test rows that are in a training set.
    tolerance : float or None
        0 finds only equal rows. Otherwise numbers may differ by this share of their columns' spread, as a root
        mean square, and texts in this share of their characters. By default, numbers must be far closer than
        chance would put them among their neighbours, and texts may differ in a tenth.
    categorical, n_jobs
        As in `AutoClassifier`.

    Examples
    --------
    >>> found = find_duplicates([[1.5, "red"], [7.0, "red"], [1.5, "Red "]], ["a", "b", "c"])
    >>> found.group.tolist(), found.keep.tolist(), found.conflict.tolist()
    ([0, -1, 0], [True, True, False], [True, False, True])
    """
    threads, tolerance = thread_count(n_jobs), None if tolerance is None else checked_share(tolerance, "tolerance")
    parts = _sparse_parts(X, against) if is_sparse(X) else _table_parts(X, against, categorical)
    count, offset = len(parts.numbers), parts.n_against
    if against is None and against_y is not None:
        raise ValueError("against_y labels the rows of against, which is missing.")
    labels = np.append(_label_cells(against_y, offset), _label_cells(y, count - offset))
    everything = np.column_stack([parts.numbers, parts.codes, *map(key_numbers, parts.texts)])
    originals = firsts = copies_by_value(everything, threads).first_of_each()
    distinct = np.flatnonzero(firsts == np.arange(count))
    if tolerance != 0 and len(distinct) > 1:
        pairs = _near_pairs(parts, distinct, tolerance, threads)
        components = connected_components(sparse.csr_array((np.ones(len(pairs[0])), pairs), (count, count)), False)[1]
        originals = np.unique(components, return_index=True)[1][components[firsts]]
    grouped = np.bincount(originals)[originals] > 1 if against is None else originals < offset
    codes = key_numbers(labels.tolist())
    labelled = np.unique(np.column_stack([originals, codes])[grouped & (labels != None)], axis=0)  # noqa: E711
    conflict = np.bincount(labelled[:, 0], minlength=count)[originals] > 1
    grouped, originals, own = grouped[offset:], originals[offset:], np.arange(offset, count)
    group = np.full(len(own), -1)
    group[grouped] = key_numbers(originals[grouped].tolist())
    exact = grouped & (firsts[own] == originals)
    keep = ~grouped | (originals == own)
    return Duplicates(group, keep, conflict[offset:], np.where(grouped, originals, -1), exact, parts.kinds)


def _label_cells(y: Any, count: int) -> Array:
    try:
        classes, codes = encode_labels([None] if y is None else y, 1 if y is None else count)
    except NoLabelError:
        return np.full(count, None)
    return np.where(codes == UNLABELLED, None, classes.astype(object)[codes])  # type: ignore[call-overload]


def _sparse_parts(X: Any, against: Any) -> _Parts:
    tables = [as_sparse_rows(table) for table in (against, X) if table is not None]
    require_cells(*X.shape)
    require_width(tables[0].shape[1], X.shape[1], "find_duplicates")
    rows = sparse.vstack(tables, format="csr")
    return _Parts(sketched(rows, 128), np.empty((rows.shape[0], 0)), [], None, rows.shape[0] - X.shape[0])


def _role(source: Source, column: int, kind: Kind) -> Kind:
    """Names and addresses tell rows apart, however rarely they repeat; and ids that repeat are no measurements."""
    role, named_id = recognise(source, column, kind), is_named_id(source, column)
    if role == "identifier" and ((kind == "category" and not named_id) or source.shape[1] == 1):
        return "category"
    return "category" if role == "number" and named_id else role


def _tidy(cell: Any) -> Any:
    if isinstance(cell, str):
        return " ".join(unicodedata.normalize("NFKC", cell).casefold().split())
    return "" if is_gap(cell) else cell


def _table_parts(X: Any, against: Any, categorical: Any) -> _Parts:
    source = Source(as_table(X))
    schema, values = read_columns(source, categorical, _role)
    if set(schema.kinds) == {"identifier"}:
        raise ValueError("Every column only names its rows, so there is nothing to compare: list some in categorical.")
    measured = [column for column, kind in enumerate(schema.kinds) if kind in ("number", "date")]
    tables, numbers = [(source, None)], [values]
    if against is not None:
        tables.insert(0, schema.matched(as_table(against), "find_duplicates"))  # type: ignore[arg-type]
        numbers.insert(0, schema.encode(tables[0][0], "find_duplicates"))
    for table in numbers:
        schema.refuse_non_finite(table, None)

    def cells(column: int) -> list[Any]:
        raw = [cell for table, order in tables for cell in table.cells(order[column] if order else column)]
        tidied = {cell: _tidy(cell) for cell in set(raw)}
        return [tidied.get(cell, "") for cell in raw]

    count = sum(map(len, numbers))
    codes = np.array([key_numbers(cells(column)) for column in schema.categories]).reshape(-1, count).T
    texts = [list(map(str, cells(column))) for column, kind in enumerate(schema.kinds) if kind == "text"]
    return _Parts(
        np.concatenate([table[:, measured] for table in numbers]), codes, texts, schema.kinds, count - len(values)
    )


def _near_pairs(parts: _Parts, rows: Array, tolerance: float | None, threads: int) -> tuple[Array, Array]:
    """Among these distinct rows: each one's nearest few, where every part of the two is close enough."""
    numbers, codes = parts.numbers[rows], parts.codes[rows]
    if parts.kinds is None:  # a sketch's columns share one unit
        scaled = (numbers / (numbers.std(axis=0).mean() + 1e-300)).astype(np.float32)
    else:
        leveling = fit_leveling(numbers, np.zeros(numbers.shape[1], np.bool_), evenly_spaced(len(rows), 2000))
        scaled = leveling.apply(numbers, threads).scaled
    blocks = [scaled]
    for texts in parts.texts:
        tokens = count_tokens([texts[row] for row in rows.tolist()], True)
        blocks.append(sketched(fit_vocabulary(0, tokens).apply(tokens), 64))
    if codes.shape[1]:  # rows of other categories would crowd out the candidates
        kinds = copies_by_value(codes.astype(np.float64), threads).first_of_each()
        blocks.append(np.random.default_rng(0).uniform(0, 100, (len(rows), 2))[kinds])
    points = np.hstack(blocks, dtype=np.float32)
    search, k = plain_space("euclidean", points.shape[1]).search(points, threads), min(_CANDIDATES, len(rows) - 1)
    starts, ends = np.repeat(np.arange(len(rows)), k), nearest_rows(search, None, k, threads)[1].ravel()
    limits = (
        _chance_limits(scaled, threads) if tolerance is None else np.full(len(rows), tolerance * scaled.shape[1] ** 0.5)
    )
    close = np.empty(len(starts), np.bool_)
    for part in chunks(len(starts), 1 + (1 << 22) // points.shape[1]):
        first, second = starts[part], ends[part]
        close[part] = np.linalg.norm(scaled[first] - scaled[second], axis=1) <= np.minimum(
            limits[first], limits[second]
        )
        close[part] &= (codes[first] == codes[second]).all(axis=1)
    starts, ends = rows[starts[close]], rows[ends[close]]
    for texts in parts.texts:
        close = _alike(
            [texts[row] for row in starts.tolist()], [texts[row] for row in ends.tolist()], tolerance, threads
        )
        starts, ends = starts[close], ends[close]
    return starts, ends


def _chance_limits(scaled: Array, threads: int) -> Array:
    """For each row, the distance within which chance would hardly put any two rows, at the density around it.

    That density is read from a sample, so that a row's own near copies do not count.
    """
    count, width = scaled.shape
    sample = evenly_spaced(count, max(28, count // 16))
    k = min(7, len(sample))
    search = plain_space("euclidean", width).search(scaled[sample], threads)
    distances = nearest_rows(search, scaled, k, threads)[0]
    outer, inner = distances[:, -1], distances[:, k // 2]
    growth = np.log(outer[inner > 0] / inner[inner > 0])
    dimensions = np.clip(0.55 / (np.median(growth) + 1e-9) if len(growth) else 1, 1, width)
    share = (_FALSE_PAIRS / count / (k * count / len(sample))) ** (1 / dimensions)
    return np.clip(min(share, 0.2) * np.maximum(outer, np.median(outer) / 10), 1e-6, 0.2 * width**0.5)


def _alike(firsts: list[str], seconds: list[str], tolerance: float | None, threads: int) -> Array:
    """In a short text, such as an address or a part's name, the digits must match too."""
    allowed = _TEXT_TOLERANCE if tolerance is None else tolerance
    apart = cpdist(firsts, seconds, scorer=Indel.normalized_distance, score_cutoff=allowed, workers=threads)
    close: Array = apart.ravel() <= np.float32(allowed)
    for pair in np.flatnonzero(close).tolist():
        if len(firsts[pair]) < _SHORT_TEXT:
            close[pair] = re.findall(r"\d", firsts[pair]) == re.findall(r"\d", seconds[pair])
    return close
