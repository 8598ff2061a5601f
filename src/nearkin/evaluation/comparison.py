"""Methods side by side on many data sets."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from joblib import Parallel, delayed
from joblib.parallel import get_active_backend

from nearkin.columns.cells import is_measured
from nearkin.columns.intake import as_table
from nearkin.columns.outputs import count_rows
from nearkin.columns.targets import UNLABELLED, encode_labels, renumbered
from nearkin.evaluation.contenders import named_methods, usual_methods
from nearkin.evaluation.folds import dealt_folds
from nearkin.evaluation.significance import Ranking, rank_methods
from nearkin.evaluation.trials import Trial, one_line, run_trial
from nearkin.files.formats import SUFFIXES, suffix_of
from nearkin.files.sheets import Sheet
from nearkin.files.tables import read_sheet
from nearkin.runtime.checks import checked_count, checked_share
from nearkin.runtime.progress import counting
from nearkin.runtime.randomness import generator
from nearkin.runtime.threads import thread_count

_KEY = {"dataset": pl.String, "noise": pl.Float64, "method": pl.String}
_FOLD = {"repeat": pl.Int64, "fold": pl.Int64, "accuracy": pl.Float64, "seconds": pl.Float64, "error": pl.String}


@dataclass(frozen=True)
class Comparison:
    folds: pl.DataFrame
    """A row for each data set, noise level, method and fold: ``accuracy``, ``seconds`` and ``error``."""

    @property
    def table(self) -> pl.DataFrame:
        """Over the folds: the mean ``accuracy``, its ``spread``, the median ``seconds``; or the first ``error``."""
        is_whole, accuracy = pl.col("error").count() == 0, pl.col("accuracy")
        figures = {"accuracy": accuracy.mean(), "spread": accuracy.std(), "seconds": pl.col("seconds").median()}
        return self.folds.group_by(*_KEY, maintain_order=True).agg(
            *(pl.when(is_whole).then(figure).alias(name) for name, figure in figures.items()),
            pl.col("error").drop_nulls().first(),
        )

    @property
    def failures(self) -> pl.DataFrame:
        return self.table.select(*_KEY, "error").drop_nulls()

    def accuracies(self, noise: float | None = None) -> pl.DataFrame:
        """At one noise level, by default the first: the column ``dataset``, then one for each method."""
        levels = self.folds["noise"].unique(maintain_order=True).to_list()
        if noise not in (None, *levels):
            raise ValueError(f"noise must be one of the levels that were run, {levels}, not {noise!r}.")
        level = self.table.filter(pl.col("noise") == (levels[0] if noise is None else noise))
        return level.pivot("method", index="dataset", values="accuracy")

    def complete(self, noise: float | None = None) -> pl.DataFrame:
        """`accuracies` less the methods that failed everywhere, and then less the sets on which any failed."""
        return pl.DataFrame([column for column in self.accuracies(noise) if column.count()]).drop_nulls()

    def ranking(self, noise: float | None = None, control: str | None = None, alpha: float = 0.05) -> Ranking:
        """Friedman's test of the `complete` results, with Nemenyi's or, against a ``control``, Bonferroni-Dunn's."""
        scores = self.complete(noise).drop("dataset")
        return rank_methods(scores.to_numpy(), scores.columns, control, alpha)


def compare(
    datasets: Any,
    methods: Any = None,
    *,
    target: str | None = None,
    folds: int = 5,
    repeats: int = 2,
    noise: Any = 0.0,
    hidden: float = 0.0,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> Comparison:
    """Score classifiers on repeated stratified folds. A failure is recorded, and the rest goes on.

    Parameters
    ----------
    datasets : paths of files or folders, or a dict from names to paths or to ``(X, y)``
    methods : list or dict of names and estimators
        "auto", "kaog", "1nn", "weighted-knn", "tree", "svm" and "forest" by default, with "labeler" if labels are
        hidden; also "knn", "particles", or a class such as "SVC(C=10)". Those that take only numbers get each
        fold's table scaled and encoded, by what its training rows show. A pipeline gets it as it is.
    target : str
        For files. By default, the column that the format sets apart, or the last.
    noise : float or list of floats
        The shares of the training labels to make wrong.
    hidden : float
        The share of the training labels to hide. Only semi-supervised methods see those rows.
    n_jobs : int or None
        Processes, each on one thread. Within ``joblib.parallel_config``, that backend runs the folds.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> compare({"iris": load_iris(return_X_y=True)}, ["kaog", "tree"], n_jobs=1).table.shape
    (2, 7)
    """
    hidden, repeats = checked_share(hidden, "hidden", "[)"), checked_count(repeats, "repeats")
    levels = dict.fromkeys(checked_share(share, "noise") for share in ([noise] if isinstance(noise, Real) else noise))
    if checked_count(folds, "folds") < 2 or not levels:
        raise ValueError("folds must be at least 2." if levels else "noise must list at least one share.")
    contenders = named_methods(usual_methods(hidden) if methods is None else methods)
    if "dataset" in contenders:
        raise ValueError("A method cannot be named 'dataset'.")
    seed, sources = int(generator(random_state).integers(2**31)), _sources(datasets, target)
    unread: dict[str, str] = {}
    places: list[tuple[str, float, int, int]] = []

    def tasks() -> Any:
        """Lazily, so that only the sets in work are in memory."""
        for name, read in sources.items():
            try:
                trials = list(_trials(*read(), folds, repeats, seed))
            except (ValueError, TypeError, OSError) as error:
                unread[name] = one_line(error)
                continue
            for level in levels:
                for number, trial in enumerate(trials):
                    places.append((name, level, *divmod(number, folds)))
                    yield delayed(run_trial)(trial._replace(noise=level, hidden=hidden), contenders)

    rows: dict[str, list[tuple[Any, ...]]] = {name: [] for name in sources}
    workers = get_active_backend()[1] if n_jobs is None else None
    with counting(len(sources) * len(levels) * folds * repeats) as advance:
        for at, scores in enumerate(Parallel(workers or thread_count(n_jobs), return_as="generator")(tasks())):
            name, level, *fold = places[at]
            rows[name] += [(name, level, method, *fold, *score) for method, score in scores.items()]
            advance()
    for name, fault in unread.items():
        rows[name] = [(name, level, method, *[None] * 4, fault) for level in levels for method in contenders]
    return Comparison(pl.DataFrame([row for own in rows.values() for row in own], _KEY | _FOLD, orient="row"))


def _trials(X: Any, y: Any, folds: int, repeats: int, seed: int) -> Any:
    X = as_table(X)
    classes, codes = encode_labels(y, count_rows(X))
    if len(labelled := np.flatnonzero(codes != UNLABELLED)) < folds or len(classes) < 2:
        raise ValueError(f"It needs 2 classes and {folds} labelled rows, but has {len(classes)} and {len(labelled)}.")
    positions, codes[labelled] = renumbered(codes[labelled])  # so that no draw depends on the labels' spelling
    classes = classes[positions]
    random = np.random.default_rng(seed)  # anew for each set, whose folds then don't depend on the other sets
    for _ in range(repeats):
        for fold in dealt_folds(codes[labelled], len(labelled), folds, random):
            yield Trial(X, classes, codes, labelled[fold], 0, 0, int(random.integers(2**31)))


def named_files(paths: Any) -> dict[str, Path]:
    """Folders stand for their tables. A file goes by its stem, or by its whole path where stems repeat."""
    files: list[Path] = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        inside = sorted(path.expanduser().iterdir()) if path.expanduser().is_dir() else None
        files += [path] if inside is None else [f for f in inside if suffix_of(f) in SUFFIXES and f.name[0] not in ".~"]
    files = list(dict.fromkeys(files))
    stems = [Path(path.name.removesuffix(".gz")).stem for path in files]
    return {stem if stems.count(stem) == 1 else str(path): path for stem, path in zip(stems, files, strict=True)}


def _sources(datasets: Any, target: str | None) -> dict[str, Callable[[], tuple[Any, Any]]]:
    def read(given: Any) -> tuple[Any, Any]:
        if isinstance(given, str | os.PathLike):
            (X, _), y = classified_rows(read_sheet(given, target=target), target)
            return X, y
        return given() if callable(given) else given

    if isinstance(datasets, tuple) and len(datasets) == 2 and not isinstance(datasets[0], str | os.PathLike):
        datasets = {"data": datasets}
    if not (named := datasets if isinstance(datasets, Mapping) else named_files(datasets)):
        raise ValueError("There is no table to compare the methods on.")
    return {str(name): partial(read, given) for name, given in named.items()}


def classified_rows(sheet: Sheet, target: str | None, left_out: Any = (), codes: Any = ()) -> tuple[Any, Any]:
    """`Sheet.inputs`, and the labels."""
    named = [name for name in sheet.cells.columns if name not in sheet.unnamed] or sheet.cells.columns
    target = sheet.find_target(target or sheet.grid.target or named[-1])
    if is_measured(sheet.target(target), sure=True):
        raise ValueError(f"{sheet.path}: column {target!r} holds measurements, not classes; give --target")
    return sheet.inputs([target, *sheet.unnamed, *left_out], codes), sheet.labels(target)
