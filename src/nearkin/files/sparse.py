"""Features that a file stores sparsely, and the svmlight format."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from nearkin.columns.errors import LineError
from nearkin.columns.matrices import used_columns, within_columns
from nearkin.files.grids import Grid

ENTRIES = "features"  # the column of cells that spells a row's entries out
_ENTRY = r"\d{1,10}:[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"


@dataclass(frozen=True)
class SparseColumns:
    matrix: Any
    names: list[str]

    def matched(self, names: Sequence[str]) -> Any:
        """These columns, in this order. One that the file never mentions is all zeros."""
        places = {name: place for place, name in enumerate(names)}
        pairs = [(own, places[name]) for own, name in enumerate(self.names) if name in places]
        moves = np.array(pairs, np.int64).reshape(-1, 2).T
        return self.matrix @ sparse.csr_array((np.ones(len(pairs)), tuple(moves)), (len(self.names), len(names)))

    def frame(self) -> pl.DataFrame:
        values = self.matrix.astype(np.int32) if are_small_integers(self.matrix.data) else self.matrix
        return pl.from_numpy(values.toarray(order="F"), self.names, orient="row")


def are_small_integers(values: Any) -> bool:
    return bool((np.abs(values) < 2**31).all() and (values % 1 == 0).all())


def read_svmlight(path: Path, text: str, target: str | None) -> Grid:
    """The format names nothing: columns go by their indices, and the label by the name that the user has for it."""
    from sklearn.datasets import load_svmlight_file

    lines = pl.Series(text.splitlines(), dtype=pl.String).str.replace("#.*", "").str.strip_chars()
    numbers, lines = (lines != "").arg_true().cast(pl.Int64) + 1, lines.filter(lines != "")
    if lines.is_empty():
        raise ValueError(f"{path}: the file is empty")
    labels, entries = lines.str.extract(r"^([^\s:]+)(\s|$)"), lines.str.replace(r"^[^\s:]+(\s+|$)", "")
    sound = entries.str.contains(rf"^(qid:\d+(\s+|$))?({_ENTRY}(\s+|$))*$") & ~labels.str.contains(",").fill_null(False)
    if not sound.all():
        raise LineError(path, numbers[(~sound).arg_true()[0]], ": expected one label and then pairs such as 12:0.5")
    try:
        matrix = load_svmlight_file(io.BytesIO(("0 " + entries).str.join("\n").item().encode()), zero_based=True)[0]
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{path}: not sound svmlight data ({error})") from None
    used = used_columns(matrix)[0]
    columns = SparseColumns(within_columns(matrix, matrix.data, used), list(map(str, used.tolist())))
    target = target if target and target != ENTRIES else "label"
    cells = pl.DataFrame({target: labels.replace("?", None), ENTRIES: entries})
    return Grid(cells, numbers, texts=frozenset([ENTRIES]), target=target, sparse=columns)
