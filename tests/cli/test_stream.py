import io
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from nearkin import AdaptiveKNN, load, prequential
from nearkin.datasets import make_sine

X, Y = make_sine(900, noise=0.05, random_state=0)
TABLE = pl.DataFrame(
    {"a": X[:, 0], "b": X[:, 1], "town": ["Lima", "Oslo", None] * 300, "state": np.array(["on", "NA"])[Y]}
)
LINES = TABLE.write_csv().splitlines(keepends=True)


@pytest.fixture(autouse=True)
def files(nearkin):
    for name, lines in {"all": LINES[1:], "first": LINES[1:334], "rest": LINES[334:]}.items():
        Path(f"{name}.csv").write_text("".join([LINES[0], *lines]))


def test_it_is_prequential(nearkin):
    _, output, errors = nearkin("stream all.csv -t state --json")
    expected, summary = prequential(AdaptiveKNN(), TABLE.drop("state"), TABLE["state"]), json.loads(errors)
    assert pl.read_csv(io.StringIO(output))["predicted"].to_list() == expected.predictions.tolist()
    assert (summary["accuracy"], summary["baseline"]) == (expected.accuracy, expected.baseline)
    assert any(225 < shift["row"] < 300 and shift["after"] < shift["before"] for shift in summary["shifts"])


@pytest.mark.parametrize("method", ["adaptive", "kaog", "particles"])
def test_a_continued_run_equals_an_unbroken_one(nearkin, method):
    first = nearkin(f"stream first.csv -t state --state s --method {method}")[1]
    rest = nearkin("stream rest.csv -t state --state s")[1]
    assert first + rest.partition("\n")[2] == nearkin(f"stream all.csv -t state --method {method}")[1]
    assert nearkin("predict s rest.csv")[0] == 0


@pytest.mark.parametrize("bad", ["0.5,0.5\n", "0.5,oops,Lima,on\n"])
@pytest.mark.parametrize("output", ["out.csv", "out.csv.gz"])
def test_after_a_malformed_row_is_mended_the_same_call_goes_on(nearkin, bad, output):
    Path("mine.csv").write_text("".join([*LINES[:500], bad, *LINES[501:]]))
    status, _, errors = nearkin(call := f"stream mine.csv -t state --state s -o {output}")
    assert status == 2 and "line 501" in errors and len(pl.read_csv(output)) == 499
    Path("mine.csv").write_text("".join(LINES))
    assert "Went on after the 499 rows" in nearkin(call)[2]
    assert pl.read_csv(output).equals(pl.read_csv(io.StringIO(nearkin("stream all.csv -t state")[1])))


def test_vectors(nearkin):
    np.save("x.npy", X)
    assert json.loads(nearkin("stream all.csv -t state --vectors x.npy --json")[2])["accuracy"] > 0.75
    assert "900 rows" in nearkin("stream first.csv -t state --vectors x.npy")[2]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("rest.csv -t state --state new --method sea", "pickle"),
        ("rest.csv -t state --state s --method kaog", "AdaptiveKNN"),
        ("rest.csv -t town --state s", "has learned 'state'"),
        ("rest.csv -t state --state all.csv", "not a nearkin model"),
        ("rest.csv -t state -o rest.csv", "replace an input"),
        ("absent.csv -t state --state s", "No such file"),
    ],
)
def test_mistakes_leave_the_state_alone(nearkin, call, words):
    nearkin("stream first.csv -t state --state s")
    before, (status, output, errors) = Path("s").read_bytes(), nearkin(f"stream {call}")
    assert (status, output) == (2, "") and words in errors and Path("s").read_bytes() == before


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_pipe_is_answered_row_by_row_and_a_signal_leaves_a_whole_state(stop):
    command = [sys.executable, "-m", "nearkin", "stream", "-t", "state", "--state", "s"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, bufsize=1
    ) as child:
        child.stdin.write(LINES[0])
        for number, line in enumerate(LINES[1:21]):
            child.stdin.write(line)
            assert number or child.stdout.readline().endswith("predicted,confidence\n")
            assert child.stdout.readline().startswith(line.strip())
        while stop == "SIGKILL" and not Path("s").exists():
            time.sleep(0.05)
        child.send_signal(number := getattr(signal, stop))
        assert child.wait(60) == (-number if stop == "SIGKILL" else 128 + number)
    assert load("s")._engine.n_rows in (range(1, 21) if stop == "SIGKILL" else [20])
