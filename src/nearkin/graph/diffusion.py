"""Diffusion. With P the random walk on an undirected graph, everything here is a function of P applied to a table."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy.fft import dct

from nearkin.graph.networks import Edges, Hops, edges_of
from nearkin.runtime.arrays import Array, aligned
from nearkin.runtime.kernels import inlined, kernel
from nearkin.runtime.lanes import Lanes, absolute, add_product, maximum, sum_of, width_of
from nearkin.runtime.threads import chunks, map_threads
from nearkin.runtime.transfers import load_tile, registers_like, store

Result = TypeVar("Result")
Filter = Callable[[Array], Array]  # what becomes of each eigenvalue of P

FAINT = 1e-12  # a solution's rows are not resolved below this
_NODES_PER_CHUNK = 1 << 15  # fixed, so that no sum depends on the threads
_REGISTER_BYTES, _MOST_REGISTERS = 32, 4


class Solution(NamedTuple):
    table: Array
    n_iter: int
    converged: bool


class _Descent(NamedTuple):
    """The tables of conjugate gradients, in the form of Chronopoulos and Gear, which needs two passes a step."""

    solution: Array
    residual: Array
    aim: Array  # the preconditioned residual
    pushed_aim: Array
    direction: Array
    pushed_direction: Array


class Diffusion:
    """Tables are cut into panels: the few columns that a node can add up in registers."""

    def __init__(self, graph: Any, threads: int, dtype: Any = np.float64) -> None:
        self.n_nodes, self._threads, self._dtype = graph.shape[0], threads, np.dtype(dtype)
        edges, self.degrees = edges_of(graph), np.empty(self.n_nodes)
        chances = np.empty(graph.nnz, dtype)
        _normalise(edges, self.degrees, chances)
        self._steps = edges._replace(weights=chances)
        self._chunks = chunks(self.n_nodes, _NODES_PER_CHUNK)

    def _by_panel(self, table: Array, work: Callable[[Array], Result]) -> list[Result]:
        lanes = _REGISTER_BYTES // self._dtype.itemsize

        def padded(columns: slice) -> Result:
            width = columns.stop - columns.start
            panel = self._blank(-(-width // lanes) * lanes)
            panel[:, :width] = table[:, columns]
            return work(panel)

        worthwhile = len(self._chunks) == 1 and len(self._steps.ends) > 10_000
        return map_threads(padded, chunks(table.shape[1], lanes * _MOST_REGISTERS), self._threads if worthwhile else 1)

    def _blank(self, width: int) -> Array:
        panel = aligned((self.n_nodes, width), self._dtype)
        panel[:] = 0
        return panel

    def _sweep(self, step: Callable[..., None], panel: Array, *arguments: Any) -> Array:
        """Run a kernel over all nodes. Returns two numbers for each chunk and column, which it may have written."""
        registers = (0,) * (panel.strides[0] // _REGISTER_BYTES)
        notes = np.empty((len(self._chunks), 2, panel.shape[1]), self._dtype)

        def run(chunk: int) -> None:
            step(registers, self._chunks[chunk].start, self._chunks[chunk].stop, notes[chunk], *arguments)

        map_threads(run, range(len(notes)), self._threads)
        return notes

    def filtered(self, table: Array, filters: Sequence[Filter], tolerance: float, most_terms: int = 256) -> Array:
        """``f(P) @ table`` for each filter f, to within this share of f(1), by one Chebyshev series for all.

        What takes T steps of the walk takes only a few times sqrt(T) terms.
        """
        nodes = np.cos(np.pi * (np.arange(most_terms) + 0.5) / most_terms)
        terms = dct(np.array([shape(nodes) for shape in filters])) / most_terms
        terms[:, 0] /= 2
        tails = np.cumsum(np.abs(terms[:, ::-1]), axis=1)[:, ::-1] / np.abs(terms.sum(axis=1, keepdims=True))
        terms = (terms * (tails > tolerance)).T[: (tails > tolerance).sum(axis=1).max()].astype(self._dtype, order="C")

        def series(current: Array) -> Array:
            previous, totals = self._blank(current.shape[1]), terms[0, :, None, None] * current
            for order in range(1, len(terms)):
                self._sweep(_next_term, current, self._steps, min(order, 2), current, previous, terms[order], totals)
                previous, current = current, previous
            return totals

        return _side_by_side(self._by_panel(table, series), table.shape[1])

    def heated(self, sources: Array, durations: Sequence[int], tolerance: float) -> Array:
        """The heat at each node once the sources have given off this much in each of so many steps."""
        filters = [partial(_sum_of_powers, steps) for steps in durations]
        sources = sources / self.degrees[:, None].astype(sources.dtype)
        return self.filtered(sources, filters, tolerance, 64 + 8 * round(max(durations) ** 0.5))

    def solved(
        self,
        sources: Array,
        damping: Array,
        tolerance: float,
        max_iter: int,
        precondition: Callable[[Array, Array], None] | None = None,
    ) -> Solution:
        """F with ``F = sources + damping * (P @ F)``. ``damping`` has, for each node, 0 or one common number up to 1.

        It ends when no row moves by more than the tolerance, as a share of that row's sum, so that rows far from
        any source are as exact as near ones. ``precondition`` fills its second table from the residual.
        """
        damping, degrees = damping.astype(self._dtype), self.degrees.astype(self._dtype)

        def descend(start: Array) -> Solution:
            width = start.shape[1]
            residual, *others = (self._blank(width) for _ in range(4))
            # Starting from the sources leaves no residual where the damping is 0; elsewhere the system is symmetric.
            self._sweep(_push, start, self._steps, damping, degrees, start, start, residual)
            np.subtract(start, residual, out=residual)
            state = _Descent(start, residual, self._blank(width) if precondition else residual, *others)
            factors, before, curvature = np.zeros((2, width), self._dtype), np.full(width, np.inf), np.zeros(width)
            for step in range(1, max_iter + 1):
                if precondition:
                    precondition(residual, state.aim)
                sums = self._sweep(_push, start, self._steps, damping, degrees, state.aim, residual, state.pushed_aim)
                size, pushed = sums.sum(axis=0)
                factors[0] = size / before
                curvature = pushed - factors[0] ** 2 * curvature
                factors[1] = size / np.where(curvature > 0, curvature, np.inf)
                before = np.where(size > 0, size, np.inf)
                if self._sweep(_advance, start, state, factors)[:, 0].max() <= tolerance:
                    return Solution(start, step, True)
            return Solution(start, max_iter, False)

        tables, steps, converged = zip(*self._by_panel(sources, descend), strict=True)
        return Solution(_side_by_side(tables, sources.shape[1]), max(steps), all(converged))


def steps_to_cover(hops: Hops, least: int = 100) -> int:
    """Enough steps of a walk to carry sources well past the nodes that they are nearest to."""
    return max(least, round(10 * hops.counts[hops.counts >= 0].mean() ** 2))


def _sum_of_powers(count: int, base: Array) -> Array:
    return (1 - base**count) / (1 - base)


def _side_by_side(panels: Sequence[Array], width: int) -> Array:
    return (panels[0] if len(panels) == 1 else np.concatenate(panels, axis=-1))[..., :width]


@kernel
def _normalise(edges: Edges, degrees: Array, chances: Array) -> None:
    for node in range(len(degrees)):
        own, total = range(edges.starts[node], edges.starts[node + 1]), 0.0
        for edge in own:
            total += edges.weights[edge]
        for edge in own:
            chances[edge] = edges.weights[edge] / total
        degrees[node] = total if total > 0 else 1.0


@inlined
def _mean_around(steps: Edges, panel: Array, node: int, zero: Lanes, width: int) -> Lanes:
    total = zero
    for edge in range(steps.starts[node], steps.starts[node + 1]):
        total = add_product(total, load_tile(panel, np.int64(steps.ends[edge]) * width, zero), steps.weights[edge])
    return total


@kernel
def _next_term(
    registers: Any,
    start: int,
    stop: int,
    notes: Array,
    steps: Edges,
    factor: int,
    current: Array,
    previous: Array,
    shares: Array,
    totals: Array,
) -> None:
    """Chebyshev's recurrence. The new term takes the place of the previous one, and each total gets its share."""
    zero = registers_like(current, registers)
    width = width_of(zero) * len(registers)
    for node in range(start, stop):
        at = node * width
        term = _mean_around(steps, current, node, zero, width) * factor - load_tile(previous, at, zero)
        store(previous, at, term)
        for number in range(len(shares)):
            place = number * current.size + at
            if shares[number]:
                store(totals, place, add_product(load_tile(totals, place, zero), term, shares[number]))


@kernel
def _push(
    registers: Any,
    start: int,
    stop: int,
    notes: Array,
    steps: Edges,
    damping: Array,
    degrees: Array,
    aim: Array,
    residual: Array,
    pushed: Array,
) -> None:
    """``pushed = aim - damping * (P @ aim)``. Notes the products of aim with residual and with pushed."""
    size = curvature = zero = registers_like(aim, registers)
    width = width_of(zero) * len(registers)
    for node in range(start, stop):
        at = node * width
        own = load_tile(aim, at, zero)
        result = own - _mean_around(steps, aim, node, zero, width) * damping[node]
        size = add_product(size, own * degrees[node], load_tile(residual, at, zero))
        curvature = add_product(curvature, own * degrees[node], result)
        store(pushed, at, result)
    store(notes, 0, size)
    store(notes, width, curvature)


@kernel
def _advance(registers: Any, start: int, stop: int, notes: Array, state: _Descent, factors: Array) -> None:
    """Turn the direction and step along it. Notes the largest move, as a share of its row's sum."""
    largest = zero = registers_like(factors, registers)
    width = width_of(zero) * len(registers)
    turn, length = load_tile(factors, 0, zero), load_tile(factors, width, zero)
    for node in range(start, stop):
        at = node * width
        direction = add_product(load_tile(state.aim, at, zero), load_tile(state.direction, at, zero), turn)
        pushed = add_product(load_tile(state.pushed_aim, at, zero), load_tile(state.pushed_direction, at, zero), turn)
        solution = add_product(load_tile(state.solution, at, zero), direction, length)
        store(state.direction, at, direction)
        store(state.pushed_direction, at, pushed)
        store(state.solution, at, solution)
        store(state.residual, at, load_tile(state.residual, at, zero) - pushed * length)
        largest = maximum(largest, absolute(direction * length) * (1 / (sum_of(absolute(solution)) + FAINT)))
    store(notes, 0, largest)
