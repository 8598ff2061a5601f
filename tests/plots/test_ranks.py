import pytest

from nearkin import plots
from nearkin.evaluation.significance import rank_methods


@pytest.mark.parametrize(
    ("count", "control", "bars"),
    [(10, None, [(1, 2), (2, 3), (3, 4)]), (30, None, []), (10, "a", [(1, 2.382)]), (1, None, [(2.5, 2.5)])],
)
def test_bars_join_the_methods_that_do_not_differ(count, control, bars, ax):
    scores = [[4, 3, 2, 1]] * count + [[1, 2, 3, 4]] * (count == 1)
    plots.critical_difference(rank_methods(scores, list("abcd"), control), ax=ax)
    assert [tuple(round(x, 3) for x in line.get_xdata()) for line in ax.lines if line.get_linewidth() > 4] == bars
