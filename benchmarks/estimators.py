"""k-NN and KAOG: small calls, the choice of k, and what a KAOG fit adds to its neighbour query."""

import warnings
from functools import partial

import numpy as np
from common import best_time, header, numbers, row
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier

from nearkin import KAOGClassifier, KNNClassifier, NeighborIndex

TABLES = ["vehicle", "satimage", "letter", "magic"]


def small_calls(options):
    header("call", "scikit-learn's k-NN", "KNNClassifier", "KAOGClassifier")
    models = [KNeighborsClassifier(), KNNClassifier(), KAOGClassifier()]
    X, y = load_iris(return_X_y=True)
    row("fit, iris", *(f"{best_time(partial(m.fit, X, y)) * 1e6:.0f} µs" for m in models))
    for name, (X, y) in {"iris": load_iris(return_X_y=True), "letter": numbers(options.tables, "letter")}.items():
        times = [best_time(partial(model.fit(X[1:], y[1:]).predict, X[:1])) for model in models]
        row(f"predict one row, {name}", *(f"{time * 1e6:.0f} µs" for time in times))


def whole_fits(name, X, y):
    grid = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": range(1, 31)}, cv=5, n_jobs=2)
    automatic = best_time(lambda: KNNClassifier("auto", n_jobs=2).fit(X, y))
    searched = best_time(lambda: grid.fit(X, y), hopeless=5)
    kaog = KAOGClassifier(n_jobs=2)
    fit = best_time(lambda: kaog.fit(X, y))
    query = best_time(lambda: NeighborIndex(X, n_jobs=2).query(k=kaog.k_))
    row(
        name,
        f"{automatic * 1000:.0f} ms",
        f"**{searched / automatic:.0f}**",
        f"{fit * 1000:.1f} ms",
        f"{fit / query:.2f}",
    )


def run(options):
    warnings.simplefilter("ignore")
    small_calls(options)
    header("2 threads", 'fit with k = "auto"', "grid search / ours", "KAOG fit", "KAOG fit / its query")
    for name in TABLES:
        X, labels = numbers(options.tables, name)
        whole_fits(name, X, np.unique(labels, return_inverse=True)[1])
