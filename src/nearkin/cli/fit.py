"""nearkin fit"""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from nearkin.cli import options
from nearkin.cli.methods import Method, Scale, Task, describe, make_model
from nearkin.cli.reporting import counted, listed, report


def fit(
    file: options.File,
    target: options.Target,
    output: Annotated[Path | None, Option("--output", "-o", metavar="MODEL", help="Where to save the model.")] = None,
    method: Annotated[Method, Option(case_sensitive=False, help="The learner.")] = Method.KNN,
    task: Annotated[Task | None, Option(help="By default, judged from the target.")] = None,
    metric: Annotated[str | None, Option(metavar="NAME", help="heom, gower, euclidean, manhattan, cosine, ...")] = None,
    scale: Annotated[Scale | None, Option(help="Scaling for a metric other than heom and gower.")] = None,
    neighbors: Annotated[int | None, Option("--neighbors", "-k", min=1, metavar="K", help="Fix k.")] = None,
    ignore: options.Ignore = None,
    categorical: Annotated[list[str] | None, Option(metavar="COLUMN", help="Numbers that are category codes.")] = None,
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
    from nearkin.cli.inputs import check_output, find_all, read_features, read_target, read_vectors
    from nearkin.files.tables import read_sheet

    check_output(output, file, vectors)
    sheet = read_sheet(file, delimiter=delimiter, decimal=decimal, encoding=encoding, skip=skip)
    target, id_column = sheet.find(target), id_column and sheet.find(id_column)
    left_out = [*find_all(sheet, ignore), *([id_column] if id_column else [])]
    chosen_task, labels = read_target(sheet, target, task and task.value)
    X: Any = (
        read_vectors(vectors, sheet)
        if vectors
        else read_features(sheet, [target, *left_out], find_all(sheet, categorical))
    )
    if vectors and not scale and metric not in ("heom", "gower"):
        scale = Scale.NONE  # an embedding's columns share one unit

    from nearkin.evaluation.holdout import expected_score
    from nearkin.files.models import ModelFile, write_model

    model = make_model(method, chosen_task, metric, scale, neighbors, seed, jobs).fit(X, labels.to_numpy())
    labelled = labels.is_not_null().arg_true().to_numpy()
    expected = expected_score(model, X[labelled], labels.drop_nulls().to_numpy(), seed)
    if output:
        ids = sheet.cells.get_column(id_column).fill_null("").to_list() if id_column else None
        write_model(ModelFile(model.set_params(n_jobs=None), {"target": target, "ids": ids}), output)

    kinds, (choices, words) = Counter(model.column_kinds_), describe(model)
    left_out += [name for name in sheet.unnamed if name not in (target, *left_out)]
    classes = [str(label) for label in getattr(model, "classes_", [])]
    summary = {"rows": len(labels), "labelled": len(labelled), "columns": kinds, "ignored": left_out, "target": target}
    summary |= {"task": chosen_task, "classes": classes, **choices, "model": output and str(output)}
    summary["expected"] = expected and asdict(expected)
    columns = ", ".join(counted(count, f"{kind} column") for kind, count in kinds.items())
    lines = [
        f"Read {counted(len(labels), 'row')}: {columns}" + (f"; left out {listed(left_out)}." if left_out else ".")
    ]
    if len(labelled) < len(labels):
        lines.append(f"Skipped {counted(len(labels) - len(labelled), 'row')} without a target.")
    goal = f"{counted(len(classes), 'class', 'classes')} ({listed(classes)})" if classes else "a number"
    lines += [f"Task: {chosen_task} of {target!r}, {goal}.", f"Model: {words}.", *_expectation_lines(expected)]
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
