import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from references import all_distances, kaog_scores, optimal_parts
from sklearn.utils.estimator_checks import parametrize_with_checks

from nearkin import KAOGClassifier

LINE, LABELS = np.c_[[0, 2, 3, 5, 11, 14, 15, 20, 27, 35]], list("AAAAABABBB")
pytestmark = pytest.mark.filterwarnings("ignore:KAOG will never")


@parametrize_with_checks([KAOGClassifier(), KAOGClassifier(vote="shared", metric="gower")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_worked_example():
    model = KAOGClassifier().fit(LINE, LABELS)
    assert model.k_ == 3
    assert model.component_labels_.tolist() == [0, 0, 0, 0, 1, 2, 1, 3, 3, 3]
    assert model.component_classes_.tolist() == list("AABB")
    assert model.component_k_[[0, 1, 3]].tolist() == [2, 2, 1]
    assert model.component_sizes_.tolist() == [4, 2, 1, 3]
    assert_allclose(model.component_purity_, [1, 1 / 2, 0, 2 / 3])
    assert_allclose(model.predict_proba([[19], [13.2]]), [[3 / 11, 8 / 11], [1, 0]])
    first, second = model.explain([[19], [13.2]])
    assert (first.prediction, first.rows.tolist(), second.rows.tolist()) == ("B", [7, 6], [6, 4])
    assert_allclose((first.distances, first.shares), ([1, 4], [8 / 11, 3 / 11]))
    assert_allclose(KAOGClassifier(vote="shared").fit(LINE, LABELS).predict_proba([[19]]), [[3 / 7, 4 / 7]])


@pytest.mark.parametrize("seed", range(24))
def test_equals_the_literal_version(seed):
    random = np.random.default_rng(seed)
    y = random.integers(0, 3, 70)
    X, Q = (random.normal(size=(70, 2)) + y[:, None] * [0.5, 2, 4, 30][seed % 4], random.normal(size=(15, 2)) * 3)
    if seed % 3 == 0:
        X, Q = X.round(), Q.round()
    parts, last_k = optimal_parts(all_distances(X, X, "euclidean"), y, k_max=12)
    model = KAOGClassifier(12, ties="row").fit(X, y)
    assert model.k_ == last_k
    assert [set(np.flatnonzero(model.component_labels_ == n)) for n in range(len(parts))] == [p[0] for p in parts]
    assert model.component_k_.tolist() == [part[1] for part in parts]
    assert_allclose(model.component_purity_, [float(part[2]) for part in parts])
    expected = [kaog_scores(parts, y, distances, range(3)) for distances in all_distances(X, Q, "euclidean")]
    assert_allclose(model.predict_proba(Q), expected)
    assert_array_equal(model.predict(Q), model.predict_proba(Q).argmax(axis=1))


def test_a_file_sorted_by_class_favours_no_class():
    random = np.random.default_rng(0)
    X, y = random.integers(0, 5, (4000, 3)), np.repeat([0, 1], 2000)
    assert KAOGClassifier(ties="row").fit(X, y).predict(X).mean() < 0.05
    for labels in (y, 1 - y):
        assert 0.35 < KAOGClassifier().fit(X, labels).predict(X).mean() < 0.65


def test_without_ties_the_order_of_rows_changes_nothing():
    random = np.random.default_rng(1)
    y = np.repeat([0, 1, 2], 60)
    X, order = random.normal(size=(180, 2)) + y[:, None], random.permutation(180)
    ordered, shuffled = KAOGClassifier().fit(X, y), KAOGClassifier().fit(X[order], y[order])
    assert_allclose(ordered.predict_proba(X + 0.1), shuffled.predict_proba(X + 0.1))
    assert_array_equal(ordered.explain(X[:1])[0].rows, order[shuffled.explain(X[:1])[0].rows])
    purities = [model.component_purity_[model.component_labels_] for model in (ordered, shuffled)]
    assert_array_equal(purities[0][order], purities[1])


@pytest.mark.parametrize("count", [100, 3000])
def test_pure_data_stops_at_the_cap(count):
    y = np.arange(count) % 2
    model = KAOGClassifier().fit(np.random.default_rng(2).normal(size=(count, 3)) + 100 * y[:, None], y)
    assert (model.k_, model.component_purity_.tolist()) == (30, [1, 1])


def test_a_lone_class_keeps_its_column_and_is_warned_about():
    with pytest.warns(UserWarning, match="'C'"):
        model = KAOGClassifier().fit(np.r_[LINE, [[50]]], [*LABELS, "C"])
    assert model.predict_proba([[50]]).tolist() == [[0, 1, 0]]


def test_falls_back_to_the_nearest_row_when_nothing_is_pure():
    assert KAOGClassifier().fit([[0], [1], [3]], list("abc")).predict([[0.9], [9]]).tolist() == ["b", "c"]
    assert KAOGClassifier().fit([[0]], ["a"]).predict([[4]]) == "a"


def test_unlabelled_rows_belong_to_no_component():
    model = KAOGClassifier().fit(np.r_[[[19]], LINE], [None, *LABELS])
    assert model.component_labels_[0] == -1
    assert model.explain([[19]])[0].rows.tolist() == [8, 7]
