"""Reading and writing a million rows against Polars, and `nearkin --help` against importing NumPy."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from common import best_time, header, row
from startup import process

from nearkin import read_table
from nearkin.files.tables import read_sheet
from nearkin.files.writing import write_table


def tables(count=1_000_000):
    random = np.random.default_rng(0)
    numbers = pl.from_numpy(random.normal(size=(count, 10))).with_columns(kind=random.choice(["a", "bb", "c"], count))
    yield "10 numbers and a class", numbers.with_columns(pl.col(pl.Float64).round(4))
    yield "the same with 17 digits", numbers
    mixed = {
        "id": pl.int_range(count, eager=True).cast(pl.String).str.zfill(7),
        "size": random.normal(size=count).round(3),
        "count": random.integers(0, 1000, count),
        "town": random.choice(["Leeds", "Washington, DC", "Münster"], count),
        "day": pl.Series(random.integers(0, 20_000, count)).cast(pl.Date),
        "gappy": pl.Series(random.normal(size=count)).set(pl.Series(random.random(count) < 0.1), None),
        "answer": random.choice(["yes", "no", "?"], count),
    }
    yield "ids, dates, quotes and gaps", pl.DataFrame(mixed).with_columns(numbers["kind"])


def timed(path, out):
    table, sheet = pl.read_csv(path), read_sheet(path)
    pairs = [
        (lambda: read_table(path, target="kind"), lambda: pl.read_csv(path, try_parse_dates=True)),
        (lambda: write_table(sheet.cells, out, sheet), lambda: table.write_csv(out)),
    ]
    times = [[best_time(job, 2) for job in pair] for pair in pairs]
    return [f"**{ours / theirs:.1f}** ({1000 * ours:.0f} ms)" for ours, theirs in times]


def run(options):
    header("ours / Polars", "reading", "writing")
    with tempfile.TemporaryDirectory() as folder:
        for name, table in tables():
            table.write_csv(path := Path(folder) / "in.csv")
            row(name, *timed(path, Path(folder) / "out.csv"))
    ours, numpy = (best_time(process(*words), 3) for words in (("-m", "nearkin", "--help"), ("-c", "import numpy")))
    header("nearkin --help", "import numpy", "ratio")
    row(f"{1000 * ours:.0f} ms", f"{1000 * numpy:.0f} ms", f"**{ours / numpy:.1f}**")
