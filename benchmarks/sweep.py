"""Every public method on awkward tables of three sizes, beside its nearest peer. Each job has a process of its own."""

import multiprocessing
import resource
import warnings

import numba
import numpy as np
from awkward import SHAPES, awkward
from common import best_time, header, row

import nearkin as nk

PATIENCE = 30  # seconds for us; a peer is stopped once it has taken thrice our time, or a second


def jobs():
    """By name: ours and the peer, which each take a frame, numbers and classes."""
    import fastcluster
    from cleanlab.rank import get_label_quality_scores
    from fast_hdbscan import HDBSCAN
    from imblearn.under_sampling import ClusterCentroids, CondensedNearestNeighbour, EditedNearestNeighbours
    from river import forest
    from sklearn import ensemble, neighbors, semi_supervised
    from sklearn.model_selection import cross_val_predict

    def supervised(make, on_frame=False, numeric=False):
        def job(frame, X, y):
            table, y = frame if on_frame else X, X[:, -1] + y if numeric else y
            return make().fit(table, y).predict(table[::5])

        return job

    def few(y):
        return np.where(np.arange(len(y)) % 10, -1, y)

    def labeler(make, on_frame=False):
        return lambda frame, X, y: make().fit(frame if on_frame else X, few(y))

    def fitted(make):
        return lambda frame, X, y: make().fit(X, y)

    def resampled(make):
        return lambda frame, X, y: make().fit_resample(X, y)

    def stream(make, on_frame=False):
        return lambda frame, X, y: nk.prequential(make(), frame if on_frame else X, y)

    def river_forest(frame, X, y):
        model = forest.ARFClassifier(seed=0)
        for cells, label in zip(map(dict, map(enumerate, X.tolist())), y.tolist(), strict=True):
            model.predict_one(cells)
            model.learn_one(cells, label)

    def cleanlab(frame, X, y):
        y = np.unique(y, return_inverse=True)[1]
        return get_label_quality_scores(y, cross_val_predict(trees(), X, y, method="predict_proba"))

    def trees():
        return ensemble.RandomForestClassifier(n_jobs=2)

    def search(frame, X, y):
        return neighbors.NearestNeighbors(n_jobs=2).fit(X).kneighbors(n_neighbors=10)

    def hdbscan(frame, X, y):
        return HDBSCAN(min_cluster_size=25).fit(X)

    def ward(frame, X, y):
        return fastcluster.linkage_vector(X, "ward")

    knn = supervised(lambda: neighbors.KNeighborsClassifier(n_jobs=2))
    spreading = labeler(
        lambda: semi_supervised.LabelSpreading("knn", n_neighbors=10, alpha=0.99, max_iter=1000, n_jobs=2)
    )
    condensed, centroids = (
        resampled(lambda: CondensedNearestNeighbour(sampling_strategy="all")),
        resampled(ClusterCentroids),
    )
    return {
        "NeighborIndex": (lambda frame, X, y: nk.NeighborIndex(X).query(k=10), search),
        "neighbor_graph": (lambda frame, X, y: nk.neighbor_graph(X), search),
        "NeighborsTransformer": (lambda frame, X, y: nk.NeighborsTransformer(10).fit_transform(X), search),
        "KNNClassifier": (supervised(nk.KNNClassifier), knn),
        "KNNRegressor": (
            supervised(nk.KNNRegressor, numeric=True),
            supervised(lambda: neighbors.KNeighborsRegressor(n_jobs=2), numeric=True),
        ),
        "KAOGClassifier": (fitted(nk.KAOGClassifier), search),
        "AutoClassifier": (supervised(nk.AutoClassifier, True), supervised(trees)),
        "AutoRegressor": (
            supervised(nk.AutoRegressor, True, True),
            supervised(lambda: ensemble.RandomForestRegressor(n_jobs=2), numeric=True),
        ),
        "ENN": (resampled(nk.ENN), resampled(lambda: EditedNearestNeighbours(sampling_strategy="all", n_jobs=2))),
        **{name: (resampled(getattr(nk, name)), condensed) for name in ("CNN", "FCNN", "DROP3", "Exemplars")},
        **{name: (resampled(getattr(nk, name)), None) for name in ("LVQ1", "GLVQ")},
        "KMeansPrototypes": (resampled(nk.KMeansPrototypes), centroids),
        **{
            name: (labeler(getattr(nk, name)), spreading)
            for name in ("HarmonicPropagation", "LabelSpreading", "PoissonLearning", "ParticleCompetition")
        },
        "AutoLabeler": (
            labeler(nk.AutoLabeler, True),
            labeler(lambda: semi_supervised.SelfTrainingClassifier(trees())),
        ),
        "audit_labels": (lambda frame, X, y: nk.audit_labels(frame, y), cleanlab),
        "rows_to_label": (lambda frame, X, y: nk.rows_to_label(frame, few(y), 20), None),
        "find_duplicates": (lambda frame, X, y: nk.find_duplicates(frame), None),
        "AdaptiveKNN": (stream(nk.AdaptiveKNN, True), river_forest),
        **{
            name: (stream(getattr(nk, name)), river_forest)
            for name in ("KAOGInc", "ParticleStream", "SEA", "DWM", "WCEA")
        },
        "AutoClusterer": (lambda frame, X, y: nk.AutoClusterer().fit(frame), hdbscan),
        "linkage": (lambda frame, X, y: nk.linkage(X, "ward"), ward),
        "SEPCOP": (fitted(nk.SEPCOP), ward),
        "cop_index": (lambda frame, X, y: nk.cop_index(X, y), None),
        "ParticleCommunities": (fitted(nk.ParticleCommunities), None),
    }


def measured(job, data, patience):
    """Seconds and the growth of the peak memory in MB; or infinity; or the error."""

    def child(pipe):
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        try:
            seconds = best_time(lambda: job(*data), 0.2, hopeless=0.5, pause=0)
            pipe.send((seconds, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024))
        except Exception as error:
            pipe.send(f"{type(error).__name__}: {error}"[:60])

    ours, theirs = multiprocessing.Pipe()
    (process := multiprocessing.get_context("fork").Process(target=child, args=(theirs,))).start()
    theirs.close()  # so that a crash shows as an error, not as slowness
    result = ours.recv() if ours.poll(patience) else (np.inf, np.nan)
    process.kill()
    process.join()
    return result


def cell(ours, peer, data):
    if isinstance(own := measured(ours, data, PATIENCE), str):
        return own
    if own[0] == np.inf:
        return f"over {PATIENCE} s"
    words = f"{own[0] * 1000:,.3g} ms" if own[0] < 0.999 else f"{own[0]:.1f} s"
    words += f", {own[1]:,.0f} MB" * (len(data[2]) > 1000)
    patience = max(3 * own[0], 1)
    if not peer or own[0] > 1.5 or isinstance(other := measured(peer, data, patience), str):
        return words
    return f"**{other[0] / own[0]:.1f}** ({words})" if other[0] < np.inf else f"**>{patience / own[0]:.0f}** ({words})"


def run(options):
    from threadpoolctl import threadpool_limits

    numba.config.THREADING_LAYER = "workqueue"  # the peers' threads must survive a fork
    warnings.simplefilter("ignore")
    wanted = options.only.split(",")
    chosen = {name: pair for name, pair in jobs().items() if any(word in name for word in wanted)}
    with threadpool_limits(1, "openmp"):  # OpenMP's threads would not survive the fork
        for ours, peer in chosen.values():  # compiles
            for shape in SHAPES:
                ours(*awkward(shape, 4000 if shape != "300 classes" else 700))
            if peer:
                peer(*awkward("sorted", 200))
    for count in options.sizes:
        tables = [awkward(shape, count) for shape in SHAPES]
        header(f"peer / ours, {count:,} rows", *SHAPES)
        for name, pair in chosen.items():
            row(name, *(cell(*pair, data) for data in tables))
