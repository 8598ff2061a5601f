"""nearkin audit"""

from collections import Counter
from typing import Annotated, Any

from typer import Option

import nearkin
from nearkin.cli import options
from nearkin.cli.reporting import counted, listed, report


def audit(
    file: options.File,
    target: options.Target,
    output: options.Output = None,
    top: Annotated[
        int | None, Option(min=1, metavar="N", help="Write only the N most suspect rows, worst first.")
    ] = None,
    edges: options.Edges = None,
    explain: options.Explain = False,
    id_column: options.Id = None,
    ignore: options.Ignore = None,
    categorical: options.Categorical = None,
    vectors: options.Vectors = None,
    as_json: options.Json = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    delimiter: options.Delimiter = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    skip: options.Skip = None,
) -> None:
    """Find labels that are probably wrong: the table comes back with suspicion, suggested and flagged.

    Example: nearkin audit tickets.csv --target topic --top 50 --explain
    """
    import polars as pl

    from nearkin.cli.inputs import check_output, row_names, with_columns
    from nearkin.cli.jobs import read_labelling_job
    from nearkin.files.tables import read_sheet, write_table

    check_output(output, vectors, edges, file if top else None)
    sheet = read_sheet(file, delimiter=delimiter, decimal=decimal, encoding=encoding, skip=skip)
    job, id_column = read_labelling_job(sheet, target, id_column, ignore, categorical, vectors, edges)
    labels, names = job.labels.to_numpy(), row_names(sheet, id_column)
    found = nearkin.audit_labels(
        job.X, labels, network=bool(edges), categorical=job.categorical or None, random_state=seed, n_jobs=jobs
    )
    added: dict[str, Any] = {
        "suspicion": pl.Series(found.suspicion.round(6)).set(job.labels.is_null(), None),
        "suggested": pl.Series(found.suggested.tolist(), dtype=pl.String),
        "flagged": found.flagged,
    }
    if explain:
        from nearkin.cli.examples import SHOWN, labelled_examples

        rows, distances = found.nearest_labelled(SHOWN + 1)
        added |= labelled_examples(rows, distances, labels, names.to_list())
    table, ranking = with_columns(sheet, added), found.ranking[job.labels.is_not_null().to_numpy()[found.ranking]]
    write_table(table[ranking[:top]] if top else table, output)

    summary, lines = job.overview(job.kinds)
    flagged = ranking[found.flagged[ranking]]
    changes = Counter(zip(labels[flagged], found.suggested[flagged], strict=True)).most_common()
    summary |= {"flagged": len(flagged), "noise": found.noise, "worst": names.gather(flagged[:20]).to_list()}
    summary["changes"] = [{"label": old, "suggested": new, "rows": count} for (old, new), count in changes]
    summary["lone_classes"] = sorted(job.labels.filter(job.labels.is_unique()).drop_nulls())
    lines.append(f"Flagged {len(flagged):,} of {counted(len(ranking), 'label')} as more likely wrong than right.")
    if len(flagged):
        lines.append(f"Worst first: {listed(names.gather(flagged).to_list())}.")
        lines.append(f"Changes: {listed([f'{old} to {new} ({count:,})' for (old, new), count in changes])}.")
    if summary["lone_classes"]:
        lines.append(f"Used only once, so not judged; check the spelling: {listed(summary['lone_classes'])}.")
    report(summary | {"output": output and str(output)}, lines, as_json)
