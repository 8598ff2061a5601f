"""The k-d tree: splits chosen from a sample, tight boxes, and rows moved into tree order."""

from typing import NamedTuple

import numpy as np

from nearkin.runtime.arrays import Array
from nearkin.runtime.kernels import inlined, kernel
from nearkin.runtime.threads import map_threads

START, STOP, CHILD, COLUMN = range(4)  # a node's fields; its children are CHILD and CHILD + 1, a leaf's is 0
_SAMPLE = 32
_BLOCK = 256
_THREADED_FROM = 24_000


class Tree(NamedTuple):
    nodes: Array
    cuts: Array  # rows below the cut are in the first child, the others and gaps in the second
    lows: Array
    highs: Array


class Splitting(NamedTuple):
    """How columns compete for a split."""

    jumps: Array  # the distance that a mismatch or a gap amounts to
    is_category: Array
    gaps_are_free: bool  # Gower: a box with a gap says nothing about that column
    leaf_size: int
    full_leaves: bool = False  # split at multiples of the leaf size, so that no group of queries straddles a cut


def split_rows(rows: Array, ids: Array, splitting: Splitting, threads: int) -> tuple[Array, Array]:
    """Move ``rows`` and ``ids`` into tree order, in place. Returns the nodes and their cuts."""
    count, leaf_size = len(ids), splitting.leaf_size

    def grow(start: int, stop: int, size: int) -> tuple[Array, Array]:
        nodes = np.zeros((4 * (stop - start) // size + 8, 4), np.int32)
        cuts = np.zeros(len(nodes), rows.dtype)
        nodes[0, :2] = start, stop
        work, places = np.empty((5, rows.shape[1])), np.empty((2, _BLOCK), np.uint32)
        done, made = 0, 1
        while True:
            done, made = _grow(rows, ids, splitting, size, nodes, cuts, done, made, work, places)
            if done == made:
                return nodes[:made], cuts[:made]
            nodes, cuts = np.concatenate([nodes, np.zeros_like(nodes)]), np.concatenate([cuts, cuts])

    if count < _THREADED_FROM:
        return grow(0, count, leaf_size)
    # The top first, then its branches: side by side, and each small enough to stay in the cache.
    top, top_cuts = grow(0, count, max(leaf_size, min(count // threads * 5 // 8, 1 << 17)))
    tips = np.flatnonzero(top[:, CHILD] == 0)
    tips = tips[np.argsort(top[tips, START] - top[tips, STOP])].tolist()
    branches = map_threads(lambda tip: grow(int(top[tip, START]), int(top[tip, STOP]), leaf_size), tips, threads)
    made = len(top)
    for tip, (nodes, cuts) in zip(tips, branches, strict=True):
        nodes[:, CHILD] += (nodes[:, CHILD] > 0) * np.int32(made - 1)
        top[tip], top_cuts[tip] = nodes[0], cuts[0]
        made += len(nodes) - 1
    return (
        np.concatenate([top, *(nodes[1:] for nodes, _ in branches)]),
        np.concatenate([top_cuts, *(cuts[1:] for _, cuts in branches)]),
    )


def with_boxes(rows: Array, nodes: Array, cuts: Array, splitting: Splitting) -> tuple[Tree, int]:
    """The tree over ``rows``, which are in tree order, and its depth."""
    lows, highs = np.empty((2, len(nodes), rows.shape[1]), rows.dtype)
    tree = Tree(nodes, cuts, lows, highs)
    return tree, _fit_boxes(rows, tree, splitting.gaps_are_free, np.empty(len(nodes), np.int32))


@inlined
def _choose_split(
    rows: Array, start: int, stop: int, step: int, splitting: Splitting, work: Array
) -> tuple[int, float]:
    """The column that varies most in every ``step``-th row, and where to cut it; -1 if none varies."""
    lows, highs, sums, squares, counts = work[0], work[1], work[2], work[3], work[4]
    width = np.uint64(rows.shape[1])
    for column in range(width):
        lows[column], highs[column] = np.inf, -np.inf
        sums[column] = squares[column] = counts[column] = 0.0
    seen = 0
    for row in range(np.uint64(start), np.uint64(stop), np.uint64(step)):
        seen += 1
        for column in range(width):
            value = np.float64(rows[row, column])
            lows[column] = value if value < lows[column] else lows[column]
            highs[column] = value if value > highs[column] else highs[column]
            counts[column] += 1.0 if value == value else 0.0
            value = value if value == value else np.float64(0)
            sums[column] += value
            squares[column] += value * value
    best, best_spread, best_cut = np.int64(-1), -1.0, 0.0
    for column in range(width):
        low, high, jump = lows[column], highs[column], splitting.jumps[column]
        present = counts[column] / seen
        if 0 < present < 1 and present * (1 - present) * jump**2 > best_spread:
            best, best_spread, best_cut = np.int64(column), present * (1 - present) * jump**2, np.inf
        if low < high:
            mean = min(max(sums[column] / counts[column], low), high)
            # Rounding swamps the variance of a narrow, distant node; its width still tells.
            spread = min(
                max(squares[column] / counts[column] - mean * mean, (high - low) ** 2 / 16), (high - low) ** 2 / 4
            )
            if splitting.is_category[column]:
                spread *= (jump / (high - low)) ** 2
            if spread > best_spread:
                cut = rows.dtype.type(mean / 2 + (low + high) / 4)
                best, best_spread, best_cut = np.int64(column), spread, cut if low < cut <= high else high
    return int(best), best_cut


@inlined
def _partition(rows: Array, ids: Array, start: int, stop: int, column: int, cut: float, places: Array) -> int:
    """Move the rows below the cut to the front and return where they end. Only misplaced rows move."""
    along, one = np.uint64(column), np.uint64(1)
    middle = start
    for row in range(np.uint64(start), np.uint64(stop)):
        middle += rows[row, along] < cut
    left, right = start, middle
    n_left = n_right = np.uint64(0)
    while True:
        # Misplaced rows are listed without branching on them, a block at a time.
        if n_left == 0:
            if left == middle:
                return middle
            end = min(left + _BLOCK, middle)
            for row in range(np.uint64(left), np.uint64(end)):
                places[0, n_left] = row
                n_left += np.uint64(not rows[row, along] < cut)
            left = end
        if n_right == 0:
            if right == stop:
                return middle
            end = min(right + _BLOCK, stop)
            for row in range(np.uint64(right), np.uint64(end)):
                places[1, n_right] = row
                n_right += np.uint64(rows[row, along] < cut)
            right = end
        for _ in range(min(n_left, n_right)):
            n_left -= one
            n_right -= one
            a, b = places[0, n_left], places[1, n_right]
            ids[a], ids[b] = ids[b], ids[a]
            for other in range(np.uint64(rows.shape[1])):
                rows[a, other], rows[b, other] = rows[b, other], rows[a, other]


@inlined
def _split(
    rows: Array, ids: Array, start: int, stop: int, column: int, cut: float, splitting: Splitting, places: Array
) -> int:
    """Partition at the cut; for full leaves, go on as in quickselect to the nearest whole leaf."""
    low, high, size, target = start, stop, splitting.leaf_size, -1
    for attempt in range(48):
        middle = _partition(rows, ids, low, high, column, cut, places)
        if not splitting.full_leaves:
            return middle
        if target < 0:
            target = start + size * min(max((middle - start + size // 2) // size, 1), (stop - start - 1) // size)
        if middle == target:
            break
        low, high = (middle, high) if middle < target else (low, middle)
        cut = rows[low + (attempt + 1) * 40503 % (high - low), column]
    return target


@kernel
def _grow(
    rows: Array,
    ids: Array,
    splitting: Splitting,
    leaf_size: int,
    nodes: Array,
    cuts: Array,
    done: int,
    made: int,
    work: Array,
    places: Array,
) -> tuple[int, int]:
    """Split nodes in the order of their making, until all are leaves or ``nodes`` is full."""
    while done < made and made + 2 <= len(nodes):
        start, stop = int(np.int64(nodes[done, START])), int(np.int64(nodes[done, STOP]))
        column, step = -1, max((stop - start) // _SAMPLE, 3)
        while stop - start > leaf_size and column < 0 and step > 0:
            column, cut = _choose_split(rows, start, stop, step, splitting, work)
            step = 1 if step > 1 else 0  # a sample of equal rows proves nothing
        if column >= 0:
            cuts[done] = cut
            middle = _split(rows, ids, start, stop, column, cuts[done], splitting, places)
            nodes[done, CHILD], nodes[done, COLUMN] = made, column
            nodes[made, START], nodes[made, STOP] = start, middle
            nodes[made + 1, START], nodes[made + 1, STOP] = middle, stop
            made += 2
        done += 1
    return done, made


@kernel
def _fit_boxes(rows: Array, tree: Tree, gaps_are_free: bool, heights: Array) -> int:
    lows, highs = tree.lows, tree.highs
    endless = rows.dtype.type(np.inf)
    for node in range(len(tree.nodes) - 1, -1, -1):
        child = tree.nodes[node, CHILD]
        heights[node] = 1 + max(heights[child], heights[child + 1]) if child else 1
        for column in range(np.uint64(rows.shape[1])):
            if child:
                low = min(lows[child, column], lows[child + 1, column])
                high = max(highs[child, column], highs[child + 1, column])
            else:
                low, high, gaps = endless, -endless, False
                for row in range(np.uint64(tree.nodes[node, START]), np.uint64(tree.nodes[node, STOP])):
                    value = rows[row, column]
                    low = value if value < low else low
                    high = value if value > high else high
                    gaps |= value != value
                if gaps and gaps_are_free:
                    low, high = -endless, endless
            lows[node, column], highs[node, column] = low, high
    return int(heights[0])
