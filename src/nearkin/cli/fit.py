"""nearkin fit"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from nearkin.cli import options
from nearkin.cli.methods import Method, Task, describe, distance_settings, make_model
from nearkin.cli.reporting import counted, listed, report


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
    neighbors: Annotated[int | None, Option("--neighbors", "-k", min=1, metavar="K", help="Fix k.")] = None,
    ignore: options.Ignore = None,
    categorical: options.Categorical = None,
    id_column: Annotated[str | None, Option("--id", metavar="COLUMN", help="Names for predict --explain.")] = None,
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
    from nearkin.cli.inputs import check_output, find_all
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
    id_column = id_column and sheet.find(id_column)
    left_out = [*find_all(sheet, ignore), *([id_column] if id_column else [])]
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
        ids = sheet.cells.get_column(id_column).fill_null("").to_list() if id_column else None
        write_model(ModelFile(model.set_params(n_jobs=None), {"target": job.labels.name, "ids": ids}), output)

    (summary, lines), (choices, words) = job.overview(model.column_kinds_), describe(model)
    classes = [str(label) for label in getattr(model, "classes_", [])]
    summary |= {"task": job.task, "classes": classes, **choices, "model": output and str(output)}
    summary["expected"] = expected and asdict(expected)
    goal = f"{counted(len(classes), 'class', 'classes')} ({listed(classes)})" if classes else "a number"
    lines += [f"Task: {job.task} of {job.labels.name!r}, {goal}.", *words, *_expectation_lines(expected)]
    lines.append(f"Saved to {output}." if output else "Not saved: give -o MODEL to keep it.")
    report(summary, lines, as_json)


def _expectation_lines(expected: Any) -> list[str]:
    if expected is None:
        return ["Too few rows to estimate a score."]
    title, style = ("accuracy", ".1%") if expected.measure == "accuracy" else ("R2", ".3f")
    interval = f"95% interval {expected.low:{style}} to {expected.high:{style}}"
    lines = [f"Expected {title}: {expected.score:{style}} ({interval}, on {expected.tested:,} held-out rows)."]
    if expected.recall:
        weakest = sorted(expected.recall.items(), key=lambda pair: pair[1])
        lines.append(f"Recall, lowest first: {listed([f'{label} {share:.1%}' for label, share in weakest], 30)}.")
    return lines
