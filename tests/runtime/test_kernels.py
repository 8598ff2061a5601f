import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import nearkin

LOGGING = "import logging, sys; logging.basicConfig(level=logging.INFO, stream=sys.stdout, format='%(message)s');"
ONE_KERNEL = """
import numpy as np
from nearkin.search.copies import Copies
print(Copies(3, np.array([2, -1, -1], np.int32)).first_of_each())
"""


def python(code, **environment):
    command = [sys.executable, "-c", LOGGING + code]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=True).stdout


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A private copy of the package, with no cache."""
    shutil.copytree(Path(nearkin.__file__).parent, tmp_path / "nearkin", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    return tmp_path / "nearkin"


def test_importing_and_help_load_nothing_heavy():
    code = "import nearkin.cli.main as m; m.run(['fit', '--help']); print({'numba', 'numpy'} & set(sys.modules))"
    assert python(code).endswith("set()\n")


def test_importing_every_name_compiles_nothing(package):
    assert python("from nearkin import *") == ""


def test_a_second_process_compiles_nothing():
    code = "import nearkin.cli.main as m; m.run(['demo']); print('done')"
    python(code)
    assert "compiling" not in python(code)


def test_editing_any_kernel_refreshes_those_in_other_files(package):
    assert python(ONE_KERNEL) == "compiling _hand_down\n[0 1 0]\n"
    assert python(ONE_KERNEL) == "[0 1 0]\n"
    with (package / "search" / "distance.py").open("a") as source:
        source.write("# edited\n")
    assert "compiling" in python(ONE_KERNEL)


def test_works_without_a_writable_folder(package):
    for folder in [package, *(path for path in package.iterdir() if path.is_dir())]:
        (folder / "__pycache__").touch()  # a file in the way stops root too
    blocked = str(package / "__pycache__" / "home")
    for _ in range(2):
        assert python(ONE_KERNEL, HOME=blocked, XDG_CACHE_HOME=blocked) == "compiling _hand_down\n[0 1 0]\n"
