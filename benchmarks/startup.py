"""`nearkin demo` as a whole process, against the same job as a scikit-learn script."""

import os
import subprocess
import sys
import tempfile

from common import best_time, header, row

SCRIPT = """
from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

X, new, y, truth = train_test_split(*load_wine(return_X_y=True), random_state=0)
model = make_pipeline(MinMaxScaler(), KNeighborsClassifier()).fit(X, y)
print(model.score(new, truth), model.predict_proba(new).max(axis=1), model[-1].kneighbors(model[0].transform(new[:1])))
"""


def process(*arguments, **variables):
    command = [sys.executable, *arguments]
    return lambda: subprocess.run(command, check=True, capture_output=True, env=os.environ | variables)


def run(options):
    with tempfile.TemporaryDirectory() as cache:
        demo = process("-m", "nearkin", "demo", NUMBA_CACHE_DIR=cache)
        first, warm = best_time(demo, hopeless=0), best_time(demo, budget=6)
    script = best_time(process("-c", SCRIPT), budget=6)
    header("first run ever", "later runs", "scikit-learn script, fixed k", "ours / theirs")
    row(f"{first:.1f} s", f"{warm:.2f} s", f"{script:.2f} s", f"**{warm / script:.2f}**")
