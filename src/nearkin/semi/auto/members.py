"""Members: a graph and a duration each. The labels of each class heat the graph, and the warmer class is likelier."""

from typing import NamedTuple

import numpy as np

from nearkin.columns.targets import renumbered
from nearkin.graph.diffusion import Diffusion, steps_to_cover
from nearkin.graph.networks import fill_from_neighbours
from nearkin.graph.terrain import Labels, Terrain
from nearkin.runtime.arrays import Array
from nearkin.runtime.threads import chunks, map_threads

DURATIONS = (2.0, 0.2)  # as multiples of the steps that cover the graph
CREDITS = (1.0, 0.15)
_TOLERANCE = 1e-5
_FLOOR = 0.02  # of an even share: less heat than this is as good as none


class Folds(NamedTuple):
    tried: Array  # positions among the labels
    numbers: Array  # for each of those, its fold


def deal_folds(labels: Labels, candidates: Array, n_rows: int) -> Folds:
    """Folds over these labels, in their order. A class's only label cannot be tried."""
    sizes = np.bincount(labels.codes)
    n_folds = int(np.clip(128 // labels.n_classes, 8, 32)) if n_rows < 20_000 else 5
    tried = candidates[sizes[labels.codes[candidates]] > 1]
    tried = tried[np.argsort(renumbered(labels.codes[tried])[1], kind="stable")]  # classes as they come among these
    needed = max(-(-len(tried) * n_folds // len(labels.codes)), 1)
    return Folds(tried, np.arange(len(tried)) % min(needed, n_folds))


class Member:
    """One graph, for all its durations."""

    def __init__(self, terrain: Terrain, labels: Labels, threads: int) -> None:
        self.terrain, self.hops = terrain, terrain.hops(labels)
        self._labels, self._threads, self._homes = labels, threads, terrain.nodes[labels.rows]
        self._steps = [round(factor * steps_to_cover(self.hops)) for factor in DURATIONS]

    def _heat(self, diffusion: Diffusion, trusts: Array, steps: list[int]) -> Array:
        """By duration, node, row of ``trusts`` and class. Each class gives off the same, whatever its labels."""
        labels = self._labels
        sources = np.zeros((self.terrain.n_nodes, len(trusts), labels.n_classes), np.float32)
        for column, trust in enumerate(trusts):
            shares = trust / np.maximum(np.bincount(labels.codes, trust), 1e-30)[labels.codes]
            np.add.at(sources[:, column], (self._homes, labels.codes), shares)
        heat = diffusion.heated(sources.reshape(len(sources), -1), steps, _TOLERANCE)
        return heat.reshape(len(steps), *sources.shape)

    def _evidence(self, heat: Array, diffusion: Diffusion, steps: Array) -> Array:
        """The log of each class's share of the heat; zeros where there is too little to tell it from rounding."""
        heat = np.maximum(heat, 0)
        totals, count = heat.sum(axis=-1, keepdims=True), heat.shape[-1]
        evened = steps * count / diffusion.degrees.sum()  # the total everywhere, if the heat had spread evenly
        heat *= count / np.maximum(totals, 1e-30)
        return np.log(heat + np.float32(_FLOOR)) * (totals > 100 * _TOLERANCE * evened)

    def held_out(self, folds: Folds) -> Array:
        """The evidence at the tried labels, each from the other folds: by duration, label and class."""
        n_folds, n_classes = folds.numbers.max(initial=-1) + 1, self._labels.n_classes
        batches, few_nodes = chunks(n_folds, max(1, 32 // n_classes)), self.terrain.n_nodes < 30_000
        diffusion = Diffusion(self.terrain.graph, 1 if few_nodes else self._threads, np.float32)
        heat = np.empty((len(self._steps), len(folds.tried), n_classes), np.float32)

        def run(batch: slice) -> None:
            own = np.flatnonzero((batch.start <= folds.numbers) & (folds.numbers < batch.stop))
            columns, trusts = folds.numbers[own] - batch.start, np.ones((batch.stop - batch.start, len(self._homes)))
            trusts[columns, folds.tried[own]] = 0
            heat[:, own] = self._heat(diffusion, trusts, self._steps)[:, self._homes[folds.tried[own]], columns]

        map_threads(run, batches, self._threads if few_nodes and self.terrain.n_nodes > 300 else 1)
        return self._evidence(heat, diffusion, np.array(self._steps)[:, None, None])

    def everywhere(self, trust: Array, durations: Array) -> list[Array]:
        """The evidence at each node for these durations, from all labels, each counting as far as it is trusted."""
        diffusion, steps = Diffusion(self.terrain.graph, self._threads, np.float32), np.take(self._steps, durations)
        tables = []
        for count, heat in zip(steps, self._heat(diffusion, trust[None], steps.tolist()), strict=True):
            evidence = self._evidence(heat[:, 0], diffusion, count)
            evidence[self.hops.sources[:, 0] < 0] = 0
            fill_from_neighbours(self.terrain.graph, evidence)
            tables.append(evidence)
        return tables


def contrast(evidence: Array) -> Array:
    """By how much the leading class typically stands out."""
    return (evidence.max(axis=-1) - evidence.mean(axis=-1)).mean(axis=-1) + np.float32(1e-6)


def class_prior(labels: Labels) -> Array:
    """The log of the classes' counts, evened out as far as chance explains their differences."""
    counts = np.bincount(labels.codes)
    surplus = counts - counts.mean()
    trusted = max(0, 1 - (len(counts) - 1) * counts.mean() / (np.square(surplus).sum() + 1e-9))
    return np.log(counts.mean() + trusted * surplus).astype(np.float32)
