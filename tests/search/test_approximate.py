import pickle

import numpy as np
import pytest

import nearkin
from nearkin import NeighborIndex
from nearkin.search import approximate


@pytest.fixture(autouse=True)
def small_sets_count(monkeypatch):
    """So that sets of this size are worth approximating."""
    monkeypatch.setattr(approximate, "_CANDIDATE_COST", 0)


def folded(count, seed=0, width=48):
    """Rows on a curved sheet of eight dimensions."""
    mixing = np.random.default_rng(0).normal(size=(8, width)) / 2
    return np.tanh(np.random.default_rng(seed).normal(size=(count, 8)) @ mixing).astype(np.float32)


X, NEW = folded(16_000), folded(1500, 1)


def recall_of(found, exact):
    return (found[0] <= exact[0][:, -1:]).mean()


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(("recall", "k"), [(0.6, 1), (0.9, 5), (0.95, 15)])
@pytest.mark.parametrize("Q", [None, NEW], ids=["own", "new"])
def test_it_reaches_the_recall_and_says_what_it_measured(Q, recall, k, metric):
    index = NeighborIndex(X, metric, recall=recall)
    (distances, rows), exact = (found := index.query(Q, k)), NeighborIndex(X, metric).query(Q, k)
    assert recall <= recall_of(found, exact) < 1
    assert recall <= index.measured_recall == pytest.approx(recall_of(found, exact), abs=0.3 * (1 - recall))
    assert (np.diff(distances) >= 0).all() and (np.diff(np.sort(rows)) > 0).all() and rows.min() >= 0
    assert Q is not None or (rows != np.arange(len(X))[:, None]).all()
    asked = X if Q is None else Q
    for query in range(0, len(asked), 211):
        assert np.array_equal(index.space.table(asked[[query]], index.points, rows[query])[0], distances[query])


def test_one_seed_gives_one_result_on_any_threads_in_any_batch_and_after_pickling():
    first = (index := NeighborIndex(X, recall=0.8, n_jobs=1)).query(NEW, 8)[1]
    assert np.array_equal(NeighborIndex(X, recall=0.8, n_jobs=3).query(NEW, 8)[1], first)
    assert np.array_equal(index.query(NEW[40:47], 8)[1], first[40:47])
    assert np.array_equal(pickle.loads(pickle.dumps(index)).query(NEW, 8)[1], first)
    assert not np.array_equal(NeighborIndex(X, recall=0.8, random_state=1).query(NEW, 8)[1], first)


def test_queries_unlike_the_rows_get_their_recall_too():
    strange = np.random.default_rng(0).normal(0, 0.2, NEW.shape)
    assert recall_of(NeighborIndex(X, recall=0.9).query(strange, 10), NeighborIndex(X).query(strange, 10)) >= 0.9


def test_copies_fill_each_others_lists():
    rows = np.vstack([X, np.repeat(NEW[:5], 100, axis=0)])
    distances, found = (part[len(X) :] for part in NeighborIndex(rows, recall=0.8).query(k=10))
    assert not distances.any() and (np.diff(found) > 0).all()
    assert np.array_equal((found - len(X)) // 100, np.repeat(np.arange(5), 1000).reshape(500, 10))


def test_rows_without_a_direction_or_far_away():
    rows = np.vstack([X, np.zeros((1, 48), np.float32)])
    assert NeighborIndex(rows, "cosine", recall=0.8).query(k=3)[0][-1].tolist() == [1, 1, 1]
    far = np.vstack([NEW[:3], np.full((1, 48), 1e30)])
    assert np.array_equal(NeighborIndex(X, recall=0.8).query(far, 3)[1][3], NeighborIndex(X).query(far, 3)[1][3])


@pytest.mark.parametrize(
    ("rows", "settings"),
    [(X[:500], {}), (X[:, :3], {}), (X[:11_000, :8], {"metric": "manhattan"}), (X, {"recall": 0.99999})],
)
def test_where_it_would_not_pay_or_cannot_be_shown_the_search_is_exact(rows, settings):
    index = NeighborIndex(rows, **{"recall": 0.5} | settings)
    assert np.array_equal(index.query(k=4)[1], NeighborIndex(rows, index.space.name).query(k=4)[1])
    assert index.measured_recall == 1


@pytest.mark.parametrize(
    "name",
    [
        "KNNClassifier",
        "KNNRegressor",
        "KAOGClassifier",
        "HarmonicPropagation",
        "ParticleCompetition",
        "AutoLabeler",
        "AutoClusterer",
        "AutoClassifier",
    ],
)
def test_estimators_take_a_recall(name, tmp_path):
    y, truth = (X[:, :9] ** 2).sum(axis=1).round() % 2 * (name == "AutoClassifier") + 2 * (X[:, 0] > 0), NEW[:, 0] > 0
    model = getattr(nearkin, name)(recall=0.8)
    answers = model.fit(X, np.where(np.arange(len(y)) % 20, -1, y) if hasattr(model, "unlabeled") else y).predict(NEW)
    assert 0.8 <= model.measured_recall_ < 1
    assert name == "AutoClusterer" or ((answers > 1) == truth).mean() > 0.85
    nearkin.save(model, tmp_path / "model")
    assert np.array_equal(nearkin.load(tmp_path / "model").predict(NEW), answers)
    with pytest.raises(ValueError, match="recall must be"):
        model.set_params(recall=0).fit(X[:50], y[:50])


def test_graphs_and_editing_take_a_recall():
    exact, rough = (nearkin.neighbor_graph(X, kind="directed", recall=recall) for recall in (1, 0.8))
    assert 0.8 <= exact.multiply(rough).nnz / exact.nnz < 1
    kept, roughly = (set(nearkin.ENN(recall=recall).fit(X, X[:, 0] > 0).sample_indices_) for recall in (1, 0.8))
    assert 0 < len(kept ^ roughly) < len(X) / 20
