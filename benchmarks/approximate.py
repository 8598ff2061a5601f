"""The 15-neighbour graph at recall 0.95, against pynndescent and faiss's HNSW at the least effort that reaches it."""

import time

import numpy as np
from common import fashion, header, row

from nearkin import NeighborIndex

K, RECALL = 15, 0.95


def clustered(centres, rank, count=500_000, width=128):
    """Gaussian clusters of unequal sizes, each spread over ``rank`` directions of its own, with some noise."""
    random = np.random.default_rng(0)
    sizes = random.multinomial(count, random.dirichlet(np.full(centres, 3.0)))
    parts = []
    for size in sizes:
        axes = np.linalg.qr(random.normal(size=(width, rank)))[0].T * (width / rank) ** 0.5
        parts.append(
            random.normal(0, 1.5, width)
            + random.normal(size=(size, rank)) @ axes
            + random.normal(0, 0.1, (size, width))
        )
    return random.permutation(np.vstack(parts).astype(np.float32))


def descent(X, threads):
    from pynndescent import NNDescent

    NNDescent(X[:5000], n_neighbors=K + 1, n_jobs=threads)  # compiles
    for size, rounds in ((16, 1), (16, 2), (16, 4), (16, None), (24, None), (36, None), (54, None)):
        start = time.perf_counter()
        rows = NNDescent(X, n_neighbors=size, n_iters=rounds, n_jobs=threads, random_state=0).neighbor_graph[0]
        yield time.perf_counter() - start, rows[:, : K + 1]


def hnsw(X, threads):
    import faiss

    faiss.omp_set_num_threads(threads)
    start, index = time.perf_counter(), faiss.IndexHNSWFlat(X.shape[1], 16)
    index.add(X)
    built = time.perf_counter() - start
    for index.hnsw.efSearch in (16, 24, 32, 48, 64, 96, 128, 192, 256):
        start = time.perf_counter()
        rows = index.search(X, K + 1)[1]
        yield built + time.perf_counter() - start, rows


def sets(options):
    if options.fashion:
        yield "Fashion-MNIST, 70,000 x 784", np.vstack([fashion(options.fashion, part) for part in ("train", "t10k")])
    for centres, rank in ((1000, 128), (50, 16)):
        yield f"500,000 x 128, {centres:,} clusters of rank {rank}", clustered(centres, rank)


def run(options, threads=2):
    header("time (recall)", "best peer / ours", "ours", "pynndescent", "faiss HNSW")
    for name, X in sets(options):
        NeighborIndex(X[:30_000], recall=RECALL).query(k=K)  # compiles
        truth = NeighborIndex(X).query(X[::20], K + 1)[1][:, 1:]

        def recall(found, truth=truth):
            return (truth[:, :, None] == found[::20, None, :]).any(axis=2).mean()

        start = time.perf_counter()
        found = (index := NeighborIndex(X, n_jobs=threads, recall=RECALL)).query(k=K)[1]
        ours, peers, best = time.perf_counter() - start, [], np.inf
        for peer in (descent, hnsw):
            for seconds, lists in peer(X, threads):
                reached = recall(lists)
                if reached >= RECALL or seconds > best:  # more effort could not win
                    break
            best = min(best, seconds if reached >= RECALL else np.inf)
            peers.append(f"{seconds:.1f} s ({reached:.3f})")
        row(
            name,
            f"**{best / ours:.1f}**",
            f"{ours:.2f} s ({recall(found):.3f}; said {index.measured_recall:.3f})",
            *peers,
        )
