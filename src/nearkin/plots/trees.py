"""The dendrogram, with the nodes that SEP chose."""

import heapq
from typing import Any

import numpy as np

from nearkin.plots.style import GREY, INK, PALETTE, add_legend, axes_or_new, swatch

_MOST_LEAVES = 150


def dendrogram(model: Any, *, ax: Any = None) -> Any:
    """The top of a fitted `SEPCOP`'s hierarchy. Each chosen node has a dot, and its cluster's colour below it."""
    model._require_fitted()
    ax, tree, count = axes_or_new(ax), model.tree_, len(model.labels_)
    children, heights = tree[:, :2].astype(np.int64), np.append(np.zeros(count), tree[:, 2])
    chosen = {node: cluster for cluster, node in enumerate(model.nodes_.tolist())}
    clusters = _opened(children, heights, chosen)
    root, places, pending = 2 * count - 2, dict[int, float](), [2 * count - 2]
    while pending:  # leaves from left to right
        node = pending.pop()
        if node >= count and children[node - count, 0] in clusters:
            pending += children[node - count, ::-1].tolist()
        else:
            places[node] = len(places)
    n_leaves = len(places)
    for node in sorted(clusters):  # children come before their parents
        colour = GREY if clusters[node] is None else PALETTE[(clusters[node] or 0) % len(PALETTE)]
        if node in places:
            ax.plot([places[node]] * 2, [0, heights[node]], color=colour, linewidth=1)
        else:
            left, right = children[node - count].tolist()
            places[node] = (places[left] + places[right]) / 2
            corners = [places[left]] * 2 + [places[right]] * 2, heights[[left, node, node, right]]
            ax.plot(*corners, color=colour, linewidth=1)
        if node in chosen:
            ax.scatter(places[node], heights[node], s=36, color=colour, edgecolors=INK, zorder=3, clip_on=False)
    title = f"{model.linkage.capitalize()} linkage: {len(chosen):,} chosen nodes, COP {model.cop_:.3f}"
    ax.set_title(title, loc="left", fontsize="medium")
    leaves = f"the top {n_leaves} branches of {count:,} rows" if n_leaves < count else "rows"
    ax.set(xticks=[], xlabel=leaves, ylabel="height", ylim=(0, max(heights[root], heights.max()) * 1.04 or 1))
    sizes = np.bincount(model.labels_[model.labels_ >= 0])
    largest = np.sort(np.argsort(-sizes, kind="stable")[: len(PALETTE)])
    add_legend(ax, [(swatch(PALETTE[at % len(PALETTE)]), f"{at}: {sizes[at]:,} rows") for at in largest])
    return ax


def _opened(children: Any, heights: Any, chosen: dict[int, int]) -> dict[int, int | None]:
    """The nodes to draw, with the cluster that each is in. Those above the chosen ones open first, then the highest."""
    count = len(children) + 1
    clusters, waiting = {2 * count - 2: chosen.get(2 * count - 2)}, [(False, 0.0, 2 * count - 2)]
    while waiting and len(clusters) < 2 * _MOST_LEAVES - 1:
        node = heapq.heappop(waiting)[2]
        for child in children[node - count].tolist() if node >= count else ():
            clusters[child] = chosen.get(child, clusters[node])
            heapq.heappush(waiting, (clusters[child] is not None, -heights[child], child))
    return clusters
