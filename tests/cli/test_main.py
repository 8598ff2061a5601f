"""The command as a process: help, completion, progress and signals."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from nearkin.cli.main import app

POSIX = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")
# A stand-in for a long job. Like a kernel, hashing lets other threads run, but no signal handler.
SLOW = """
import hashlib, sys, time
from nearkin.cli.main import app, main
from nearkin.cli.progress import stage
from nearkin.files.atomic import replacing
from nearkin.runtime.threads import map_threads

@app.command()
def slow(stuck: bool = False):
    stage("Toiling")
    with replacing("out.csv") as file:
        file.write(b"half")
        print("started", flush=True)
        if stuck:
            hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)
        map_threads(time.sleep, [0.25] * 10, 1)
main()
"""


@pytest.mark.parametrize("name", [command.callback.__name__ for command in app.registered_commands])
def test_help_has_an_example(name, nearkin):
    status, output, _ = nearkin(f"{name} --help")
    assert status == 0 and "Example:" in output and "--report" in output and "--plot" in output


def test_help_loads_no_heavy_library():
    script = "import sys; from nearkin.cli.main import run; run(['--help']); print(*sys.modules, file=sys.stderr)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr.split()
    assert not {"numpy", "polars", "sklearn", "numba", "matplotlib"} & set(loaded)


@pytest.mark.parametrize(
    ("words", "offered"), [("comp", "compare"), ("audit --rep", "--report"), ("fit --method ka", "kaog")]
)
def test_the_shell_gets_completions(words, offered):
    asked = {
        "_NEARKIN_COMPLETE": "complete_bash",
        "COMP_WORDS": f"nearkin {words}",
        "COMP_CWORD": str(len(words.split())),
    }
    answer = subprocess.run([sys.executable, "-m", "nearkin"], env=os.environ | asked, capture_output=True, text=True)
    assert answer.stdout.split() == [offered]


@POSIX
@pytest.mark.parametrize("how", ["--stuck", "--no-stuck"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_any_work_and_leaves_the_old_file(how, number, tmp_path):
    (tmp_path / "out.csv").write_text("old")
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler){SLOW}"
    with subprocess.Popen([sys.executable, "-c", script, "slow", how], cwd=tmp_path, stdout=-1, stderr=-1) as process:
        try:
            process.stdout.readline()
            process.send_signal(number)
            assert (process.communicate(timeout=60)[1].strip(), process.returncode) == (b"", 128 + number)
        finally:
            process.kill()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@POSIX
def test_a_bar_shows_at_a_terminal_and_not_in_a_pipe(tmp_path):
    screen, terminal = os.openpty()
    settings = {
        "cwd": tmp_path,
        "stdout": subprocess.DEVNULL,
        "env": os.environ | {"TERM": "xterm", "FORCE_COLOR": "1"},
    }
    piped = subprocess.Popen([sys.executable, "-c", SLOW, "slow"], stderr=subprocess.PIPE, **settings)
    shown = b""
    with subprocess.Popen([sys.executable, "-c", SLOW, "slow"], stderr=terminal, **settings):
        os.close(terminal)
        with open(screen, "rb", buffering=0) as file, suppress(OSError):  # which is how Linux ends a terminal
            while piece := file.read(4096):
                shown += piece
    assert b"Toiling" in shown and b"0%" in shown
    assert piped.communicate()[1] == b""
