"""DWM's usual expert. It is refitted thousands of times on a few rows, where scikit-learn's would mostly check."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from nearkin.columns.bags import one_hot
from nearkin.runtime.arrays import Array

_SMOOTHING = 1e-3  # of each column's variance


class NaiveBayes(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Gaussian naive Bayes on z-scores, for finite floats."""

    def fit(self, X: Array, y: Array) -> Self:
        self.classes_, codes, sizes = np.unique(y, return_inverse=True, return_counts=True)
        self._centre, self._units = X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1)
        rows, members = (X - self._centre) / self._units, one_hot(codes, len(sizes)).T
        means = members @ rows / sizes[:, None]
        variances = members @ np.square(rows - means[codes]) / sizes[:, None] + _SMOOTHING
        self._weights = np.hstack([means / variances, -0.5 / variances]).T
        self._biases = np.log(sizes) - 0.5 * (np.log(variances) + means**2 / variances).sum(axis=1)
        return self

    def predict(self, X: Array) -> Array:
        rows = (X - self._centre) / self._units
        return self.classes_[
            (np.einsum("ij,jk->ik", np.hstack([rows, rows**2]), self._weights) + self._biases).argmax(axis=1)
        ]
