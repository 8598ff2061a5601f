"""Pictures, drawn with Matplotlib (the extra ``plot``). Each function takes ``ax``, and returns its axes.

Rows of more than two columns are shown on their first two principal components, and a network by its edges.
Of more than 20,000 rows, a sample is drawn.
"""

from importlib.util import find_spec

if find_spec("matplotlib") is None:
    raise ModuleNotFoundError(
        'Pictures need Matplotlib: pip install matplotlib, or ".[plot]" in a clone.', name="matplotlib"
    )

from nearkin.plots.curves import accuracy_over_time
from nearkin.plots.ranks import critical_difference
from nearkin.plots.scatters import components, decision_regions, kept_rows, overlap, rows
from nearkin.plots.trees import dendrogram

__all__ = [
    "accuracy_over_time",
    "components",
    "critical_difference",
    "decision_regions",
    "dendrogram",
    "kept_rows",
    "overlap",
    "rows",
]
