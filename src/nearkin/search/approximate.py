"""The approximate search. It probes the nearest cells, and as many as exact answers for a sample show to be needed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from nearkin.runtime.arrays import Array, evenly_spaced
from nearkin.runtime.threads import chunks, map_threads
from nearkin.search.batches import Batch, Questions, Result, Search, ranked
from nearkin.search.cells import QUERIES_AT_A_TIME, Cells, Plan, build_cells, coded
from nearkin.search.copies import Copies
from nearkin.search.dense import DenseSearch
from nearkin.search.distance import BATCH, measure_lists
from nearkin.search.sifting import Sifting
from nearkin.search.tiles import Products

FEWEST_POINTS = 10_000  # on fewer, the exact search is done before the cells are
_SAMPLE, _FEWEST_CHECKED, _SURE = 2048, 128, 3.0  # queries; queries; standard errors
_REACHES = 0.004 * 1.058 ** np.arange(127)
_CANDIDATE_COST = 300  # of keeping and measuring one, in pairs screened
_MOST_SCREENED = 0.4  # of the pairs; beyond it the exact search is as fast


class _Truth(NamedTuple):
    """Some queries, and the distance of the last true neighbour of each."""

    sifting: Sifting
    kths: Array
    k: int
    own: bool  # whether each is a point, which does not count as its own neighbour
    cost: float  # pairs that the exact search screens for each, roughly


class _Verdict(NamedTuple):
    plan: Plan | None  # None: search exactly
    recall: float


@dataclass(frozen=True)
class _Asked:
    """Exact answers, and what it takes to give approximate ones instead."""

    sifting: Sifting
    own: bool

    def __call__(self, part: slice, k: int, radius: float) -> Iterator[Batch]:
        return self.sifting.batches(part, k, radius)


class ApproximateSearch(Search):
    def __init__(self, exact: DenseSearch, recall: float, seed: int) -> None:
        self._exact, self._recall, self._seed = exact, recall, seed
        self.copies, self.n_points = exact.copies, exact.n_points
        # Found on first use. Threads that race for them find the same.
        self._built: tuple[Cells, Sifting] | None = None
        self._verdicts: dict[int, _Verdict] = {}

    def restricted(self, new_ids: Array, copies: Copies) -> Self:
        return type(self)(self._exact.restricted(new_ids, copies), self._recall, self._seed)

    def ask(self, queries: Any, threads: int) -> Questions:
        sifting, copies = self._exact.sifting(queries, threads)
        return Questions(copies, len(sifting.arranged.ids), _Asked(sifting, queries is None), sifting.pair_cost)

    def each_batch(
        self, questions: Questions, consume: Callable[[Batch], Result], threads: int, k: int = 0, radius: float = np.inf
    ) -> list[Result]:
        asked = questions.answer
        assert isinstance(asked, _Asked)
        plan, self.measured_recall = self._verdict(asked, k, threads)
        if plan is None:
            return super().each_batch(questions, consume, threads, k, radius)
        imaged = asked.sifting.arranged.imaged
        size = min(QUERIES_AT_A_TIME, -(-imaged // threads), max((1 << 20) // plan.kept, 256))

        def answer(part: slice) -> list[Result]:
            if part.start >= imaged:
                return [consume(batch) for batch in asked(part, k, radius)]
            return [consume(self._probe(asked.sifting, part, k, plan, threads, asked.own)[0])]

        rest = [slice(imaged + part.start, imaged + part.stop) for part in chunks(questions.count - imaged, 32)]
        return [result for own in map_threads(answer, [*chunks(imaged, size), *rest], threads) for result in own]

    def _cells(self, threads: int) -> tuple[Cells, Sifting]:
        """Also a sample of the points as queries, with its share of those that shaped a centre and so probe less."""
        if self._built is None:
            own = self._exact.sifting(None, threads)[0]
            (image, ids, imaged), coding = own.arranged, own.sieve.imaging.coding
            assert coding and isinstance(image, Products)
            order, size = np.random.default_rng(self._seed).permutation(imaged), _sample_size(imaged)
            cells = build_cells(coding, image, ids[:imaged], order, threads)
            self._built = cells, own.among(np.sort(order[evenly_spaced(imaged, size)]))
        return self._built

    def _probe(
        self, sifting: Sifting, part: slice, k: int, plan: Plan, threads: int, own: bool = False
    ) -> tuple[Batch, int]:
        """All the points, as their ``own`` queries, go in the order of their cells."""
        (image, ids, _), cells = sifting.arranged, self._cells(threads)[0]
        assert isinstance(image, Products)
        found, pairs = cells.own_candidates(part, plan) if own else cells.candidates(coded(image, part), plan)
        rows = np.append(found.ravel(), np.zeros(2 * BATCH, np.int32))
        batch = Batch(
            (cells.ids if own else ids)[part], np.arange(len(found) + 1) * plan.kept, rows, np.empty(len(rows))
        )
        measure_lists(sifting.sieve.formula, sifting.points, sifting.queries, *batch)
        return ranked(batch, k, np.inf), pairs

    def _verdict(self, asked: _Asked, k: int, threads: int) -> _Verdict:
        sifting, others = asked.sifting, k - asked.own
        count, n_points = sifting.arranged.imaged, sifting.sieve.arranged.imaged
        is_provable = (1 - self._recall) * _sample_size(
            n_points
        ) * others >= 5  # that many neighbours may be missed in the sample
        if not (sifting.sieve.imaging.coding and count and is_provable and n_points >= max(FEWEST_POINTS, 40 * k)):
            return _Verdict(None, 1.0)
        if others not in self._verdicts:
            self._verdicts[others] = self._calibrated(
                _truth(self._cells(threads)[1], others + 1, True, threads), threads
            )
        verdict = self._verdicts[others]
        if asked.own or verdict.plan is None or count < _FEWEST_CHECKED:
            return verdict
        # New rows may be unlike the indexed ones. A small sample mostly shows that they are not.
        for size in (min(max(count // 16, _FEWEST_CHECKED // 2), _SAMPLE // 8), _SAMPLE):
            truth = _truth(sifting.among(evenly_spaced(count, size)), k, False, threads)
            if (recall := float(self._recalls(truth, verdict.plan, threads)[0].mean())) >= self._recall:
                return _Verdict(verdict.plan, recall)
        return self._calibrated(truth, threads)

    def _recalls(self, truth: _Truth, plan: Plan, threads: int) -> tuple[Array, float]:
        """Each query's, where a row that ties with the last true neighbour counts; and the pairs screened a query."""

        def check(part: slice) -> tuple[Array, int]:
            batch, pairs = self._probe(truth.sifting, part, truth.k, plan, threads)
            found = (batch.distances[batch.starts[:-1, None] + np.arange(truth.k)] <= truth.kths[part, None]).sum(
                axis=1
            )
            return np.maximum(found - truth.own, 0) / (truth.k - truth.own), pairs

        shares, pairs = zip(
            *map_threads(check, chunks(len(truth.kths), -(-len(truth.kths) // threads)), threads), strict=True
        )
        return np.concatenate(shares), sum(pairs) / len(truth.kths)

    def _calibrated(self, truth: _Truth, threads: int) -> _Verdict:
        """Enough candidates to make up for the codes' errors, and then the least reach that surely suffices."""
        few = evenly_spaced(len(truth.kths), _FEWEST_CHECKED)
        trial = truth._replace(sifting=truth.sifting.among(few), kths=truth.kths[few])
        for kept in (truth.k + truth.k // 8 + 1, truth.k + truth.k // 3 + 4, 2 * truth.k + 16, 6 * truth.k + 48):
            if self._recalls(trial, Plan(kept, 1e4), threads)[0].mean() >= (4 + self._recall) / 5:
                break
        low, high, best = 0, len(_REACHES), _Verdict(None, 1.0)
        while low < high:
            plan = Plan(kept, float(_REACHES[middle := (low + high) // 2]))
            shares, pairs = self._recalls(truth, plan, threads)
            is_enough = shares.mean() - _SURE * shares.std() / len(shares) ** 0.5 >= self._recall
            is_cheap = pairs < _MOST_SCREENED * self.n_points and pairs + _CANDIDATE_COST * kept < truth.cost
            best = _Verdict(plan, float(shares.mean())) if is_enough and is_cheap else best
            low, high = (low, middle) if is_enough or not is_cheap else (middle + 1, high)
        return best


def _sample_size(n_points: int) -> int:
    return min(max(n_points // 64, _SAMPLE // 4), _SAMPLE)


def _truth(sifting: Sifting, k: int, own: bool, threads: int) -> _Truth:
    def answer(part: slice) -> tuple[Array, int]:
        alone = sifting.among(np.arange(part.start, part.stop))  # with counts of its own, whatever the threads do
        batches = alone.batches(slice(0, part.stop - part.start), k, np.inf)
        return np.concatenate([batch.distances[batch.starts[1:] - 1] for batch in batches]), alone.rows_reached

    kths, reached = zip(*map_threads(answer, chunks(len(sifting.arranged.ids), 64), threads), strict=True)
    # A group of queries screens about four times the rows that one of them reaches.
    return _Truth(sifting, np.concatenate(kths), k, own, 4 * sum(reached) / len(sifting.arranged.ids))
