"""The estimators that make new rows to stand for the old, and classify by the nearest of them."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin

from nearkin.columns.outputs import like_table, take_rows
from nearkin.columns.schema import Schema, read_columns
from nearkin.columns.targets import UNLABELLED, encode_labels
from nearkin.reduction.quantisation import Prototypes, class_means, quantise
from nearkin.runtime.arrays import Array, is_array
from nearkin.runtime.checks import checked_count, checked_share
from nearkin.runtime.randomness import generator
from nearkin.runtime.threads import serial_blas, thread_count
from nearkin.search.estimator import Estimator
from nearkin.supervised.knn import KNNClassifier
from nearkin.supervised.voter import are_targets

_NO_GAPS = 'prototypes are means of numbers, so fill it, or use a selector with metric="heom"'


@dataclass(frozen=True)
class Codebook:
    schema: Schema
    points: Array
    codes: Array
    classes: Array

    def is_sound(self) -> bool:
        count = len(self.codes)
        return is_array(self.points, "f8", count, len(self.schema.kinds)) and are_targets(
            self.codes, self.classes, count
        )


class KMeansPrototypes(ClassifierMixin, Estimator):  # type: ignore[misc]
    """Replace each class by the centres that k-means finds in it. It takes numbers as given, under Euclidean distance.

    Parameters
    ----------
    share : float
        Prototypes for each row; every class gets at least one.
    random_state : int, generator or None
    n_jobs : int or None

    Attributes
    ----------
    prototypes_ : array of shape (n_prototypes, n_columns)
    prototype_labels_ : array of shape (n_prototypes,)
    """

    def __init__(self, share: float = 0.05, *, random_state: Any = 0, n_jobs: int | None = None) -> None:
        self.share = share
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _adjust(
        self, points: Array, codes: Array, start: Prototypes, random: np.random.Generator, threads: int
    ) -> Prototypes:
        return start

    def fit(self, X: Any, y: Any) -> Self:
        """Rows labelled None, NaN or "" are left out."""
        share, random, threads = (
            checked_share(self.share, "share", "(]"),
            generator(self.random_state),
            thread_count(self.n_jobs),
        )
        schema, values = read_columns(X)
        if others := [column for column, kind in enumerate(schema.kinds) if kind != "number"]:
            raise ValueError(
                f"X has text, categories or dates in {schema.title(others[0])}, and prototypes are means of numbers: "
                'encode it, or use a selector with metric="heom".'
            )
        schema.refuse_non_finite(values, _NO_GAPS)
        classes, codes = encode_labels(y, len(values))
        points, codes = values[codes != UNLABELLED].astype(np.float64), codes[codes != UNLABELLED]
        unit = 2.0 ** (int(np.frexp(np.abs(points).max())[1]) - 1)  # keeps squares in range, and changes no digit
        points /= unit
        with serial_blas:
            made = self._adjust(points, codes, class_means(points, codes, share, random, threads), random, threads)
        return self._adopt(Codebook(schema, made.points * unit, made.codes.astype(np.int32), classes))

    def _adopt(self, learned: Codebook) -> Self:
        self._voter = KNNClassifier(1, n_jobs=self.n_jobs).fit(learned.points, learned.codes)
        self._learned, self.classes_ = learned, learned.classes
        self.prototypes_, self.prototype_labels_ = learned.points, learned.classes[learned.codes]
        self._note_columns(len(learned.schema.kinds), learned.schema)
        return self

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        """The prototypes and their labels, in the same kinds of container as ``X`` and ``y``."""
        learned = self.fit(X, y)._learned
        codes, firsts = np.unique(encode_labels(y, len(y))[1], return_index=True)
        return like_table(X, learned.points.copy()), take_rows(
            y, firsts[np.searchsorted(codes, learned.codes)], renumber=True
        )

    def predict_proba(self, X: Any) -> Array:
        """1 for the class of the nearest prototype; equally near ones share it."""
        self._require_fitted()
        values = self._learned.schema.encode(X, type(self).__name__)
        self._learned.schema.refuse_non_finite(values, _NO_GAPS)
        return self._voter.predict_proba(values)

    def predict(self, X: Any) -> Array:
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(axis=1)]


class LVQ1(KMeansPrototypes):
    """Learning vector quantisation (Kohonen): each row draws its nearest prototype closer, or pushes it away.

    It starts from `KMeansPrototypes`, and has its parameters and attributes.

    Parameters
    ----------
    learning_rate : float
        At the first step; it falls evenly to 0.
    n_epochs : int
    """

    def __init__(
        self,
        share: float = 0.05,
        *,
        learning_rate: float = 0.03,
        n_epochs: int = 30,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(share, random_state=random_state, n_jobs=n_jobs)
        self.learning_rate = learning_rate
        self.n_epochs = n_epochs

    def _sharpness(self) -> float:
        return 0.0

    def _adjust(
        self, points: Array, codes: Array, start: Prototypes, random: np.random.Generator, threads: int
    ) -> Prototypes:
        if not isinstance(self.learning_rate, Real) or not 0 < self.learning_rate <= 1:
            raise ValueError(f"learning_rate must be above 0 and at most 1, not {self.learning_rate!r}.")
        epochs = checked_count(self.n_epochs, "n_epochs")
        return quantise(points, codes, start, float(self.learning_rate), epochs, self._sharpness(), random, threads)


class GLVQ(LVQ1):
    """Generalised LVQ (Sato and Yamada, 1996): descend on a smooth count of the rows nearer to an enemy than a friend.

    The other parameters and the attributes are those of `LVQ1`.

    Parameters
    ----------
    sharpness : float
        The slope of the sigmoid: the higher, the more only rows near a border count.
    """

    def __init__(
        self,
        share: float = 0.05,
        *,
        learning_rate: float = 0.25,
        sharpness: float = 7.0,
        n_epochs: int = 30,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            share, learning_rate=learning_rate, n_epochs=n_epochs, random_state=random_state, n_jobs=n_jobs
        )
        self.sharpness = sharpness

    def _sharpness(self) -> float:
        if not isinstance(self.sharpness, Real) or not 0 < self.sharpness <= 500:
            raise ValueError(f"sharpness must be above 0 and at most 500, not {self.sharpness!r}.")
        return float(self.sharpness)
