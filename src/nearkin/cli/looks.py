"""For a report: the rows worth a look, each above its nearest examples."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from nearkin.cli.examples import Examples
from nearkin.cli.inputs import row_names
from nearkin.cli.jobs import Job
from nearkin.cli.outputs import with_columns
from nearkin.files.writing import flattened
from nearkin.plots.page import Listing
from nearkin.runtime.arrays import Array

MOST_ROWS, _MOST_EXAMPLES, _MOST_COLUMNS = 25, 3, 30


def lowest(values: Any, among: Any = None) -> Array:
    """The rows with the lowest values, lowest first."""
    rows = np.arange(len(values)) if among is None else np.flatnonzero(among)
    return rows[np.argsort(np.asarray(values)[rows], kind="stable")[:MOST_ROWS]]


def look_at(
    title: str,
    table: pl.DataFrame,
    first: Sequence[str],
    names: Sequence[str] | pl.Series,
    rows: Array,
    examples: Iterable[Examples] | None,
    describe: Callable[[int, Any], tuple[str, dict[str, Any]]] | None = None,
) -> Listing:
    """The ``first`` columns lead. Examples are rows of ``table``, unless ``describe`` names and fills them."""
    columns = list(dict.fromkeys([*filter(None, first), *table.columns]))
    shown = columns[:_MOST_COLUMNS]

    def own(row: int, _: Any = None) -> tuple[str, dict[str, Any]]:
        return names[row], flattened(table[row : row + 1, shown]).row(0, named=True)

    def line(described: tuple[str, dict[str, Any]], distance: str) -> list[Any]:
        return [described[0], *[distance] * (examples is not None), *map(described[1].get, shown)]

    groups = [[line(own(row), "")] for row in rows[:MOST_ROWS].tolist()]
    for group, found in zip(groups, examples or (), strict=False):
        for row, label, distance in list(zip(*(part.tolist() for part in found), strict=True))[:_MOST_EXAMPLES]:
            group.append(line((describe or own)(row, label), "" if np.isnan(distance) else f"{distance:.3g}"))
    notes = ["Below each shaded row stand its nearest examples."] * (examples is not None)
    notes += [f"{len(columns) - len(shown):,} more columns are not shown."] * (len(columns) > len(shown))
    return Listing(title, ["row", *["distance"] * (examples is not None), *shown], groups, " ".join(notes))


def look_at_misses(
    job: Job, expected: Any, id_column: str | None, examples: Callable[[Array], Iterable[Examples] | None]
) -> list[Listing]:
    """The held-out rows that were answered worst."""
    if expected is None:
        return []
    tested = job.labels.is_not_null().arg_true().to_numpy()[expected.rows]
    truths = job.labels.gather(tested).to_numpy()
    if job.task == "regression":
        rows, answers = (
            tested[lowest(-np.abs(truths - expected.answers))],
            pl.Series(expected.answers).round_sig_figs(5),
        )
    else:
        rows, answers = tested[truths != expected.answers][:MOST_ROWS], pl.Series(expected.answers.tolist())
    table = with_columns(job.sheet, {"held_out_answer": answers.clear(len(job.labels)).scatter(tested, answers)})
    first, names = [job.labels.name, table.columns[-1]], row_names(job.sheet, id_column)
    return [look_at("Rows that were answered wrongly when held out", table, first, names, rows, examples(rows))]
