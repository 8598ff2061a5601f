"""nearkin cluster"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import nearkin
from nearkin.cli import options
from nearkin.cli.reporting import counted, report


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
    file: Annotated[Path | None, Argument(metavar="FILE", help="A CSV or TSV file; optional with --edges.")] = None,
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
    as_json: options.Json = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    delimiter: options.Delimiter = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    skip: options.Skip = None,
) -> None:
    """Find groups, their number unknown: the table comes back with the column cluster, -1 for noise.

    Example: nearkin cluster customers.csv --id customer -o grouped.csv
    """
    from nearkin.cli.inputs import check_output, columns_left_out, row_names, with_columns
    from nearkin.cli.jobs import read_job, read_network_job, target_labels
    from nearkin.files.networks import nodes_of
    from nearkin.files.tables import read_sheet, write_table

    method = method or (Grouper.PARTICLES if edges or groups else Grouper.SEPCOP if linkage else Grouper.AUTO)
    misplaced: dict[Grouper, dict[str, Any]] = {
        Grouper.AUTO: {"--edges": edges, "--groups": groups, "--linkage": linkage, "--scale": scale},
        Grouper.SEPCOP: {"--edges": edges, "--groups": groups},
        Grouper.PARTICLES: {"--min-size": min_size, "--linkage": linkage, "--scale": edges and scale},
    }
    if given := [name for name, value in misplaced[method].items() if value]:
        raise ValueError(f"{given[0]} does not go with --method {method}; leave it out")
    check_output(output, vectors, edges)
    if file:
        sheet = read_sheet(file, delimiter=delimiter, decimal=decimal, encoding=encoding, skip=skip)
    elif edges:
        sheet = nodes_of(read_sheet(edges))
    else:
        raise ValueError("give a FILE, or --edges. See --help.")
    if edges:
        job, id_column = read_network_job(sheet, target_labels(sheet, target), id_column, vectors, edges)
    else:
        left_out = columns_left_out(sheet, ignore, id_column)
        job = read_job(sheet, target, "classification", left_out, categorical, vectors, needs_labels=False)

    from nearkin.cli.groups import coordinates, describe_groups

    model: Any = nearkin.AutoClusterer(min_size, categorical=job.categorical or None, n_jobs=jobs)
    if method == Grouper.SEPCOP:
        model = nearkin.SEPCOP((linkage or Linkage.WARD).value, min_cluster_size=min_size or 1, n_jobs=jobs)
    elif method == Grouper.PARTICLES:
        model = nearkin.ParticleCommunities(groups, network=bool(edges), random_state=seed, n_jobs=jobs)
    points = job.X
    if method != Grouper.AUTO and not edges:
        job = job.for_metric("euclidean")
        points = coordinates(job.X, scale and scale.value, bool(vectors))
    labels = model.fit_predict(points)
    added = {"cluster": labels} | ({"overlap": model.overlap_.round(4)} if method == Grouper.PARTICLES else {})
    write_table(with_columns(sheet, added), output)

    summary, lines = job.overview(job.kinds, skips=False)
    facts, words = describe_groups(
        job, model._learned.points if method == Grouper.AUTO else points, labels, row_names(sheet, id_column)
    )
    noise = int((labels < 0).sum())
    lines.append(
        f"Found {counted(model.n_clusters_, 'group')} with {type(model).__name__}"
        + (f"; {counted(noise, 'row')} in none." if noise else ".")
    )
    report(
        summary | {"method": method.value, "noise": noise, **facts, "output": output and str(output)},
        lines + words,
        as_json,
    )
