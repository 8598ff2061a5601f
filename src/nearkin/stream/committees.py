"""The rules of the three ensembles, over members that are fitted once and then only vote."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import get_tags

from nearkin.runtime.arrays import Array, is_array
from nearkin.stream.batches import BatchEngine, empty

_INDICATORS = 16  # for a column of categories, which share them by their hashes
_FOLDS = 5


@dataclass(frozen=True)
class Member:
    model: Any  # None if its rows had one class
    classes: Array
    is_category: Array
    fills: Array | None  # for gaps, if the model takes none

    def is_sound(self) -> bool:
        return is_array(self.classes, "i4", None) and is_array(self.is_category, "b1", None)

    def encoded(self, rows: Array) -> Array:
        indicators = rows[:, self.is_category, None] % _INDICATORS == np.arange(_INDICATORS)
        numbers = rows[:, ~self.is_category]
        numbers = numbers if self.fills is None else np.where(np.isnan(numbers), self.fills, numbers)
        return np.hstack([numbers, indicators.reshape(len(rows), -1)])

    def votes(self, rows: Array) -> Array:
        if self.model is None:
            return np.full(len(rows), self.classes[0])
        with np.errstate(all="ignore"):
            return np.asarray(self.model.predict(self.encoded(rows)))

    def chances(self, rows: Array, n_classes: int) -> Array:
        if not hasattr(self.model, "predict_proba"):
            return np.eye(n_classes)[self.votes(rows)]
        table = np.zeros((len(rows), n_classes))
        with np.errstate(all="ignore"):
            table[:, self.classes] = np.nan_to_num(
                self.model.predict_proba(self.encoded(rows)), nan=1 / len(self.classes)
            )
        return table


@dataclass(kw_only=True)
class _Committee(BatchEngine):
    base: Any
    n_members: int
    members: list[Member] = field(default_factory=list)
    weights: Array = empty()

    def is_sound(self) -> bool:
        return super().is_sound() and is_array(self.weights, "f8", len(self.members))

    @property
    def is_ready(self) -> bool:
        return bool(self.members)

    def trained(self, rows: Array, codes: Array) -> Member:
        classes, numbers = np.unique(codes), rows[:, ~self.is_category]
        fills = np.nansum(numbers, axis=0) / np.maximum((numbers == numbers).sum(axis=0), 1)
        model = clone(self.base) if len(classes) > 1 else None
        member = Member(model, classes, self.is_category, None if get_tags(self.base).input_tags.allow_nan else fills)
        if model is not None:
            with warnings.catch_warnings(action="ignore", category=UserWarning), np.errstate(all="ignore"):
                model.fit(member.encoded(rows), codes)  # a small batch may have about as many classes as rows
        return member

    def trained_if_possible(self, rows: Array, codes: Array) -> Member:
        """Some learners refuse a handful of rows. The most frequent class then stands in."""
        try:
            member = self.trained(rows, codes)
            member.votes(rows[:1])
        except ValueError:
            if len(rows) >= 50:
                raise
            return Member(None, np.array([np.bincount(codes).argmax()], np.int32), self.is_category, None)
        return member

    def tally(self, votes: list[Array], weights: Array) -> Array:
        table = np.zeros((len(votes[0]), self.known_classes))
        for own, weight in zip(votes, weights, strict=True):
            table[np.arange(len(own)), own] += weight
        return table

    def scores(self, rows: Array) -> Array:
        return self.tally([member.votes(rows) for member in self.members], self.weights)


@dataclass(kw_only=True)
class QualityEngine(_Committee):
    """SEA."""

    candidate: Member | None = None

    def absorb(self, rows: Array, codes: Array) -> None:
        rows, codes = rows[codes >= 0], codes[codes >= 0]
        if not len(rows):
            return
        members = [*self.members, *([self.candidate] if self.candidate else [])]
        if len(members) > self.n_members:
            votes = [member.votes(rows) for member in members]
            qualities = qualities_of(np.array(votes), self.tally(votes[:-1], self.weights) / len(self.members), codes)
            qualities += 1e-6 * (np.array(votes) == codes).sum(axis=1)
            worst = int(qualities[:-1].argmin())
            del members[worst if qualities[-1] > qualities[worst] else -1]
        fresh = self.trained_if_possible(rows, codes)
        self.members, self.candidate = members or [fresh], fresh if members else None
        self.weights = np.ones(len(self.members))


def qualities_of(votes: Array, shares: Array, codes: Array) -> Array:
    """A vote counts most where the ensemble, whose ``shares`` these are, is in doubt."""
    rows, leaders = np.arange(len(codes)), np.sort(np.pad(shares, ((0, 0), (1, 0))), axis=1)
    true = shares[rows, codes]
    gains = 1 - np.abs(leaders[:, -1] - np.where(shares.argmax(axis=1) == codes, leaders[:, -2], true))
    return np.where(votes == codes, gains, np.abs(true - shares[rows, votes]) - 1).sum(axis=1)


@dataclass(kw_only=True)
class WeightedEngine(_Committee):
    """WCEA."""

    def scores(self, rows: Array) -> Array:
        pairs = zip(self.members, self.weights, strict=True)
        return np.sum([weight * member.chances(rows, self.known_classes) for member, weight in pairs if weight], axis=0)

    def _misses(self, member: Member, rows: Array, codes: Array) -> Array:
        return np.square(1 - member.chances(rows, self.known_classes)[np.arange(len(rows)), codes])

    def absorb(self, rows: Array, codes: Array) -> None:
        rows, codes = rows[codes >= 0], codes[codes >= 0]
        if not len(rows):
            return
        if self.stands_for:  # a lone member needs no weight
            self.members, self.weights = [self.trained_if_possible(rows, codes)], np.ones(1)
            return
        folds, misses = np.argsort(np.argsort(codes, kind="stable")) % _FOLDS, np.ones(len(rows))
        for tried in (folds == fold for fold in range(min(_FOLDS, len(rows)) * (len(rows) > 1))):
            misses[tried] = self._misses(
                self.trained_if_possible(rows[~tried], codes[~tried]), rows[tried], codes[tried]
            )
        members = [self.trained_if_possible(rows, codes), *self.members]
        errors = np.array([misses.mean(), *(self._misses(member, rows, codes).mean() for member in self.members)])
        shares = np.bincount(codes) / len(codes)
        weights = np.maximum(shares @ np.square(1 - shares) - errors, 0)
        weights[0] += not weights.any()  # then the newest speaks alone
        kept = np.argsort(-weights, kind="stable")[: self.n_members]
        self.members, self.weights = [members[at] for at in kept], weights[kept]


@dataclass(kw_only=True)
class MajorityEngine(_Committee):
    """DWM. A batch is a period."""

    beta: float
    theta: float
    window: int
    rows: Array = empty(0)
    codes: Array = empty(dtype=np.int32)
    ages: Array = empty(dtype=np.int64)  # by member, in labelled rows

    def is_sound(self) -> bool:
        return super().is_sound() and self.are_codes(self.codes, len(self.rows)) and len(self.ages) == len(self.members)

    def absorb(self, rows: Array, codes: Array) -> None:
        rows, codes = rows[codes >= 0], codes[codes >= 0]
        if not len(rows):
            return
        weights, ages, erred = self.weights, self.ages, True
        if self.members:
            votes = np.array([member.votes(rows[-1:])[0] for member in self.members])
            weights, erred = reweighed(weights, votes, codes[-1], self.beta)
            kept = np.argsort(-weights, kind="stable")[
                : min(np.count_nonzero(weights >= self.theta), self.n_members - erred)
            ]
            weights, ages = weights[kept], ages[kept]
        self.weights, self.ages = (
            np.append(weights, [1.0] * erred),
            np.append(ages, np.zeros(int(erred), np.int64)) + len(rows),
        )
        self.rows = np.vstack([self.rows.reshape(-1, self.width), rows])[-self.window :]
        self.codes, self.ages = np.append(self.codes, codes)[-self.window :], np.minimum(self.ages, self.window)
        by_age = {age: self.trained_if_possible(self.rows[-age:], self.codes[-age:]) for age in set(self.ages.tolist())}
        self.members = [by_age[age] for age in self.ages.tolist()]


def reweighed(weights: Array, votes: Array, truth: int, beta: float) -> tuple[Array, bool]:
    """The experts' weights after a row that ends a period, and whether their vote was wrong even so."""
    weights = np.where(votes == truth, weights, beta * weights)
    return weights / weights.max(), bool(np.bincount(votes, weights).argmax() != truth)
