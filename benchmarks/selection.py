"""The selectors' time and memory."""

import numpy as np
from common import best_time, gaussian, header, row
from imblearn.under_sampling import CondensedNearestNeighbour, EditedNearestNeighbours
from memory import peak

from nearkin import CNN, DROP3, ENN, FCNN, Exemplars, NeighborIndex


def noisy(count):
    """Two overlapping Gaussians in 10 columns, with 5 % of the labels drawn at random."""
    random = np.random.default_rng(0)
    y = random.integers(0, 2, count)
    return gaussian(count, 10) + y[:, None], np.where(random.random(count) < 0.05, random.integers(0, 2, count), y)


def run(options):
    X, y = noisy(10_000)
    header("10,000 x 10", "ours", "imbalanced-learn", "theirs / ours")
    editor = EditedNearestNeighbours(sampling_strategy="all", kind_sel="mode", n_jobs=2)
    for ours, peer in ((ENN(), editor), (CNN(), CondensedNearestNeighbour(random_state=0))):
        times = [best_time(lambda model=model: model.fit_resample(X, y), hopeless=20) for model in (ours, peer)]
        row(type(ours).__name__, f"{times[0] * 1000:.0f} ms", f"{times[1]:.2f} s", f"**{times[1] / times[0]:.0f}**")
    X, y = noisy(200_000)
    query = best_time(lambda: NeighborIndex(X).query(k=10), hopeless=0)
    header("200,000 x 10", "time", "time / 10-neighbour self-query", "peak bytes a row at 25,000 and 50,000 rows")
    for model in (CNN(), FCNN(), DROP3(), Exemplars()):
        peaks = [peak(lambda n=n, model=model: model.fit(X[:n], y[:n]))[0] // n for n in (25_000, 50_000)]
        time = best_time(lambda model=model: model.fit(X, y), hopeless=0)
        row(type(model).__name__, f"{time:.1f} s", f"**{time / query:.1f}**", "{:,} and {:,}".format(*peaks))
