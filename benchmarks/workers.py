"""Two Dask workers of one thread against two local threads. The rows are on the workers before the clock starts."""

import numpy as np
from common import best_time, fashion, header, row

from nearkin import NeighborIndex


def run(options):
    if not options.fashion:
        return
    import dask.array as da
    from distributed import Client, LocalCluster, wait

    from nearkin.dask import neighbors

    X, Q = fashion(options.fashion, "train"), fashion(options.fashion, "t10k")
    header("Fashion-MNIST, k = 10", "two threads", "two workers", "workers / threads")
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **settings) as cluster, Client(cluster) as client:

        def placed(rows, size):
            parts = client.scatter([rows[at : at + size] for at in range(0, len(rows), size)])
            lazy = da.concatenate(
                [da.from_delayed(part, (size, rows.shape[1]), rows.dtype) for part in parts]
            ).persist()
            wait(lazy)
            return lazy

        for name, queries in (("60,000 rows against each other", None), ("10,000 against 60,000", Q)):
            for size in (30_000, 5000):
                spread = placed(X, size), None if queries is None else placed(queries, 5000)

                def local(queries=queries):
                    return NeighborIndex(X, n_jobs=2).query(queries, 10)

                def remote(spread=spread):
                    return client.gather(client.compute(list(neighbors(*spread, k=10))))

                assert all(map(np.array_equal, local(), remote()))
                here, there = best_time(local, 5), best_time(remote, 5)
                row(f"{name}, chunks of {size:,}", f"{here:.2f} s", f"{there:.2f} s", f"**{there / here:.2f}**")
