"""The manual's examples run, and draw its pictures. To renew those, set NEARKIN_PICTURES=docs/pictures."""

import doctest
import importlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import nearkin
from nearkin.cli.main import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def examples(page):
    blocks = re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [(language, code) for language, code in blocks if "pip install" not in code]


@pytest.mark.skipif(os.name != "posix", reason="the examples are for a POSIX shell")
@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code in examples(page):
        (tmp_path / "example").write_text(code)
        command = [sys.executable if language == "python" else "sh", *["-e"] * (language == "sh"), "example"]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    for name in re.findall(r"\]\(pictures/(.*?)\)", page.read_text()):
        assert (tmp_path / name).stat().st_size
        if folder := os.environ.get("NEARKIN_PICTURES"):
            shutil.copy(tmp_path / name, ROOT / folder)


@every_page
def test_the_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE) if heading else []
        assert not heading or heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def test_the_reference_has_every_command():
    titles = re.findall(r"^## (\w+)", (ROOT / "docs" / "command-line.md").read_text(), re.MULTILINE)
    assert {command.callback.__name__ for command in app.registered_commands} <= set(titles)


@pytest.mark.parametrize("module", sorted({getattr(nearkin, name).__module__ for name in nearkin.__all__}))
def test_the_docstrings(module):
    assert not doctest.testmod(importlib.import_module(module)).failed
