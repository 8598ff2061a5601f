"""AutoClassifier against scikit-learn on the same five folds. Each has one thread; folds run side by side."""

import time
import warnings

import numpy as np
from common import encoded, folds, geometric_mean, header, row, sampled, table, table_names
from joblib import Parallel, delayed
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from nearkin import AutoClassifier


def contenders(width):
    def searched(model, **grid):
        return make_pipeline(StandardScaler(), GridSearchCV(model, grid, cv=3))

    return {
        "ours": AutoClassifier(n_jobs=1),
        "forest": RandomForestClassifier(random_state=0),
        "boosting": HistGradientBoostingClassifier(random_state=0, early_stopping=False),
        "SVC": searched(SVC(), C=[1, 10, 100], gamma=np.array([0.1, 0.5, 2]) / width),
        "k-NN": searched(
            KNeighborsClassifier(), n_neighbors=[1, 3, 5, 9, 15, 25], weights=["uniform", "distance"], p=[1, 2]
        ),
    }


def one_fold(frame, y, train, test, names, noisy):
    """For each contender: accuracy, seconds, and for ours and the forest, Brier score and accuracy under noise."""
    warnings.simplefilter("ignore")
    flat, results, n_classes, random = encoded(frame), {}, y.max() + 1, np.random.default_rng(0)
    wrong = np.where(random.random(len(y)) < 0.1, (y + random.integers(1, n_classes, len(y))) % n_classes, y)
    for name in names:
        model, X = contenders(flat.shape[1])[name], frame if name == "ours" else flat
        with threadpool_limits(1):
            if name == "ours":  # so that compiling isn't timed
                model.fit(X[train], y[train]).predict(X[test])
            start = time.perf_counter()
            right = model.fit(X[train], y[train]).predict(X[test]) == y[test]
            results[name] = [100 * right.mean(), time.perf_counter() - start, np.nan, np.nan]
            if noisy and name in ("ours", "forest"):
                misses = np.eye(n_classes)[y[test]]
                misses[:, model.classes_] -= model.predict_proba(X[test])
                results[name][2:] = (
                    np.square(misses).sum(axis=1).mean(),
                    100 * model.fit(X[train], wrong[train]).score(X[test], y[test]),
                )
    return [results[name] for name in names]


def compare(options, tables, most, names, noisy):
    header(f"accuracy %, {f'at most {most:,}' if most else 'all'} rows", *names, "ours, ms", "forest, ms")
    results = []
    for name in tables:
        frame, labels = sampled(*table(options.tables, name), most)
        y = np.unique(labels, return_inverse=True)[1]
        by_fold = Parallel(2)(delayed(one_fold)(frame, y, *fold, names, noisy) for fold in folds(y))
        results.append(np.mean(by_fold, axis=0))
        row(
            name,
            *(f"{score:.1f}" for score in results[-1][:, 0]),
            *(f"{time * 1000:.0f}" for time in results[-1][:2, 1]),
        )
    results = np.array(results)
    parts = {"mean": results} | (
        {"1st, 3rd, ... table": results[::2], "2nd, 4th, ... table": results[1::2]} if noisy else {}
    )
    for title, part in parts.items():
        row(f"**{title}**", *(f"**{score:.2f}**" for score in part[:, :, 0].mean(axis=0)), "", "")
    row(
        "time / ours, geometric mean",
        *(f"{geometric_mean(times / results[:, 0, 1]):.1f}" for times in results[:, :, 1].T),
        "",
        "",
    )
    for title, column in {"Brier score": 2, "accuracy with 10 % wrong labels": 3}.items() if noisy else ():
        row(title, *(f"{value:.3f}" for value in results[:, :2, column].mean(axis=0)), *[""] * len(names))


def run(options):
    warnings.simplefilter("ignore")
    tables, names = table_names(options), list(contenders(1))
    compare(options, tables, options.rows, names, True)
    if large := [name for name in tables if len(table(options.tables, name)[1]) > options.rows]:
        compare(options, large, None, names[:3], False)
