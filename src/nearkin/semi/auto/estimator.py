"""AutoLabeler."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nearkin.columns.intake import Contents, Intake
from nearkin.columns.levels import Leveling
from nearkin.columns.matrices import is_canonical
from nearkin.graph.interpolation import interpolated, pooled
from nearkin.graph.terrain import labels_of
from nearkin.runtime.arrays import Array, is_array
from nearkin.runtime.randomness import generator
from nearkin.runtime.threads import serial_blas
from nearkin.search.estimator import Recalling
from nearkin.search.index import NeighborIndex
from nearkin.semi.auto.council import convene, graph_answers, sharpened
from nearkin.semi.auto.vantages import WEIGHTING, Survey, Vantage, survey_of
from nearkin.semi.labeler import Labeler, Labelling, nearest_classes, settled
from nearkin.supervised.auto.estimators import AutoClassifier
from nearkin.supervised.auto.learning import Blend


@dataclass(frozen=True)
class Consensus:
    """What `AutoLabeler` has learned. After a network, it has only the first three."""

    labelling: Labelling
    network: Any
    weights: dict[str, float]
    intake: Intake | None = None
    leveling: Leveling | None = None
    vantages: tuple[Vantage, ...] = ()
    spread: Array | None = None  # the graphs' blend, by row and `Labels` number
    taught: Blend | None = None  # has the weight that the vantages leave; its classes are `Labels` numbers
    exponent: float = 1.0

    def points(self, contents: Contents, threads: int) -> list[Any]:
        assert self.leveling is not None
        features = self.leveling.apply(contents.values, threads)
        return [vantage.view.points(self.leveling, features, contents.bag) for vantage in self.vantages]

    def is_sound(self) -> bool:
        count, n_classes = len(self.labelling.given), len(self.labelling.classes)
        if self.intake is None:
            return is_canonical(self.network, count, count)
        return (
            self.network is None
            and is_array(self.spread, "f4", count, n_classes)
            and len(self.vantages) > 0
            and all(
                own.points.shape[0] == count and own.view.space.holds(points) and points.dtype == own.points.dtype
                for own, points in zip(self.vantages, self.points(self.intake.blank(), 1), strict=True)
            )
        )


class AutoLabeler(Labeler, Recalling):
    """Label any table, embeddings, texts or network from a few labels, some of them wrong, with nothing to tune.

    The labels spread on several graphs of the rows. Those answers and `AutoClassifier`'s are blended by their
    error on held-out labels. Labelled rows keep their labels; `audit_labels` finds the wrong ones.

    Parameters
    ----------
    network, unlabeled
        As in `HarmonicPropagation`.
    categorical, random_state
        As in `AutoClassifier`.
    recall, n_jobs
        As in `NeighborIndex`.

    Attributes
    ----------
    transduction_, label_distributions_, overlap_
        As in `HarmonicPropagation`.
    unreached_ : boolean array of shape (n_rows,)
        Rows with no path to a label in any graph. Their probabilities are even, and their label is the nearest one.
    member_weights_ : dict
        The graphs in use and "supervised", the heaviest first. Their weights sum to 1.

    Examples
    --------
    >>> rows = [[1, "red"], [2, "red"], [8, "green"], [9, "green"]]
    >>> AutoLabeler().fit(rows, ["plum", None, None, "melon"]).transduction_.tolist()
    ['plum', 'plum', 'melon', 'melon']
    """

    def __init__(
        self,
        *,
        network: bool = False,
        unlabeled: Any = "auto",
        categorical: Any = None,
        random_state: Any = 0,
        recall: float = 1.0,
        n_jobs: int | None = None,
    ) -> None:
        self.network, self.unlabeled, self.categorical = network, unlabeled, categorical
        self.random_state, self.recall, self.n_jobs = random_state, recall, n_jobs

    def _searched(self) -> list[NeighborIndex]:
        return self._indexes

    def _survey(self, X: Any, threads: int) -> tuple[Survey, int]:
        survey = survey_of(X, self.network, self.categorical, threads, self.recall)
        return survey, survey.n_rows

    def _label(self, survey: Survey, classes: Array, codes: Array, threads: int) -> Self:
        labels = labels_of(codes)
        with serial_blas:
            members, ruling, taught = convene(survey, labels, generator(self.random_state), threads)
        spread = graph_answers(members, labels, ruling)
        spread[labels.rows] = labels.codes[:, None] == np.arange(labels.n_classes)
        by_hops = np.full(len(codes), -1, np.int32)
        for member in members:
            by_hops = np.where(by_hops < 0, member.hops.sources[member.terrain.nodes, 0], by_hops)
        spread[by_hops < 0], scores, terrain = 1 / labels.n_classes, spread, members[0].terrain
        teacher = (
            AutoClassifier(recall=self.recall, n_jobs=self.n_jobs)._adopt(taught)
            if taught and ruling.taught_weight
            else None
        )
        if teacher and survey.table:
            asked = np.flatnonzero((codes < 0) & (by_hops >= 0))
            scores = spread.copy()
            scores[asked] += ruling.taught_weight * (
                teacher.predict_proba(survey.table.contents.take(asked)) - spread[asked]
            )
        scores = sharpened(scores, ruling.exponent)
        scores[labels.rows] = spread[labels.rows]
        table = settled(scores, labels, nearest_classes(terrain, labels, by_hops, threads), len(classes))
        labelling, shares = Labelling(classes, codes, table, by_hops < 0), ruling.weights.sum(axis=1).tolist()
        named = [
            *zip((graph.name for graph in survey.graphs), shares, strict=True),
            ("supervised", ruling.taught_weight),
        ]
        weights = {name: weight for name, weight in sorted(named, key=lambda pair: -pair[1]) if weight}
        if survey.table is None:
            return self._adopt(Consensus(labelling, terrain.in_row_order(), weights))
        vantages, indexes = list[Vantage](), []
        for graph, share in zip(survey.graphs, shares, strict=True):
            if graph.view and graph.terrain.index and (share or not vantages):
                vantages.append(Vantage(graph.view, graph.terrain.index.points, graph.k, min(share, 1)))
                indexes.append(graph.terrain.index)
        intake, _, leveling = survey.table
        taught = taught if teacher else None
        learned = Consensus(
            labelling, None, weights, intake, leveling, tuple(vantages), spread, taught, ruling.exponent
        )
        return self._adopt(learned, indexes, teacher)

    def _adopt(
        self, learned: Consensus, indexes: list[NeighborIndex] | None = None, teacher: AutoClassifier | None = None
    ) -> Self:
        self._indexes = indexes or [self._new_index(own.view.space, own.points) for own in learned.vantages]
        self._teacher = teacher or (
            learned.taught and AutoClassifier(recall=self.recall, n_jobs=self.n_jobs)._adopt(learned.taught)
        )
        self._pooled = [pooled(index, np.asarray(learned.spread)) for index in self._indexes]
        if learned.intake is None:
            self._note_columns(len(learned.labelling.given), None)
        else:
            self._note_columns(learned.intake.width, learned.intake.schema)
        self.member_weights_ = learned.weights
        return self._show(learned)

    def _among_fitted(self, X: Any, threads: int) -> tuple[NeighborIndex, Any]:
        learned, index = self._learned, self._indexes[0]
        return index, index.points if X is None else learned.points(learned.intake.read(X, "AutoLabeler"), threads)[0]

    def _new_rows(self, X: Any, threads: int) -> Array:
        learned = self._learned
        contents = learned.intake.read(X, type(self).__name__)
        scores = np.zeros((len(contents.values), len(self.classes_)))
        for own, index, table, queries in zip(
            learned.vantages, self._indexes, self._pooled, learned.points(contents, threads), strict=True
        ):
            if own.weight:
                scores += own.weight * interpolated(index, table, queries, own.k, WEIGHTING, threads)
        if self._teacher:
            scores += learned.weights["supervised"] * self._teacher.predict_proba(contents)
        return sharpened(scores, learned.exponent)[:, np.argsort(self._earliest)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.input_tags.sparse = not self.network, True
        return tags
