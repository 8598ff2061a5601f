"""nearkin label"""

from enum import StrEnum
from typing import Annotated

from typer import Option

import nearkin
from nearkin.cli import options
from nearkin.cli.methods import distance_settings
from nearkin.cli.reporting import listed, report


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
    target: options.Target,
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
    as_json: options.Json = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    delimiter: options.Delimiter = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    skip: options.Skip = None,
) -> None:
    """Label the rows whose target is empty: the table comes back with predicted, confidence and overlap.

    Example: nearkin label tickets.csv --target topic --ask 20 -o labelled.csv
    """
    from nearkin.cli.inputs import check_output, row_names, with_columns
    from nearkin.cli.jobs import read_labelling_job
    from nearkin.files.tables import read_sheet, write_table

    if (metric or scale or neighbors) and (edges or method == Spreading.AUTO):
        raise ValueError("--metric, --scale and -k are for a published --method on a table; leave them out")
    distance = distance_settings(metric, scale, bool(vectors))
    check_output(output, vectors, edges)
    sheet = read_sheet(file, delimiter=delimiter, decimal=decimal, encoding=encoding, skip=skip)
    job, id_column = read_labelling_job(sheet, target, id_column, ignore, categorical, vectors, edges, bool(ask))
    model = getattr(nearkin, _PUBLISHED.get(method, "AutoLabeler"))(network=bool(edges), unlabeled=None, n_jobs=jobs)
    if method == Spreading.AUTO:
        model.set_params(categorical=job.categorical or None)
    elif not edges:
        job = job.for_metric(distance["metric"])
        model.set_params(n_neighbors=neighbors, **distance)
    if hasattr(model, "random_state"):
        model.set_params(random_state=seed)

    from nearkin.cli.labelling import Outcome

    outcome = Outcome(model, job, seed)
    added = outcome.columns(min_confidence)
    summary, lines = job.overview(job.kinds, skips=False)
    if job.labels.count():
        facts, words = outcome.describe(added["predicted"])
        summary, lines = summary | facts, [*lines, *words]
    if ask:
        added["ask"], asked = outcome.ranks(ask)
        summary["ask"] = row_names(sheet, id_column).gather(asked).to_list()
        lines.append(f"Most worth labelling next: {listed(summary['ask'], 20) or 'none'}.")
    if explain and job.labels.count():
        from nearkin.cli.examples import SHOWN, labelled_examples

        rows, distances = model.nearest_labelled(k=SHOWN + 1)
        added |= labelled_examples(rows, distances, job.labels.to_numpy(), row_names(sheet, id_column).to_list())
    write_table(with_columns(sheet, added), output)
    report(summary | {"method": method.value, "output": output and str(output)}, lines, as_json)
