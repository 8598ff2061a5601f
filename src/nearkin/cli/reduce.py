"""nearkin reduce"""

from collections import Counter
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Option

import nearkin
from nearkin.cli import options
from nearkin.cli.methods import Scale, distance_settings, distance_words
from nearkin.cli.reporting import counted, listed

if TYPE_CHECKING:
    from nearkin.cli.jobs import Job


class Reducer(StrEnum):
    EXEMPLARS = "exemplars"
    ENN = "enn"
    REPEATED_ENN = "repeated-enn"
    ALL_KNN = "all-knn"
    CNN = "cnn"
    FCNN = "fcnn"
    DROP3 = "drop3"
    KMEANS = "kmeans"
    LVQ1 = "lvq1"
    GLVQ = "glvq"


_SELECTORS: dict[Reducer, tuple[str, dict[str, str]]] = {
    Reducer.EXEMPLARS: ("Exemplars", {}),
    Reducer.ENN: ("ENN", {}),
    Reducer.REPEATED_ENN: ("ENN", {"kind": "repeated"}),
    Reducer.ALL_KNN: ("ENN", {"kind": "all"}),
    Reducer.CNN: ("CNN", {}),
    Reducer.FCNN: ("FCNN", {}),
    Reducer.DROP3: ("DROP3", {}),
}
_MAKERS = {Reducer.KMEANS: "KMeansPrototypes", Reducer.LVQ1: "LVQ1", Reducer.GLVQ: "GLVQ"}


class _Outcome(NamedTuple):
    table: Any
    labels: list[str]
    job: "Job"  # as the methods saw it
    kinds: Any
    before: Any  # unfitted classifiers, for all rows and for the reduced set
    after: Any
    distance: str
    kept: Any  # the rows' positions, or None for new rows


def reduce(
    file: options.File,
    target: options.Target = None,
    output: options.Output = None,
    method: Annotated[Reducer, Option(case_sensitive=False, help="The last three make new rows.")] = Reducer.EXEMPLARS,
    share: Annotated[
        float | None, Option(metavar="0.12", help="The share of rows to keep, for exemplars, kmeans, lvq1 and glvq.")
    ] = None,
    metric: options.Metric = None,
    scale: options.Scaling = None,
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
    """Shrink a training set, and report the accuracy of 1-NN before and after.

    Example: nearkin reduce customers.csv --target churned -o smaller.csv
    """
    from nearkin.cli.inputs import columns_left_out, read
    from nearkin.cli.outputs import check_place, emit
    from nearkin.cli.progress import stage
    from nearkin.cli.reading import read_job
    from nearkin.files.sparse import ENTRIES
    from nearkin.files.writing import check_format

    if share is not None and method not in (Reducer.EXEMPLARS, *_MAKERS):
        raise ValueError(f"{method} decides itself how many rows to keep; leave out --share")
    check_place(output, file, vectors)
    telling.check(output, file, vectors)
    sheet = read(file, hints, target)
    check_format(output, sheet.cells.columns[1:] == [ENTRIES] and bool(sheet.grid.sparse))
    job = read_job(sheet, target, "classification", columns_left_out(sheet, ignore, id_column), categorical, vectors)
    if job.labels.n_unique() > max(30, job.labels.count() / 3):
        raise ValueError(f"{file}: most values of {job.labels.name!r} are rare, and reduce needs a target of classes")
    settings = {"random_state": seed, "n_jobs": jobs} | ({} if share is None else {"share": share})
    stage("Reducing")
    if method in _MAKERS:
        if vectors or job.sparse_names or (metric or "euclidean").lower() != "euclidean":
            raise ValueError(
                f"{method} makes new rows of the table's numbers; it takes no --vectors, --metric or sparse file"
            )
        outcome = _make(
            job.for_metric("euclidean"), getattr(nearkin, _MAKERS[method])(**settings), scale or Scale.STANDARD
        )
    else:
        name, kind = _SELECTORS[method]
        outcome = _select(job, getattr(nearkin, name)(**settings, **kind), metric, scale)

    from nearkin.evaluation.holdout import expected_score

    stage("Testing on held-out rows")
    before, after = (expected_score(model, *outcome.job.labelled(), seed) for model in (outcome.before, outcome.after))
    emit(outcome.table, output, sheet)

    (summary, lines), kept, counts = outcome.job.overview(outcome.kinds), len(outcome.labels), Counter(outcome.labels)
    classes = {label: counts[label] for label in job.labels.drop_nulls().unique().sort()}
    summary |= {"method": method.value, "kept": kept, "share": kept / summary["labelled"], "classes": classes}
    summary |= {"accuracy_before": before and before.score, "accuracy_after": after and after.score}
    summary |= {"tested": before and before.tested, "output": output and str(output)}
    did = f"Made {counted(kept, 'prototype')}" if method in _MAKERS else f"Kept {counted(kept, 'row')}"
    lines.append(
        f"{did} ({summary['share']:.1%}) by {method}, {outcome.distance}" + (f", in {output}." if output else ".")
    )
    lines.append(f"By class: {listed([f'{label} {count:,}' for label, count in classes.items()])}.")
    if before and after:
        lines.append(
            f"1-NN accuracy on {before.tested:,} held-out rows: {before.score:.1%} before, {after.score:.1%} after."
        )
    telling.tell(
        f"reduce: {file.name}",
        summary,
        lines,
        lambda: [partial(_draw, outcome)],
        lambda: _misses(outcome, after, id_column),
    )


def _draw(outcome: _Outcome, ax: Any) -> Any:
    from nearkin.plots.scatters import draw_reduction

    X, y = outcome.job.X, outcome.job.labels.to_numpy()
    if outcome.kept is None:
        return draw_reduction(X, y, outcome.table.select(X.columns), outcome.labels, ax)
    return draw_reduction(X, y, outcome.kept, None, ax)


def _misses(outcome: _Outcome, expected: Any, id_column: str | None) -> list[Any]:
    from nearkin.cli.examples import model_examples
    from nearkin.cli.looks import look_at_misses

    def examples(rows: Any) -> Any:
        if outcome.kept is None:
            return None
        model = outcome.before.set_params(n_neighbors=min(4, len(outcome.kept)))
        found = model_examples(model.fit(outcome.job.X[outcome.kept], outcome.labels), outcome.job.X[rows])
        return (near._replace(rows=outcome.kept[near.rows]).without(row) for row, near in zip(rows, found, strict=True))

    return look_at_misses(outcome.job, expected, id_column, examples)


def _select(job: "Job", selector: Any, metric: str | None, scale: Scale | None) -> _Outcome:
    from dataclasses import replace

    from nearkin.columns.intake import take_in
    from nearkin.evaluation.holdout import Reduced

    distance, texts = distance_settings(metric, scale, job.default_metric), job.columns_of("text")
    if texts and not (metric or scale) and len(job.columns_of("text", "identifier")) == job.X.width:
        left_out = [*job.left_out, *job.columns_of("identifier")]
        job, distance = replace(job, X=take_in(job.X.select(texts))[1].bag, left_out=left_out), {"metric": "cosine"}
    job = job.for_metric(distance["metric"])
    kept = selector.set_params(**distance).fit(job.X, job.labels.to_numpy()).sample_indices_
    nearest, kinds = (
        nearkin.KNNClassifier(1, n_jobs=selector.n_jobs, **distance),
        selector.column_kinds_ or ["text"] * len(texts),
    )
    labels = job.labels[kept].to_list()
    return _Outcome(
        job.sheet.cells[kept], labels, job, kinds, nearest, Reduced(selector, nearest), distance_words(nearest), kept
    )


def _make(job: "Job", maker: Any, scale: Scale) -> _Outcome:
    import polars as pl
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MinMaxScaler, StandardScaler

    if unfit := [column.name for column in job.X if not column.dtype.is_numeric() or column.has_nulls()]:
        raise ValueError(
            f"{job.sheet.path}: prototypes are means of numbers, but there are categories or gaps in {listed(unfit)}; "
            "--ignore them, or use the default method"
        )
    scaled = scale == Scale.STANDARD
    scaler = MinMaxScaler() if scale == Scale.RANGE else StandardScaler(with_mean=scaled, with_std=scaled)
    model = make_pipeline(scaler, maker).fit(*job.labelled())
    table = pl.from_numpy(scaler.inverse_transform(maker.prototypes_), job.X.columns, orient="row")
    labels = maker.prototype_labels_.tolist()
    table = table.with_columns(pl.Series(job.labels.name, labels))
    table = pl.DataFrame([table.get_column(name) for name in job.sheet.cells.columns if name in table.columns])
    nearest = nearkin.KNNClassifier(1, scale=scale.value, n_jobs=maker.n_jobs)
    return _Outcome(table, labels, job, maker.column_kinds_, nearest, model, distance_words(nearest), None)
