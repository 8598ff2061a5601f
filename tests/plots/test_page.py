import os
import shutil
import subprocess

import numpy as np
import pytest
from bs4 import BeautifulSoup
from matplotlib.image import imread

from nearkin import plots
from nearkin.plots.page import Listing, page, rendered
from nearkin.plots.style import PALETTE

MARKUP = ["<script>document.title = 'ran'</script>", '"><img src=x>', "</td></table><h1>x", "a &amp; b"]


def draw(ax):
    return plots.rows(np.arange(8).reshape(4, 2), MARKUP, title=MARKUP[1], ax=ax)


@pytest.mark.parametrize("extension", ["png", "svg", "pdf"])
def test_equal_calls_give_equal_files(extension):
    assert rendered([draw], extension) == rendered([draw], extension)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium on the path")
def test_a_browser_shows_the_picture_and_the_cells_as_text(tmp_path):
    listing = Listing(MARKUP[2], MARKUP, [[MARKUP, MARKUP]], MARKUP[0])
    (path := tmp_path / "report.html").write_bytes(page(MARKUP[0], MARKUP, [draw], [listing]))
    flags = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-sync"]
    flags += ["--disable-component-update", f"--user-data-dir={tmp_path / 'profile'}", "--window-size=1000,1000"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)

    def browse(action):
        return subprocess.run(["chromium", *flags, action, path.as_uri()], capture_output=True, check=True, timeout=120)

    shown = BeautifulSoup(browse("--dump-dom").stdout, "html.parser")
    assert (shown.title.text, [cell.text for cell in shown("td")]) == (MARKUP[0], MARKUP * 2)
    assert [len(shown(tag)) for tag in ("script", "link", "a", "img", "h1")] == [0, 0, 0, 1, 1]
    browse(f"--screenshot={tmp_path / 'shot.png'}")
    pixels = imread(tmp_path / "shot.png")[..., :3]
    assert all((np.abs(pixels - colour[:3]).max(axis=-1) < 0.03).any() for colour in PALETTE[:4])
