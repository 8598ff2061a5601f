"""The one traversal. A group of nearby queries walks the tree together and skips a box only if all of them can.

Where boxes rule out nothing, as in many columns, the same walk is a scan of all tiles.
"""

from typing import NamedTuple

import numpy as np

from nearkin.runtime.arrays import Array
from nearkin.runtime.kernels import inlined, kernel
from nearkin.runtime.lanes import Lanes, absolute, bits, count_bits, first_bit, maximum, minimum, width_of
from nearkin.runtime.transfers import load
from nearkin.search.collector import (
    FLOOR,
    HELD,
    OVERFLOWED,
    REACHED,
    STRETCH,
    Collector,
    begin,
    drain,
    limit_of,
    settle,
)
from nearkin.search.distance import SQUARE, add_term
from nearkin.search.shortlists import Shortlists, hand_over
from nearkin.search.tiles import Differences, Group, Products, Terms, gather_group, screen
from nearkin.search.tree import CHILD, COLUMN, START, STOP, Tree


class Route(NamedTuple):
    tree: Tree
    ids: Array  # the row behind each position in the tree
    strays: Array  # rows that have no image, and so are candidates for every query
    stack: Array
    is_home: Array
    home_size: int
    radius: float


@inlined
def _outside(tree: Tree, node: int, column: int, group: Group, like: Lanes) -> Lanes:
    """How far each query lies outside the node's box in one column. A gap stays a gap."""
    asked = load(group.leading, column * np.uint64(width_of(like)), like)
    return asked - minimum(tree.highs[node, column], maximum(tree.lows[node, column], asked))


@inlined
def _box_bound(tree: Tree, node: int, terms: Terms, group: Group, like: Lanes) -> Lanes:
    total, columns = like, range(np.uint64(tree.lows.shape[1]))
    if terms.only_squares:
        for column in columns:
            total = add_term(SQUARE, total, _outside(tree, node, column, group, like), 0.0)
    else:
        for column in columns:
            outside = minimum(terms.caps[column], absolute(_outside(tree, node, column, group, like)))
            total = add_term(terms.rules[column], total, outside, terms.weights[column])
    return total


@inlined
def _going_first(tree: Tree, node: int, group: Group, like: Lanes) -> int:
    asked = load(group.leading, tree.nodes[node, COLUMN] * width_of(like), like)
    return bits(asked < tree.cuts[node])


@inlined
def _stack_homes(route: Route, group: Group, count: int, like: Lanes) -> int:
    """Stack the small branches in which the queries lie, so that each has a tight limit before the walk."""
    nodes, homeless, found = route.tree.nodes, (1 << count) - 1, 0
    while homeless:
        lane, together, node = first_bit(homeless), homeless, np.uint64(0)
        while nodes[node, CHILD] and nodes[node, STOP] - nodes[node, START] > route.home_size:
            first = _going_first(route.tree, node, group, like)
            second = ~first >> lane & 1
            together &= first ^ -second
            node = np.uint64(nodes[node, CHILD] + second)
        homeless &= ~together
        found += 1
        route.stack[found] = node
    return found


@inlined
def _walk(
    image: Differences | Products,
    terms: Terms,
    route: Route,
    group: Group,
    count: int,
    collector: Collector,
    like: Lanes,
) -> None:
    tree, stack, nodes = route.tree, route.stack, route.tree.nodes
    stack[0] = 0
    height = homes = _stack_homes(route, group, count, like)
    visited = stack[len(stack) - homes :]
    for number in range(homes):
        visited[number] = stack[number + 1]
        route.is_home[visited[number]] = True
    starting = homes  # stack places from 1 to here still hold homes
    while height >= -1 and not collector.state[OVERFLOWED]:
        start = stop = 0  # after the last node, an empty range
        height -= 1
        if height >= -1:
            node = np.uint64(stack[height + 1])
            if height + 1 == starting > 0:
                starting -= 1
            elif route.is_home[node]:
                continue
            reaching = bits(_box_bound(tree, node, terms, group, like) <= limit_of(collector, like))
            if not reaching:
                continue
            if nodes[node, CHILD]:
                second = 2 * count_bits(reaching & _going_first(tree, node, group, like)) < count_bits(reaching)
                stack[height + 1], stack[height + 2] = (nodes[node, CHILD] + 1 - second, nodes[node, CHILD] + second)
                height += 2
                continue
            start, stop = nodes[node, START], nodes[node, STOP]
            if start == stop:  # emptied by `Sieve.without`
                continue
            collector.state[REACHED] += (stop - start) * count_bits(reaching)
        for first in range(start, stop + (start == stop), STRETCH):
            screen(image, terms, group, first, min(first + STRETCH, stop), collector, like)
            if start == stop:
                settle(collector, like)
            if start == stop or collector.state[HELD] >= STRETCH:
                drain(collector, like)
    for number in range(homes):
        route.is_home[visited[number]] = False


@kernel
def shortlist(
    image: Differences | Products,
    terms: Terms,
    route: Route,
    queries: Differences | Products,
    imaged: int,
    first: int,
    last: int,
    group: Group,
    collector: Collector,
    into: Shortlists,
) -> tuple[int, bool]:
    """List the candidates of the queries from ``first`` to ``last``, as `Refinement` asks.

    Queries from position ``imaged`` on have no image and get every row.
    """
    lanes, done = len(collector.logged), 0
    for at in range(first, last, lanes):
        count = min(lanes, last - at)
        like = gather_group(queries, terms, at, count, group, collector)
        for lane in range(max(0, min(count, imaged - at)), lanes):
            collector.bounds[FLOOR, lane] = np.nan
        begin(collector, route.radius, like)
        _walk(image, terms, route, group, count, collector, like)
        if collector.state[OVERFLOWED]:
            return done, True
        done = hand_over(collector, count, imaged - at, route.ids, route.strays, into, done)
        if first + done < at + count:
            break
    return done, False
