import literal_reduction as literal
import numpy as np
import pandas as pd
import polars as pl
import pytest
from imblearn.pipeline import make_pipeline
from numpy.testing import assert_allclose, assert_array_equal
from references import all_distances
from sklearn.utils.estimator_checks import parametrize_with_checks

from nearkin import GLVQ, LVQ1, KMeansPrototypes, KNNClassifier
from nearkin.reduction.quantisation import class_means, quantise

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(400, 3))
Y = np.digitize(X[:, 0] + X[:, 1] ** 2 + RANDOM.normal(size=400) / 2, [0.5, 2]).astype(np.int32)


@parametrize_with_checks([KMeansPrototypes(), LVQ1(n_epochs=3), GLVQ(n_epochs=3)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_each_centre_is_the_mean_of_the_rows_of_its_class_that_are_nearest_to_it():
    model = KMeansPrototypes().fit(X, Y)
    for label in range(3):
        rows, centres = X[Y == label], model.prototypes_[model.prototype_labels_ == label]
        owners = all_distances(centres, rows, "euclidean").argmin(axis=1)
        assert_allclose(centres, [rows[owners == centre].mean(axis=0) for centre in range(int(0.05 * len(rows) + 0.5))])


def test_a_class_gets_at_least_one_prototype_and_at_most_its_distinct_rows():
    model = GLVQ(0.4).fit(np.c_[[0] * 10 + [1] * 10 + [5]], ["a"] * 20 + ["b"])
    assert model.prototype_labels_.tolist() == ["a", "a", "b"]


@pytest.mark.parametrize("sharpness", [0.0, 5.0])
@pytest.mark.parametrize(("share", "tolerance"), [(0.05, 1e-9), (0.25, 0.02)])  # the second has candidate lists
def test_quantisation_follows_its_literal_version(sharpness, share, tolerance):
    start = class_means(X, Y, share, np.random.default_rng(1), 1)
    moved = quantise(X, Y, start, 0.1, 4, sharpness, np.random.default_rng(2), 1).points
    assert_allclose(moved, literal.lvq(X, Y, *start, 0.1, 4, sharpness, np.random.default_rng(2)), atol=tolerance)
    assert np.abs(moved - start.points).max() > 0.1


def test_glvq_improves_on_its_start_in_any_unit_and_on_any_threads():
    model = GLVQ(n_jobs=1).fit(X, Y)
    assert model.score(X, Y) > KMeansPrototypes().fit(X, Y).score(X, Y) + 0.05
    assert_array_equal(GLVQ(n_jobs=3).fit(X * 2.0**700, Y).prototypes_, model.prototypes_ * 2.0**700)


@pytest.mark.parametrize("library", [pd, pl])
def test_frames_stay_frames_and_a_pipeline_runs(library):
    table, labels = (
        library.DataFrame(dict(zip("abc", X.T, strict=True))),
        library.Series(np.array(list("xyz"))[Y].tolist()),
    )
    made, made_labels = (model := LVQ1()).fit_resample(table, labels)
    assert (type(made), list(made.columns), type(made_labels)) == (type(table), list("abc"), type(labels))
    assert list(made_labels) == model.prototype_labels_.tolist()
    assert_array_equal(make_pipeline(LVQ1(), KNNClassifier(1)).fit(table, labels).predict(table), model.predict(table))


def test_categories_and_gaps_are_named():
    for cells in (["u", "v"], [1, np.nan]):
        with pytest.raises(ValueError, match=r"column 'b'.*selector"):
            GLVQ().fit(pd.DataFrame({"a": [1, 2], "b": cells}), [0, 1])
