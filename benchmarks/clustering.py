"""The accuracy of AutoClusterer and ParticleCommunities."""

import random
import warnings

import fast_hdbscan
import igraph
import numpy as np
from common import header, networks, numbered, numbers, row
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import HDBSCAN
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score, confusion_matrix, normalized_mutual_info_score
from sklearn.preprocessing import scale

from nearkin import SEPCOP, AutoClusterer, ParticleCommunities
from nearkin.datasets import make_girvan_newman

CLUSTERERS = {"auto": AutoClusterer, "SEPCOP": SEPCOP, "HDBSCAN": HDBSCAN, "PLSCAN": fast_hdbscan.PLSCAN}


def compare(title, sets, rescaled):
    """With ``rescaled``, the others get the better of the raw and the z-scored table."""
    header(title, *CLUSTERERS)
    scores = []
    for name, X, y, scored in sets:
        scores.append([])
        for make in CLUSTERERS.values():
            forms = [X, scale(X)] if rescaled and make is not AutoClusterer else [X]
            scores[-1].append(max(adjusted_rand_score(y[scored], make().fit_predict(form)[scored]) for form in forms))
        row(name, *(f"{score:.2f}" for score in scores[-1]))
    row("**mean**", *(f"**{score:.2f}**" for score in np.mean(scores, axis=0)))


def matched_accuracy(y, labels):
    table = confusion_matrix(y, labels)
    return table[linear_sum_assignment(table, maximize=True)].sum() / len(y)


def communities(options):
    header("Girvan-Newman, accuracy %", "4 given", "number chosen")
    for z_out in (2, 4, 6, 8):
        draws = [make_girvan_newman(z_out, random_state=seed) for seed in range(20)]
        found = (
            [matched_accuracy(y, ParticleCommunities(k, network=True).fit_predict(X)) for X, y in draws]
            for k in (4, None)
        )
        row(f"z_out = {z_out}", *(f"{100 * np.mean(scores):.1f}" for scores in found))
    header("NMI (groups)", "number given", "number chosen", "Leiden")
    for name, X, y in networks(options):
        random.seed(0)
        leiden = igraph.Graph(len(y), np.column_stack(X.nonzero())).community_leiden("modularity", n_iterations=-1)
        found = [ParticleCommunities(k, network=True).fit_predict(X) for k in (y.max() + 1, None)]
        row(
            name,
            *(
                f"{normalized_mutual_info_score(y, labels):.2f} ({max(labels) + 1})"
                for labels in [*found, leiden.membership]
            ),
        )


def run(options):
    warnings.simplefilter("ignore")
    if options.clusters:
        names = sorted(path.name.split(".")[0] for path in options.clusters.glob("*.csv*"))
        sets = [(name, *numbers(options.clusters, name)) for name in names]
        compare("ARI, noise unscored", [(name, X, y, y != 0) for name, X, y in sets], False)
    real = [(name, *numbers(options.tables, name)) for name in ("iris", "wine", "pendigits", "image-segmentation")]
    compare(
        "ARI",
        [(name, X, numbered(y), slice(None)) for name, X, y in [*real, ("digits", *load_digits(return_X_y=True))]],
        True,
    )
    communities(options)
