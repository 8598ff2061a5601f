import gzip
import random

import pytest

from nearkin.files.text import decoded, opened

TEXT = "place\nSão Tomé\n"


def read_text(path, encoding):
    with opened(path) as (file, _):
        return decoded(path, file.read(), encoding)[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_common_encodings_need_no_option(tmp_path, encoding, pack):
    path = tmp_path / "t.csv"
    path.write_bytes(pack(TEXT.encode(encoding)))
    assert read_text(path, None) == TEXT


def test_given_encoding(tmp_path):
    path = tmp_path / "t.csv"
    path.write_bytes("город\n".encode("cp1251"))
    assert read_text(path, "cp1251") == "город\n"


@pytest.mark.parametrize(
    ("name", "data", "encoding", "message"),
    [
        ("t.csv", random.Random(0).randbytes(2000), None, "not text.*--encoding"),
        ("t.csv", TEXT.encode("utf-16-le"), None, "not text.*--encoding"),
        ("t.csv", TEXT.encode("cp1252"), "utf-8", "line 2: not utf-8"),
        ("t.csv", b"a\n1\n", "klingon", "unknown --encoding"),
        ("t.csv.gz", gzip.compress(TEXT.encode())[:-9], None, "gzip data is damaged"),
    ],
    ids=["junk", "no-mark", "wrong", "unknown", "gzip"],
)
def test_refusals(tmp_path, name, data, encoding, message):
    path = tmp_path / name
    path.write_bytes(data)
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read_text(path, encoding)
