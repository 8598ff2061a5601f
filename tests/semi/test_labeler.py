"""What holds for every estimator that takes few labels."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.utils.estimator_checks import parametrize_with_checks

from nearkin import AutoLabeler, HarmonicPropagation, LabelSpreading, ParticleCompetition, PoissonLearning
from nearkin.datasets import hide_labels, make_banana, make_girvan_newman
from nearkin.semi.labeler import UnreachedWarning

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
METHODS = [HarmonicPropagation, LabelSpreading, PoissonLearning, ParticleCompetition, AutoLabeler]
each_method = pytest.mark.parametrize("method", METHODS)
SIX = [[0], [1], [2], [10], [11], [12]]


@parametrize_with_checks([method() for method in METHODS])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@each_method
def test_rows_without_a_path_to_a_label_are_reported(method):
    model = method() if method is AutoLabeler else method(2)
    with pytest.warns(UnreachedWarning, match="3 of the 9"):
        model.fit([*SIX, [100], [101], [102]], ["z", None, None, "a", *[None] * 5])
    assert model.unreached_.tolist() == [False] * 6 + [True] * 3
    assert model.transduction_.tolist() == [*"zzzaaaaaa"]
    assert_allclose(model.label_distributions_[6:], 0.5)


@each_method
@pytest.mark.parametrize(
    "y",
    [
        ["cat", -1, -1, "dog", -1, -1],
        np.array(["cat", -1, -1, "dog", -1, -1]),
        np.array(["cat", -1, -1, "dog", -1, -1], object),
        ["cat", None, np.nan, "dog", "", None],
        pd.Series(["cat", None, None, "dog", None, None], dtype="category"),
        pl.Series(["cat", None, None, "dog", None, None]),
    ],
)
def test_every_spelling_of_no_label(method, y):
    assert method().fit_predict(SIX, y).tolist() == ["cat"] * 3 + ["dog"] * 3


@each_method
def test_minus_one_is_a_class_beside_gaps_or_when_said(method):
    for y, settings in (([-1, None, None, 1, None, None], {}), ([-1, 0, 0, 1, 0, 0], {"unlabeled": 0})):
        assert method(**settings).fit_predict(SIX, y).tolist() == [-1, -1, -1, 1, 1, 1]
    assert method().fit(SIX, [-1, -1, -1, 1, 1, 1]).classes_.tolist() == [-1, 1]
    assert method().fit(SIX, [0, -1, -1, 1, -1, -1]).classes_.tolist() == [0, 1]
    assert method(unlabeled=None).fit(SIX, [0, -1, -1, 1, -1, -1]).classes_.tolist() == [-1, 0, 1]


@each_method
def test_no_label_is_an_error_and_one_class_is_everyones(method):
    for nothing in ([None] * 6, [-1] * 6, np.full(6, np.nan)):
        with pytest.raises(ValueError, match="no label"):
            method().fit(SIX, nothing)
    model = method().fit(np.arange(30)[:, None], ["a", "a", *[None] * 28])
    assert_array_equal(model.label_distributions_, 1)
    assert model.predict([[50]]).tolist() == ["a"]


@each_method
def test_a_class_with_one_label_keeps_its_group(method):
    X, truth = make_blobs(300, centers=[[0, 0], [20, 0], [0, 20]], random_state=0)
    y = hide_labels(truth, 12, random_state=0)
    y[np.flatnonzero(y == 2)[1:]] = None
    assert_array_equal(method().fit_predict(X, y), truth)


@each_method
def test_new_rows_and_renamed_classes_and_threads(method):
    (X, truth), (new, new_truth) = make_banana(800, random_state=0), make_banana(300, random_state=1)
    y = hide_labels(truth, 15, random_state=0)
    model = method(n_jobs=1).fit(X, y)
    assert model.score(new, new_truth) > 0.93
    assert_array_equal(model.predict(X)[np.equal(y, None)], model.transduction_[np.equal(y, None)])
    renamed = method(n_jobs=2).fit(X, [{0: "z", 1: "a"}.get(label) for label in y])
    assert_array_equal(renamed.label_distributions_[:, ::-1], model.label_distributions_)
    near = model.nearest_labelled(new, 3)
    assert np.not_equal(y[near.rows], None).all() and (y[near.rows[:, 0]] == new_truth).mean() > 0.85


@each_method
def test_a_network_and_its_new_nodes(method):
    network, truth = make_girvan_newman(2, random_state=0)
    y = hide_labels(truth, 4, random_state=0)
    model = method(network=True).fit(network, y)
    assert (model.transduction_ == truth).mean() > 0.9
    assert_array_equal(method(network=True).fit_predict(sparse.triu(network).toarray() * 4, y), model.transduction_)
    assert model.predict(np.eye(4)[:, truth]).tolist() == [0, 1, 2, 3]
    for wrong, words in ((network[:, :5], "square"), (-network, "at least 0")):
        with pytest.raises(ValueError, match=words):
            method(network=True).fit(wrong, y)


@each_method
def test_rows_with_more_copies_than_neighbours_are_reached(method):
    X, y = np.repeat(np.arange(20.0), 40)[:, None], np.full(800, None)
    y[[0, -1]] = "low", "high"
    model = method().fit(X, y)
    assert not model.unreached_.any()
    assert (model.transduction_[:200] == "low").all() and (model.transduction_[-200:] == "high").all()


@each_method
def test_memory_goes_with_the_rows(method):
    X, truth = make_banana(40_000, random_state=0)
    y = np.where(np.arange(len(X)) < 400, truth, -1)
    method().fit(X[:6000], y[:6000])
    tracemalloc.start()
    try:
        assert (method().fit_predict(X, y) == truth).mean() > 0.96
        assert tracemalloc.get_traced_memory()[1] < 2000 * len(X)
    finally:
        tracemalloc.stop()
