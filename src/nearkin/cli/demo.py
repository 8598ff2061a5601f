"""nearkin demo"""

import nearkin
from nearkin.cli import options
from nearkin.cli.methods import describe
from nearkin.cli.reporting import report


def demo(as_json: options.Json = False, seed: options.Seed = 0) -> None:
    """Learn wine cultivars from a table that ships with scikit-learn, and explain an answer.

    Example: nearkin demo
    """
    import numpy as np
    from sklearn.datasets import load_wine

    wine = load_wine()
    X, y = wine.data, wine.target_names[wine.target]
    new, known = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) // 4])
    model = nearkin.AutoClassifier(random_state=seed).fit(X[known], y[known])
    right = model.predict(X[new]) == y[new]
    choices, words = describe(model, wine.feature_names)
    if as_json:
        report({"learned": len(known), "tested": len(new), "accuracy": right.mean(), **choices}, [], as_json)
        return

    confidence = model.predict_proba(X[new]).max(axis=1)
    hardest = new[confidence.argmin()]
    (why,) = model.explain(X[[hardest]])
    print(f"Learned the cultivar of {len(known)} wines from {X.shape[1]} measurements, with no tuning.")
    print(*words, sep="\n")
    print(f"Accuracy on {len(new)} other wines: {right.mean():.1%}.\n")
    print(f"The least certain is wine {hardest + 1}: {why.prediction} at {confidence.min():.0%} (truly {y[hardest]}).")
    print("The nearest wines behind that answer:\n\n  wine  cultivar  distance  share")
    for row, label, distance, share in list(zip(why.rows, why.targets, why.distances, why.shares, strict=True))[:8]:
        print(f"  {known[row] + 1:4}  {label:8}  {distance:8.3f}  {share:5.1%}")
    print("\nOn your own table:\n\n  nearkin fit table.csv --target COLUMN -o model.nearkin")
    print("  nearkin predict model.nearkin new.csv")
