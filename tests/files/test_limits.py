"""Past each stated limit comes one line, in a process that could not hold the file."""

import gzip
import struct
import subprocess
import sys
import zipfile

import openpyxl
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps the memory as Linux does")
CAPPED = """
import resource, sys
import nearkin, polars, python_calamine
from nearkin import load, read_table
polars.DataFrame({"a": [1]}).lazy().collect()
used = int(open("/proc/self/statm").read().split()[5]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_DATA, (used + (400 << 20),) * 2)
try:
    (load if sys.argv[1].endswith("model") else read_table)(sys.argv[1])
except ValueError as error:
    print(error)
"""


def refusal(path):
    done = subprocess.run([sys.executable, "-c", CAPPED, path], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_an_endless_row(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"a,b\n1,") + gzip.compress(b"x" * (1 << 24)) * 200)
    with open(tmp_path / "t.csv", "wb") as file:
        file.write(b"a,b\n1,")
        file.truncate(3 << 30)  # which takes no room on disk
    assert "limit of 16 MB" in refusal(tmp_path / "t.csv.gz") and "limit of 16 MB" in refusal(tmp_path / "t.csv")


def test_too_many_columns(tmp_path):
    (path := tmp_path / "t.csv").write_bytes((b"a," * 3_000_000 + b"\n") * 3)
    assert "limit of 100,000" in refusal(path)


def test_a_stray_cell_in_the_last_corner_of_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(path := tmp_path / "t.xlsx")
    assert "reaches to XFD1048576" in refusal(path)


@pytest.mark.parametrize("is_honest", [True, False])
def test_a_model_that_unpacks_to_a_gigabyte(is_honest, tmp_path):
    path = tmp_path / "model"
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("manifest.json", "w") as member,
    ):
        for _ in range(40):
            member.write(bytes(1 << 24))
    if not is_honest:
        path.write_bytes(path.read_bytes().replace(struct.pack("<I", 40 << 24), struct.pack("<I", 1000)))
    assert ("unpacks to over" if is_honest else "damaged") in refusal(path)
