import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from references import all_distances, vote_shares
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from nearkin import KNNClassifier, KNNRegressor


@parametrize_with_checks(
    [
        KNNClassifier(),
        KNNRegressor(),
        KNNClassifier("auto", weights="distance", metric="heom", feature_weights="information_gain"),
        KNNRegressor("auto", metric="manhattan", scale="range"),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def tied_table(seed, count=70):
    random = np.random.default_rng(seed)
    weights = [None, random.integers(0, 4, count) * 1.0, random.random(count) ** 3 * 2][seed % 3]
    return (
        random.integers(0, 4, (count, 3)),
        random.integers(0, 3, count),
        weights,
        random.integers(0, 8, (25, 3)) / 2,
    )


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("k", [1, 4, 9, "all"])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_votes_and_explanations_equal_the_literal_ones(weights, k, seed):
    X, y, sample_weight, Q = tied_table(seed)
    places = np.inf if k == "all" else k
    table = all_distances(X, Q, "euclidean")
    shares = np.array([vote_shares(row, places, sample_weight, weights == "distance") for row in table])
    targets = np.c_[y * 1.5, X[:, 0]]
    assert_allclose(
        KNNRegressor(k, weights=weights).fit(X, targets, sample_weight).predict(Q), shares @ targets, atol=1e-12
    )

    shares *= np.array([1, 3, 0.5])[y]
    shares /= shares.sum(axis=1, keepdims=True)
    model = KNNClassifier(k, weights=weights, class_weight={1: 3, 2: 0.5}).fit(X, y, sample_weight)
    probabilities = model.predict_proba(Q)
    assert_allclose(probabilities, shares @ np.eye(3)[y], atol=1e-12)
    assert_array_equal(model.predict(Q), probabilities.argmax(axis=1))
    for found, expected, distances, label in zip(model.explain(Q), shares, table, model.predict(Q), strict=True):
        assert found.rows.tolist() == sorted(np.flatnonzero(expected), key=lambda row: distances[row])
        assert_allclose(found.shares, expected[found.rows])
        assert_array_equal(found.distances, distances[found.rows])
        assert_array_equal(found.targets, y[found.rows])
        assert found.prediction == label


@pytest.mark.parametrize(
    "weights", ["uniform", "distance", lambda d: np.exp(-d), lambda d: 1 / np.cumsum(d * 0 + 1, axis=1)]
)
def test_equals_scikit_learn_without_ties(weights):
    random = np.random.default_rng(0)
    X, Q, y = random.normal(size=(200, 4)), random.normal(size=(50, 4)), random.integers(0, 3, 200)
    theirs = KNeighborsClassifier(7, weights=weights).fit(X, y).predict_proba(Q)
    assert_allclose(KNNClassifier(7, weights=weights).fit(X, y).predict_proba(Q), theirs)
    theirs = KNeighborsRegressor(7, weights=weights).fit(X, X[:, :2]).predict(Q)
    assert_allclose(KNNRegressor(7, weights=weights).fit(X, X[:, :2]).predict(Q), theirs)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("k", [5, "auto", "all"])
def test_a_callable_sees_ties_and_weights_as_the_built_in_does(k, seed):
    X, y, sample_weight, Q = tied_table(seed)
    given, built_in = (KNNClassifier(k, weights=w).fit(X, y, sample_weight) for w in (lambda d: 1 / d, "distance"))
    assert_allclose(given.predict_proba(Q), built_in.predict_proba(Q))


def test_weights_that_all_vanish_count_alike_and_bad_ones_are_refused():
    X, y = [[0], [1], [2]], [0, 1, 1]
    assert_allclose(KNNClassifier(3, weights=lambda d: np.exp(-d)).fit(X, y).predict_proba([[1e4]]), [[1 / 3, 2 / 3]])
    with pytest.raises(ValueError, match="weights function"):
        KNNClassifier(weights=lambda d: -d).fit(X, y).predict([[5]])


@pytest.mark.parametrize("near", ["a", "z"])
def test_a_tied_vote_goes_to_the_nearest_whatever_its_spelling(near):
    model = KNNClassifier(2).fit([[1], [5]], [near, "b"])
    probabilities = model.predict_proba([[0]])
    assert model.predict([[0]]) == model.classes_[probabilities.argmax()] == near
    assert_allclose(probabilities, 0.5, rtol=1e-15)


def test_exact_matches_vote_alone_and_equally():
    assert KNNRegressor(3, weights="distance").fit([[1], [1], [2]], [10, 20, 90]).predict([[1]]) == 15
    assert_allclose(KNNClassifier(weights="distance").fit([[1]] * 5, list("abbbb")).predict_proba([[1]]), [[0.2, 0.8]])


def test_gaps_give_finite_probabilities():
    X = [[0, np.nan], [0, 1], [5, 5], [np.nan, 7]]
    for metric in ("heom", "gower"):
        model = KNNClassifier(4, weights="distance", metric=metric).fit(X, list("aabb"))
        assert 0.5 < model.predict_proba([[1, np.nan]])[0, 0] < 1


@pytest.mark.parametrize("k", [2, 5, "auto"])
def test_the_order_of_the_file_changes_nothing(k):
    random = np.random.default_rng(1)
    frame = pd.DataFrame(random.choice(list("abcd"), (1500, 4)), columns=list("wxyz"))
    y = np.where(random.random(1500) < np.where(frame.w == "a", 0.6, 0.1), "rare", "common")
    order = np.argsort(y)
    first, second = (KNNClassifier(k, metric="heom").fit(frame.iloc[rows], y[rows]) for rows in (order, order[::-1]))
    assert_allclose(first.predict_proba(frame), second.predict_proba(frame))
    assert_array_equal(first.predict(frame), second.predict(frame))


def test_leave_one_out_on_the_worked_example():
    x = [0, 1, 2.5, 4.5, 5.2, 7, 9.5, 12.5, 13.4, 15.1, 17.3, 20]
    model = KNNClassifier("auto", max_neighbors=5).fit(np.c_[x], [0, 0, 0, 1, 0, 0, 0, 1, 1, 1, 1, 1])
    assert_allclose(12 * (1 - model.loo_errors_), [10, 10, 10, 11, 10])
    assert model.n_neighbors_ == 4


@pytest.mark.parametrize("seed", [0, 3])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_leave_one_out_equals_refitting(weights, seed):
    X, y, _, _ = tied_table(seed, 40)

    def refitted(estimator, k):
        others = (np.delete(np.arange(40), row) for row in range(40))
        return np.concatenate(
            [estimator(k, weights=weights).fit(X[o], y[o]).predict(X[[r]]) for r, o in enumerate(others)]
        )

    for estimator, loss in ((KNNClassifier, np.not_equal), (KNNRegressor, lambda a, b: (a - b) ** 2)):
        errors = estimator("auto", weights=weights, max_neighbors=6).fit(X, y).loo_errors_
        assert_allclose(errors, [loss(refitted(estimator, k), y).mean() for k in range(1, 7)])


@pytest.mark.parametrize("estimator", [KNNClassifier, KNNRegressor])
@pytest.mark.parametrize(
    "options", [{"metric": "mahalanobis"}, {"scale": "standard", "feature_weights": "information_gain"}]
)
def test_a_sample_weight_is_that_many_copies(estimator, options):
    random = np.random.default_rng(2)
    X, Q, copies = random.normal(size=(60, 3)), random.normal(size=(20, 3)), random.integers(0, 4, 60)
    y = (X[:, 0] + random.normal(size=60) > 0) * 1
    weighted = estimator("auto", **options).fit(X, y, copies)
    repeated = estimator("auto", **options).fit(X.repeat(copies, axis=0), y.repeat(copies))
    assert_allclose(weighted.loo_errors_, repeated.loo_errors_)
    assert_allclose(weighted.predict(Q), repeated.predict(Q))


def test_balanced_class_weights_even_out_the_classes():
    model = KNNClassifier("all", class_weight="balanced").fit(np.c_[:10], [0] * 8 + [1] * 2)
    assert_allclose(model.predict_proba([[0]]), 0.5)


def test_rows_without_a_target_are_left_out_but_keep_their_numbers():
    (found,) = KNNClassifier(1).fit([[0], [1], [5]], [None, "a", "b"]).explain([[0]])
    assert (found.prediction, found.rows.tolist()) == ("a", [1])
    assert KNNRegressor(1).fit([[0], [1], [5]], [np.nan, 2, 3]).predict([[0]]) == 2


@pytest.mark.parametrize("k", [5, "auto"])
def test_fewer_rows_than_k_all_vote(k):
    assert KNNClassifier(k).fit([[0]], ["only"]).predict([[3]]) == "only"
    assert KNNRegressor(5).fit([[0], [1]], [2, 4]).predict([[9]]) == 3


def test_threads_change_no_bit():
    random = np.random.default_rng(3)
    X, y = random.normal(size=(6000, 3)), random.normal(size=6000)
    one, three = (KNNRegressor("auto", n_jobs=n_jobs).fit(X, y) for n_jobs in (1, 3))
    assert_array_equal(one.loo_errors_, three.loo_errors_)
    assert_array_equal(one.predict(X + 0.1), three.predict(X + 0.1))


@pytest.mark.parametrize(
    ("options", "sample_weight", "message"),
    [
        ({"n_neighbors": 0}, None, "n_neighbors"),
        ({"n_neighbors": "best"}, None, "auto"),
        ({"weights": "gauss"}, None, "weights must be"),
        ({"feature_weights": "gain"}, None, "information_gain"),
        ({"class_weight": {"z": 2}}, None, "class_weight names"),
        ({"scale": "z"}, None, "scale must be"),
        ({"scale": "range", "metric": "heom"}, None, "takes no scale"),
        ({}, np.full(10, 0.1), "mean of 1"),
        ({}, np.full(10, -1), "negative"),
    ],
)
def test_bad_settings_are_named(options, sample_weight, message):
    with pytest.raises(ValueError, match=message):
        KNNClassifier(**options).fit(np.c_[:10], [0, 1] * 5, sample_weight)
