"""audit_labels beside cleanlab on a forest's five-fold probabilities, with a tenth of the labels flipped."""

import time
import warnings

import numpy as np
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores
from common import encoded, header, numbered, row, small_tables
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import average_precision_score, f1_score
from sklearn.model_selection import cross_val_predict
from threadpoolctl import threadpool_limits

from nearkin import audit_labels
from nearkin.datasets import add_label_noise


def ours(frame, y):
    audit = audit_labels(frame, y, n_jobs=1)
    return audit.suspicion, audit.flagged


def cleanlab(frame, y):
    chances = cross_val_predict(RandomForestClassifier(random_state=0), encoded(frame), y, method="predict_proba")
    return -get_label_quality_scores(y, chances), find_label_issues(y, chances, n_jobs=1)


def run(options):
    warnings.simplefilter("ignore")
    results = {ours: [], cleanlab: []}
    for _, frame, truth in small_tables(options):
        ours(frame, truth)  # so that compiling isn't timed
        for y in (add_label_noise(truth, 0.1, random_state=seed) for seed in range(3)):
            for auditor, found in results.items():
                with threadpool_limits(1):
                    start, (suspicion, flagged) = time.perf_counter(), auditor(frame, numbered(y))
                    seconds = time.perf_counter() - start
                found.append([average_precision_score(y != truth, suspicion), f1_score(y != truth, flagged), seconds])
    header("one thread", "mean average precision", "F1 of the flags", "seconds a table")
    for auditor, found in results.items():
        row(auditor.__name__, *(f"{mean:.3f}" for mean in np.mean(found, axis=0)))
