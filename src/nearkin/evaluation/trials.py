"""One fold of a comparison. Every method gets the same rows, the same wrong labels and the same hidden ones."""

import time
import warnings
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from nearkin.columns.flattening import fit_flattening
from nearkin.columns.outputs import take_rows
from nearkin.columns.targets import UNLABELLED
from nearkin.datasets import add_label_noise
from nearkin.evaluation.contenders import learns_from_unlabelled, ready, takes_tables
from nearkin.runtime.arrays import Array, grouped


class Trial(NamedTuple):
    X: Any
    classes: Array
    codes: Array
    tested: Array
    noise: float
    hidden: float
    seed: int


class Score(NamedTuple):
    accuracy: float | None
    seconds: float | None
    error: str | None


def one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    words = " ".join(str(error).split())[:300]
    return words if isinstance(error, ValueError) else f"{type(error).__name__}: {words}"


def spoiled(codes: Array, noise: float, hidden: float, seed: int) -> Array:
    """Each class has its share hidden, but keeps a label. Noise is a share of the labels that are left."""
    codes, random = codes.copy(), np.random.default_rng(seed)
    for rows in grouped(codes + 1)[1:]:
        codes[random.permutation(rows)[max(1, round(len(rows) * (1 - hidden))) :]] = UNLABELLED
    return add_label_noise(codes, noise, unlabeled=UNLABELLED, random_state=random) if noise else codes


def run_trial(trial: Trial, methods: dict[str, Any]) -> dict[str, Score]:
    training = np.delete(np.arange(len(trial.codes)), trial.tested)
    truths = trial.codes[trial.tested]

    @cache
    def tables(are_flat: bool) -> tuple[Any, Any]:
        if not are_flat:
            return take_rows(trial.X, training), take_rows(trial.X, trial.tested)
        flattening, contents = fit_flattening(tables(False)[0])
        return flattening.of(contents), flattening.rows(tables(False)[1])

    def score(method: Any) -> Score:
        model, (known, new) = ready(method, trial.seed), tables(not takes_tables(method))
        y, expected = spoiled(trial.codes[training], trial.noise, trial.hidden, trial.seed), truths
        if not learns_from_unlabelled(method):
            rows = np.flatnonzero(y != UNLABELLED)
            known, y, expected = take_rows(known, rows), trial.classes[y[rows]], trial.classes[truths]
        start = time.perf_counter()
        answers = model.fit(known, y).predict(new)
        seconds = time.perf_counter() - start
        return Score(float(np.mean(np.ravel(answers) == expected)), seconds, None)

    scores = {}
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        for name, method in methods.items():
            try:
                scores[name] = score(method)
            except Exception as error:  # any failure of one method is a result, and the others go on
                scores[name] = Score(None, None, one_line(error))
    return scores
