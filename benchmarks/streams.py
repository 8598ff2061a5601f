"""The accuracy of the stream learners, row by row, beside river's."""

import numpy as np
from common import header, row
from drifting import GENERATED, OTHERS, PEERS, SIX, peer_accuracy, stream

from nearkin import DWM, SEA, WCEA, AdaptiveKNN, KAOGClassifier, KAOGInc, KNNClassifier, ParticleStream, prequential
from nearkin.datasets import make_rotating_gaussians

PUBLISHED = {"window": 1000, "anchored": False, "output": "domination", "n_neighbors": 5, "n_moves": 1000}


def learners():
    return [AdaptiveKNN(), KAOGInc(metric="heom"), ParticleStream(metric="heom"), SEA(), DWM(), WCEA()]


def percents(shares):
    return [f"{100 * share:.1f}" for share in shares]


def everyone(options):
    header("accuracy %", *(type(model).__name__ for model in learners()), *PEERS, "last label")
    scores = {}
    for name in GENERATED + (SIX + OTHERS if options.streams else []):
        ours = [prequential(model, *stream(options.streams, name)) for model in learners()]
        theirs = [peer_accuracy(peer, options.streams, name, options.cache) / 100 for peer in PEERS]
        scores[name] = [*(result.accuracy for result in ours), *theirs, ours[0].baseline]
        row(name, *percents(scores[name]))
        if name == SIX[-1]:
            row("**mean of these six**", *percents(np.mean([scores[one] for one in SIX], axis=0)))


def forgetting():
    cases = [(rule, tau) for rule in ("veto", "idle", "age") for tau in (50, 200, 1000, 5000)]
    streams = [stream(None, name) for name in GENERATED[:6]]
    header("batches of 200", *GENERATED[:6])
    row(
        "KAOG on the first 1,000 rows",
        *percents(KAOGClassifier().fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) for X, y in streams),
    )
    for rule, tau in cases:
        row(
            f"{rule}, tau {tau}",
            *percents(prequential(KAOGInc(tau, forgetting=rule), *data, 200).accuracy for data in streams),
        )


def rotation_scores(settings, count, seed):
    X, y = make_rotating_gaussians(count, random_state=seed)
    hidden, found = np.random.default_rng(seed).random(count) < 0.9, []
    if settings is None:
        for start in range(0, count, 100):
            known = np.flatnonzero(~hidden[: start + 100])
            known = known[known >= start - 900]
            found += KNNClassifier(1).fit(X[known], y[known]).predict(X[start : start + 100]).tolist()
        return (found == y)[hidden].mean(), np.nan
    model = ParticleStream(**settings)
    at_once = prequential(model, X, y, 100, hidden=0.9, random_state=seed).accuracy
    return (np.append(model.pop_labels(), model.window_labels_) == y)[hidden].mean(), at_once


def rotation():
    header("10 % labels", "slow, on leaving", "predicted first", "fast, on leaving", "predicted first")
    for title, settings in {
        "published": PUBLISHED,
        "published, accumulated": PUBLISHED | {"output": "accumulated"},
        "published, anchored": PUBLISHED | {"anchored": True},
        "our defaults": {},
        "1-NN on the window's labels": None,
    }.items():
        scores = [
            np.mean([rotation_scores(settings, count, seed) for seed in range(3)], axis=0) for count in (50_000, 10_000)
        ]
        row(title, *(cell.replace("nan", "") for cell in percents(np.ravel(scores))))


def run(options):
    rotation()
    forgetting()
    everyone(options)
