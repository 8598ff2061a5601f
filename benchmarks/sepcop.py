"""The experiments of Sousa and Sousa (JOCLAD 2011) on SEP/COP: mean ARI, ours beside the published."""

import numpy as np
from common import header, row
from scipy.cluster.hierarchy import fcluster
from sklearn.metrics import adjusted_rand_score

from nearkin import best_partition, linkage

METHODS = ("single", "complete", "average")
THREE_GROUPS = {
    ((10, 50, 50), "I", 0): (0.9070, 0.6688, 0.8656, 0.8332, 0.8331, 0.8331),
    ((10, 50, 50), "II", 0): (0.9755, 0.7225, 0.9544, 0.8543, 0.8544, 0.8544),
    ((20, 20, 20), "I", 0): (0.7266, 0.6114, 0.7737, 0.6578, 0.6569, 0.6578),
    ((20, 20, 20), "II", 0): (0.9141, 0.7655, 0.9268, 0.9929, 0.9924, 0.9925),
    ((50, 50, 50), "I", 0): (0.6660, 0.4959, 0.6982, 0.6307, 0.6307, 0.6299),
    ((50, 50, 50), "II", 0): (0.8898, 0.6116, 0.8843, 0.9981, 0.9976, 0.9981),
    ((50, 50, 50), "I", 0.04): (0.6601, 0.7554, 0.7536, 0.7337, 0.7353, 0.7362),
    ((50, 50, 50), "I", 0.1): (0.6804, 0.5613, 0.5534, 0.9458, 0.9567, 0.9551),
}
TEN_GROUPS = {
    0: (0.9825, 0.9873, 0.9886, 0.9826, 0.9896, 0.9885),
    0.05: (0.8530, 0.9102, 0.9066, 0.9306, 0.9024, 0.9024),
    0.1: (0.8628, 0.8616, 0.8608, 0.8916, 0.8914, 0.8987),
    0.2: (0.7362, 0.7490, 0.7468, 0.8560, 0.8504, 0.8560),
}


def with_noise(X, share, random):
    return np.vstack([X, random.uniform(X.min(axis=0), X.max(axis=0), (round(share * len(X)), 2))])


def three_groups(sizes, case, noise, random):
    """The noise is clustered, but not scored."""
    y, means = np.repeat([0, 1, 2], sizes), np.array([[-1, 0], [1.5 if case == "I" else 2.5, 2.5], [8.5, 10]])
    return (
        with_noise(random.normal(means[y], np.array([[0.5, 0.5], [0.5, 0.5], [1.5**0.5, 1.5]])[y]), noise, random),
        y,
        3,
    )


def ten_groups(noise, random):
    """Each row of noise is a class of its own."""
    spreads, means = np.sqrt(random.uniform(0.1, 0.3, 10)), np.zeros((10, 2))
    while (np.linalg.norm(means - means[:, None], axis=2) + 99 * np.eye(10) <= 3 * (spreads + spreads[:, None])).any():
        means = random.uniform(0, 50, (10, 2))
    y = np.repeat(np.arange(10), random.integers(25, 51, 10))
    X = with_noise(random.normal(means[y], spreads[y, None]), noise, random)
    return X, np.append(y, 10 + np.arange(len(X) - len(y))), 10


def scores(X, y, n_groups):
    trees = [linkage(X, method) for method in METHODS]
    found = [*(fcluster(tree, n_groups, "maxclust") for tree in trees), *(best_partition(tree, X) for tree in trees)]
    return [adjusted_rand_score(y, labels[: len(y)]) for labels in found]


def compare(title, draws, published):
    ours = np.mean([scores(*draw) for draw in draws], axis=0)
    cells = (
        f"{own:.2f} ({theirs:.2f})" + " ✗" * int(abs(own - theirs) > 0.04)
        for own, theirs in zip(ours, published, strict=True)
    )
    row(title, *cells)


def run(options):
    random = np.random.default_rng(0)
    header(
        "ours (published); ✗ if over 0.04 apart", *(f"{way}, {method}" for way in ("cut", "SEP") for method in METHODS)
    )
    for (sizes, case, noise), published in THREE_GROUPS.items():
        title = f"{'/'.join(map(str, sizes))} {case}" + f", {noise:.0%} noise" * (noise > 0)
        compare(title, (three_groups(sizes, case, noise, random) for _ in range(1000)), published)
    for noise, published in TEN_GROUPS.items():
        compare(f"ten groups, {noise:.0%} noise", (ten_groups(noise, random) for _ in range(100)), published)
