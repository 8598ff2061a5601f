"""Three classic ensembles for drifting streams, to compare with."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.tree import DecisionTreeClassifier

from nearkin.runtime.arrays import Array
from nearkin.runtime.checks import checked_count, checked_share
from nearkin.stream.bayes import NaiveBayes
from nearkin.stream.committees import MajorityEngine, QualityEngine, WeightedEngine
from nearkin.stream.estimator import StreamClassifier


class _Ensemble(StreamClassifier):
    estimator: Any
    n_members: int

    def _settings(self, usual: Any) -> dict[str, Any]:
        base = usual if self.estimator is None else self.estimator
        if not (hasattr(base, "__sklearn_tags__") and is_classifier(base)):
            raise ValueError(f"estimator must be a scikit-learn classifier, not {base!r}.")
        return {"base": base, "n_members": checked_count(self.n_members, "n_members")}

    @property
    def weights_(self) -> Array:
        """Of the members."""
        return np.array(self._engine.weights)


class SEA(_Ensemble):
    """The streaming ensemble algorithm (Street and Kim, 2001): a member from each batch, and a majority vote.

    A candidate is judged on the next batch, by the paper's quality, and replaces the worst member if it is better.
    Accuracy settles ties: an ensemble that is wrong with one voice gives everyone a quality of 0.

    Parameters
    ----------
    estimator : scikit-learn classifier or None
        By default a decision tree. It gets categories as indicators and, unless it takes gaps, those filled.
    n_members : int
    batch_size, categorical
        As in `KAOGInc`.
    """

    def __init__(
        self, estimator: Any = None, *, n_members: int = 15, batch_size: int | None = None, categorical: Any = None
    ) -> None:
        self.estimator, self.n_members, self.batch_size, self.categorical = (
            estimator,
            n_members,
            batch_size,
            categorical,
        )

    def _new_engine(self) -> QualityEngine:
        return QualityEngine(**self._settings(DecisionTreeClassifier(random_state=0)), batch_size=self.batch_size)


class WCEA(_Ensemble):
    """The accuracy-weighted ensemble (Wang, Fan, Yu and Han, 2003). The parameters are those of `SEA`.

    A member's weight is how far its squared error on the latest batch is below that of guessing.
    """

    def __init__(
        self, estimator: Any = None, *, n_members: int = 10, batch_size: int | None = None, categorical: Any = None
    ) -> None:
        self.estimator, self.n_members, self.batch_size, self.categorical = (
            estimator,
            n_members,
            batch_size,
            categorical,
        )

    def _new_engine(self) -> WeightedEngine:
        return WeightedEngine(**self._settings(DecisionTreeClassifier(random_state=0)), batch_size=self.batch_size)


class DWM(_Ensemble):
    """Dynamic weighted majority (Kolter and Maloof, 2007), by default over Gaussian naive Bayes.

    At the last label of each ``period``, wrong experts' weights are multiplied by ``beta``, those under ``theta`` go,
    and if the vote is wrong, an expert is added. So that any learner serves, the experts do not learn row by row: each
    period they are fitted anew, on their last ``window`` rows since the period that added them. The other parameters
    are those of `SEA`.
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        beta: float = 0.5,
        theta: float = 0.01,
        period: int = 50,
        n_members: int = 10,
        window: int = 1000,
        categorical: Any = None,
    ) -> None:
        self.estimator, self.beta, self.theta, self.period = estimator, beta, theta, period
        self.n_members, self.window, self.categorical = n_members, window, categorical

    def _new_engine(self) -> MajorityEngine:
        return MajorityEngine(
            **self._settings(NaiveBayes()),
            beta=checked_share(self.beta, "beta", "(]"),
            theta=checked_share(self.theta, "theta"),
            window=checked_count(self.window, "window"),
            batch_size=checked_count(self.period, "period"),
        )
