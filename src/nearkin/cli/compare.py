"""nearkin compare"""

import re
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import nearkin
from nearkin.cli import options

_METHODS = (
    "Repeat it, or use commas: auto, kaog, 1nn, weighted-knn, tree, svm and forest, which are the default; "
    "knn, labeler, particles; or any classifier of scikit-learn, such as 'SVC(C=10)'."
)


def compare(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Tables, or folders of them.")],
    target: Annotated[
        str | None, Option("--target", "-t", metavar="COLUMN", help="The classes; by default, the last column.")
    ] = None,
    output: options.Output = None,
    methods: Annotated[list[str] | None, Option("--method", "--methods", "-m", metavar="NAME", help=_METHODS)] = None,
    folds: Annotated[int, Option(min=2, metavar="N", help="Stratified folds.")] = 5,
    repeats: Annotated[int, Option(min=1, metavar="N", help="How often to draw them.")] = 2,
    noise: Annotated[
        list[str] | None, Option(metavar="SHARES", help="Training labels to make wrong, such as 0,0.05 or 0,5%.")
    ] = None,
    hidden: Annotated[str, Option(metavar="SHARE", help="Training labels to hide, such as 0.9 or 90%.")] = "0",
    control: Annotated[str | None, Option(metavar="NAME", help="Test the others against this method only.")] = None,
    alpha: Annotated[float, Option(min=1e-6, max=0.5, metavar="P", help="The level of significance.")] = 0.05,
    id_column: options.Id = None,
    ignore: options.Ignore = None,
    categorical: options.Categorical = None,
    seed: options.Seed = 0,
    jobs: Annotated[int | None, Option(min=1, metavar="N", help="Processes; by default, one for each core.")] = None,
    *,
    telling: options.Told,
    hints: options.Reading,
) -> None:
    """Score methods side by side on many tables, and test whether they differ.

    Example: nearkin compare tables/ --method kaog,1nn,svm --noise 0,0.1 --plot ranks.png
    """
    from nearkin.cli.inputs import columns_left_out, find_all, warn_of_case
    from nearkin.cli.jobs import Job
    from nearkin.cli.outputs import check_output, emit
    from nearkin.cli.progress import stage
    from nearkin.cli.standings import Standings
    from nearkin.evaluation.comparison import classified_rows, named_files
    from nearkin.evaluation.contenders import usual_methods
    from nearkin.files.tables import read_sheet

    levels = [_share(word, "--noise") for words in noise or ["0"] for word in words.split(",")]
    share = _share(hidden, "--hidden")
    names = [
        name.strip() for words in methods or () for name in re.findall(r"(?:[^,(]|\((?:[^()]|\([^()]*\))*\)?)+", words)
    ]
    names = names or usual_methods(share)
    if control not in (None, *names):
        raise ValueError(f"--control must be one of the methods: {', '.join(names)}")
    paths, overviews = named_files(files), dict[str, str]()
    check_output(output, None, *paths.values())
    telling.check(output, *paths.values())

    def read(name: str) -> tuple[Any, Any]:
        sheet = read_sheet(paths[name], hints, target)
        left_out, codes = columns_left_out(sheet, ignore, id_column), find_all(sheet, categorical)
        (X, columns), labels = classified_rows(sheet, target, left_out, codes)
        warn_of_case(labels.unique())
        job = Job(sheet, X, labels, "classification", left_out, codes, sparse_names=columns)
        overviews[name] = f"{' '.join(job.overview(job.kinds)[1])} Target: {labels.name!r}."
        return X, labels

    stage("Comparing")
    datasets = {name: partial(read, name) for name in paths}
    settings: dict[str, Any] = {"folds": folds, "repeats": repeats, "noise": levels, "hidden": share}
    found = nearkin.compare(datasets, names, **settings, random_state=seed, n_jobs=jobs)
    if not found.table["accuracy"].count():
        raise ValueError(f"nothing could be scored; {found.failures['dataset'][0]}: {found.failures['error'][0]}")
    standings = Standings(found, control, alpha)
    emit(standings.table, output, None)
    summary, lines = standings.summary()
    lines = [*(f"{name}: {words}" for name, words in overviews.items()), *lines]
    summary |= settings | {"output": output and str(output)}
    telling.tell("compare", summary, lines, standings.drawings, standings.listings)


def _share(word: str, option: str) -> float:
    try:
        share = float(word.strip().removesuffix("%")) / (100 if "%" in word else 1)
    except ValueError:
        share = -1
    if not 0 <= share < 1:
        raise ValueError(f"{option} takes shares below 1, such as 0.1 or 10%, not {word!r}")
    return share
