"""Accuracy along a stream."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from nearkin.plots.style import GREY, PALETTE, add_legend, axes_or_new
from nearkin.runtime.arrays import Array

_MOST_POINTS = 2000


def accuracy_over_time(results: Any, *, window: int | None = None, ax: Any = None) -> Any:
    """The result of `prequential`, or a dict of several by name. ``window`` is by default a 25th of the rows."""
    named = results if isinstance(results, Mapping) else {"": results}
    count = max(len(result.right) for result in named.values())
    window, curves = max(count // 25, 10) if window is None else window, {}
    for name, result in named.items():
        rows = np.arange(min(window, len(result.right)) // 4, len(result.right), 1 + count // _MOST_POINTS)
        curves[name] = rows + 1, result.windowed_accuracy(window)[rows]
    return draw_curves(curves, f"Accuracy over the last {window:,} rows", (), ax)


def draw_curves(curves: Mapping[str, tuple[Array, Array]], title: str, shifts: Sequence[int], ax: Any) -> Any:
    ax, entries = axes_or_new(ax), list[Any]()
    for colour, (name, curve) in zip(cycle(PALETTE), curves.items()):
        (line,) = ax.plot(
            *curve, color=colour, linewidth=1.3, zorder=3 - len(entries) / 100, marker="." * (len(curve[0]) < 30)
        )
        entries += [(line, name)] * bool(name)
    marks = [ax.axvline(row, color=GREY, linewidth=0.8, linestyle=":") for row in shifts]
    add_legend(ax, entries + [(mark, "memory shortened") for mark in marks[:1]])
    ax.set_title(title, loc="left", fontsize="medium")
    ax.set(xlabel="row", ylabel="accuracy")
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set_ylim(top=min(ax.get_ylim()[1], 1.005))
    ax.grid(axis="y", alpha=0.3)
    return ax
