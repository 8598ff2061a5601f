"""nearkin fit"""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from nearkin.cli import options
from nearkin.cli.methods import Method, Task, describe, distance_settings, make_model
from nearkin.cli.reporting import counted, expectation_lines, listed


def fit(
    file: options.File,
    target: options.Target = None,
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
    recall: options.Recall = 1,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    *,
    telling: options.Told,
    hints: options.Reading,
) -> None:
    """Learn from a table, report the accuracy to expect, and save the model.

    Example: nearkin fit customers.csv --target churned -o churn.nearkin
    """
    from nearkin.cli.inputs import columns_left_out, read, row_names
    from nearkin.cli.outputs import check_place
    from nearkin.cli.progress import stage
    from nearkin.cli.reading import read_job

    if method == Method.AUTO and (metric or scale or neighbors):
        raise ValueError(
            "--method auto chooses the metric, the scaling and k itself; leave them out, or use --method knn"
        )
    method = method or (Method.KNN if metric or scale or neighbors else Method.AUTO)
    check_place(output, file, vectors)
    telling.check(output, file, vectors)
    sheet = read(file, hints, target)
    left_out = columns_left_out(sheet, ignore, id_column)
    job = read_job(sheet, target, task and task.value, left_out, categorical, vectors)
    distance = distance_settings(metric, scale, job.default_metric)
    if method != Method.AUTO:
        job = job.for_metric(distance["metric"])

    from nearkin.evaluation.holdout import expected_score
    from nearkin.files.models import ModelFile, write_model

    model = make_model(method, job.task, distance, neighbors, seed, jobs).set_params(recall=recall)
    if method == Method.AUTO and job.categorical:
        model.set_params(categorical=job.categorical)
    stage("Learning")
    model.fit(job.X, job.labels.to_numpy())
    stage("Testing on held-out rows")
    expected = expected_score(model, *job.labelled(), seed)
    if output:
        ids = row_names(sheet, id_column).to_list() if id_column else None
        notes = {"target": job.labels.name, "ids": ids} | ({"columns": job.sparse_names} if job.sparse_names else {})
        write_model(ModelFile(model.set_params(n_jobs=None), notes), output)

    (summary, lines), (choices, words) = job.overview(model.column_kinds_), describe(model)
    classes = [str(label) for label in getattr(model, "classes_", [])]
    summary |= {"task": job.task, "classes": classes, **choices, "model": output and str(output)}
    summary["expected"] = expected and expected.figures()
    goal = f"{counted(len(classes), 'class', 'classes')} ({listed(classes)})" if classes else "a number"
    lines += [f"Task: {job.task} of {job.labels.name!r}, {goal}.", *words, *expectation_lines(expected)]
    lines.append(f"Saved to {output}." if output else "Not saved: give -o MODEL to keep it.")
    telling.tell(
        f"fit: {file.name}",
        summary,
        lines,
        lambda: [partial(_draw, model, job)],
        lambda: _misses(model, job, expected, id_column),
    )


def _draw(model: Any, job: Any, ax: Any) -> Any:
    from nearkin import plots

    if hasattr(model, "component_labels_"):
        return plots.components(model, job.X, ax=ax)
    if job.task == "regression":
        return plots.rows(*job.labelled(), numeric=True, title="The target", ax=ax)
    return plots.decision_regions(model, *job.labelled(), ax=ax)


def _misses(model: Any, job: Any, expected: Any, id_column: str | None) -> list[Any]:
    from nearkin.cli.examples import model_examples
    from nearkin.cli.looks import look_at_misses

    def examples(rows: Any) -> Any:
        return (found.without(row) for row, found in zip(rows, model_examples(model, job.X[rows]), strict=True))

    return look_at_misses(job, expected, id_column, examples)
