import json
import os
import subprocess
import sys


def test_the_first_run_says_that_it_compiles_and_builds_only_what_it_uses(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "nearkin", "demo"]
    first, second = (subprocess.run(command, env=environment, capture_output=True, text=True, check=True) for _ in "12")
    assert first.stderr.count("Compiling") == 1
    assert (second.stderr, second.stdout) == ("", first.stdout)
    assert "behind that answer" in first.stdout
    assert len(list(tmp_path.rglob("*shortlist*.nbc"))) == 1
    assert not list(tmp_path.rglob("*tokens*"))
    assert not list(tmp_path.rglob("*quantise*"))


def test_json(nearkin):
    assert json.loads(nearkin("demo --json")[2])["accuracy"] > 0.9
