"""Views: each turns features into the points among which neighbours are sought."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nearkin.columns.levels import N_LEVELS, Features, Leveling
from nearkin.runtime.arrays import Array, is_array
from nearkin.search.axes import as_panels, project
from nearkin.search.spaces import Space
from nearkin.search.spaces.dense import plain_space
from nearkin.search.spaces.sparse import SparseSpace


@dataclass(frozen=True)
class View(ABC):
    name: str

    @abstractmethod
    def points(self, leveling: Leveling, features: Features, bag: Any) -> Any:
        """The same bits for a row in any batch."""

    @property
    @abstractmethod
    def space(self) -> Space: ...

    def is_sound(self) -> bool:
        return True


@dataclass(frozen=True)
class Plain(View):
    """The scaled columns as they are, or only each row's direction."""

    width: int
    unit_length: bool

    @cached_property
    def space(self) -> Space:
        return plain_space("euclidean", self.width)

    def points(self, leveling: Leveling, features: Features, bag: Any) -> Array:
        return unit_rows(features.scaled) if self.unit_length else features.scaled


def unit_rows(rows: Array) -> Array:
    return rows / (np.sqrt(np.square(rows).sum(axis=1, keepdims=True)) + np.float32(1e-12))


@dataclass(frozen=True)
class Projected(View):
    matrix: Array

    @cached_property
    def space(self) -> Space:
        return plain_space("euclidean", self.matrix.shape[1])

    @cached_property
    def _panels(self) -> Array:
        return as_panels(self.matrix)

    def points(self, leveling: Leveling, features: Features, bag: Any) -> Array:
        return np.ascontiguousarray(project(features.scaled, self._panels)[:, : self.matrix.shape[1]])

    def is_sound(self) -> bool:
        return is_array(self.matrix, "f4", None, None)


@dataclass(frozen=True)
class Ranked(View):
    columns: Array
    weights: Array

    @cached_property
    def space(self) -> Space:
        return plain_space("manhattan", len(self.columns))

    def points(self, leveling: Leveling, features: Features, bag: Any) -> Array:
        return leveling.ranked(features, self.columns) * self.weights

    def is_sound(self) -> bool:
        return is_array(self.weights, "f4", len(self.columns))


@dataclass(frozen=True)
class Effects(View):
    """Coordinate j is what the level in column ``columns[j]`` does to the target."""

    columns: Array
    effects: Array  # by coordinate and level

    @cached_property
    def space(self) -> Space:
        return plain_space("manhattan", len(self.columns))

    def points(self, leveling: Leveling, features: Features, bag: Any) -> Array:
        return np.ascontiguousarray(self.effects[np.arange(len(self.columns)), features.levels[:, self.columns]])

    def is_sound(self) -> bool:
        return is_array(self.effects, "f4", len(self.columns), N_LEVELS)


@dataclass(frozen=True)
class Summed(View):
    """Rows are near if the sums of their columns' effects are: the additive model predicts the same for them."""

    columns: Array
    effects: Array  # by column, level and output
    as_shares: bool  # the sums are log odds

    @cached_property
    def space(self) -> Space:
        return plain_space("euclidean", self.effects.shape[2])

    def points(self, leveling: Leveling, features: Features, bag: Any) -> Array:
        sums = np.zeros((len(features.levels), self.effects.shape[2]), np.float32)
        for column, effects in zip(self.columns, self.effects, strict=True):
            sums += effects.take(features.levels[:, column], axis=0)
        if self.as_shares:
            sums = np.exp(np.maximum(sums - sums.max(axis=1, keepdims=True), -30))
            sums /= sums.sum(axis=1, keepdims=True)
        return sums

    def is_sound(self) -> bool:
        return is_array(self.effects, "f4", len(self.columns), N_LEVELS, None)


@dataclass(frozen=True)
class Bag(View):
    width: int

    @cached_property
    def space(self) -> Space:
        return SparseSpace("cosine", self.width)

    def points(self, leveling: Leveling, features: Features, bag: Any) -> Any:
        return self.space.points(bag, "The model", 1)


@dataclass(frozen=True)
class Stretched(View):
    factors: Array  # for the scaled columns

    @cached_property
    def space(self) -> Space:
        return plain_space("euclidean", len(self.factors))

    def points(self, leveling: Leveling, features: Features, bag: Any) -> Array:
        return features.scaled * self.factors

    def is_sound(self) -> bool:
        return is_array(self.factors, "f4", None)


@dataclass(frozen=True)
class Topics(View):
    """The direction of the bag within its leading singular vectors."""

    axes: Array

    @cached_property
    def space(self) -> Space:
        return plain_space("euclidean", self.axes.shape[1])

    def points(self, leveling: Leveling, features: Features, bag: Any) -> Array:
        return unit_rows(bag.astype(np.float32) @ self.axes)

    def is_sound(self) -> bool:
        return is_array(self.axes, "f4", None, None)


def leading_axes(rows: Any, count: int, n_iter: int) -> tuple[Array, Array]:
    """The largest singular values, and their axes as columns."""
    from sklearn.utils.extmath import randomized_svd

    _, strengths, axes = randomized_svd(rows.astype(np.float32), min(count, *rows.shape), n_iter=n_iter, random_state=0)
    return strengths, np.ascontiguousarray(axes.T)
