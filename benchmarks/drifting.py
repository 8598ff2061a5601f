"""The streams, and river's learners on them."""

from functools import cache

import numpy as np
import polars as pl
from common import table
from joblib import Memory
from river import compose, ensemble, forest, neighbors, preprocessing, tree

from nearkin import datasets

GENERATED = ["sea", "hyperplane", "circles", "sine", "gauss", "mixed", "rotating_gaussians"]
SIX = ["electricity", "noaa-weather", "outdoor", "keystroke", "covertype-first-15120", "spam"]
OTHERS = ["poker-hand-train", "kddcup99-10pct", "powersupply", "usenet1", "usenet2"]
PEERS = ["ARF", "SRP", "HAT", "k-NN"]


@cache
def stream(folder, name):
    """Of KDD, every 20th row, to spare river half an hour."""
    if name in GENERATED:
        X, y = getattr(datasets, f"make_{name}")(20_000, random_state=0)
        return pl.DataFrame(X), y
    frame, y = table(folder, name)
    return (frame[::20], y[::20]) if name.startswith("kdd") else (frame, y)


def peer(name, frame):
    words = [column.name for column in frame if column.dtype == pl.String]
    if name == "k-NN":
        scaled = compose.Discard(*words) | preprocessing.StandardScaler() if words else preprocessing.StandardScaler()
        return scaled | neighbors.KNNClassifier(engine=neighbors.LazySearch(window_size=1000))
    if name == "SRP":
        base = tree.HoeffdingTreeClassifier(grace_period=50, delta=0.01, nominal_attributes=words or None)
        return ensemble.SRPClassifier(base, seed=0)
    learner = forest.ARFClassifier if name == "ARF" else tree.HoeffdingAdaptiveTreeClassifier
    return learner(nominal_attributes=words or None, seed=0)


def row_by_row(model, rows, labels):
    """The accuracy in percent, over all rows but the first."""
    right = []
    for x, label in zip(rows, labels, strict=True):
        right.append(model.predict_one(x) == label)
        model.learn_one(x, label)
    return 100 * np.mean(right[1:])


def _peer_accuracy(name, folder, stream_name):
    frame, y = stream(folder, stream_name)
    return row_by_row(peer(name, frame), frame.iter_rows(named=True), y.tolist())


def peer_accuracy(name, folder, stream_name, cache_folder):
    """River's runs are seeded and take some minutes, so their accuracy may be kept between runs."""
    return Memory(cache_folder, verbose=0).cache(_peer_accuracy)(name, str(folder), stream_name)
