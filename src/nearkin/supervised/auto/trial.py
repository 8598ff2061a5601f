"""Learning the views, and trying them on rows that they never saw."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from nearkin.columns.levels import WIDE
from nearkin.runtime.arrays import Array
from nearkin.runtime.threads import map_threads
from nearkin.supervised.auto import additive, linear, relevance
from nearkin.supervised.auto.lessons import Lesson
from nearkin.supervised.auto.members import count_members
from nearkin.supervised.auto.panel import Panelist, Seat
from nearkin.supervised.auto.views import Bag, Plain, View
from nearkin.supervised.blend import error_products, lean_weights

_FEWEST_ROWS = 8  # for anything to be learned or chosen
_FOLDS, _ENOUGH_TRIED, _MOST_TRIED = 3, 2000, 4000


class Learner(NamedTuple):
    """What it learns on different folds can be averaged."""

    name: str
    learn: Callable[[Lesson, Array], Array]
    views: Callable[[str, Lesson, Array], list[View]]
    column_strengths: Callable[[Lesson, Array], Array] | None


class HeldOut(NamedTuple):
    """Answers for rows that the views never saw."""

    rows: Array
    members: Array  # by member, row and output of the `Goal`
    weights: Array  # of the members in the blend


class Verdict(NamedTuple):
    seats: list[Seat]
    errors: dict[str, float]  # each view's best member's mean squared error on the tried rows
    strengths: Array  # by column of levels; they sum to 1 or 0
    held_out: HeldOut


class _Trial(NamedTuple):
    learned: Array
    answers: dict[str, Array]  # by view


def _learners(lesson: Lesson) -> list[Learner]:
    learners = [
        Learner("gradients", linear.learn_gradients, linear.projected, linear.column_strengths),
        Learner("ranks", relevance.learn_relevance, relevance.ranked, relevance.column_strengths),
        Learner("effects", additive.learn_effects, additive.additive_views, additive.column_strengths),
        Learner("whitened", linear.learn_whitening, linear.projected, None),
    ]
    if lesson.goal.n_outputs > additive.MOST_OUTPUTS:
        del learners[2]
    return learners if lesson.features.levels.shape[1] else []


def _given_views(lesson: Lesson, has_text: bool) -> list[View]:
    """The views that take nothing from the targets."""
    width = lesson.leveling.width
    views: list[View] = [Bag("words", lesson.bag.shape[1])] if has_text else []
    return [*views, Plain("plain", width, False), *[Plain("directions", width, True)] * (width > WIDE)]


def _folds(lesson: Lesson) -> list[Array]:
    """Disjoint rows to try, each fold with its share of every class. Many rows need just one fold."""
    most = max(200, min(_MOST_TRIED, 1_000_000 // lesson.goal.n_outputs))
    by_class, n_folds = np.argsort(lesson.goal.codes, kind="stable"), max(_FOLDS, -(-lesson.n_rows // most))
    needed = min(_FOLDS, -(-min(_ENOUGH_TRIED, most // 2) * n_folds // lesson.n_rows))
    return [np.sort(by_class[fold::n_folds]) for fold in range(needed)]


def _seat(lesson: Lesson, view: View, weights: Array) -> Seat:
    return Seat(view, view.points(lesson.leveling, lesson.features, lesson.bag), weights)


def _answers(lesson: Lesson, views: list[View], rows: Array, threads: int) -> dict[str, Array]:
    goal, answers = lesson.goal, {}
    for view in views:
        points, targets = (
            view.points(lesson.leveling, lesson.features, lesson.bag),
            goal.codes if goal.numbers is None else goal.numbers,
        )
        answers[view.name] = Panelist(view, points, targets, goal.n_outputs, threads).left_out(rows, threads)
    return answers


def choose_views(lesson: Lesson, has_text: bool, threads: int) -> Verdict:
    given, strengths = _given_views(lesson, has_text), np.zeros(lesson.features.levels.shape[1])
    if lesson.n_rows < _FEWEST_ROWS or np.ptp(lesson.targets, axis=0).max() == 0:
        nothing = HeldOut(np.empty(0, np.intp), np.empty((0, 0, lesson.goal.n_outputs), np.float32), np.empty(0))
        return Verdict([_seat(lesson, given[0], np.eye(count_members(given[0].space))[0])], {}, strengths, nothing)
    learners, folds = _learners(lesson), _folds(lesson)
    tried, inner = np.concatenate(folds), max(1, threads // (len(learners) * len(folds) + 1))

    def try_learner(learner: Learner, fold: Array) -> _Trial:
        learned = learner.learn(lesson, np.delete(np.arange(lesson.n_rows), fold))
        return _Trial(learned, _answers(lesson, learner.views(learner.name, lesson, learned), fold, inner))

    def try_given(view: View) -> _Trial:
        return _Trial(np.empty(0), _answers(lesson, [view], tried, inner))

    tasks = [partial(try_learner, learner, fold) for learner in learners for fold in folds]
    tasks = [*(partial(try_given, view) for view in given), *tasks]
    trials = iter(map_threads(lambda task: task(), tasks, threads if lesson.n_rows > 300 else 1))
    answers = {view.name: next(trials).answers[view.name] for view in given}
    views, taught = list(given), []
    for learner in learners:
        own = [next(trials) for _ in folds]
        learned = np.mean([trial.learned for trial in own], axis=0)
        # A view is dropped if some fold could not make it.
        made = [
            view
            for view in learner.views(learner.name, lesson, learned)
            if all(view.name in trial.answers for trial in own)
        ]
        answers |= {view.name: np.concatenate([trial.answers[view.name] for trial in own], axis=1) for view in made}
        taught.append((learner, learned, slice(len(views), len(views) + len(made))))
        views += made

    groups = np.repeat(np.arange(len(views)), [len(table) for table in answers.values()])
    members = np.concatenate(list(answers.values()))
    products = error_products(members - lesson.goal.table(tried).astype(np.float32))
    # With many rows each view costs real time, and must earn it.
    weights = lean_weights(products, len(tried), groups, 0.001 if lesson.n_rows < 5000 else 0.005)
    shares = np.bincount(groups, weights)
    for learner, learned, own_views in taught:
        if learner.column_strengths:
            found = learner.column_strengths(lesson, learned)
            strengths += (shares[own_views].sum() + 0.02) * found / max(found.sum(), 1e-300)
    seats = [
        _seat(lesson, views[at], weights[groups == at]) for at in np.argsort(-shares, kind="stable") if shares[at] > 0
    ]
    errors = {view.name: float(products.diagonal()[groups == at].min()) for at, view in enumerate(views)}
    return Verdict(seats, errors, strengths / max(strengths.sum(), 1e-300), HeldOut(tried, members, weights))
