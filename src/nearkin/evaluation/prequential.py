"""Predict, then learn: the score of a stream learner."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nearkin.columns.outputs import count_rows, take_rows
from nearkin.columns.targets import UNLABELLED, as_label_array, encode_labels
from nearkin.runtime.arrays import Array
from nearkin.runtime.checks import checked_count, checked_share
from nearkin.runtime.randomness import generator
from nearkin.runtime.threads import chunks
from nearkin.stream.engine import Answers, Schedule, new_answers
from nearkin.stream.estimator import StreamClassifier


@dataclass(frozen=True)
class Prequential:
    """By row. Rows count if they have a label, hidden or not, and the learner had something to go on."""

    predictions: Array  # None where it had not
    scored: Array
    right: Array
    accuracy: float
    kappa: float  # Cohen's
    baseline: float  # the accuracy of repeating the last label that had arrived

    def windowed_accuracy(self, window: int = 1000) -> Array:
        """At each row, over the last ``window`` rows; NaN where none of them counts."""
        window, sums = checked_count(window, "window"), np.cumsum([self.right, self.scored], axis=1)
        sums[:, window:] -= sums[:, :-window].copy()
        return np.divide(sums[0], sums[1], out=np.full(len(self.right), np.nan), where=sums[1] > 0)


def prequential(
    model: Any, X: Any, y: Any, batch_size: int = 1, *, delay: int = 0, hidden: float = 0, random_state: Any = 0
) -> Prequential:
    """Go through a stream: predict each batch, then let ``model`` learn it. The model ends up having learned all.

    Parameters
    ----------
    model : one of nearkin's stream learners, or any classifier with ``partial_fit``
        Others than ours are told all classes in advance, as scikit-learn requires, and get only labelled rows.
    delay : int
        A row is learned only once so many more have been predicted.
    hidden : float
        The share of the labels that the model never gets, drawn at random. They are scored all the same.

    Examples
    --------
    >>> from nearkin import AdaptiveKNN
    >>> prequential(AdaptiveKNN(), [[0], [9], [1], [8]], ["a", "b", "a", "b"]).predictions.tolist()
    [None, 'a', 'a', 'b']
    """
    count = count_rows(X)
    schedule = Schedule(checked_count(batch_size, "batch_size"), delay and checked_count(delay, "delay, unless 0,"))
    (classes, truths), labels = encode_labels(y, count), as_label_array(y, count)
    shown = (generator(random_state).random(count) >= checked_share(hidden, "hidden")) & (truths != UNLABELLED)
    predictions = np.full(count, None)
    if isinstance(model, StreamClassifier):
        known, answers = model._run(
            X, labels if shown.all() else np.where(shown, labels.astype(object), predictions), schedule
        )
    else:
        known, answers = classes, _run_foreign(model, X, classes, np.where(shown, truths, UNLABELLED), schedule)
    answered = answers.codes != UNLABELLED
    predictions[answered] = known.astype(object)[answers.codes[answered]]
    positions = {label: at for at, label in enumerate(classes.tolist())}
    guesses = np.array([*(positions.get(label, len(classes)) for label in known.tolist()), UNLABELLED])[answers.codes]
    scored, right = answered & (truths != UNLABELLED), answered & (guesses == truths)
    if not scored.any():
        return Prequential(predictions, scored, right, np.nan, np.nan, np.nan)
    shares = [np.bincount(codes[scored], minlength=len(classes) + 1) / scored.sum() for codes in (guesses, truths)]
    accuracy, chance = float(right[scored].mean()), float(shares[0] @ shares[1])
    latest = np.append(-1, np.maximum.accumulate(np.where(shown, np.arange(count), -1)))[schedule.known(count)]
    baseline = float(((latest >= 0) & (truths[latest] == truths))[scored].mean())
    return Prequential(
        predictions, scored, right, accuracy, (accuracy - chance) / (1 - chance) if chance < 1 else np.nan, baseline
    )


def _run_foreign(model: Any, X: Any, classes: Array, codes: Array, schedule: Schedule) -> Answers:
    if not hasattr(model, "partial_fit"):
        raise TypeError(f"prequential needs a model with partial_fit, which a {type(model).__name__} lacks.")
    X = X if hasattr(X, "shape") else np.asarray(X)
    known, answers, learned, is_ready = (
        schedule.known(len(codes)),
        new_answers(len(codes)),
        0,
        hasattr(model, "classes_"),
    )
    for part in [*chunks(len(codes), schedule.batch_size), None]:
        until = known[part.start] if part else len(codes)
        if len(rows := learned + np.flatnonzero(codes[learned:until] != UNLABELLED)):
            model.partial_fit(take_rows(X, rows), classes[codes[rows]], **({} if is_ready else {"classes": classes}))
            is_ready = True
        learned = until
        if part and is_ready:
            guesses = np.asarray(model.predict(take_rows(X, np.arange(part.start, part.stop))))
            positions = np.searchsorted(classes, guesses).clip(max=len(classes) - 1)
            answers.codes[part] = np.where(classes[positions] == guesses, positions, UNLABELLED)
    return answers
