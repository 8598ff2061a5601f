"""nearkin demo"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import nearkin
from nearkin.cli import options
from nearkin.cli.methods import describe
from nearkin.cli.progress import stage


def demo(
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT", help="Save the table, to try other commands on it.")
    ] = None,
    seed: options.Seed = 0,
    *,
    telling: options.Told,
) -> None:
    """Learn wine cultivars from a table that ships with scikit-learn, and explain an answer.

    Example: nearkin demo -o wine.csv
    """
    import numpy as np
    from sklearn.datasets import load_wine

    telling.check(output)
    stage("Learning")
    wine = load_wine()
    X, y = wine.data, wine.target_names[wine.target]

    def table() -> Any:
        import polars as pl

        return pl.from_numpy(X, wine.feature_names, orient="row").with_columns(cultivar=y)

    if output:
        from nearkin.cli.outputs import check_output, emit

        check_output(output, None)
        emit(table(), output, None)
    new, known = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) // 4])
    model = nearkin.AutoClassifier(random_state=seed).fit(X[known], y[known])
    probabilities = model.predict_proba(X[new])
    answers, confidence = model.classes_[probabilities.argmax(axis=1)], probabilities.max(axis=1)
    accuracy, (choices, words) = (answers == y[new]).mean(), describe(model, wine.feature_names)
    lines = [f"Learned the cultivar of {len(known)} wines from {X.shape[1]} measurements, with no tuning.", *words]
    lines.append(f"Accuracy on {len(new)} other wines: {accuracy:.1%}.")
    hardest = new[np.argsort(confidence, kind="stable")[:5]]
    reasons = model.explain(X[hardest])

    def drawings() -> list[Any]:
        return [lambda ax: nearkin.plots.decision_regions(model, X, y, ax=ax)]

    def listings() -> list[Any]:
        from nearkin.cli.examples import Examples
        from nearkin.cli.looks import look_at

        examples = [Examples(known[why.rows], why.targets, why.distances) for why in reasons]
        names = [str(row + 1) for row in range(len(y))]
        return [look_at("The least certain answers", table(), ["cultivar"], names, hardest, examples)]

    summary = {"learned": len(known), "tested": len(new), "accuracy": accuracy, **choices}
    telling.tell("demo", summary, lines, drawings, listings, is_result=True)
    if telling.as_json:
        return
    why, row = reasons[0], hardest[0]
    print(f"\nThe least certain is wine {row + 1}: {why.prediction} at {confidence.min():.0%} (truly {y[row]}).")
    print("The nearest wines behind that answer:\n\n  wine  cultivar  distance  share")
    for row, label, distance, share in list(zip(why.rows, why.targets, why.distances, why.shares, strict=True))[:8]:
        print(f"  {known[row] + 1:4}  {label:8}  {distance:8.3f}  {share:5.1%}")
    print("\nOn your own table:\n\n  nearkin fit table.csv --target COLUMN -o model.nearkin")
    print("  nearkin predict model.nearkin new.csv")
