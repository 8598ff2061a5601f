"""From a table's contents and targets to the blend of views."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from nearkin.columns.intake import Contents, Intake
from nearkin.columns.levels import Leveling, fit_leveling
from nearkin.columns.targets import renumbered
from nearkin.runtime.arrays import Array, is_array
from nearkin.runtime.threads import serial_blas
from nearkin.supervised.auto.lessons import Lesson, canonical_order, class_goal, number_goal
from nearkin.supervised.auto.panel import Seat
from nearkin.supervised.auto.scores import fit_scores
from nearkin.supervised.auto.trial import HeldOut, choose_views
from nearkin.supervised.auto.views import Bag, Summed
from nearkin.supervised.voter import are_targets


@dataclass(frozen=True)
class Blend:
    """What an Auto model has learned."""

    intake: Intake
    coefficients: Array | None  # from the bag to its scores
    leveling: Leveling
    seats: list[Seat]  # the heaviest first
    rows: Array  # for each point, its position in X
    targets: Array
    classes: Array | None
    importances: Array | None
    errors: dict[str, float]

    @property
    def plainest(self) -> int:
        """The seat whose distances mean most to a person: that of the texts, or the heaviest that goes by columns."""
        return int(np.argmin([isinstance(seat.view, Summed) - isinstance(seat.view, Bag) for seat in self.seats]))

    def points(self, contents: Contents, threads: int) -> Iterator[Any]:
        """These rows in each view."""
        scores = None if self.coefficients is None else contents.bag.astype(np.float32) @ self.coefficients
        features = self.leveling.apply(_with_scores(contents.values, scores), threads)
        return (seat.view.points(self.leveling, features, contents.bag) for seat in self.seats)

    def is_sound(self) -> bool:
        count = len(self.rows)
        if not (self.seats and is_array(self.rows, "i8", count) and are_targets(self.targets, self.classes, count)):
            return False
        return all(
            seat.points.shape[0] == count and seat.view.space.holds(points) and points.dtype == seat.points.dtype
            for seat, points in zip(self.seats, self.points(self.intake.blank(), 1), strict=True)
        )


def _with_scores(values: Array, scores: Array | None) -> Array:
    return values if scores is None else np.hstack([values, scores])


def _importances(intake: Intake, leveling: Leveling, strengths: Array) -> Array | None:
    """By column of the table. The bag's scores count for the columns that fill it, alike."""
    if intake.schema is None:
        return None
    by_source = np.bincount(leveling.sources, strengths, intake.width).astype(np.float64)
    importances = by_source[: intake.width]
    for vocabulary in intake.vocabularies:
        importances[vocabulary.column] += by_source[intake.width :].sum() / len(intake.vocabularies)
    return importances.copy()


def learn_blend(
    intake: Intake,
    contents: Contents,
    targets: Array,
    rows: Array,
    classes: Array | None,
    random: np.random.Generator,
    threads: int,
) -> tuple[Blend, HeldOut]:
    """From these ascending ``rows``. The held-out rows are named by their positions in ``contents``."""
    rows = rows[canonical_order(contents if len(rows) == len(targets) else contents.take(rows), random)]
    contents, targets = contents.take(rows), targets[rows]
    with serial_blas:
        goal = number_goal(targets.reshape(len(rows), -1)) if classes is None else class_goal(targets)
        coefficients, scores = (
            (None, None) if contents.bag is None else fit_scores(contents.bag, goal.sketch(24), threads)
        )
        values, bag = _with_scores(contents.values, scores), contents.bag
        is_category = np.append(intake.is_category, np.zeros(values.shape[1] - len(intake.is_category), np.bool_))
        leveling = fit_leveling(values, is_category)
        lesson = Lesson(leveling, leveling.apply(values, threads), bag, goal)
        del contents, values
        seats, errors, strengths, held_out = choose_views(lesson, intake.has_text, threads)
    importances = _importances(intake, leveling, strengths)
    blend = Blend(intake, coefficients, leveling, seats, rows, targets, classes, importances, errors)
    return blend, held_out._replace(rows=rows[held_out.rows])


def by_class(answers: Array, blend: Blend) -> Array:
    """Held-out answers, with a column for each of the blend's classes."""
    assert blend.classes is not None
    table = np.zeros((*answers.shape[:-1], len(blend.classes)), np.float32)
    table[..., renumbered(blend.targets)[0]] = answers
    return table
