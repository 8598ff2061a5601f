"""Ward, single linkage, SEPCOP and AutoClusterer against the fastest peers."""

from functools import partial

import fast_hdbscan
import fastcluster
import quitefastmst
from common import best_time, gaussian, header, row
from memory import peak
from sklearn.datasets import make_blobs

from nearkin import SEPCOP, AutoClusterer, linkage


def points(count, width):
    return {
        "one Gaussian": gaussian(count, width).astype(float),
        "10 blobs": make_blobs(count, width, centers=10, random_state=0)[0],
    }


def against(peer_seconds, job):
    seconds = best_time(job)
    return f"**{peer_seconds / seconds:.1f}** ({1000 * seconds:,.0f} ms)"


def run(options):
    header("peer / ours", "Ward: fastcluster", "SEPCOP: that tree", "single: genieclust", "auto: fast_hdbscan")
    for count, width in ((50_000, 2), (20_000, 16)):
        for name, X in points(count, width).items():
            ward = best_time(partial(fastcluster.linkage_vector, X, "ward"), hopeless=1)
            many = points(100_000, 2)[name] if width == 2 else X
            row(
                f"{count:,} x {width}, {name}",
                against(ward, partial(linkage, X)),
                against(ward, partial(SEPCOP().fit, X)),
                against(best_time(partial(quitefastmst.mst_euclid, X)), partial(linkage, X, "single")),
                against(best_time(partial(fast_hdbscan.HDBSCAN().fit, many)), partial(AutoClusterer().fit, many)),
            )
    small, large = (partial(SEPCOP().fit, points(count, 2)["10 blobs"]) for count in (100_000, 1_000_000))
    seconds = best_time(large, hopeless=1)
    growth, megabytes = seconds / best_time(small), peak(large)[0] / 1e6
    print(f"\nSEPCOP on a million 2-D rows: {seconds:.1f} s, {growth:.0f} times 100,000 rows, {megabytes:.0f} MB")
