"""The views of a table that need no labels, and their graphs."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nearkin.columns.intake import Contents, Intake, take_in
from nearkin.columns.levels import WIDE, Leveling, fit_leveling
from nearkin.graph.neighbors import default_neighbors
from nearkin.graph.terrain import Terrain, nearest_terrain, network_terrain
from nearkin.graph.weights import Weighting
from nearkin.runtime.arrays import Array
from nearkin.runtime.threads import serial_blas
from nearkin.search.index import NeighborIndex
from nearkin.supervised.auto.lessons import canonical_order
from nearkin.supervised.auto.views import Bag, Plain, Projected, Stretched, Topics, View, leading_axes

WEIGHTING = Weighting("gaussian")
_SAMPLE, _MANY_ROWS = 5000, 20_000
_COMPONENTS, _MOST_COMPONENTS = 30, 96


@dataclass(frozen=True)
class Vantage:
    """A view, with every fitted row in it."""

    view: View
    points: Any
    k: int
    weight: float

    def is_sound(self) -> bool:
        return self.view.space.holds(self.points) and isinstance(self.k, int) and self.k > 0 and 0 <= self.weight <= 1


class Graph(NamedTuple):
    name: str
    terrain: Terrain
    credit: float  # its say before any label has been tried
    view: View | None = None
    k: int = 0


class Table(NamedTuple):
    intake: Intake
    contents: Contents
    leveling: Leveling


class Survey(NamedTuple):
    graphs: list[Graph]  # the first has the most of each row
    table: Table | None  # None for a network

    @property
    def n_rows(self) -> int:
        return len(self.graphs[0].terrain.nodes)


class _Plan(NamedTuple):
    view: View
    k: int  # where the default is 10
    credit: float


def survey_of(X: Any, network: bool, categorical: Any, threads: int, recall: float = 1.0) -> Survey:
    if network:
        return Survey([Graph("network", network_terrain(X), 1)], None)
    return survey_table(*take_in(X, categorical), threads, recall)


def survey_table(intake: Intake, contents: Contents, threads: int, recall: float = 1.0) -> Survey:
    sample = canonical_order(contents, np.random.default_rng(0))[:_MANY_ROWS]
    leveling = fit_leveling(contents.values, intake.is_category, sample)
    features, graphs = leveling.apply(contents.values, threads), []
    with serial_blas:
        plans = _text_plans(contents.bag, sample) if intake.has_text else []
        if len(leveling.sources) or not plans:
            plans += _column_plans(leveling, features.scaled[sample[:_SAMPLE]], len(contents.values))
    for view, k, credit in plans:
        index = NeighborIndex.from_points(view.space, view.points(leveling, features, contents.bag), threads, recall)
        k = max(min(k * default_neighbors(index.search.n_points) // 10, index.search.n_points // 4), 2)
        terrain = nearest_terrain(index, k, "symmetric", WEIGHTING, threads)
        graphs.append(Graph(view.name, terrain, credit, view, k))
    return Survey(graphs, Table(intake, contents, leveling))


def _text_plans(bag: Any, sample: Array) -> list[_Plan]:
    words = _Plan(Bag("words", bag.shape[1]), 30, 1)
    if min(bag.shape) < 200:
        return [words]
    axes = leading_axes(bag[sample], 100, 3)[1]
    topics = [_Plan(Topics(f"{count} topics", np.ascontiguousarray(axes[:, :count])), 30, 1) for count in (100, 30)]
    return topics if bag.shape[0] > _MANY_ROWS else [words, *topics]


def _column_plans(leveling: Leveling, sample: Array, n_rows: int) -> list[_Plan]:
    width, spreads = leveling.width, leveling.scales[:, 1]
    plain: View = Plain("plain", width, False)
    factors, finest = np.ones(width, np.float32), plain
    if 8 <= len(spreads) == width and np.ptp(spreads) and np.quantile(spreads, 0.95) < 3 * np.median(spreads):
        factors = (spreads / np.median(spreads)).astype(np.float32)  # such columns likely share a unit
        finest = Stretched("one unit", factors)
    if width < 16 or len(sample) < 50:
        return [_Plan(finest, 5, 1), _Plan(plain, 15, 1)][: 1 if n_rows > 10 * _MANY_ROWS else 2]

    sample = (sample - sample.mean(axis=0)) * factors
    strengths, axes = leading_axes(sample, _MOST_COMPONENTS, 5)
    variances, axes = np.square(strengths, dtype=np.float64), axes * factors[:, None]

    def components(count: int) -> View:
        return Projected(f"{min(count, axes.shape[1])} components", np.ascontiguousarray(axes[:, :count], np.float32))

    if n_rows > _MANY_ROWS and width > WIDE:  # a search in all columns would take most of the time
        plans = [_Plan(components(_MOST_COMPONENTS), 5, 1)]
    else:
        plans = [_Plan(finest, 5, 1), _Plan(Plain("directions", width, True), 10, 0.5 if finest is plain else 0.25)]
    total = float(np.square(sample, dtype=np.float64).sum())
    count = _above_noise(variances, total, *sample.shape)
    if count and variances[:count].sum() < 0.3 * total:  # distances in all columns are mostly noise
        return [*(plan._replace(credit=0.05) for plan in plans), _Plan(components(max(count, 3)), 30, 1)]
    return [*plans, _Plan(components(min(_COMPONENTS, width // 2)), 7, 1)]


def _above_noise(variances: Array, total: float, n_rows: int, width: int) -> int:
    """How many leading components are stronger than noise in the rest could make them (Marchenko and Pastur)."""
    before = np.arange(len(variances))
    noise = (total - (np.cumsum(variances) - variances)) / (width - before)
    return int(np.argmin(np.append(variances > 1.05 * (1 + (width / n_rows) ** 0.5) ** 2 * noise, False)))
