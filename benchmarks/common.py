"""Data, timing and tables shared by the benchmarks."""

import gzip
import time
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.model_selection import KFold, StratifiedKFold

from nearkin import read_table
from nearkin.datasets import add_label_noise, hide_labels
from nearkin.files.networks import read_adjacency
from nearkin.files.tables import read_sheet


@cache
def table(folder, name):
    """Features and labels of `name`.csv or .csv.gz, whose target is the column `class`."""
    frame = read_table(next(Path(folder).glob(f"{name}.csv*")), target="class")
    return frame.drop("class"), frame["class"].to_numpy()


def table_names(options):
    return [
        name
        for path in sorted(Path(options.tables).glob("*.csv*"))
        if options.only in (name := path.name.split(".")[0])
    ]


def sampled(X, y, most):
    rows = np.random.default_rng(0).permutation(len(y))[:most]
    return X[rows], y[rows]


def encoded(frame):
    """For peers that take only numbers: categories one-hot, gaps by the median."""
    flat = frame.to_dummies([column.name for column in frame if column.dtype == pl.String]).cast(pl.Float64)
    return flat.with_columns(pl.all().fill_null(pl.all().median())).to_numpy()


def folds(y, stratified=True):
    return list((StratifiedKFold if stratified else KFold)(5, shuffle=True, random_state=0).split(y, y))


def numbers(folder, name):
    features, labels = table(folder, name)
    return np.ascontiguousarray(features.cast(pl.Float32).to_numpy()), labels


@cache
def fashion(folder, part):
    with gzip.open(Path(folder) / f"{part}-images-idx3-ubyte.gz") as file:
        return np.frombuffer(file.read(), np.uint8, offset=16).reshape(-1, 784).astype(np.float32)


def fashion_classes(folder, part):
    with gzip.open(Path(folder) / f"{part}-labels-idx1-ubyte.gz") as file:
        return np.frombuffer(file.read(), np.uint8, offset=8).astype(int)


def numbered(labels):
    return np.unique(labels, return_inverse=True)[1]


def small_tables(options):
    for name in table_names(options):
        frame, labels = sampled(*table(options.tables, name), 1600)
        yield name, frame, numbered(labels)


def networks(options):
    for path in sorted(options.networks.glob("*.nodes.csv")) if options.networks else ():
        nodes, edges = read_sheet(path), read_sheet(str(path).replace(".nodes.", ".edges."))
        adjacency = read_adjacency(edges, nodes.labels("id"))
        yield path.name.split(".")[0], adjacency, numbered(nodes.labels("class").to_numpy())


def few_labels(y, per_class, wrong, seed):
    """With -1 for the hidden ones."""
    given = add_label_noise(hide_labels(y, per_class, random_state=seed), wrong, random_state=seed)
    return np.where(np.equal(given, None), -1, given).astype(int)


def only(y, rows):
    return np.where(np.isin(np.arange(len(y)), rows), y, -1)


def completed(label, X, y, draws):
    """The mean accuracy, in percent, on the rows that each draw hides."""
    return 100 * np.mean([(label(X, given) == y)[given < 0].mean() for given in draws])


def gaussian(count, width, seed=0):
    return np.random.default_rng(seed).standard_normal((count, width), np.float32)


def _once(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def best_time(job, budget=0.6, hopeless=np.inf, pause=0.15):
    """The best of as many runs as fit the budget in seconds, at least two, unless the first is hopeless."""
    time.sleep(pause)  # the previous contender's idle threads spin for a while
    times = [_once(job)]
    while times[0] < hopeless and (len(times) < 2 or sum(times) < budget):
        times.append(_once(job))
    return min(times)


def fastest(jobs):
    """The name and time of the fastest job."""
    times = {}
    for name, job in jobs.items():
        times[name] = best_time(job, hopeless=1.5 * min(times.values(), default=np.inf))
    return min(times.items(), key=lambda pair: pair[1])


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*titles):
    print()
    row(*titles)
    row(*["---"] * len(titles))


def geometric_mean(ratios):
    return float(np.exp(np.mean(np.log(ratios))))
