"""nearkin audit"""

from collections import Counter
from typing import Annotated, Any

from typer import Option

import nearkin
from nearkin.cli import options
from nearkin.cli.reporting import counted, listed


def audit(
    file: options.File,
    target: options.Target = None,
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
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    *,
    telling: options.Told,
    hints: options.Reading,
) -> None:
    """Find labels that are probably wrong: the table comes back with suspicion, suggested and flagged.

    Example: nearkin audit tickets.csv --target topic --top 50 --explain
    """
    import polars as pl

    from nearkin.cli.examples import SHOWN, example_columns, labelled_examples
    from nearkin.cli.inputs import read, row_names
    from nearkin.cli.outputs import check_output, emit, with_columns
    from nearkin.cli.progress import stage
    from nearkin.cli.reading import read_labelling_job

    check_output(output, file, vectors, edges, file if top else None)
    telling.check(output, file, vectors, edges)
    sheet = read(file, hints, target)
    job, id_column = read_labelling_job(sheet, target, id_column, ignore, categorical, vectors, edges)
    labels, names = job.labels.to_numpy(), row_names(sheet, id_column)
    stage("Judging the labels")
    found = nearkin.audit_labels(
        job.X, labels, network=bool(edges), categorical=job.categorical or None, random_state=seed, n_jobs=jobs
    )
    added: dict[str, Any] = {
        "suspicion": pl.Series(found.suspicion.round(6)).set(job.labels.is_null(), None),
        "suggested": pl.Series(found.suggested.tolist(), dtype=pl.String),
        "flagged": found.flagged,
    }

    def examples(rows: Any) -> Any:
        return labelled_examples(found.nearest_labelled(SHOWN + 1), labels, rows)

    table = with_columns(
        sheet, added | (example_columns(examples(range(len(labels))), names.to_list()) if explain else {})
    )
    ranking = found.ranking[job.labels.is_not_null().to_numpy()[found.ranking]]
    emit(table[ranking[:top]] if top else table, output, sheet)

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

    def draw(ax: Any) -> Any:
        style: dict[str, Any] = {"mark": "flagged", "title": "The labels as given"}
        return nearkin.plots.rows(job.X, labels, marked=flagged, network=bool(edges), ax=ax, **style)

    def listings() -> list[Any]:
        from nearkin.cli.looks import look_at

        shown = with_columns(sheet, added)
        first = [job.labels.name, *shown.columns[-len(added) :]]
        return [look_at("The most suspect labels", shown, first, names, ranking, examples(ranking))]

    telling.tell(f"audit: {file.name}", summary | {"output": output and str(output)}, lines, lambda: [draw], listings)
