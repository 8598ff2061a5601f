"""The published methods for few labels, beside scikit-learn and graphlearning on the same draws."""

import multiprocessing
import resource
import warnings
from functools import partial

import graphlearning as gl
import numpy as np
from common import best_time, completed, fashion, fashion_classes, few_labels, header, networks, only, row
from sklearn import semi_supervised
from sklearn.datasets import load_digits, load_iris, load_wine
from sklearn.preprocessing import scale

import nearkin
from nearkin.datasets import make_girvan_newman

OURS = {
    "harmonic": nearkin.HarmonicPropagation,
    "spreading": nearkin.LabelSpreading,
    "Poisson": nearkin.PoissonLearning,
    "particles": nearkin.ParticleCompetition,
    "particles, relabel": partial(nearkin.ParticleCompetition, relabel=True),
    "auto": nearkin.AutoLabeler,
}
DRAWS = [(1, 0), (5, 0), (10, 0), (10, 0.3)]


def ours(name, network=False):
    return OURS[name](network=network, unlabeled=-1).fit_predict


def scikit_learn(estimator, **settings):
    return lambda X, y: estimator("knn", n_neighbors=10, n_jobs=-1, **settings).fit(X, y).transduction_


def graphlearning(method, **settings):
    def label(X, y):
        return method(gl.weightmatrix.knn(X, 10), **settings).fit_predict(np.flatnonzero(y >= 0), y[y >= 0])

    return label


PEERS = {
    "scikit-learn LabelPropagation": scikit_learn(semi_supervised.LabelPropagation),
    "scikit-learn LabelSpreading, 0.2": scikit_learn(semi_supervised.LabelSpreading),
    "scikit-learn LabelSpreading, 0.99": scikit_learn(semi_supervised.LabelSpreading, alpha=0.99, max_iter=10_000),
    "graphlearning laplace": graphlearning(gl.ssl.laplace),
    "graphlearning randomwalk": graphlearning(gl.ssl.randomwalk),
    "graphlearning poisson": graphlearning(gl.ssl.poisson, solver="gradient_descent"),
}


def side_by_side(title, X, y, cases, n_draws):
    header(title, *(f"{count}" + f", {wrong:.0%} wrong" * (wrong > 0) for count, wrong in cases), "ms")
    for name, label in ({name: ours(name) for name in OURS} | PEERS).items():
        scores = [completed(label, X, y, [few_labels(y, *case, seed) for seed in range(n_draws)]) for case in cases]
        seconds = best_time(partial(label, X, few_labels(y, 10, 0, 0)), hopeless=3)
        row(name, *(f"{score:.1f}" for score in scores), f"{1000 * seconds:,.0f}")


def wrong_label_sweep():
    iris, wine = load_iris(return_X_y=True), load_wine(return_X_y=True)
    sets = {"Girvan-Newman": make_girvan_newman(4, random_state=0), "iris": iris, "wine": (scale(wine[0]), wine[1])}
    header("10 labels a class, wrong", *OURS)
    for title, (X, y) in sets.items():
        for wrong in (0, 0.1, 0.2, 0.3, 0.4, 0.5):
            draws, network = [few_labels(y, 10, wrong, seed) for seed in range(40)], title == "Girvan-Newman"
            row(f"{title}, {wrong:.0%}", *(f"{completed(ours(name, network), X, y, draws):.1f}" for name in OURS))


def at_a_million(name):
    warnings.simplefilter("ignore")
    random = np.random.default_rng(0)
    y = random.integers(0, 4, 1_000_000)
    X, given = random.normal(np.array([[2, 2], [2, -2], [-2, 2], [-2, -2]])[y]), only(y, range(1000))
    query, found = best_time(lambda: nearkin.NeighborIndex(X).query(k=10)), []
    seconds = best_time(lambda: found.append(completed(ours(name), X, y, [given])))
    nearest = 100 * nearkin.KNNClassifier(1).fit(X[:1000], y[:1000]).score(X[1000:], y[1000:])
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return f"{found[0]:.1f}", f"{nearest:.1f}", f"{seconds:.1f}", f"{seconds / query:.0f}", megabytes


def run(options):
    warnings.simplefilter("ignore")
    header("a million rows", "accuracy %", "1-NN", "seconds", "times the query", "peak MB")
    for name in OURS:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            row(name, *pool.apply(at_a_million, [name]))
    side_by_side("digits, labels a class", *load_digits(return_X_y=True), DRAWS, 20)
    if options.fashion:
        X, y = fashion(options.fashion, "t10k"), fashion_classes(options.fashion, "t10k")
        side_by_side("Fashion-MNIST's 10,000 test rows", X, y, [(10, 0)], 2)
    wrong_label_sweep()
    header("3 labels a class", *OURS)
    for title, X, y in networks(options):
        draws = [few_labels(y, 3, 0, seed) for seed in range(20)]
        row(title, *(f"{completed(ours(name, True), X, y, draws):.1f}" for name in OURS))
