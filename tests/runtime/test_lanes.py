"""The kernels again, compiled for other processors."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from llvmlite.binding import get_host_cpu_features

AVX2 = "+sse4.2,+popcnt,+avx,+avx2,+fma,+bmi,+bmi2"
PROCESSORS = {"generic": ("generic", ""), "avx2": ("haswell", AVX2), "avx-vnni": ("haswell", AVX2 + ",+avxvnni")}


@pytest.mark.parametrize("processor", PROCESSORS)
def test_search_is_exact_on(processor):
    name, features = PROCESSORS[processor]
    if features and not all(get_host_cpu_features().get(feature[1:]) for feature in features.split(",")):
        pytest.skip(f"this machine cannot run {processor} code")
    tests = Path(__file__).parent.parent / "search" / "test_dense.py"
    chosen = "sketch or guess or grid or tails or clusters or extreme"
    check = "from nearkin.runtime import lanes; assert not lanes.WIDE_REGISTERS; import pytest, sys"
    command = [sys.executable, "-c", f"{check}; sys.exit(pytest.main(sys.argv[1:]))", "-qx", "-k", chosen, str(tests)]
    environment = {**os.environ, "NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
