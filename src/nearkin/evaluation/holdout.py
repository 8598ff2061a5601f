"""The score to expect on new rows, measured on rows that the model, and all its choices, never saw."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_classifier

from nearkin.columns.targets import UNLABELLED
from nearkin.evaluation.folds import dealt_folds
from nearkin.runtime.arrays import Array
from nearkin.runtime.progress import counting

_FOLDS = 5
_ENOUGH_ROWS = 2000  # they measure an accuracy to about 2 points; further folds would only cost time


@dataclass(frozen=True)
class Expectation:
    measure: str  # "accuracy" or "r2"
    score: float
    low: float  # a 95 % interval for the sampling of the tested rows
    high: float
    tested: int
    recall: dict[Any, float]  # for each class among the tested rows
    rows: Any = field(default=None, repr=False, compare=False)  # those tested, and what was answered for them
    answers: Any = field(default=None, repr=False, compare=False)

    def figures(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("rows", "answers")}


class Reduced(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier that learns from what a reducer keeps."""

    def __init__(self, reducer: Any, classifier: Any) -> None:
        self.reducer, self.classifier = reducer, classifier

    def fit(self, X: Any, y: Array) -> Self:
        self.classifier.fit(*self.reducer.fit_resample(X, y))
        return self

    def predict(self, X: Any) -> Array:
        return self.classifier.predict(X)


def expected_score(model: Any, X: Any, y: Array, seed: int) -> Expectation | None:
    """Cross-validate copies of ``model`` on stratified folds. None if there are too few rows."""

    def answer(tested: Array) -> Array:
        training = np.delete(np.arange(len(y)), tested)
        return clone(model).fit(X[training], y[training]).predict(X[tested])

    return _cross_validated(answer, y, is_classifier(model), seed)


def expected_labelling(label: Callable[[Array], Array], codes: Array, seed: int) -> Expectation | None:
    """Hide each fold of the labels in turn from ``label``, which completes codes. A class's only label stays."""
    rows = np.flatnonzero(codes != UNLABELLED)
    rows = rows[np.bincount(codes[rows])[codes[rows]] > 1]

    def answer(tested: Array) -> Array:
        fewer = codes.copy()
        fewer[rows[tested]] = UNLABELLED
        return label(fewer)[rows[tested]]

    return _cross_validated(answer, codes[rows], True, seed)


def _cross_validated(answer: Callable[[Array], Array], y: Array, classifying: bool, seed: int) -> Expectation | None:
    if len(y) < _FOLDS:
        return None
    tested: list[Array] = []
    predicted: list[Array] = []
    untested = set(y.tolist()) if classifying else set()
    with counting(min(_FOLDS, -(-_ENOUGH_ROWS * _FOLDS // len(y)))) as advance:
        for fold in dealt_folds(y if classifying else None, len(y), _FOLDS, np.random.default_rng(seed)):
            if not untested and sum(map(len, tested)) >= _ENOUGH_ROWS:
                break
            tested.append(fold)
            untested.difference_update(y[fold].tolist())
            with warnings.catch_warnings(action="ignore"):  # the fit on all rows gives those that matter
                predicted.append(answer(fold))
            advance()
    rows, answers = np.concatenate(tested), np.concatenate(predicted)
    found = _accuracy(y[rows], answers) if classifying else _r2(y[rows], answers)
    return found and replace(found, rows=rows, answers=answers)


def _accuracy(truths: Array, answers: Array) -> Expectation:
    right, count, z = truths == answers, len(truths), 1.96
    score = float(right.mean())
    # Wilson's interval, which stays honest near 100 %.
    centre = (score + z**2 / (2 * count)) / (1 + z**2 / count)
    half = z * (score * (1 - score) / count + z**2 / (4 * count**2)) ** 0.5 / (1 + z**2 / count)
    classes, codes = np.unique(truths, return_inverse=True)
    recall = dict(zip(classes.tolist(), (np.bincount(codes, right) / np.bincount(codes)).tolist(), strict=True))
    return Expectation("accuracy", score, max(centre - half, 0), min(centre + half, 1), count, recall)


def _r2(truths: Array, answers: Array) -> Expectation | None:
    misses, spreads = (truths - answers) ** 2, (truths - truths.mean()) ** 2
    if not spreads.any():
        return None
    ratio = float(misses.sum() / spreads.sum())
    half = float(1.96 * np.std(misses - ratio * spreads) / spreads.mean() / len(truths) ** 0.5)  # the delta method
    return Expectation("r2", 1 - ratio, 1 - ratio - half, min(1 - ratio + half, 1), len(truths), {})
