"""Tables of kinds that no constant was chosen on."""

import numpy as np
import pandas as pd

SHAPES = ("skewed", "sorted", "duplicates", "wide", "categories", "300 classes")


def awkward(shape, count):
    """A pandas frame, the same as numbers for the methods that take nothing else, and class numbers."""
    random = np.random.default_rng(0)
    n_classes = min(300, count // 10) if shape == "300 classes" else 4
    y = random.choice(n_classes, count, p=[0.85, 0.1, 0.03, 0.02] if shape == "skewed" else None)
    X = random.normal(0, 1.5, (n_classes, 8))[y] + random.normal(size=(count, 8))
    if shape == "skewed":
        X = np.exp(X) * 10.0 ** np.arange(-2, 2, 0.5)
    elif shape == "sorted":
        X[:, 0] = 1.7e9 + 60 * np.argsort(np.lexsort((X[:, 1], y)))
        X, y = X[np.argsort(X[:, 0])], np.sort(y)
    elif shape == "duplicates":
        rows = random.zipf(1.3, count) % max(count // 10, 60)
        X, y = X[rows].round(), np.where(random.random(count) < 0.05, y, y[rows])
    elif shape == "wide":
        X = np.tanh(X @ random.normal(0, 0.3, (8, 300))) + random.normal(0, 0.2, (count, 300))
    elif shape == "categories":
        levels = (2, 3, 5, 8, 12, 40)
        words = {f"c{at}": (X[:, at].argsort().argsort() * size // count).astype(str) for at, size in enumerate(levels)}
        frame = pd.DataFrame({name: np.char.add("v", cells) for name, cells in words.items()}).assign(x=X[:, 7])
        return frame, np.ascontiguousarray(pd.get_dummies(frame), np.float64), y
    return pd.DataFrame(X).add_prefix("x"), X, y
