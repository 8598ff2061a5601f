"""Pictures of rows."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.collections import LineCollection

from nearkin.columns.outputs import count_rows, like_table, take_rows
from nearkin.columns.targets import UNLABELLED, NoLabelError, as_label_array, encode_labels, numeric_targets
from nearkin.plots.planes import Plane, plane_of
from nearkin.plots.style import GREY, INK, PALETTE, add_legend, axes_or_new, colours_of, plain, swatch
from nearkin.runtime.arrays import Array, evenly_spaced
from nearkin.search.index import NeighborIndex

_CELLS = 240  # across the map of regions
_MOST_EDGES, _MOST_NAMED = 30_000, 8
_RING = {"facecolors": "none", "edgecolors": INK, "linewidths": 1.0}


class _Classes(NamedTuple):
    codes: Array  # the largest classes get the first colours
    entries: list[tuple[Any, Any]]


def _classes(labels: Any, count: int, blank: str = "no label") -> _Classes:
    try:
        names, codes = encode_labels(labels, count)
    except NoLabelError:
        names, codes = np.empty(0), np.full(count, UNLABELLED)
    order = np.arange(len(names))
    if len(names) > len(PALETTE):
        order = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")
    entries = [(swatch(colour), name) for colour, name in zip(PALETTE, names[order], strict=False)]
    entries += [(swatch("none"), f"and {len(names) - len(PALETTE):,} more")] * (len(names) > len(PALETTE))
    entries += [(swatch(GREY), blank)] * bool((codes < 0).any())
    return _Classes(np.append(np.argsort(order), UNLABELLED)[codes], entries)


def _begin(ax: Any, plane: Plane, title: str) -> tuple[Any, float]:
    """The axes with their titles and a network's edges, and a size for the markers."""
    ax, drawn = axes_or_new(ax), len(plane.rows)
    ax.set_title(
        title + f" ({drawn:,} of {plane.n_rows:,} rows)" * (drawn < plane.n_rows), loc="left", fontsize="medium"
    )
    for axis, name in zip((ax.xaxis, ax.yaxis), plane.axis_names, strict=True):
        axis.set_label_text(name if name.startswith("component") and not plane.is_exact else plain(name))
        if not name:
            axis.set_ticks([])
    if plane.edges is not None:
        _link(ax, plane.xy, plane.edges.row, plane.edges.col, np.array([[0.5, 0.5, 0.5, 0.25]]))
    return ax, float(np.clip(9000 / drawn, 3, 36))


def _link(ax: Any, xy: Array, starts: Array, ends: Array, colours: Array) -> None:
    some = evenly_spaced(len(starts), _MOST_EDGES)
    lines, colours = np.stack([xy[starts[some]], xy[ends[some]]], axis=1), colours[some % len(colours)]
    ax.add_collection(
        LineCollection(list(lines), colors=colours, linewidths=0.6, zorder=1, rasterized=len(some) > 2000)
    )


def _dots(ax: Any, xy: Array, colours: Array, size: Any, **style: Any) -> None:
    order = np.random.default_rng(0).permutation(len(xy))  # or in a sorted file the last class would cover the others
    style = {"linewidths": 0, "zorder": 2, "rasterized": len(xy) > 2000} | style
    ax.scatter(*xy[order].T, c=colours[order], s=np.broadcast_to(size, len(xy))[order], **style)


def _plane_for(X: Any, fitted: int, network: bool = False, wanted: Any = ()) -> Plane:
    if (count := count_rows(X)) != fitted:
        raise ValueError(f"X has {count:,} rows, but the model was fitted on {fitted:,}: pass the same rows.")
    return plane_of(X, network, wanted)


def rows(
    X: Any,
    y: Any = None,
    *,
    marked: Any = (),
    mark: str = "marked",
    numeric: bool = False,
    network: bool = False,
    title: str = "",
    blank: str = "no label",
    ax: Any = None,
) -> Any:
    """The rows coloured by their classes or, if ``numeric``, their numbers; the ``marked`` ones are ringed."""
    marked = np.flatnonzero(marked) if np.asarray(marked).dtype == np.bool_ else np.asarray(marked, np.int64)
    plane = plane_of(X, network, marked)
    (ax, size), entries = _begin(ax, plane, title), list[Any]()
    if y is None:
        _dots(ax, plane.xy, colours_of(np.zeros(len(plane.rows), np.int64)), size)
    elif numeric:
        _dots(ax, plane.xy, numeric_targets(y, plane.n_rows).reshape(plane.n_rows, -1)[plane.rows, 0], size)
        ax.figure.colorbar(ax.collections[-1], ax=ax, location="bottom", shrink=0.5, aspect=40)
    else:
        codes, entries = _classes(y, plane.n_rows, blank)
        _dots(ax, plane.xy, colours_of(codes[plane.rows]), size)
    if len(marked):
        ax.scatter(*plane.xy[np.isin(plane.rows, marked)].T, s=2.5 * size + 20, zorder=3, **_RING)
        entries.append((swatch(INK, markerfacecolor="none", markersize=9), mark))
    add_legend(ax, entries)
    return ax


def components(model: Any, X: Any, *, ax: Any = None) -> Any:
    """The graph of a `KAOGClassifier` fitted on ``X``. Each component has a colour, paler if it is less pure."""
    model._require_fitted()
    plane, examples = _plane_for(X, len(model.component_labels_)), model._learned.examples
    ax, size = _begin(ax, plane, "The K-associated optimal graph; paler is less pure")
    by_size, parts = np.argsort(-model.component_sizes_, kind="stable"), model.component_labels_[plane.rows]
    purity = np.append(model.component_purity_, 0)[parts]
    colours = colours_of(np.append(np.argsort(by_size) % (len(PALETTE) // 2), UNLABELLED)[parts])  # no pale ones
    colours[:, 3] = 0.15 + 0.85 * purity**2
    if len(examples.rows) > 1 and len(plane.rows) == plane.n_rows:  # a sample's rows are seldom neighbours
        k = min(int(model.component_k_.max()), len(examples.rows) - 1)
        ends = examples.rows[NeighborIndex.from_points(examples.space, examples.points, model.n_jobs).query(k=k)[1]]
        starts = np.broadcast_to(examples.rows[:, None], ends.shape)
        linked = (parts[starts] == parts[ends]) & (np.arange(k) < model.component_k_[parts[starts]])
        _link(ax, plane.xy, starts[linked], ends[linked], colours[starts[linked]] * [1, 1, 1, 0.5])
    _dots(ax, plane.xy[purity > 0], colours[purity > 0], size)
    named = [part for part in by_size[:_MOST_NAMED] if model.component_purity_[part] > 0]
    entries = [
        (
            swatch(colour),
            f"{model.component_classes_[at]!s:.12}: K {model.component_k_[at]}, "
            f"purity {model.component_purity_[at]:.2f}",
        )
        for colour, at in zip(PALETTE, named, strict=False)
    ]
    if rest := int((model.component_purity_ > 0).sum()) - len(named):
        entries.append((swatch("none"), f"and {rest:,} smaller"))
    if (is_noise := (purity == 0) & (parts >= 0)).any():
        ax.scatter(*plane.xy[is_noise].T, s=size, c=INK, marker="x", linewidths=0.8, zorder=3)
        entries.append((swatch(INK, "x"), "purity 0: discarded"))
    add_legend(ax, entries)
    return ax


def decision_regions(model: Any, X: Any, y: Any = None, *, ax: Any = None) -> Any:
    """Where a fitted classifier answers what, under the rows ``X`` in the colours of ``y``.

    Unless ``X`` is two columns of numbers, each spot has the answer for the row that is drawn nearest to it.
    """
    plane = plane_of(X)
    ax, size = _begin(ax, plane, "Decision regions" + ", by the nearest row drawn" * (not plane.is_exact))
    margin = np.where(np.ptp(plane.xy, axis=0) > 0, np.ptp(plane.xy, axis=0) * 0.05, 1)
    low, high = plane.xy.min(axis=0) - margin, plane.xy.max(axis=0) + margin
    spots = np.stack(np.meshgrid(*np.linspace(low, high, _CELLS).T), axis=-1).reshape(-1, 2)
    own = np.asarray(model.predict(take_rows(X, plane.rows)))
    if plane.is_exact:
        answers = np.asarray(model.predict(like_table(X, spots)))
    else:
        answers = own[NeighborIndex(plane.xy / margin).query(spots / margin, k=1)[1][:, 0]]
    given = own if y is None else as_label_array(y, plane.n_rows)[plane.rows]
    codes, entries = _classes(np.concatenate([given.astype(object), answers.astype(object)]), len(given) + len(answers))
    picture = colours_of(codes[len(given) :]).reshape(_CELLS, _CELLS, 4)
    ax.imshow(
        picture, extent=np.c_[low, high].ravel(), origin="lower", aspect="auto", alpha=0.25, interpolation="nearest"
    )
    _dots(ax, plane.xy, colours_of(codes[: len(given)]), size, edgecolors="white", linewidths=size / 80)
    add_legend(ax, entries)
    return ax


def overlap(model: Any, X: Any, *, ax: Any = None) -> Any:
    """The rows ``X`` on which a labeler or `ParticleCommunities` was fitted; darker rings are more contested."""
    model._require_fitted()
    plane, is_labeler = _plane_for(X, len(model.overlap_), model.network), hasattr(model, "transduction_")
    ax, size = _begin(ax, plane, "Labels and their overlap" if is_labeler else "Groups and their overlap")
    reached = ~model.unreached_ if is_labeler else np.ones(plane.n_rows, np.bool_)
    answers = (model.transduction_ if is_labeler else model.labels_).astype(object)
    answers[~reached] = None
    codes, entries = _classes(answers, plane.n_rows, "unreached")
    contested = (model.overlap_ * reached)[plane.rows]
    rings = np.c_[np.zeros((len(contested), 3)), contested.clip(0, 1)]
    _dots(ax, plane.xy, colours_of(codes[plane.rows]), size)
    ax.scatter(
        *plane.xy.T,
        s=size * (1 + 2 * contested),
        zorder=3,
        rasterized=len(rings) > 2000,
        **_RING | {"edgecolors": rings, "linewidths": min(1.2, size / 12)},
    )
    entries += [
        (swatch((0, 0, 0, share), markerfacecolor="none", markersize=6 + 3 * share), f"overlap {share}")
        for share in (0.3, 0.9)
    ]
    if is_labeler and 2 * len(model._labelled_rows) < plane.n_rows:
        given = np.isin(plane.rows, model._labelled_rows)
        _dots(
            ax,
            plane.xy[given],
            colours_of(codes[plane.rows[given]]),
            4 * size + 30,
            marker="*",
            edgecolors=INK,
            linewidths=0.6,
            zorder=4,
        )
        entries.append((swatch(INK, "*", markerfacecolor="white", markersize=11), "label given"))
    add_legend(ax, entries)
    return ax


def kept_rows(reducer: Any, X: Any, y: Any, *, ax: Any = None) -> Any:
    """The rows that a selector fitted on ``X`` kept, or the prototypes that it made, above those that it dropped."""
    reducer._require_fitted()
    if hasattr(reducer, "sample_indices_"):
        return draw_reduction(X, y, reducer.sample_indices_, None, ax)
    return draw_reduction(X, y, reducer.prototypes_, reducer.prototype_labels_, ax)


def draw_reduction(X: Any, y: Any, kept: Any, new_labels: Any, ax: Any) -> Any:
    """``kept`` are positions or, with ``new_labels``, new rows."""
    plane = plane_of(X, wanted=kept if new_labels is None else ())
    labels = [*as_label_array(y, plane.n_rows).tolist(), *([] if new_labels is None else new_labels)]
    codes, entries = _classes(labels, len(labels))
    what = "kept" if new_labels is None else "prototypes"
    ax, size = _begin(ax, plane, f"{len(kept):,} {what} for {plane.n_rows:,} rows")
    if new_labels is None:
        is_kept = np.isin(plane.rows, kept)
        xy, own = plane.xy[is_kept], codes[plane.rows[is_kept]]
    else:
        assert plane.place
        is_kept, xy, own = np.zeros(len(plane.rows), np.bool_), plane.place(kept), codes[plane.n_rows :]
    _dots(
        ax,
        plane.xy[~is_kept],
        colours_of(codes[plane.rows[~is_kept]]),
        size * 0.7,
        marker="x",
        alpha=0.45,
        linewidths=0.8,
    )
    _dots(
        ax,
        xy,
        colours_of(own),
        np.clip(4000 / max(len(xy), 1), size, 50),
        edgecolors=INK,
        linewidths=min(0.7, size / 15),
        zorder=3,
    )
    add_legend(ax, [*entries, (swatch(INK, markerfacecolor="white"), what), (swatch(GREY, "x"), "dropped")])
    return ax
