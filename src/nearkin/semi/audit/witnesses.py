"""Witnesses: each gives, for a labelled row, the log odds of the classes, from the other rows alone."""

from collections.abc import Callable

import numpy as np

from nearkin.columns.intake import Contents, Intake
from nearkin.columns.levels import fit_leveling
from nearkin.graph.terrain import Labels
from nearkin.runtime.arrays import Array
from nearkin.search.spaces.dense import plain_space
from nearkin.semi.auto.members import Member, contrast, deal_folds
from nearkin.semi.auto.vantages import Survey
from nearkin.supervised.auto.learning import Blend, by_class
from nearkin.supervised.auto.panel import Panelist
from nearkin.supervised.auto.trial import HeldOut

Testimony = Callable[[Array], Array]  # from positions among the labels to a table by witness, label and class
_FLOOR = 0.4  # of an even share; a witness that saw no row of a class has not ruled it out
_LANDMARKS, _MOST_COLUMNS = 160, 200


def _log_odds(answers: Array) -> Array:
    return np.log(np.maximum(answers, 0) + np.float32(_FLOOR / answers.shape[-1]))


def table_witnesses(
    intake: Intake, contents: Contents, labels: Labels, blend: Blend, held_out: HeldOut, threads: int
) -> list[Testimony]:
    """The members of the supervised blend and, where rows are few enough for it to matter, two global fits."""
    if not len(held_out.rows):
        return []
    if len(held_out.rows) == len(labels.rows):
        answers = by_class(held_out.members[:, np.argsort(held_out.rows)], blend)
        table = _log_odds(
            np.concatenate([answers, _global_fits(intake, contents.take(labels.rows), labels, blend.rows)])
        )
        return [lambda positions: table[:, positions]]
    # Among this many rows, one label hardly shapes a view, so it is enough to leave it out of the vote.
    points = np.argsort(blend.rows)

    def testimony(panelist: Panelist) -> Testimony:
        return lambda positions: _log_odds(panelist.left_out(points[positions], threads))

    return [
        testimony(Panelist(seat.view, seat.points, blend.targets, labels.n_classes, threads)) for seat in blend.seats
    ]


def _global_fits(intake: Intake, contents: Contents, labels: Labels, shuffled: Array) -> Array:
    """Ridge regression on the columns' ranks, and on the similarity to some rows, each exactly leave-one-out."""
    leveling = fit_leveling(contents.values, intake.is_category)
    truths = (labels.codes[:, None] == np.arange(labels.n_classes)).astype(np.float64)
    if not len(leveling.sources) or leveling.width > _MOST_COLUMNS:
        return np.empty((0, *truths.shape), np.float32)
    ranks = leveling.ranked(leveling.apply(contents.values, 1), np.arange(leveling.width))
    landmarks = np.searchsorted(labels.rows, shuffled[:_LANDMARKS])
    distances = plain_space("manhattan", leveling.width).table(ranks, ranks, landmarks)
    similarities = np.exp(distances / -(distances.mean() + 1e-30))
    linear = _left_out_ridge(ranks, truths, 2 * leveling.width * np.eye(leveling.width))
    curved = _left_out_ridge(similarities, truths, 0.3 * similarities[landmarks] + 1e-4 * np.eye(len(landmarks)))
    return np.array([linear, curved], np.float32)


def _left_out_ridge(features: Array, truths: Array, penalty: Array) -> Array:
    features = features - features.mean(axis=0, dtype=np.float64)
    solved = features @ np.linalg.inv(features.T @ features + penalty)
    leverages = np.einsum("ij,ij->i", solved, features) + 1 / len(features)
    return truths - (truths - truths.mean(axis=0) - solved @ (features.T @ truths)) / (1 - leverages[:, None])


def graph_witnesses(survey: Survey, labels: Labels, random: np.random.Generator, threads: int) -> list[Testimony]:
    """The labels of the other folds, spread through the unlabelled rows too."""
    folds = deal_folds(labels, random.permutation(len(labels.rows)), survey.n_rows)
    if not len(folds.tried):
        return []
    evidence = np.concatenate([Member(graph.terrain, labels, threads).held_out(folds) for graph in survey.graphs])
    table = np.zeros((len(evidence), len(labels.rows), labels.n_classes), np.float32)
    table[:, folds.tried] = evidence / contrast(evidence)[:, None, None]
    sizes = np.log(np.bincount(labels.codes), dtype=np.float32)  # which the heat knows nothing of
    table = np.concatenate([table, np.broadcast_to(sizes, table[:1].shape)])
    return [lambda positions: table[:, positions]]
