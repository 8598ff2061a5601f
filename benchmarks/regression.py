"""AutoRegressor against a random forest on the same five folds. Of a table, the most varied column is the target."""

import numpy as np
import polars as pl
from common import encoded, folds, header, row, sampled, table, table_names
from sklearn.datasets import load_diabetes, make_friedman1, make_friedman2, make_friedman3
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import r2_score

from nearkin import AutoRegressor


def problems(options):
    made = {"diabetes": load_diabetes(return_X_y=True), "Friedman 1": make_friedman1(1000, noise=1, random_state=0)}
    made["Friedman 2"] = make_friedman2(1000, noise=50, random_state=0)
    made["Friedman 3"] = make_friedman3(1000, noise=0.1, random_state=0)
    for name, (X, y) in made.items():
        yield name, pl.from_numpy(X), y
    for name in table_names(options):
        frame, labels = sampled(*table(options.tables, name), 1000)
        numeric = [column for column in frame if column.dtype.is_numeric() and not column.has_nulls()]
        if numeric and (target := max(numeric, key=pl.Series.n_unique)).n_unique() > 10:
            frame = frame.drop(target.name).with_columns(pl.Series("class", labels.tolist()).cast(pl.String))
            yield f"{name}: {target.name}", frame, target.to_numpy().astype(float)


def mean_r2(model, X, y):
    return np.mean(
        [r2_score(y[test], model.fit(X[train], y[train]).predict(X[test])) for train, test in folds(y, False)]
    )


def run(options):
    header("R2", "ours", "forest")
    scores = []
    for name, frame, y in problems(options):
        forest = RandomForestRegressor(random_state=0, n_jobs=2)
        scores.append([mean_r2(AutoRegressor(), frame, y), mean_r2(forest, encoded(frame), y)])
        row(name, *(f"{score:.3f}" for score in scores[-1]))
    row("**mean**", *(f"**{score:.3f}**" for score in np.mean(scores, axis=0)))
