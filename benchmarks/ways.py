"""The same job through each way in. A command's time is a whole process, with its files and its held-out test."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from awkward import awkward
from common import best_time, header, row
from scipy import sparse
from startup import process

import nearkin as nk

JOBS = {
    "KNNClassifier": lambda X, y, few: (
        nk.KNNClassifier(scale=None if sparse.issparse(X) else "none").fit(X, y).predict(X)
    ),
    "AutoClassifier": lambda X, y, few: nk.AutoClassifier().fit(X, y).predict(X),
    "AutoLabeler": lambda X, y, few: nk.AutoLabeler().fit(X, few),
    "audit_labels": lambda X, y, few: nk.audit_labels(X, y),
    "find_duplicates": lambda X, y, few: nk.find_duplicates(X),
    "AutoClusterer": lambda X, y, few: nk.AutoClusterer().fit(X),
    "AdaptiveKNN": lambda X, y, few: nk.prequential(nk.AdaptiveKNN(), X, y),
}
COMMANDS = {
    "KNNClassifier": "fit {0}/all.csv -t kind -k 5",
    "AutoClassifier": "fit {0}/all.csv -t kind",
    "AutoLabeler": "label {0}/few.csv -t kind",
    "audit_labels": "audit {0}/all.csv -t kind",
    "find_duplicates": "duplicates {0}/all.csv -t kind",
    "AutoClusterer": "cluster {0}/all.csv -t kind",
    "AdaptiveKNN": "stream {0}/all.csv -t kind",
}


def through_river(frame, y):
    model = nk.as_river(nk.AdaptiveKNN())
    for cells, label in zip(frame.iter_rows(named=True), y.tolist(), strict=True):
        model.predict_one(cells)
        model.learn_one(cells, label)


def compare_ways(shape, count, folder):
    pandas, X, y = awkward(shape, count)
    polars, few = pl.from_pandas(pandas), np.where(np.arange(count) % 10, -1, y)
    polars.with_columns(kind=y).write_csv(folder / "all.csv")
    polars.with_columns(kind=pl.Series(few).replace(-1, None)).write_csv(folder / "few.csv")
    ways = {"NumPy": pandas.to_numpy(), "pandas": pandas, "Polars": polars, "sparse": sparse.csr_array(X)}
    header(f"ms, {shape}, {count:,} rows", *ways, "command", "river")
    for name, job in JOBS.items():
        calls = [lambda rows=rows, job=job: job(rows, y, few) for rows in ways.values()]
        calls.append(process("-m", "nearkin", *COMMANDS[name].format(folder).split()))
        calls += [lambda: through_river(polars, y)] * (name == "AdaptiveKNN")
        row(name, *(f"{1000 * best_time(call, 0.1, 0.5 if count > 1000 else np.inf, 0):,.0f}" for call in calls))


def run(options):
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        for count in options.sizes:
            for shape in ("skewed", "categories"):
                if options.only in shape:
                    compare_ways(shape, count, Path(folder))
