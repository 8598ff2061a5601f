"""nearkin label"""

from enum import StrEnum
from typing import Annotated, Any

from typer import Option

import nearkin
from nearkin.cli import options
from nearkin.cli.methods import distance_settings
from nearkin.cli.reporting import listed


class Spreading(StrEnum):
    AUTO = "auto"
    PARTICLES = "particles"
    HARMONIC = "harmonic"
    SPREADING = "spreading"
    POISSON = "poisson"


_PUBLISHED = {
    Spreading.PARTICLES: "ParticleCompetition",
    Spreading.HARMONIC: "HarmonicPropagation",
    Spreading.SPREADING: "LabelSpreading",
    Spreading.POISSON: "PoissonLearning",
}


def label(
    file: options.File,
    target: options.Target = None,
    output: options.Output = None,
    ask: Annotated[int, Option(min=0, metavar="N", help="Rank the N rows most worth labelling next.")] = 0,
    min_confidence: Annotated[
        float, Option(min=0, max=1, metavar="P", help="Leave predicted empty where the confidence is lower.")
    ] = 0,
    edges: options.Edges = None,
    method: Annotated[Spreading, Option(case_sensitive=False, help="Ours, or a published one.")] = Spreading.AUTO,
    metric: options.Metric = None,
    scale: options.Scaling = None,
    neighbors: options.Neighbors = None,
    explain: options.Explain = False,
    id_column: options.Id = None,
    ignore: options.Ignore = None,
    categorical: options.Categorical = None,
    vectors: options.Vectors = None,
    recall: options.Recall = 1,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    *,
    telling: options.Told,
    hints: options.Reading,
) -> None:
    """Label the rows whose target is empty: the table comes back with predicted, confidence and overlap.

    Example: nearkin label tickets.csv --target topic --ask 20 -o labelled.csv
    """
    from nearkin.cli.inputs import read, row_names
    from nearkin.cli.outputs import check_output, emit, with_columns
    from nearkin.cli.progress import stage
    from nearkin.cli.reading import read_labelling_job

    if (metric or scale or neighbors) and (edges or method == Spreading.AUTO):
        raise ValueError("--metric, --scale and -k are for a published --method on a table; leave them out")
    check_output(output, file, vectors, edges)
    telling.check(output, file, vectors, edges)
    sheet = read(file, hints, target)
    job, id_column = read_labelling_job(sheet, target, id_column, ignore, categorical, vectors, edges, bool(ask))
    model = getattr(nearkin, _PUBLISHED.get(method, "AutoLabeler"))(
        network=bool(edges), unlabeled=None, recall=recall, n_jobs=jobs
    )
    if method == Spreading.AUTO:
        model.set_params(categorical=job.categorical or None)
    elif not edges:
        distance = distance_settings(metric, scale, job.default_metric)
        job = job.for_metric(distance["metric"])
        model.set_params(n_neighbors=neighbors, **distance)
    if hasattr(model, "random_state"):
        model.set_params(random_state=seed)

    from nearkin.cli.examples import SHOWN, example_columns, labelled_examples
    from nearkin.cli.labelling import Outcome

    stage("Labelling")
    outcome = Outcome(model, job, seed)
    added = outcome.columns(min_confidence)
    summary, lines = job.overview(job.kinds, skips=False)
    names, asked = row_names(sheet, id_column), None
    if job.labels.count():
        stage("Testing on hidden labels")
        facts, words = outcome.describe(added["predicted"])
        summary, lines = summary | facts, [*lines, *words]
    if ask:
        added["ask"], asked = outcome.ranks(ask)
        summary["ask"] = names.gather(asked).to_list()
        lines.append(f"Most worth labelling next: {listed(summary['ask'], 20) or 'none'}.")

    def examples(rows: Any) -> Any:
        if not job.labels.count():
            return None
        return labelled_examples(model.nearest_labelled(k=SHOWN + 1), job.labels.to_numpy(), rows)

    explained = example_columns(examples(range(len(names))), names.to_list()) if explain and job.labels.count() else {}
    emit(with_columns(sheet, added | explained), output, sheet)

    def draw(ax: Any) -> Any:
        if job.labels.count():
            return nearkin.plots.overlap(model, job.X, ax=ax)
        return nearkin.plots.rows(
            job.X, marked=asked, mark="to label", network=bool(edges), title="Rows to label", ax=ax
        )

    def listings() -> list[Any]:
        from nearkin.cli.looks import look_at, lowest

        table, chosen = with_columns(sheet, added), {} if asked is None else {"Most worth labelling next": asked}
        if job.labels.count():
            chosen["The least certain answers"] = lowest(added["confidence"].fill_null(0), job.labels.is_null())
        first = [job.labels.name, *table.columns[-len(added) :]]
        return [look_at(title, table, first, names, rows, examples(rows)) for title, rows in chosen.items()]

    summary |= {"method": method.value, "output": output and str(output)}
    telling.tell(f"label: {file.name}", summary, lines, lambda: [draw], listings)
