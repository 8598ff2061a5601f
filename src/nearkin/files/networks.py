"""A table of edges as an adjacency matrix."""

from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from nearkin.files.grids import Grid, row_numbers
from nearkin.files.hints import Hints
from nearkin.files.sheets import Sheet

_END_NAMES = (("source", "target"), ("from", "to"), ("src", "dst"))
_WEIGHT_NAMES = ("weight", "weights")


def _ids(sheet: Sheet, name: str) -> pl.Series:
    """A column of whole numbers may have been saved as 1.0, 2.0, where another has 1, 2."""
    ids = sheet.labels(name)
    return ids.str.strip_suffix(".0") if ids.str.contains(r"^\d+\.0$").all() else ids


def node_ids(nodes: Sheet, id_column: str) -> pl.Series:
    ids = _ids(nodes, id_column)
    if len(faults := (ids.is_null() | ~ids.is_first_distinct()).arg_true()):
        row = faults[0]
        fault = "has no id" if ids[row] is None else f"repeats the id {ids[row]!r}"
        raise nodes.error_at(row, f": column {id_column!r} {fault}; --id names the column of ids")
    return ids


def _columns(edges: Sheet, ids: pl.Series) -> tuple[dict[str, str], list[str]]:
    """All by their folded names, and the ends: source and target, or the first two."""
    columns = [name for name in edges.cells.columns if name not in edges.unnamed]
    by_name = {name.strip().lower(): name for name in columns}
    named = [[by_name[name] for name in pair] for pair in _END_NAMES if set(pair) <= set(by_name)]
    ends = named[0] if named else columns[:2]
    if len(ends) < 2 or (not named and all(name.strip() in ids for name in ends)):
        raise ValueError(f"{edges.path}: expected a header such as source,target above two columns of ids")
    return by_name, ends


def read_adjacency(edges: Sheet, ids: pl.Series) -> Any:
    """A repeated edge keeps its largest weight."""
    (by_name, ends), positions = _columns(edges, ids), []
    for name in ends:
        cells = _ids(edges, name)
        if cells.has_nulls():
            raise edges.error_at(cells.is_null().arg_true()[0], f": column {name!r} is empty; an edge needs two ends")
        positions.append(cells.replace_strict(ids, np.arange(len(ids)), default=None, return_dtype=pl.Int32))
        if len(strangers := positions[-1].is_null().arg_true()):
            problem = f": no node has {cells[strangers[0]]!r} in column {ids.name!r}; add it, or give --id"
            raise edges.error_at(strangers[0], problem)
    links = pl.DataFrame({"start": positions[0], "end": positions[1], "weight": _weights(edges, by_name, ends)})
    starts, stops, weights = links.group_by("start", "end").max().get_columns()
    return sparse.csr_array((weights.to_numpy(), (starts.to_numpy(), stops.to_numpy())), (len(ids), len(ids)))


def nodes_of(edges: Sheet) -> Sheet:
    """A table of the ids that the edges name, in the order of their first mention."""
    ends = pl.DataFrame([_ids(edges, name) for name in _columns(edges, pl.Series([], dtype=pl.String))[1]])
    ids = ends.select(id=pl.concat_list(pl.all()).explode()).drop_nulls().unique(maintain_order=True)
    return Sheet(edges.path, Grid(ids, row_numbers(len(ids))), Hints())


def _weights(edges: Sheet, by_name: dict[str, str], ends: list[str]) -> Any:
    """Only a column that says so holds weights: a third one might as well be a date or a distance."""
    name = next((by_name[name] for name in _WEIGHT_NAMES if name in by_name and by_name[name] not in ends), None)
    if name is None:
        return np.ones(edges.cells.height)
    weights = edges.features_as({name: "number"}).to_series().cast(pl.Float64).to_numpy()
    if len(faults := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))):
        raise edges.error_at(faults[0], ": a weight must be a number of at least 0")
    return weights
