"""Whether methods differ over many data sets: Friedman's test and its sequels, after Demsar (2006)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from scipy import stats

from nearkin.runtime.checks import checked_share


@dataclass(frozen=True)
class Ranking:
    ranks: dict[str, float]  # each method's mean rank, the best first; 1 is the best possible
    n_datasets: int
    chi2: float  # Friedman's statistic, with no correction for ties
    chi2_p: float
    f: float  # Iman and Davenport's form of it; infinite if all sets rank alike
    p: float
    alpha: float
    control: str | None
    critical_difference: float

    @property
    def test(self) -> str:
        return "Nemenyi" if self.control is None else "Bonferroni-Dunn"

    @property
    def differences(self) -> list[tuple[str, str]]:
        """The pairs that differ significantly, the better first. None do unless ``p`` is below ``alpha``."""
        return [
            (better, worse)
            for better, worse in combinations(self.ranks if self.p < self.alpha else (), 2)
            if self.ranks[worse] - self.ranks[better] >= self.critical_difference
            and self.control in (None, better, worse)
        ]


def rank_methods(scores: Any, methods: Sequence[str], control: str | None = None, alpha: float = 0.05) -> Ranking:
    """``scores`` has a row for each data set and a column for each method; higher is better."""
    (n, k), alpha = np.shape(scores), checked_share(alpha, "alpha", "()")
    if n < 2 or k < 2:
        raise ValueError(f"A ranking needs 2 methods that finished on 2 data sets, but has {k} on {n}.")
    if control not in (None, *methods):
        raise ValueError(f"The control {control!r} is not among the methods that finished: {', '.join(methods)}.")
    ranks = stats.rankdata(-np.round(scores, 12), axis=1).mean(axis=0)  # rounded, so that sums in any order tie
    chi2 = max(float(12 * n / (k * (k + 1)) * (np.square(ranks).sum() - k * (k + 1) ** 2 / 4)), 0.0)
    room = n * (k - 1) - chi2
    f = (n - 1) * chi2 / room if room > 1e-9 else np.inf
    # Where all sets rank alike, the chance of just that is known, and with few sets it is not small.
    p = (
        float(stats.f.sf(f, k - 1, (k - 1) * (n - 1)))
        if room > 1e-9
        else float(np.exp(-(n - 1) * np.log(np.arange(1, k + 1)).sum()))
    )
    if control is None:
        q = stats.studentized_range.ppf(1 - alpha, k, np.inf) / 2**0.5
    else:
        q = stats.norm.ppf(1 - alpha / (2 * (k - 1)))
    by_rank = {methods[at]: float(ranks[at]) for at in np.argsort(ranks, kind="stable")}
    difference = float(q * (k * (k + 1) / (6 * n)) ** 0.5)
    return Ranking(by_rank, n, chi2, float(stats.chi2.sf(chi2, k - 1)), f, p, alpha, control, difference)
