from typing import ClassVar

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris, load_wine
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.semi_supervised import SelfTrainingClassifier
from sklearn.tree import DecisionTreeClassifier

from nearkin import compare
from nearkin.evaluation.contenders import BUILT_IN

SETS = {"iris": load_iris(return_X_y=True), "wine": load_wine(return_X_y=True)}
QUICK = {"folds": 3, "repeats": 1, "n_jobs": 1}


class Spy(ClassifierMixin, BaseEstimator):
    seen: ClassVar[list] = []

    def fit(self, X, y):
        self.seen.append((X, y))
        return self

    def predict(self, X):
        return np.zeros(len(X), int)


@pytest.fixture
def seen():
    Spy.seen.clear()
    return Spy.seen


def test_folds_are_stratified_and_scaled_by_their_own_rows(seen):
    found = compare(SETS["iris"], [Spy()], folds=5, repeats=2, n_jobs=1)
    assert len(seen) == len({X.tobytes() for X, _ in seen}) == 10
    for X, y in seen:
        assert np.bincount(y).tolist() == [40, 40, 40]
        assert (X.mean(axis=0), X.std(axis=0)) == (pytest.approx(np.zeros(4), abs=1e-9), pytest.approx(np.ones(4)))
    assert found.table.select("accuracy", "spread").row(0) == pytest.approx((1 / 3, 0))


def test_noise_and_hiding_touch_the_training_labels_only_and_alike_for_all(seen):
    y = np.repeat([0, 1], 60)
    found = compare((y[:, None] * 1.0, y), [Spy(), Spy(), "tree"], noise=[0, 0.1], hidden=0.5, **QUICK)
    assert [(len(y), int(((X[:, 0] > 0) != y).sum())) for X, y in seen] == [(40, 0)] * 6 + [(40, 4)] * 6
    assert np.array_equal(seen[-1][1], seen[-2][1])
    assert found.accuracies(0.1).row(0, named=True) == {"dataset": "data", "Spy": 0.5, "Spy 2": 0.5, "tree": 1}


def test_semi_supervised_methods_get_the_hidden_rows():
    X = np.r_[np.arange(60), np.arange(60) + 70][:, None]
    methods = {"ours": "labeler", "theirs": SelfTrainingClassifier(DecisionTreeClassifier())}
    found = compare((X, np.repeat([-1, 1], 60)), methods, hidden=0.9, **QUICK)
    assert found.failures.is_empty() and found.accuracies()["ours"][0] == 1


def test_every_built_in_method_takes_a_mixed_table_with_gaps():
    kind = np.tile(["a", "b"], 30)
    X = pd.DataFrame(
        {"colour": np.where(kind == "a", "red", "blue"), "size": np.where(kind == "a", 1, 5.0)}, index=range(100, 160)
    )
    X.loc[103, "size"] = None
    table = compare((X, kind), list(BUILT_IN), **QUICK).table
    assert table["method"].to_list() == list(BUILT_IN) and table["accuracy"].min() > 0.95
    own = make_pipeline(make_column_transformer(("passthrough", ["size"])), DecisionTreeClassifier())
    assert compare((X, kind), own, **QUICK).table["accuracy"][0] > 0.95


def test_failures_are_reported_and_left_out_of_the_test(tmp_path):
    sets = SETS | {"gone": tmp_path / "gone.csv", "tiny": ([[1], [2]], [0, 1])}
    found = compare(sets, ["1nn", MultinomialNB(), "SVC(C=10)"], **QUICK)
    assert found.failures.group_by("dataset").len().sort("dataset").rows() == [
        ("gone", 3),
        ("iris", 1),
        ("tiny", 3),
        ("wine", 1),
    ]
    assert "Negative values" in found.failures["error"][0]
    assert (set(found.ranking().ranks), found.ranking().n_datasets) == ({"1nn", "SVC(C=10)"}, 2)


def test_results_depend_on_neither_the_workers_nor_the_other_sets(tmp_path):
    for name, (X, y) in SETS.items():
        pl.from_numpy(X).with_columns(kind=y).write_csv(tmp_path / f"{name}.csv")
    (tmp_path / "README.md").write_text("Not a table.")
    both = compare(tmp_path, ["kaog", "tree"], noise=0.1, n_jobs=2).folds.drop("seconds")
    alone = compare([tmp_path / "wine.csv"], ["kaog", "tree"], noise=0.1, n_jobs=1).folds.drop("seconds")
    assert len(both) == 40 and both[20:].equals(alone)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"methods": ["forrest"]}, "did you mean forest"),
        ({"methods": ["SVC(C=print(1))"]}, "Cannot make"),
        ({"methods": ["KNNRegressor"]}, "not a classifier"),
        ({"methods": ["SelfTrainingClassifier"]}, "lacks the estimator"),
        ({"folds": 1}, "at least 2"),
        ({"noise": 5}, "noise must be"),
        ({"hidden": 1}, "hidden must be"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(ValueError, match=message):
        compare(SETS, **settings)


def test_the_labels_spelling_changes_no_draw():
    X, y = SETS["iris"]
    first, second = (
        compare((X, names[y]), "1nn", noise=0.2, hidden=0.3, **QUICK)
        for names in (np.array(list("abc")), np.array(list("zxy")))
    )
    assert first.folds["accuracy"].equals(second.folds["accuracy"])


def test_a_pandas_index_is_not_the_last_column(tmp_path):
    load_iris(as_frame=True).frame.sample(frac=1, random_state=0).to_parquet(tmp_path / "t.parquet")
    assert compare(tmp_path, "1nn", **QUICK).table["accuracy"][0] > 0.9
