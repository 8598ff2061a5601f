"""What the label command makes of a labeler: columns, figures, and the rows to ask about."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import clone

from nearkin.cli.jobs import Job
from nearkin.cli.methods import distance_words
from nearkin.cli.reporting import counted, counts_in_words, expectation_lines, held_warnings, listed, shares_in_words
from nearkin.columns.targets import UNLABELLED
from nearkin.evaluation.holdout import expected_labelling
from nearkin.runtime.arrays import Array
from nearkin.runtime.threads import thread_count
from nearkin.semi.asking import choose_rows, leading_terrain
from nearkin.semi.labeler import UnreachedWarning


class Outcome:
    """The graphs are built once, and serve the fit, its held-out test and the choice of rows."""

    def __init__(self, model: Any, job: Job, seed: int) -> None:
        self._model, self._labels, self._seed, self._threads = model, job.labels, seed, thread_count(model.n_jobs)
        self._survey, n_rows = model._survey(job.X, self._threads)
        self._codes, self._distributions = np.full(n_rows, UNLABELLED, np.int32), None
        if job.labels.count():
            with warnings.catch_warnings(action="ignore", category=UnreachedWarning):  # the summary counts them
                model._fit_surveyed(self._survey, n_rows, job.labels.to_numpy())
            self._codes, self._distributions = model._learned.labelling.given, model.label_distributions_

    def columns(self, min_confidence: float) -> dict[str, Any]:
        if self._distributions is None:
            return dict.fromkeys(("predicted", "confidence", "overlap"), self._labels)
        model, confidence = self._model, self._distributions.max(axis=1).round(4)
        unreached, unsure = model.unreached_, (confidence < min_confidence) & (self._codes == UNLABELLED)
        predicted = pl.Series(model.classes_.tolist()).gather(self._distributions.argmax(axis=1))
        return {
            "predicted": predicted.scatter(np.flatnonzero(unreached | unsure), None),
            "confidence": pl.Series(confidence).scatter(np.flatnonzero(unreached), None),
            "overlap": pl.Series(model.overlap_.round(4)).scatter(np.flatnonzero(unreached), None),
        }

    def ranks(self, count: int) -> tuple[pl.Series, Array]:
        """The column ``ask``, and its rows in order."""
        terrain, random = leading_terrain(self._survey, self._model), np.random.default_rng(self._seed)
        asked = choose_rows(terrain, self._codes, self._distributions, count, random, self._threads)
        return pl.Series([None] * len(self._codes), dtype=pl.Int64).scatter(asked, np.arange(1, len(asked) + 1)), asked

    def describe(self, predicted: pl.Series) -> tuple[dict[str, Any], list[str]]:
        """For the JSON summary, and in lines of words."""
        model, classes, answers = self._model, self._model.classes_.tolist(), predicted.filter(self._labels.is_null())
        counts = sorted(answers.drop_nulls().value_counts().rows(), key=lambda pair: (-pair[1], pair[0]))
        unreached = int(model.unreached_.sum())
        unsure = answers.null_count() - unreached
        lines = [f"Given: {counted(self._labels.count(), 'label')}, of {listed(classes)}."]
        if hasattr(model, "member_weights_"):
            lines.append(f"Model: auto, blending {shares_in_words(model.member_weights_)}.")
        else:
            lines.append(f"Model: {type(model).__name__}" + ("." if model.network else f", {distance_words(model)}."))
        lines.append(
            f"Labelled {counted(answers.count(), 'row')}" + (f": {counts_in_words(counts)}." if counts else ".")
        )
        lines += [f"Left {counted(unsure, 'row')} empty for low confidence."] * (unsure > 0)
        lines += [
            f"Left {counted(unreached, 'row')} empty, which no label reaches; --ask finds rows to label there."
        ] * (unreached > 0)
        if len(classes) == 1:
            held_warnings.append(f"Every label is {classes[0]!r}, so every answer is; label some rows of each class.")
        expected = None if len(classes) == 1 else self._expected()
        summary = {"classes": classes, "predicted": dict(counts), "unsure": unsure, "unreached": unreached}
        return summary | {"expected": expected and expected.figures()}, lines + expectation_lines(expected)

    def _expected(self) -> Any:
        trial, classes = clone(self._model), self._model.classes_

        def label(codes: Array) -> Array:
            return trial._label(self._survey, classes, codes, self._threads).label_distributions_.argmax(axis=1)

        expected = expected_labelling(label, self._codes, self._seed)
        return expected and replace(expected, recall={classes[code]: share for code, share in expected.recall.items()})
