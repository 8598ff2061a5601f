"""KAOG against the classic learners under wrong labels, by `nearkin.compare`."""

from pathlib import Path

from common import header, row

from nearkin import compare

TABLES = (
    "iris wine glass ecoli yeast teaching-assistant zoo image-segmentation balance vowel libras hayes-roth "
    "wine-quality-red heart-statlog sonar"
)
METHODS = ["kaog", "1nn", "weighted-knn", "knn", "tree", "svm", "forest", "auto"]
LEVELS = [0, 0.05, 0.1]


def run(options):
    files = {name: next(Path(options.tables).glob(f"{name}.csv*")) for name in TABLES.split()}
    found = compare(files, METHODS, target="class", folds=10, repeats=3, noise=LEVELS)
    tables, rankings = [found.accuracies(level) for level in LEVELS], [found.ranking(level) for level in LEVELS]
    header("accuracy % at 0 / 5 / 10 % noise", *METHODS)
    for at, name in enumerate(files):
        row(name, *(" / ".join(f"{100 * table[at, method]:.0f}" for table in tables) for method in METHODS))
    row("**mean**", *(" / ".join(f"{100 * table[method].mean():.1f}" for table in tables) for method in METHODS))
    row("**mean rank**", *(" / ".join(f"{own.ranks[method]:.1f}" for own in rankings) for method in METHODS))
    for level in LEVELS:
        own = found.ranking(level, control="kaog")
        print(f"\n{level:.0%}: p = {own.p:.1g}, critical difference {own.critical_difference:.2f}: {own.differences}")
