import numpy as np
import pytest
from scipy import stats

from nearkin.evaluation.significance import rank_methods

NAMES = ["kaog", "1nn", "5nn", "tuned"]
# Fifteen sets whose rank sums are 37, 56, 34 and 23.
RANKS = np.array([[2, 4, 3, 1]] * 7 + [[3, 4, 1, 2]] * 4 + [[2, 3, 4, 1], [4, 3, 2, 1], [4, 3, 1, 2], [1, 3, 2, 4]])


def test_the_worked_example():
    assert RANKS.sum(axis=0).tolist() == [37, 56, 34, 23]
    ranking = rank_methods(-RANKS, NAMES)
    assert (ranking.chi2, ranking.f, ranking.critical_difference) == pytest.approx((22.6, 14.125, 1.211), abs=1e-3)
    assert ranking.chi2_p == pytest.approx(stats.friedmanchisquare(*RANKS.T).pvalue)
    assert ranking.differences == [("tuned", "1nn"), ("5nn", "1nn"), ("kaog", "1nn")]
    against = rank_methods(-RANKS, NAMES, control="kaog")
    assert (against.critical_difference, against.differences) == (pytest.approx(1.129, abs=1e-3), [("kaog", "1nn")])


def test_ties_share_their_rank_even_after_rounding_errors():
    ranking = rank_methods([[0.1 + 0.2, 0.3, 0.1]] * 3, list("abc"))
    assert ranking.ranks == {"a": 1.5, "b": 1.5, "c": 3}
    assert rank_methods(np.ones((4, 3)), list("abc")).p == 1


@pytest.mark.parametrize(("count", "p", "differences"), [(4, 1 / 8, []), (8, 1 / 128, [("a", "b")])])
def test_winning_everywhere_is_significant_only_on_enough_sets(count, p, differences):
    ranking = rank_methods([[2, 1]] * count, ["a", "b"])
    assert (ranking.f, ranking.p, ranking.differences) == (np.inf, pytest.approx(p), differences)


def test_refusals():
    with pytest.raises(ValueError, match="has 2 on 1"):
        rank_methods([[1, 2]], ["a", "b"])
    with pytest.raises(ValueError, match="control 'c'"):
        rank_methods([[1, 2]] * 2, ["a", "b"], "c")
