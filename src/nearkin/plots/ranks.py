"""Pictures of a comparison."""

from typing import Any

import numpy as np
from matplotlib.ticker import PercentFormatter

from nearkin.evaluation.comparison import Comparison
from nearkin.evaluation.significance import Ranking
from nearkin.plots.style import INK, PALETTE, axes_or_new, plain


def critical_difference(ranking: Ranking | Comparison, *, title: str = "", ax: Any = None) -> Any:
    """Demsar's diagram of mean ranks. A thick bar joins methods that do not differ significantly."""
    ranking = ranking.ranking() if isinstance(ranking, Comparison) else ranking
    ax, names, ranks = axes_or_new(ax), list(ranking.ranks), np.array(list(ranking.ranks.values()))
    k, bars, gap = len(names), _bars(ranking, ranks), ranking.critical_difference
    half, first = (k + 1) // 2, 1.0 + 0.5 * len(bars)
    ax.plot([1, k], [0, 0], color=INK, linewidth=1)
    for tick in range(1, k + 1):
        ax.plot([tick, tick], [0, -0.2], color=INK, linewidth=1)
        ax.text(tick, -0.3, str(tick), ha="center", va="bottom")
    for at, (name, rank) in enumerate(zip(names, ranks, strict=True)):
        edge, depth, side = (0.9, first + at, "right") if at < half else (k + 0.1, first + k - 1 - at, "left")
        ax.plot([rank, rank, edge], [0, depth, depth], color=INK, linewidth=0.8)
        weight = "bold" if name == ranking.control else "normal"
        ax.text(edge, depth, f" {plain(name)}  {rank:.2f} ", ha=side, va="center", fontweight=weight)
    for at, (low, high) in enumerate(bars):
        ax.plot([low, high], [0.5 + 0.5 * at] * 2, color=PALETTE[0], linewidth=4.5, solid_capstyle="round")
    ax.plot(
        [1, 1 + min(gap, k - 1)],
        [-1.3] * 2,
        color=INK,
        linewidth=1,
        marker="|",
        markevery=None if gap <= k - 1 else [0],
    )
    ax.text(
        1, -1.5, f"critical difference {gap:.2f} ({ranking.test}, {ranking.alpha:.0%})", va="bottom", fontsize="small"
    )
    heading = f"Mean rank on {ranking.n_datasets} data sets{title and f', {title}'}; Friedman p = {ranking.p:.2g}"
    ax.set_title(heading, loc="left", fontsize="medium")
    ax.set(xlim=(1 - 0.4 * (k - 1), k + 0.4 * (k - 1)), ylim=(max(first + half - 0.4, 4), -2.4))
    ax.set_axis_off()
    return ax


def _bars(ranking: Ranking, ranks: Any) -> list[tuple[float, float]]:
    gap = ranking.critical_difference
    if ranking.p >= ranking.alpha:
        return [(ranks[0], ranks[-1])]
    if ranking.control is not None:
        return [(max(ranking.ranks[ranking.control] - gap, 1), min(ranking.ranks[ranking.control] + gap, len(ranks)))]
    lasts = np.searchsorted(ranks, ranks + gap) - 1
    return [(ranks[at], ranks[last]) for at, last in enumerate(lasts) if last > max(at, lasts[at - 1] if at else 0)]


def draw_accuracies(table: Any, title: str, ax: Any) -> Any:
    """Each method's mean and spread, for when one data set allows no ranking."""
    ax, table = axes_or_new(ax), table.drop_nulls("accuracy").sort("accuracy")
    ax.errorbar(table["accuracy"], range(len(table)), xerr=table["spread"], fmt="o", color=PALETTE[0], capsize=3)
    ax.set_yticks(range(len(table)), [plain(name) for name in table["method"]])
    ax.set_title(f"Accuracy and its spread over the folds{title and f', {title}'}", loc="left", fontsize="medium")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.margins(y=0.15)
    ax.grid(axis="x", alpha=0.3)
    return ax
