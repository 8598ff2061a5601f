"""Rows of any kind, laid out on a plane."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, shortest_path
from sklearn.decomposition import PCA

from nearkin.columns.flattening import fit_flattening
from nearkin.columns.intake import as_table
from nearkin.columns.outputs import count_rows, take_rows
from nearkin.columns.scaling import Scaling, share_a_unit
from nearkin.graph.networks import read_links
from nearkin.runtime.arrays import Array, evenly_spaced

_MOST_DRAWN, _MOST_FITTED, _PIVOTS = 20_000, 3000, 40


class Plane(NamedTuple):
    rows: Array  # those that are drawn, ascending
    xy: Array
    n_rows: int
    axis_names: tuple[str, str]
    place: Callable[[Any], Array] | None = None  # other rows on the same plane
    is_exact: bool = False  # whether the axes are the table's only columns
    edges: Any = None  # a network's, among the drawn rows


def plane_of(X: Any, network: bool = False, wanted: Any = ()) -> Plane:
    """The ``wanted`` rows are drawn besides the sample."""
    X = read_links(X) if network else as_table(X)
    count = count_rows(X)
    wanted = np.asarray(wanted, np.int64)
    rows = np.union1d(evenly_spaced(count, _MOST_DRAWN), wanted[evenly_spaced(len(wanted), _MOST_DRAWN // 4)])
    if network:
        return Plane(rows, _by_hops(X)[rows], count, ("", ""), edges=sparse.triu((X + X.T)[rows][:, rows]).tocoo())
    flattening, contents = fit_flattening(take_rows(X, rows))
    schema, used, scaling = flattening.intake.schema, flattening.used, flattening.scaling
    are_numbers = schema is not None and not flattening.intake.has_text and not len(scaling.indicators)
    if schema and are_numbers and 0 < len(used) <= 2 and "date" not in schema.kinds:
        names = [*(schema.names[at] if schema.names else f"column {at}" for at in used), ""]
        on_plane: Callable[[Any], Array] = partial(_unscaled, scaling)
        is_exact = len(schema.kinds) == len(used) == 2
    else:
        units = scaling.units if are_numbers and share_a_unit(contents.values[:, used].std(axis=0)) else 1
        on_plane, names = _principal(flattening.of(contents), units)
        is_exact = False

    def place(others: Any) -> Array:
        return on_plane(flattening.rows(others))

    return Plane(rows, on_plane(flattening.of(contents)), count, (names[0], names[1]), place, is_exact)


def _unscaled(scaling: Scaling, flat: Array) -> Array:
    return _padded(flat * scaling.units + scaling.shifts)


def _padded(points: Array) -> Array:
    """Points on a line are spread at random across it."""
    return np.hstack([points, np.random.default_rng(0).random((len(points), 2 - points.shape[1]))])


def _principal(flat: Any, units: Any) -> tuple[Callable[[Any], Array], list[str]]:
    sample = flat[evenly_spaced(flat.shape[0], _MOST_FITTED)] * units
    if (count := min(2, min(sample.shape) - 1)) < 1 or not abs(sample[1:] - sample[:-1]).max():
        return lambda rows: _padded(np.empty((rows.shape[0], 0))), ["", ""]
    pca = PCA(count, svd_solver="arpack" if sparse.issparse(sample) else "auto", random_state=0).fit(sample)
    names = [
        f"component {at + 1} ({share:.0%} of the variance)" for at, share in enumerate(pca.explained_variance_ratio_)
    ]
    return lambda rows: _padded(pca.transform(rows * units)), [*names, ""]


def _by_hops(network: Any) -> Array:
    """The largest component starts from pivot MDS (Brandes and Pich, 2006). The others stand in a row below it."""
    parts, random = connected_components(network, False)[1], np.random.default_rng(0)
    inside = parts == np.bincount(parts).argmax()
    pivots = random.permutation(np.flatnonzero(inside))[:_PIVOTS]
    squares = shortest_path(network, directed=False, unweighted=True, indices=pivots)[:, inside].T ** 2
    squares = squares - squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    axes = np.linalg.eigh(squares.T @ squares)[1][:, :-3:-1]
    xy = np.zeros((len(parts), 2))
    xy[inside, : axes.shape[1]] = squares @ axes
    xy /= np.maximum(xy[inside].std(axis=0), 1e-9)
    xy[inside] = _relaxed(network[inside][:, inside], xy[inside], random)
    if not inside.all():
        places = np.unique(parts[~inside], return_inverse=True)[1]
        xy[~inside] = np.c_[
            np.linspace(xy[:, 0].min(), xy[:, 0].max(), places.max() + 1)[places],
            np.full(len(places), xy[:, 1].min() - 0.6),
        ]
        xy[~inside] += random.normal(0, 0.04, (len(places), 2))
    return xy


def _relaxed(network: Any, xy: Array, random: np.random.Generator) -> Array:
    """Edges pull and all nodes push, which draws communities together. A sample does the pushing."""
    links, spots = ((network + network.T) > 0).astype(np.float64), (xy + random.normal(0, 0.04, xy.shape)) @ [1, 1j]
    degrees, rounds = np.maximum(links.sum(axis=1), 1), min(150, 3_000_000 // len(xy))
    for step in np.linspace(0.3, 0.01, rounds):
        apart = spots[:, None] - random.permutation(spots)[: max(10, 50_000 // len(xy))]
        force = links @ spots / degrees - spots + 0.3 * (apart / (np.abs(apart) ** 2 + 0.002)).mean(axis=1)
        spots += force * np.minimum(0.5, step / np.maximum(np.abs(force), 1e-12))
    xy = np.c_[spots.real, spots.imag]
    return xy / np.maximum(xy.std(axis=0), 1e-9)
