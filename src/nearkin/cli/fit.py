"""nearkin fit"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from nearkin.cli import options
from nearkin.cli.methods import Method, Task, describe, distance_settings, make_model
from nearkin.cli.reporting import counted, expectation_lines, listed, report


def fit(
    file: options.File,
    target: options.Target,
    output: Annotated[Path | None, Option("--output", "-o", metavar="MODEL", help="Where to save the model.")] = None,
    method: Annotated[
        Method | None, Option(case_sensitive=False, help="By default auto; with --metric, --scale or -k, knn.")
    ] = None,
    task: Annotated[Task | None, Option(help="By default, judged from the target.")] = None,
    metric: options.Metric = None,
    scale: options.Scaling = None,
    neighbors: options.Neighbors = None,
    ignore: options.Ignore = None,
    categorical: options.Categorical = None,
    id_column: options.Id = None,
    vectors: options.Vectors = None,
    as_json: options.Json = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    delimiter: options.Delimiter = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    skip: options.Skip = None,
) -> None:
    """Learn from a table, report the accuracy to expect, and save the model.

    Example: nearkin fit customers.csv --target churned -o churn.nearkin
    """
    from nearkin.cli.inputs import check_output, columns_left_out, row_names
    from nearkin.cli.jobs import read_job
    from nearkin.files.tables import read_sheet

    if method == Method.AUTO and (metric or scale or neighbors):
        raise ValueError(
            "--method auto chooses the metric, the scaling and k itself; leave them out, or use --method knn"
        )
    method = method or (Method.KNN if metric or scale or neighbors else Method.AUTO)
    distance = distance_settings(metric, scale, bool(vectors))
    check_output(output, file, vectors)
    sheet = read_sheet(file, delimiter=delimiter, decimal=decimal, encoding=encoding, skip=skip)
    left_out = columns_left_out(sheet, ignore, id_column)
    job = read_job(sheet, target, task and task.value, left_out, categorical, vectors)
    if method != Method.AUTO:
        job = job.for_metric(distance["metric"])

    from nearkin.evaluation.holdout import expected_score
    from nearkin.files.models import ModelFile, write_model

    model = make_model(method, job.task, distance, neighbors, seed, jobs)
    if method == Method.AUTO and job.categorical:
        model.set_params(categorical=job.categorical)
    model.fit(job.X, job.labels.to_numpy())
    expected = expected_score(model, *job.labelled(), seed)
    if output:
        ids = row_names(sheet, id_column).to_list() if id_column else None
        write_model(ModelFile(model.set_params(n_jobs=None), {"target": job.labels.name, "ids": ids}), output)

    (summary, lines), (choices, words) = job.overview(model.column_kinds_), describe(model)
    classes = [str(label) for label in getattr(model, "classes_", [])]
    summary |= {"task": job.task, "classes": classes, **choices, "model": output and str(output)}
    summary["expected"] = expected and asdict(expected)
    goal = f"{counted(len(classes), 'class', 'classes')} ({listed(classes)})" if classes else "a number"
    lines += [f"Task: {job.task} of {job.labels.name!r}, {goal}.", *words, *expectation_lines(expected)]
    lines.append(f"Saved to {output}." if output else "Not saved: give -o MODEL to keep it.")
    report(summary, lines, as_json)
