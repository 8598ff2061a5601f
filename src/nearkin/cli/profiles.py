"""Groups in words: each one's size, a typical row, and the columns that set it apart."""

from typing import Any

import numpy as np
import polars as pl
from sklearn.metrics import adjusted_rand_score

from nearkin.cli.examples import SHOWN, Examples
from nearkin.cli.jobs import Job
from nearkin.cli.reporting import counted
from nearkin.columns.scaling import share_a_unit
from nearkin.columns.schema import read_columns
from nearkin.runtime.arrays import Array, evenly_spaced, grouped
from nearkin.search.spaces import read_rows

_MOST_DESCRIBED, _MOST_LISTED, _MOST_TRAITS = 200, 15, 3


def coordinates(X: Any, scale: str | None, embedded: bool) -> Array:
    """For the published methods. Numbers that share a unit stay as they are; other tables are z-scored and encoded."""
    if scale is None and not embedded:
        schema, values = read_columns(X)
        is_plain = not schema.categories and np.isfinite(values).all() and share_a_unit(values.std(axis=0))
        scale = None if is_plain else "standard"
    return np.asarray(read_rows(X, "euclidean", None, scale).fit(1)[1])


def _typical(points: Any, rows: Array, is_network: bool) -> int:
    """The node with the most edges within the group, or the row nearest to the group's medians."""
    if is_network:
        inside = points[rows][:, rows]
        return int(rows[(inside.sum(axis=0) + inside.sum(axis=1)).argmax()])
    return int(rows[np.square(points[rows] - np.median(points[rows], axis=0)).sum(axis=1).argmin()])


def _trait(column: pl.Series, inside: Array, outside: Array) -> tuple[float, str]:
    """How well the column tells these rows from those, from 0 to 1, and how."""
    own, others = column.gather(inside).drop_nulls(), column.gather(outside).drop_nulls()
    if own.is_empty() or others.is_empty():
        return float(own.is_empty() != others.is_empty()), f"{column.name} {'empty' if own.is_empty() else 'filled in'}"
    if column.dtype == pl.String:
        usual = own.mode().min()
        share, rest = (int((part == usual).sum()) / len(part) for part in (own, others))
        return share - rest, f"{column.name} = {usual!s} ({share:.0%}, others {rest:.0%})"
    ranks = pl.concat([own, others]).rank().to_numpy()
    lead = 2 * (ranks[: len(own)].mean() - (len(ranks) + 1) / 2) / len(others)  # the Mann-Whitney effect
    here, there = (
        f"{value:.4g}" if isinstance(value, float) else str(value) for value in (own.median(), others.median())
    )
    return abs(lead), f"{column.name} {'high' if lead > 0 else 'low'} ({here}, others {there})"


def _traits(job: Job, labels: Array, rows: Array) -> list[str]:
    if not isinstance(job.X, pl.DataFrame):
        return []
    outside = np.flatnonzero(labels != labels[rows[0]])
    inside, outside = (part[evenly_spaced(len(part), 2000)] for part in (rows, outside))
    columns: Any = job.X.drop(job.columns_of("text", "identifier")) if len(outside) else []
    traits = sorted((_trait(column, inside, outside) for column in columns), key=lambda trait: -trait[0])
    return [words for strength, words in traits[:_MOST_TRAITS] if strength >= 0.3]


def describe_groups(job: Job, points: Any, labels: Array, names: pl.Series) -> tuple[dict[str, Any], list[str]]:
    """For the JSON summary, and in lines of words; the largest first."""
    members = sorted(enumerate(grouped(labels + 1)[1:]), key=lambda pair: -len(pair[1]))
    groups: list[dict[str, Any]] = [{"cluster": number, "size": len(rows)} for number, rows in members]
    for group, (_, rows) in zip(groups[:_MOST_DESCRIBED], members, strict=False):
        group |= {"typical": names[_typical(points, rows, job.is_network)], "traits": _traits(job, labels, rows)}
    lines = [
        "; ".join(
            [
                f"  {group['cluster']}: {counted(group['size'], 'row')}, typically row {group['typical']}",
                *group["traits"],
            ]
        )
        for group in groups[:_MOST_LISTED]
    ]
    lines += [f"  and {len(groups) - _MOST_LISTED:,} smaller ones"] * (len(groups) > _MOST_LISTED)
    facts: dict[str, Any] = {"groups": groups}
    if job.labels.count():
        facts["ari"] = adjusted_rand_score(job.labels.drop_nulls(), labels[job.labels.is_not_null().to_numpy()])
        lines.append(f"Agreement with {job.labels.name!r}: {facts['ari']:.2f} (adjusted Rand index).")
    return facts, lines


def look_at_groups(job: Job, points: Any, labels: Array, table: pl.DataFrame, names: pl.Series) -> Any:
    from nearkin.cli.looks import MOST_ROWS, look_at

    largest = sorted(grouped(labels + 1)[1:], key=len, reverse=True)[:MOST_ROWS]
    rows, examples = np.array([_typical(points, members, job.is_network) for members in largest], np.int64), []
    for row, members in zip(rows, largest, strict=True):
        if job.is_network:
            distances = np.where((points[[row]] + points[:, [row]].T).toarray()[0, members] > 0, 1, np.inf)
        else:
            distances = np.linalg.norm(points[members] - points[row], axis=1)
        near = np.argsort(distances, kind="stable")[:SHOWN]
        examples.append(Examples(members[near], members[near], distances[near]).without(row))
    first = [*table.columns[job.sheet.cells.width :], job.labels.name]
    return look_at("A typical row of each group", table, first, names, rows, examples)
