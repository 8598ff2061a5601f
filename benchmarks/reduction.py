"""What the default selector and GLVQ do to the accuracy of 1-NN."""

import warnings

import numpy as np
from common import encoded, folds, header, row, table, table_names
from sklearn.preprocessing import StandardScaler

from nearkin import GLVQ, Exemplars, KNNClassifier


def losses(frame, y, train, test):
    nearest, selector = KNNClassifier(1, metric="heom"), Exemplars(metric="heom")
    before = nearest.fit(frame[train], y[train]).score(frame[test], y[test])
    after = nearest.fit(*selector.fit_resample(frame[train], y[train])).score(frame[test], y[test])
    X = StandardScaler().fit(encoded(frame)[train]).transform(encoded(frame))
    scaled, made = (model.fit(X[train], y[train]).score(X[test], y[test]) for model in (KNNClassifier(1), GLVQ()))
    return 100 * np.array([before, len(selector.sample_indices_) / len(train), after - before, made - scaled])


def run(options):
    warnings.simplefilter("ignore")
    header("per cent", "1-NN, all rows", "Exemplars keeps", "its change", "GLVQ's change")
    results = []
    for name in table_names(options):
        frame, y = table(options.tables, name)
        if len(y) >= 2000:
            results.append(np.mean([losses(frame, y, *fold) for fold in folds(y)[: 1 + 30_000 // len(y)]], axis=0))
            row(name, *(f"{value:.1f}" for value in results[-1]))
    row("**mean**", *(f"**{value:.2f}**" for value in np.mean(results, axis=0)))
