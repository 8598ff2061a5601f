"""A comparison in words, figures and pictures."""

from dataclasses import asdict
from functools import partial
from math import isfinite
from typing import Any

import polars as pl

from nearkin.cli.reporting import counted, listed
from nearkin.evaluation.comparison import Comparison
from nearkin.evaluation.significance import Ranking


class Standings:
    def __init__(self, found: Comparison, control: str | None, alpha: float) -> None:
        self._found, self.table = found, found.table.with_columns(pl.col("accuracy", "spread", "seconds").round(6))
        self._rankings: dict[float, Ranking | None] = {}
        for level in self.table["noise"].unique(maintain_order=True):
            scores = found.complete(level)
            can_rank = len(scores) > 1 and scores.width > 2 and control in (None, *scores.columns)
            self._rankings[level] = found.ranking(level, control, alpha) if can_rank else None

    def _title(self, level: float) -> str:
        return f"{100 * level:g}% wrong labels" if list(self._rankings) != [0] else ""

    def _means(self, level: float) -> pl.DataFrame:
        """By method, over the sets on which all finished; the best first."""
        scores = self._found.complete(level)
        shared = pl.col("dataset").is_in(scores["dataset"].to_list()) & pl.col("method").is_in(scores.columns[1:])
        by_method = self.table.filter(shared, pl.col("noise") == level).group_by("method", maintain_order=True)
        return by_method.agg(pl.col("accuracy", "spread", "seconds").mean()).sort(
            "accuracy", descending=True, maintain_order=True
        )

    def summary(self) -> tuple[dict[str, Any], list[str]]:
        """For the JSON summary, and in lines of words."""
        levels, lines = [], []
        for level, ranking in self._rankings.items():
            means, count = self._means(level), len(self._found.complete(level))
            lines.append(f"On {counted(count, 'table')}{self._title(level) and f' with {self._title(level)}'}:")
            width = max(map(len, means["method"]), default=0)
            for method, accuracy, spread, seconds in means.rows():
                rank = f"  rank {ranking.ranks[method]:.2f}" if ranking else ""
                lines.append(
                    f"  {method:{width}}  {accuracy:6.1%} ± {spread:5.1%}  {1000 * seconds:9,.1f} ms a fold{rank}"
                )
            lines.append(_verdict(ranking) if ranking else "A test needs two methods that finish on two tables.")
            test = ranking and asdict(ranking) | {"test": ranking.test, "differences": ranking.differences}
            if ranking and test and not isfinite(ranking.f):
                test["f"] = None  # JSON has no infinity
            levels.append({"noise": level, "means": means.to_dicts(), "ranking": test})
        failures = self._found.failures.group_by("dataset", "error", maintain_order=True).agg(
            pl.col("method").unique(maintain_order=True)
        )
        for dataset, error, methods in failures.rows():
            who = "Every method" if len(methods) == self.table["method"].n_unique() else listed(methods)
            lines.append(f"{who} failed on {dataset}: {error}")
        return {"results": self.table.to_dicts(), "levels": levels, "failures": failures.to_dicts()}, lines

    def drawings(self) -> list[Any]:
        from nearkin.plots.ranks import critical_difference, draw_accuracies

        def draw(level: float, ax: Any) -> Any:
            if ranking := self._rankings[level]:
                return critical_difference(ranking, title=self._title(level), ax=ax)
            return draw_accuracies(self._means(level), self._title(level), ax)

        return [partial(draw, level) for level in self._rankings]

    def listings(self) -> list[Any]:
        from nearkin.plots.page import Listing

        listings, methods = [], self.table["method"].unique(maintain_order=True).to_list()
        for level in self._rankings:
            rows = [
                [
                    [
                        dataset,
                        *(
                            "failed" if mean is None else f"{mean:.1%} ± {spread:.1%}"
                            for mean, spread in own["accuracy", "spread"].rows()
                        ),
                    ]
                ]
                for (dataset,), own in self.table.filter(pl.col("noise") == level).group_by(
                    "dataset", maintain_order=True
                )
            ]
            title = ", ".join(filter(None, ["Accuracy and its spread", self._title(level)]))
            listings.append(Listing(title, ["table", *methods], rows))
        return listings


def _verdict(ranking: Ranking) -> str:
    words = f"Friedman p = {ranking.p:.2g}"
    if ranking.p >= ranking.alpha:
        return f"{words}: no difference is significant."
    beaten: dict[str, list[str]] = {}
    for better, worse in ranking.differences:
        beaten.setdefault(better, []).append(worse)
    pairs = (
        "; ".join(f"{better} beats {', '.join(worse)}" for better, worse in beaten.items())
        or "no pair is that far apart"
    )
    return f"{words}. {ranking.test}'s critical difference is {ranking.critical_difference:.2f} ranks: {pairs}."
