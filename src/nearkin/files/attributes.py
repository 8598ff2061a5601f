"""ARFF, dense and sparse, and KEEL's dialect of it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from nearkin.columns.errors import LineError
from nearkin.files.grids import Grid, column_names
from nearkin.files.sparse import ENTRIES, SparseColumns

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(
    rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(?:\{{\s*({_QUOTED}|[^,}}]*)|(numeric|real|integer|string|date)\b)", re.I
)
_MOST_SPELLED_OUT = 16_000, 20_000_000  # the columns and cells up to which sparse rows come back as a full table
_MOST_MIXED_CELLS = 200_000_000


class _Attribute(NamedTuple):
    name: str
    kind: str  # "number", "nominal" or "text"
    default: str | None  # what a sparse row means by leaving it out
    is_numeric: bool  # also a nominal such as {0, 1}, which is how words are often declared


def read_attributes(path: Path, text: str, target: str | None) -> Grid:
    numbered = ((number, line.strip()) for number, line in enumerate(re.split(r"\r\n?|\n", text), start=1))
    lines = ((number, line) for number, line in numbered if line and not line.startswith("%"))
    attributes, output = _header(path, lines)
    if not (data := list(lines)):
        raise ValueError(f"{path}: no rows follow a line @data; add the data")
    is_sparse = data[0][1].startswith("{")
    rows = _rows(path, data, len(attributes), is_sparse)
    categories = frozenset(attribute.name for attribute in attributes if attribute.kind == "nominal")
    texts = frozenset(attribute.name for attribute in attributes if attribute.kind == "text")
    grid = Grid(pl.DataFrame(), pl.Series([number for number, _ in data]), [], False, texts, categories, output)
    if is_sparse:
        return _with_sparse_rows(path, grid, attributes, list(rows), (target or output).strip().casefold())
    names = column_names(path, "", [attribute.name for attribute in attributes])
    cells = pl.DataFrame(list(rows), dict.fromkeys(names, pl.String), orient="row")
    return replace(grid, cells=cells.select(pl.all().replace("<null>", None)))  # KEEL's gap


def _unquoted(name: str) -> str:
    return re.sub(r"\\(.)", r"\1", name[1:-1]) if name[:1] in ("'", '"') else name.strip()


def _header(path: Path, lines: Iterator[tuple[int, str]]) -> tuple[list[_Attribute], str]:
    """The attributes, and the one that is the label: KEEL's output, or else the last."""
    attributes, output = [], None
    for number, line in lines:
        keyword = line.split()[0].lower()
        if keyword == "@data":
            break
        if keyword in ("@output", "@outputs"):
            output = line[len(keyword) :].strip()
        elif found := _ATTRIBUTE.match(line):
            name, first, kind = found.groups()
            if first is not None:
                is_flag = bool(re.fullmatch(r"\W*0\W+1\W*", line[found.start(2) :]))
                attributes.append(_Attribute(_unquoted(name), "nominal", _unquoted(first), is_flag))
            elif kind.lower() in ("string", "date"):
                attributes.append(_Attribute(_unquoted(name), "text", None, False))
            else:
                attributes.append(_Attribute(_unquoted(name), "number", "0", True))
        elif keyword not in ("@relation", "@input", "@inputs"):
            raise LineError(path, number, ": expected @data, or @attribute with a name and numeric, string or {a, b}")
    if not attributes:
        raise ValueError(f"{path}: there is no line @attribute, which an ARFF file needs for each column")
    names = Counter(attribute.name for attribute in attributes)
    if len(names) < len(attributes):
        raise ValueError(f"{path}: two attributes are named {names.most_common(1)[0][0]!r}; rename one")
    return attributes, output if output and output in names else attributes[-1].name


def _rows(path: Path, data: list[tuple[int, str]], width: int, is_sparse: bool) -> Iterator[Any]:
    """liac-arff is told that all is text: it would cut 2.5 to 2 in an integer column, and knows no dates."""
    import arff

    header = ["@relation r", *(f"@attribute a{column} string" for column in range(width)), "@data"]
    rows = arff.load(header + [line for _, line in data], return_type=arff.LOD_GEN if is_sparse else arff.DENSE_GEN)
    for number, line in data:
        try:
            if line.startswith("{") != is_sparse:
                raise ValueError
            yield next(rows["data"])
        except (arff.ArffException, ValueError):
            form = "pairs such as {0 1.5, 7 yes}" if is_sparse else f"{width} values"
            raise LineError(path, number, f": expected {form}, in quotes if they have spaces") from None


def _with_sparse_rows(path: Path, grid: Grid, attributes: list[_Attribute], rows: list[Any], target: str) -> Grid:
    """Numbers without gaps form a sparse matrix. With categories or gaps among the features, it is a mixed table."""
    features = [a.kind != "text" and a.name.strip().casefold() != target for a in attributes]
    counts = np.cumsum([0, *map(len, rows)])
    places = np.fromiter((place for row in rows for place in row), np.int32, counts[-1])
    values = pl.Series([cell for row in rows for cell in row.values()], dtype=pl.String).cast(pl.Float64, strict=False)
    matrix = sparse.csr_array((values.to_numpy(), places, counts), (len(rows), len(attributes)))[:, np.array(features)]
    inside = [attribute for attribute, is_feature in zip(attributes, features, strict=True) if is_feature]
    is_mixed = not (inside and all(attribute.is_numeric for attribute in inside) and np.isfinite(matrix.data).all())
    size = len(rows) * len(attributes)
    if is_mixed and size > _MOST_MIXED_CELLS:
        raise ValueError(f"{path}: sparse rows with categories or gaps may have {_MOST_MIXED_CELLS:,} cells at most")

    def column(place: int) -> pl.Series:
        name, _, default, _ = attributes[place]
        return pl.Series(name, [row.get(place, default) for row in rows], pl.String)

    if is_mixed:
        return replace(grid, cells=pl.DataFrame([column(place) for place in range(len(attributes))]))
    columns = SparseColumns(matrix, [attribute.name for attribute in inside])
    cells = pl.DataFrame([column(place) for place, is_feature in enumerate(features) if not is_feature])
    if len(attributes) <= _MOST_SPELLED_OUT[0] and size <= _MOST_SPELLED_OUT[1]:
        by_name = {series.name: series for series in (*columns.frame(), *cells)}
        cells = pl.DataFrame([by_name[name] for name in column_names(path, "", [a.name for a in attributes])])
    else:
        spelled = [
            " ".join(f"{attributes[at].name}:{cell}" for at, cell in row.items() if features[at]) for row in rows
        ]
        cells = cells.hstack([pl.Series(ENTRIES, spelled)])
    return replace(grid, cells=cells, sparse=columns)
