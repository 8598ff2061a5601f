import numpy as np
import polars as pl
import pytest

from nearkin.cli.main import run


@pytest.fixture
def nearkin(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds fruit.csv; gives the status, standard output and error."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    kind = np.repeat([0, 1, 2], 30)
    columns = {
        "code": [f"{row:04}" for row in range(90)],
        "weight": (100 + 60 * kind + random.normal(0, 5, 90)).round(2),
        "colour": np.array(["red", "green", "red"])[kind],
        "fruit": np.array(["plum", "NA", "apple"])[kind],
    }
    pl.DataFrame(columns).write_csv("fruit.csv")

    def call(line):
        status = run(line.split())
        output, errors = capsys.readouterr()
        return (status, output, "".join(line for line in errors.splitlines(True) if not line.startswith("Compiling")))

    return call
