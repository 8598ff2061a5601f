"""nearkin duplicates"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import nearkin
from nearkin.cli import options
from nearkin.cli.reporting import counted


def duplicates(
    file: options.File,
    target: Annotated[str | None, Option("--target", "-t", metavar="COLUMN", help="Labels, to show conflicts.")] = None,
    output: options.Output = None,
    against: Annotated[Path | None, Option(metavar="FILE", help="Find the rows that this other file has too.")] = None,
    tolerance: Annotated[
        float | None,
        Option(min=0, max=1, metavar="SHARE", help="0 for equal rows only; by default, judged from the data."),
    ] = None,
    explain: Annotated[bool, Option("--explain", help="Add the row that each one repeats.")] = False,
    id_column: options.Id = None,
    ignore: options.Ignore = None,
    categorical: options.Categorical = None,
    vectors: options.Vectors = None,
    against_vectors: Annotated[Path | None, Option(metavar="X.npy", help="As --vectors, for the other file.")] = None,
    jobs: options.Jobs = None,
    *,
    telling: options.Told,
    hints: options.Reading,
) -> None:
    """Group equal and nearly equal rows: the table comes back with group, keep and conflict.

    Example: nearkin duplicates test.csv --target class --against train.csv
    """
    import polars as pl

    from nearkin.cli.inputs import columns_left_out, read, row_names
    from nearkin.cli.outputs import check_output, emit, with_columns
    from nearkin.cli.progress import stage
    from nearkin.cli.reading import read_job

    if bool(against_vectors) != bool(against and vectors):
        raise ValueError("--against-vectors goes with --against and --vectors; give all three, or leave it out")
    check_output(output, file, vectors, against, against_vectors)
    telling.check(output, file, vectors, against, against_vectors)
    sheet = read(file, hints, target)
    left_out = columns_left_out(sheet, ignore, id_column)
    job = read_job(sheet, target, "classification", left_out, categorical, vectors, needs_labels=False)
    other, labels, settings, target = sheet, job.labels, {}, job.labels.name
    if against:
        other = read(against, replace(hints, delimiter=None, skip=None, sheet=None), target)
        labels = (
            other.labels(target)
            if target and other.has(target)
            else pl.Series([None] * other.cells.height, dtype=pl.String)
        )
        settings = {"against": _same_features(job, other, against_vectors), "against_y": labels.to_numpy()}
    stage("Comparing the rows")
    found = nearkin.find_duplicates(
        job.X, job.labels.to_numpy(), tolerance=tolerance, categorical=job.categorical or None, n_jobs=jobs, **settings
    )
    alone, repeats = pl.Series(found.group < 0), ~found.keep
    added = {"group": pl.Series(found.group + 1).set(alone, None), "keep": found.keep, "conflict": found.conflict}
    table, other_names = (
        with_columns(sheet, added),
        row_names(other, id_column if id_column and other.has(id_column) else None),
    )
    if explain:
        originals = pl.Series(found.original).set(pl.Series(found.keep), None)
        added["nearest"] = other_names.gather(originals)
        added |= {"nearest_labels": labels.gather(originals)} if target else {}
        added["exact"] = pl.Series(found.exact).set(pl.Series(found.keep), None)
    emit(with_columns(sheet, added), output, sheet)

    summary, lines = job.overview(found.column_kinds, skips=False)
    count, equal, groups = int(repeats.sum()), int(found.exact[repeats].sum()), int(found.group.max()) + 1
    conflicts = len(set(found.group[found.conflict].tolist()))
    summary |= {"groups": groups, "duplicates": count, "exact": equal, "conflicts": conflicts}
    words = f"{counted(count, 'duplicate')} of {f'rows in {against}' if against else 'earlier rows'}"
    lines.append(f"Found {words}" + (f", {equal:,} of them exact, in {counted(groups, 'group')}." if count else "."))
    if target and count:
        lines.append(f"Labels conflict in {counted(conflicts, 'group')}.")

    def draw(ax: Any) -> Any:
        classes = job.labels.to_numpy() if target else None
        return nearkin.plots.rows(job.X, classes, marked=repeats, mark="duplicate", title="Duplicates", ax=ax)

    def listings() -> list[Any]:
        import numpy as np

        from nearkin.cli.examples import Examples
        from nearkin.cli.looks import look_at, lowest

        def describe(row: int, _: Any) -> tuple[str, dict[str, Any]]:
            return f"{other_names[row]} in {other.path.name}", other.cells.row(row, named=True)

        rows = lowest(found.exact - 2.0 * found.conflict, repeats)
        examples = [
            Examples(found.original[[row]], found.original[[row]], np.where(found.exact[[row]], 0, np.nan))
            for row in rows
        ]
        first, names = [target, *table.columns[-3:]], row_names(sheet, id_column)
        return [
            look_at("Duplicates, conflicts first", table, first, names, rows, examples, describe if against else None)
        ]

    telling.tell(
        f"duplicates: {file.name}", summary | {"output": output and str(output)}, lines, lambda: [draw], listings
    )


def _same_features(job: Any, other: Any, vectors: Path | None) -> Any:
    import polars as pl

    from nearkin.cli.inputs import read_vectors

    if vectors:
        return read_vectors(vectors, other)
    if job.sparse_names:
        return other.sparse_inputs(job.sparse_names)
    absent = [name for name in job.columns_of("identifier") if not other.has(name)]
    kinds = {
        column.name: "category" if column.dtype == pl.String else "date" if column.dtype.is_temporal() else "number"
        for column in job.X.drop(absent)
    }
    return other.features_as(kinds).with_columns(pl.lit(None, job.X[name].dtype).alias(name) for name in absent)
