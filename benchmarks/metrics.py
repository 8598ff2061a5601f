"""Manhattan against scikit-learn, and HEOM and Gower against our own Manhattan. Self-joins, k = 10, build included."""

import numpy as np
from common import best_time, fastest, gaussian, header, numbers, row
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from nearkin import NeighborIndex


def ours(X, metric, threads, categorical=None):
    return best_time(lambda: NeighborIndex(X, metric, threads, categorical=categorical).query(k=10))


def scikit(X, threads):
    def job(algorithm):
        model = NearestNeighbors(n_neighbors=10, algorithm=algorithm, metric="manhattan", n_jobs=threads)
        return lambda: model.fit(X).kneighbors()

    algorithms = ["kd_tree"] * (X.shape[1] < 64) + ["brute"] * (len(X) < 50_000)
    with threadpool_limits(threads):
        return fastest({name: job(name) for name in algorithms})[1]


def mixed(X):
    """The same table with every third column cut into five categories, and 2 % gaps in every fourth."""
    X, categorical = X.copy(), list(range(0, X.shape[1], 3))
    for column in categorical:
        X[:, column] = np.digitize(X[:, column], np.quantile(X[:, column], [0.2, 0.4, 0.6, 0.8]))
    X[:, ::4][np.random.default_rng(0).random(X[:, ::4].shape) < 0.02] = np.nan
    return X, categorical


def run(options):
    sets = {f"Gaussian {n:,} x {d}": gaussian(n, d) for n, d in [(100_000, 3), (10_000, 16), (8_000, 64)]}
    sets |= {name: numbers(options.tables, name)[0] for name in ("letter", "magic", "satimage")}
    titles = ["HEOM", "Gower", "HEOM, mixed", "Gower, mixed"]
    header("2 threads", "Manhattan", "scikit-learn / ours", *(f"{title} / Manhattan" for title in titles))
    for name, X in sets.items():
        if options.only in name:
            base, (table, categorical) = ours(X, "manhattan", 2), mixed(X)
            times = [ours(X, metric, 2) for metric in ("heom", "gower")]
            times += [ours(table, metric, 2, categorical) for metric in ("heom", "gower")]
            row(name, f"{base * 1000:.0f} ms", f"**{scikit(X, 2) / base:.1f}**", *(f"{t / base:.1f}" for t in times))
