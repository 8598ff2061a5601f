import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from references import SHAPES, awkward_rows, messages
from scipy import sparse
from sklearn.datasets import load_digits, make_friedman1
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.utils.estimator_checks import parametrize_with_checks

from nearkin import AutoClassifier, AutoRegressor

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@parametrize_with_checks([AutoClassifier(), AutoRegressor()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def customers(count, seed):
    """Everything at once. The class depends on the income, the day and the plan."""
    random = np.random.default_rng(seed)
    income, days, plan = (
        random.lognormal(10, 1, count),
        random.integers(0, 900, count),
        random.choice(list("abc"), count),
    )
    table = pd.DataFrame(random.normal(size=(count, 12)) * 1e3).add_prefix("noise")
    table = table.assign(
        income=np.where(random.random(count) < 0.03, np.nan, income),
        joined=np.datetime64("2020-01-01") + days,
        plan=plan,
        member=random.random(count) < 0.5,
        constant=7,
        empty=np.nan,
        key=[f"k{seed}-{row}" for row in range(count)],
    )
    return table, np.where(((income > 22_000) ^ (days > 450)) | (plan == "c"), "stays", "leaves")


def test_a_table_is_taken_as_it_is_and_the_columns_that_matter_are_found():
    (table, y), (new, truth) = customers(900, 0), customers(400, 1)
    model = AutoClassifier().fit(table, y)
    assert model.score(new[new.columns[::-1]], truth) > 0.92
    assert set(table.columns[np.argsort(model.feature_importances_)[-3:]]) == {"income", "joined", "plan"}
    assert model.column_kinds_[-1] == "identifier"
    assert sum(model.view_weights_.values()) == pytest.approx(1)
    assert model.view_errors_[next(iter(model.view_weights_))] < model.view_errors_["plain"]
    assert_array_equal(model.predict_proba(pl.DataFrame(new.to_dict("list"))), model.predict_proba(new))


def test_row_order_label_names_threads_and_batches_change_nothing():
    (table, y), new = customers(500, 2), customers(40, 3)[0]
    expected, order = AutoClassifier(n_jobs=1).fit(table, y).predict_proba(new), np.argsort(y)
    model = AutoClassifier(n_jobs=3).fit(table.iloc[order], np.where(y == "stays", "a", "z")[order])
    assert_allclose(model.predict_proba(new)[:, ::-1], expected, atol=1e-12)
    assert_array_equal(model.predict_proba(new[7:8]), model.predict_proba(new)[7:8])


@pytest.mark.parametrize("factor", [2.0**-600, 2.0**900])
def test_units_change_nothing(factor):
    X, y = make_friedman1(200, random_state=0)
    units = np.where(np.arange(10) % 2, factor, 1)
    expected = AutoRegressor().fit(X[20:], y[20:]).predict(X[:20])
    assert_allclose(AutoRegressor().fit(X[20:] * units, y[20:] * factor).predict(X[:20] * units) / factor, expected)


def test_a_row_number_in_a_sorted_file_is_not_learned():
    random = np.random.default_rng(4)
    y = np.repeat([0, 1], 100)
    X = np.column_stack([np.arange(200), 3 * y + random.normal(size=200)])
    assert AutoClassifier().fit(X, y).predict([[900, 0], [-5, 3]]).tolist() == [0, 1]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("count", [1, 2, 8, 9, 60])
def test_awkward_rows_give_finite_answers(count, shape):
    random = np.random.default_rng([count, SHAPES.index(shape)])
    rows = awkward_rows(shape, count + 5, int(random.choice([1, 3, 150])), random)
    rows[random.random(rows.shape) < random.choice([0, 0.3])] = np.nan
    y = random.integers(0, random.choice([1, 3, 100]), count)
    probabilities = AutoClassifier().fit(rows[5:], y).predict_proba(rows * random.choice([1, 1e9]))
    assert probabilities.min() >= 0
    assert_allclose(probabilities.sum(axis=1), 1)
    assert np.abs(AutoRegressor().fit(rows[5:], y).predict(rows) - y.mean()).max() <= 3 * np.ptp(y) + 1e-9


def test_without_information_the_answer_is_the_base_rate_and_a_tie_ignores_spelling():
    assert_allclose(AutoClassifier().fit(np.ones((40, 2)), np.arange(40) < 10).predict_proba([[1, 1]]), [[0.75, 0.25]])
    for labels in ("ab", "zb"):
        assert AutoClassifier().fit([[0], [0]], list(labels)).predict([[0]]) == [labels[0]]


def test_rare_classes_many_classes_and_unlabelled_rows():
    random = np.random.default_rng(5)
    centres, y = random.normal(size=(100, 6)) * 9, np.append(np.repeat(np.arange(99), 6), 99)
    X = centres[y] + random.normal(size=(len(y), 6)) * 0.3
    model = AutoClassifier().fit(np.vstack([X[:3], X]), [None] * 3 + y.tolist())
    assert model.predict(centres).tolist() == list(range(100))
    assert 597 in model.explain(centres[-1:])[0].rows[:1]


def test_explanations_name_training_rows_and_add_up_to_the_answer():
    (table, y), new = customers(300, 6), customers(10, 7)[0]
    table, y = pd.concat([table, table[:50]]), np.append(y, y[:50])
    classifier, numbers = AutoClassifier().fit(table, y), table["joined"].dt.year.to_numpy() * 1.0
    for why, probabilities in zip(classifier.explain(new), classifier.predict_proba(new), strict=True):
        assert_array_equal(why.targets, y[why.rows])
        assert why.shares.min() > 0 <= np.diff(why.distances).min()
        assert_allclose(
            [why.shares[why.targets == label].sum() for label in classifier.classes_], probabilities, atol=1e-9
        )
    for why in AutoRegressor().fit(table, numbers).explain(new):
        assert why.shares @ numbers[why.rows] == pytest.approx(why.prediction)


def test_regression_beats_a_forest_on_a_smooth_target():
    X, y = make_friedman1(700, noise=1, random_state=1)
    ours, forest = (
        model.fit(X[200:], y[200:]).score(X[:200], y[:200])
        for model in (AutoRegressor(), RandomForestRegressor(30, random_state=0))
    )
    assert ours > forest + 0.05


def test_wide_rows_dense_or_sparse_and_few_useful_columns_among_many():
    X, y = load_digits(return_X_y=True)
    X = np.maximum(X @ np.random.default_rng(8).normal(size=(64, 200)), 0)
    for rows in (X, sparse.csr_array(X)):
        assert AutoClassifier().fit(rows[::3], y[::3]).score(rows[1::3], y[1::3]) > 0.95
    X = np.random.default_rng(9).normal(size=(500, 600))
    y = X[:, 17] + X[:, 400] > 0
    assert AutoClassifier().fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.85


def test_texts_as_a_list_or_as_tfidf():
    (texts, topics), (new, truth) = messages(200), messages(50, 1)
    assert AutoClassifier().fit(texts, topics).score([text.upper() for text in new], truth) == 1
    words = TfidfVectorizer(ngram_range=(1, 2)).fit(texts)
    assert AutoClassifier().fit(words.transform(texts), topics).score(words.transform(new), truth) == 1


def test_a_category_with_hundreds_of_values_is_used():
    random = np.random.default_rng(10)
    effects, towns = random.normal(size=400), random.integers(0, 400, 4000)
    table, y = pd.DataFrame({"town": [f"t{town}" for town in towns], "x": random.normal(size=4000)}), effects[towns]
    assert AutoRegressor().fit(table[500:], y[500:]).score(table[:500], y[:500]) > 0.9
