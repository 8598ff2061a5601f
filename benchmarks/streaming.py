"""The speed of AdaptiveKNN through each way in, and whether time and memory stay flat."""

import os
import pickle
import subprocess
import sys
import tempfile
import time

from common import best_time, header, row, table
from drifting import SIX, peer, row_by_row, stream
from streams import learners

from nearkin import AdaptiveKNN, as_river, prequential

KDD = "kddcup99-10pct"


def through_the_command(frame, y):
    """Seconds, with the start of Python and without."""
    times = []
    with tempfile.TemporaryDirectory() as folder:
        for count in (len(y), 10):
            frame.with_columns(label=y.astype(str))[:count].write_csv(f"{folder}/rows.csv")
            command = [sys.executable, "-m", "nearkin", "stream", f"{folder}/rows.csv", "-t", "label", "-o", os.devnull]
            times.append(best_time(lambda command=command: subprocess.run(command, check=True, capture_output=True), 4))
    return times[0], times[0] - times[1]


def speeds(frame, y):
    """Rows a second. River gets the first 10,000 rows, as dicts that are made beforehand."""
    rows, labels = frame[:10_000].to_dicts(), y[:10_000].tolist()
    makers = lambda: as_river(AdaptiveKNN()), lambda: peer("ARF", frame), lambda: peer("k-NN", frame)
    river = [len(rows) / best_time(lambda make=make: row_by_row(make(), rows, labels), hopeless=3) for make in makers]
    return len(y) / best_time(lambda: prequential(AdaptiveKNN(), frame, y)), *river


def run(options):
    if not options.streams:
        return
    header("stream", "prequential, rows/s", "/ ARF", "as_river / ARF", "as_river / k-NN")
    for name in ["sine", "hyperplane", *SIX[:5], KDD]:
        direct, adapted, forest, nearest = speeds(*stream(options.streams, name))
        row(
            name,
            f"{direct:,.0f}",
            *(f"{ratio:.1f}" for ratio in (direct / forest, adapted / forest, adapted / nearest)),
        )
    header("command / prequential", "whole", "without start-up")
    for name in ("electricity", KDD):
        frame, y = table(options.streams, name)
        direct = best_time(lambda frame=frame, y=y: prequential(AdaptiveKNN(), frame, y))
        row(name, *(f"{direct / seconds:.2f}" for seconds in through_the_command(frame, y)))
    header("KDD by fifths", "microseconds a row", "pickled state, MB")
    for model in learners():
        times, sizes, fifth = [], [], -(-len(y) // 5)
        prequential(type(model)(**model.get_params()), frame[:1000], y[:1000])  # so that compiling isn't timed
        for start in range(0, len(y), fifth):
            began = time.perf_counter()
            prequential(model, frame[start : start + fifth], y[start : start + fifth])
            times.append(f"{(time.perf_counter() - began) / fifth * 1e6:.0f}")
            sizes.append(f"{len(pickle.dumps(model)) / 1e6:.1f}")
        row(type(model).__name__, ", ".join(times), ", ".join(sizes))
