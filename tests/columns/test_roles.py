import numpy as np
import pandas as pd
import pytest
from references import messages

from nearkin.columns.roles import recognise
from nearkin.columns.sources import Source


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("note", messages(60)[0], "text"),
        ("note", [f"请尽快退款给我{chr(0x4E00 + n)}" for n in range(60)], "text"),
        ("answer", ["I do not know yet", "I have no idea at all"] * 30, "category"),
        ("town", [f"t{n // 2}" for n in range(60)], "category"),
        ("ref", [f"a{n:x}" for n in range(60)], "identifier"),
        ("customerID", np.arange(60) ** 2, "identifier"),
        ("c", np.arange(60)[::-1], "identifier"),
        ("year", np.arange(1960, 2020), "number"),
        ("paid", np.arange(60) ** 2, "number"),
        ("store_id", np.arange(60) % 7, "number"),
    ],
)
def test_kinds(name, cells, kind):
    source = Source(pd.DataFrame({name: cells, "other": 1.5}))
    assert recognise(source, 0, source.kind(0)) == kind
