"""nearkin cluster"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import nearkin
from nearkin.cli import options
from nearkin.cli.reporting import counted


class Grouper(StrEnum):
    AUTO = "auto"
    SEPCOP = "sepcop"
    PARTICLES = "particles"


class Linkage(StrEnum):
    WARD = "ward"
    SINGLE = "single"
    AVERAGE = "average"
    COMPLETE = "complete"


def cluster(
    file: Annotated[Path | None, Argument(metavar="FILE", help=f"{options.FORMATS} Optional with --edges.")] = None,
    output: options.Output = None,
    target: Annotated[
        str | None, Option("--target", "-t", metavar="COLUMN", help="Known classes: left out, and compared.")
    ] = None,
    method: Annotated[
        Grouper | None, Option(case_sensitive=False, help="By default auto; for --edges, particles.")
    ] = None,
    edges: options.Edges = None,
    groups: Annotated[int | None, Option(min=1, metavar="N", help="For particles, the number of groups.")] = None,
    min_size: Annotated[int | None, Option(min=1, metavar="N", help="For auto and sepcop, the smallest group.")] = None,
    linkage: Annotated[Linkage | None, Option(case_sensitive=False, help="For sepcop; by default ward.")] = None,
    scale: options.Scaling = None,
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
    """Find groups, their number unknown: the table comes back with the column cluster, -1 for noise.

    Example: nearkin cluster customers.csv --id customer -o grouped.csv
    """
    from nearkin.cli.inputs import columns_left_out, read, row_names
    from nearkin.cli.outputs import check_output, emit, with_columns
    from nearkin.cli.progress import stage
    from nearkin.cli.reading import read_job, read_network_job, target_labels
    from nearkin.files.networks import nodes_of

    method = method or (Grouper.PARTICLES if edges or groups else Grouper.SEPCOP if linkage else Grouper.AUTO)
    misplaced: dict[Grouper, dict[str, Any]] = {
        Grouper.AUTO: {"--edges": edges, "--groups": groups, "--linkage": linkage, "--scale": scale},
        Grouper.SEPCOP: {"--edges": edges, "--groups": groups, "--recall": recall < 1},
        Grouper.PARTICLES: {"--min-size": min_size, "--linkage": linkage, "--scale": edges and scale},
    }
    if given := [name for name, value in misplaced[method].items() if value]:
        raise ValueError(f"{given[0]} does not go with --method {method}; leave it out")
    check_output(output, file, vectors, edges)
    telling.check(output, file, vectors, edges)
    if file:
        sheet = read(file, hints, target)
    elif edges:
        sheet = nodes_of(read(edges, hints))
    else:
        raise ValueError("give a FILE, or --edges. See --help.")
    if edges:
        job, id_column = read_network_job(sheet, target_labels(sheet, target), id_column, vectors, edges)
    else:
        left_out = columns_left_out(sheet, ignore, id_column)
        job = read_job(sheet, target, "classification", left_out, categorical, vectors, needs_labels=False)

    from nearkin.cli.profiles import coordinates, describe_groups, look_at_groups

    model: Any = nearkin.AutoClusterer(min_size, categorical=job.categorical or None, recall=recall, n_jobs=jobs)
    if method == Grouper.SEPCOP:
        model = nearkin.SEPCOP((linkage or Linkage.WARD).value, min_cluster_size=min_size or 1, n_jobs=jobs)
    elif method == Grouper.PARTICLES:
        model = nearkin.ParticleCommunities(groups, network=bool(edges), random_state=seed, recall=recall, n_jobs=jobs)
    points = job.X
    if method != Grouper.AUTO and not edges:
        if job.sparse_names:
            raise ValueError(f"{file}: --method {method} takes no sparse rows; leave it out")
        job = job.for_metric("euclidean")
        points = coordinates(job.X, scale and scale.value, bool(vectors))
    stage("Finding groups")
    labels = model.fit_predict(points)
    added = {"cluster": labels} | ({"overlap": model.overlap_.round(4)} if method == Grouper.PARTICLES else {})
    emit(table := with_columns(sheet, added), output, sheet)

    summary, lines = job.overview(job.kinds, skips=False)
    places, names = model._learned.points if method == Grouper.AUTO else points, row_names(sheet, id_column)
    facts, words = describe_groups(job, places, labels, names)
    noise = int((labels < 0).sum())
    lines.append(
        f"Found {counted(model.n_clusters_, 'group')} with {type(model).__name__}"
        + (f"; {counted(noise, 'row')} in none." if noise else ".")
    )

    def drawings() -> list[Any]:
        if method == Grouper.PARTICLES:
            return [lambda ax: nearkin.plots.overlap(model, job.X, ax=ax)]
        groups = [None if label < 0 else label for label in labels.tolist()]
        tree = [lambda ax: nearkin.plots.dendrogram(model, ax=ax)] * (method == Grouper.SEPCOP)
        return [*tree, lambda ax: nearkin.plots.rows(job.X, groups, title="Groups", blank="noise", ax=ax)]

    summary |= {"method": method.value, "noise": noise, **facts, "output": output and str(output)}
    telling.tell(
        f"cluster: {sheet.path.name}",
        summary,
        lines + words,
        drawings,
        lambda: [look_at_groups(job, places, labels, table, names)],
    )
