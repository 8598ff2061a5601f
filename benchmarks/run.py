"""Run the benchmarks and print their tables as Markdown. docs/benchmarks.md has the method."""

import argparse
import importlib
import os
import platform
import sys
from importlib.metadata import version
from pathlib import Path

SUITES = [
    "search",
    "approximate",
    "workers",
    "metrics",
    "estimators",
    "memory",
    "startup",
    "accuracy",
    "regression",
    "texts",
    "selection",
    "reduction",
    "spreading",
    "labelling",
    "auditing",
    "streams",
    "streaming",
    "hierarchies",
    "sepcop",
    "clustering",
    "noise",
    "tables",
    "sweep",
    "ways",
]


def give_peers_their_best_kernels():
    """The OpenBLAS inside faiss falls back to SSE on processors newer than itself, which would flatter us."""
    from llvmlite.binding import get_host_cpu_features

    features = get_host_cpu_features()
    os.environ.pop("OPENBLAS_L2_SIZE", None)
    if features.get("avx2"):
        os.environ["OPENBLAS_CORETYPE"] = "SkylakeX" if features.get("avx512bw") else "Haswell"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, help="folder of CSV tables whose target column is `class`")
    parser.add_argument("--fashion", type=Path, help="folder with Fashion-MNIST's *-images-idx3-ubyte.gz")
    parser.add_argument("--sms", type=Path, help="the SMS Spam Collection as a CSV with the columns text and class")
    parser.add_argument("--svmlight", type=Path, help="a wide sparse set in svmlight format")
    parser.add_argument("--networks", type=Path, help="folder of NAME.edges.csv and NAME.nodes.csv (id, class)")
    parser.add_argument("--streams", type=Path, help="folder of the CSV streams that benchmarks/drifting.py names")
    parser.add_argument("--cache", type=Path, help="folder in which to keep river's accuracies between runs")
    parser.add_argument("--clusters", type=Path, help="folder of CSV point sets whose `class` is 0 for noise")
    parser.add_argument("--rows", type=int, default=5000, help="rows of each table for the grid-searched peers")
    parser.add_argument("--sizes", type=int, nargs="+", default=[200, 20_000, 200_000], help="rows, for the sweep")
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=SUITES)
    parser.add_argument("--only", default="", help="only the data sets whose name contains this")
    options = parser.parse_args()
    assert "numpy" not in sys.modules  # BLAS reads its settings as it loads
    give_peers_their_best_kernels()

    from llvmlite.binding import get_host_cpu_name

    packages = ", ".join(
        f"{name} {version(name)}" for name in ("numba", "scikit-learn", "scipy", "pykdtree", "faiss-cpu")
    )
    print(f"{get_host_cpu_name()}, {os.cpu_count()} cores, Python {platform.python_version()}, {packages}")
    for suite in options.suites:
        importlib.import_module(suite).run(options)


if __name__ == "__main__":
    main()
