"""scikit-learn's face on a stream method."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError

from nearkin.columns.targets import NoLabelError
from nearkin.runtime.arrays import Array
from nearkin.search.estimator import Estimator
from nearkin.stream.batches import takes_gaps
from nearkin.stream.course import Course
from nearkin.stream.engine import Answers, Engine, Schedule
from nearkin.stream.intake import Columns


class StreamClassifier(ClassifierMixin, Estimator, ABC):  # type: ignore[misc]
    categorical: Any
    _learned: Course

    @abstractmethod
    def _new_engine(self) -> Engine:
        """Checks the parameters too."""

    def _new_course(self, columns: Columns) -> Course:
        return Course(columns, np.empty(0, object), np.empty(0, object), self._new_engine())

    def _course(self, X: Any) -> Course:
        return self._learned if self.__sklearn_is_fitted__() else self._new_course(Columns.first(X, self.categorical))

    @property
    def _engine(self) -> Any:
        self._require_fitted()
        return self._learned.engine

    def _adopt(self, learned: Course) -> Self:
        learned.engine.resume()
        return self._show(learned)

    def _show(self, learned: Course) -> Self:
        self._learned, self.classes_, columns = learned, learned.classes, learned.columns
        self._note_columns(columns.sparse_width or len(columns.kinds), None if columns.sparse_width else columns.schema)
        return self

    def _learn(self, course: Course, X: Any, y: Any, classes: Any) -> Course:
        course.engine.learn(*course.admit(X, y, type(self).__name__, classes))
        return course

    def fit(self, X: Any, y: Any) -> Self:
        """Start anew, with these rows as the stream so far."""
        course = self._learn(self._new_course(Columns.first(X, self.categorical)), X, y, None)
        if not len(course.labels):
            raise NoLabelError("y has no label: every entry is None, NaN or empty.")
        return self._show(course)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Learn the next rows. None, NaN and "" mean "no label". ``classes`` is never needed."""
        return self._show(self._learn(self._course(X), X, y, classes))

    def _run(self, X: Any, y: Any, schedule: Schedule) -> tuple[Array, Answers]:
        """Predict and learn these rows. Returns the labels that the answers' codes stand for, too."""
        course = self._course(X)
        answers = course.engine.run(*course.admit(X, y, type(self).__name__), schedule)
        self._show(course)
        return course.labels, answers

    def predict_proba(self, X: Any) -> Array:
        """For each row, as if it were the next one. Nothing changes."""
        self._require_fitted()
        course = self._learned
        if not len(course.labels):
            raise NotFittedError(f"This {type(self).__name__} has not had a label yet.")
        rows, columns = course.columns.read(X, type(self).__name__)
        course.engine.check(rows, columns.schema)
        table = np.zeros((len(rows), len(self.classes_)))
        if len(rows):
            table[:, np.searchsorted(self.classes_, course.labels)] = course.engine.probabilities(rows)
        return table / table.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> Array:
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = takes_gaps(getattr(self, "metric", "heom"), getattr(self, "scale", None))
        return tags
