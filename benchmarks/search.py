"""Exact search against the fastest peer of each cell, build included."""

import faiss
import numpy as np
from common import best_time, fashion, fastest, gaussian, geometric_mean, header, numbers, row
from pykdtree.kdtree import KDTree
from scipy.spatial import cKDTree
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from nearkin import NeighborIndex

SHAPES = [(500_000, 2), (500_000, 3), (100_000, 5), (32_000, 8), (20_480, 16), (20_480, 64), (10_240, 384)]
TABLES = ["letter", "magic", "shuttle", "satimage"]
VARIED = ["Gaussian 500,000 x 3", "Gaussian 20,480 x 64", "letter", "shuttle"]
FASHION = "Fashion-MNIST"


def data_sets(options):
    """Each set's name, all its rows for a self-join, and its rows and separate queries."""
    for count, width in SHAPES:
        X = gaussian(count, width)
        yield f"Gaussian {count:,} x {width}", X, (X, gaussian(count // 2, width, seed=1))
    for name in TABLES:
        X = numbers(options.tables, name)[0]
        shuffled = np.random.default_rng(0).permutation(X)
        yield name, X, (shuffled[len(X) // 5 :], shuffled[: len(X) // 5])
    if options.fashion:
        yield FASHION, None, (fashion(options.fashion, "train"), fashion(options.fashion, "t10k"))


def peers(X, Q, k, metric, threads):
    """Every peer that has a chance. For cosine they search unit vectors, their fastest way."""
    k += Q is None  # they find the row itself too

    def on_rows(search):
        def job():
            rows, queries = X, Q
            if metric == "cosine":
                rows = X / np.sqrt(np.einsum("ij,ij->i", X, X))[:, None]
                queries = None if Q is None else Q / np.sqrt(np.einsum("ij,ij->i", Q, Q))[:, None]
            return search(rows, rows if queries is None else queries)

        return job

    def flat(rows, queries):
        index = (faiss.IndexFlatIP if metric == "cosine" else faiss.IndexFlatL2)(rows.shape[1])
        index.add(rows)
        return index.search(queries, k)

    def scikit(algorithm):
        model = NearestNeighbors(n_neighbors=k, algorithm=algorithm, n_jobs=threads)
        return lambda rows, queries: model.fit(rows).kneighbors(queries)

    def scipy(rows, queries):
        return cKDTree(rows, balanced_tree=False).query(queries, k, workers=threads)

    trees = {"pykdtree": lambda rows, queries: KDTree(rows).query(queries, k), "cKDTree": scipy}
    trees["scikit-learn tree"] = scikit("kd_tree")
    scans = {"faiss": flat, "scikit-learn brute": scikit("brute")}
    count, width = X.shape
    chosen = trees if count >= 100_000 else scans if width >= 64 else {**scans, **trees}
    return {name: on_rows(search) for name, search in chosen.items()}


def compare(X, Q, k, metric, threads):
    NeighborIndex(X, metric, threads).query(X[:64], k)  # compiles, if need be
    ours = best_time(lambda: NeighborIndex(X, metric, threads).query(Q, k))
    with threadpool_limits(threads):
        name, theirs = fastest(peers(X, Q, k, metric, threads))
    return theirs / ours, f"**{theirs / ours:.1f}** ({ours * 1000:.0f} ms; {name})"


def run(options):
    ratios = []

    def measure(title, whole, split, k, metric):
        cells = []
        for X, Q in ((whole, None), split):
            for threads in (1, 2):
                ratio, text = (None, "") if X is None else compare(X, Q, k, metric, threads)
                ratios.extend([ratio] if ratio else [])
                cells.append(text)
        row(title, *cells)

    modes = ["self-join, 1 thread", "self-join, 2", "queries, 1 thread", "queries, 2"]
    chosen = [entry for entry in data_sets(options) if options.only in entry[0]]
    for metric in ("euclidean", "cosine"):
        header(f"{metric}, k = 10, float32", *modes)
        for name, whole, split in chosen:
            measure(name, whole, split, 10, metric)
    header("euclidean", *modes)
    for name, whole, split in chosen:
        if name in VARIED:
            measure(f"{name}, k = 1", whole, split, 1, "euclidean")
            measure(f"{name}, k = 100", whole, split, 100, "euclidean")
            doubles = [part.astype(np.float64) for part in split]
            measure(f"{name}, float64", whole.astype(np.float64), doubles, 10, "euclidean")
    print(f"\n{len(ratios)} cells: least {min(ratios):.1f}, geometric mean {geometric_mean(ratios):.1f}")
