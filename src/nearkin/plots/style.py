"""The look that all pictures share. Users' words are drawn as they are, never as formulas."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D

from nearkin.runtime.arrays import Array

SIZE = (7.5, 5.0)  # inches
GREY, INK = "#b4b4b4", "#222222"
_STRONG, _PALE = (
    np.delete(colormaps["tab20"](np.arange(first, 20, 2)), 7, axis=0) for first in (0, 1)
)  # less the greys
PALETTE = np.vstack([_STRONG, _PALE])
_LONGEST_NAME = 32


def axes_or_new(ax: Any) -> Any:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=SIZE, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def plain(words: Any) -> str:
    text = " ".join(str(words).split())
    return (text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME - 1]}…").replace("$", r"\$")


def colours_of(codes: Array) -> Array:
    """Grey for negative codes."""
    return np.where(codes[:, None] < 0, to_rgba_array(GREY), PALETTE[codes % len(PALETTE)])


def swatch(colour: Any, marker: str = "o", **style: Any) -> Line2D:
    return Line2D([], [], color=colour, marker=marker, linestyle="", **style)


def add_legend(ax: Any, entries: Sequence[tuple[Any, Any]]) -> None:
    if entries:
        handles, names = [handle for handle, _ in entries], [plain(name) for _, name in entries]
        ax.legend(handles, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
