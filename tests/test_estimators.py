"""What holds for every estimator, on seeded rows without ties."""

import multiprocessing
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from references import ESTIMATORS
from sklearn.base import is_regressor

import nearkin

STREAMS = ["AdaptiveKNN", "KAOGInc", "ParticleStream", "SEA", "DWM", "WCEA"]
# These visit the rows in their order, or draw them by position. For DROP3, mutual nearest enemies always tie.
BY_ORDER = [
    *STREAMS,
    "CNN",
    "DROP3",
    "Exemplars",
    "KMeansPrototypes",
    "LVQ1",
    "GLVQ",
    "ParticleCompetition",
    "ParticleCommunities",
]
NAMES = np.array(["pear", "apple", "fig"], object)
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
every_estimator = pytest.mark.parametrize("name", ESTIMATORS)


@pytest.fixture(params=[0, 1])
def data(request):
    random = np.random.default_rng(request.param)
    y = random.integers(0, 3, 240)
    return random.normal(0, 1.6, (3, 4))[y] + random.normal(size=(240, 4)), y, random.normal(0, 2, (40, 4))


def fitted(name, X, y, **settings):
    model = getattr(nearkin, name)()
    settings |= {"random_state": 0, "estimator": nearkin.KNNClassifier()}
    model.set_params(**{key: value for key, value in settings.items() if key in model.get_params()})
    if hasattr(model, "unlabeled"):  # which rows show their label depends on the rows alone
        y = np.where(np.asarray(X)[:, 0].argsort().argsort() % 4, None, y)
    return model.fit(X, y * 1.0 if is_regressor(model) else y)


def answers(model, new, order=slice(None)):
    """For new rows, or else for the fitted ones, which were given in this order."""
    if hasattr(model, "sample_indices_"):
        return np.sort(np.arange(240)[order][model.sample_indices_])
    if hasattr(model, "labels_"):
        labels = np.empty(240)
        labels[order] = model.labels_
        return labels[:, None] == labels
    if hasattr(model, "transform"):
        return model.transform(new).toarray()[:, np.argsort(np.arange(240)[order])] > 0
    return getattr(model, "predict_proba", model.predict)(new)


def assert_close(found, expected, tolerance=1e-9):
    np.testing.assert_allclose(np.asarray(found, float), np.asarray(expected, float), atol=tolerance)


@pytest.mark.parametrize("name", sorted(set(ESTIMATORS) - set(BY_ORDER)))
def test_the_order_of_the_rows(name, data):
    X, y, new = data
    order = np.argsort(y, kind="stable")[::-1]
    assert_close(answers(fitted(name, X[order], y[order]), new, order), answers(fitted(name, X, y), new), 0.01)


@pytest.mark.parametrize("name", [name for name in ESTIMATORS if "Regressor" not in name])
def test_renamed_labels(name, data):
    X, y, new = data
    numbered, named = fitted(name, X, y), fitted(name, X, NAMES[y])
    if hasattr(named, "classes_"):
        assert np.array_equal(named.predict(new), NAMES[numbered.predict(new).astype(int)])
    columns = np.argsort(NAMES) if hasattr(named, "predict_proba") else slice(None)
    assert_close(answers(named, new), answers(numbered, new)[..., columns], 1e-6)


@every_estimator
@pytest.mark.parametrize("unit", [2.0**-20, 1000.0])
def test_a_change_of_units(name, unit, data):
    X, y, new = data
    assert_close(answers(fitted(name, X * unit, y), new * unit), answers(fitted(name, X, y), new), 0.01)


@pytest.mark.parametrize("name", ["AutoClassifier", "AutoRegressor", "AutoLabeler", "AdaptiveKNN"])
def test_ours_take_a_unit_and_an_origin_for_each_column(name, data):
    X, y, new = data
    units, origin = np.array([1, 1000, 0.001, 1.8]), np.array([0, 1e6, 0, 32])
    assert_close(
        answers(fitted(name, X * units + origin, y), new * units + origin), answers(fitted(name, X, y), new), 0.01
    )


@every_estimator
def test_pickle_and_model_files(name, data, tmp_path):
    X, y, new = data
    nearkin.save(model := fitted(name, X, y), tmp_path / "model")
    for again in (pickle.loads(pickle.dumps(model)), nearkin.load(tmp_path / "model")):
        assert np.array_equal(answers(again, new), answers(model, new))


@every_estimator
def test_threads(name, data):
    X, y, new = data
    expected, shared = answers(fitted(name, X, y, n_jobs=1), new), fitted(name, X, y, n_jobs=3)
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(lambda n: answers(fitted(name, X, y) if n < 2 else shared, new), range(6)))
    assert all(np.array_equal(own, expected) for own in found)


@every_estimator
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::RuntimeWarning")
def test_fork(name, data):
    X, y, new = data
    expected = answers(model := fitted(name, X, y), new)

    def check():
        assert np.array_equal(answers(model, new), expected) and np.array_equal(
            answers(fitted(name, X, y), new), expected
        )

    (child := multiprocessing.get_context("fork").Process(target=check, daemon=True)).start()
    child.join(120)
    assert child.exitcode == 0


@every_estimator
def test_any_container_read_only_or_changed_later(name, data):
    X, y, new = data
    expected, own = answers(fitted(name, X, y), new), np.asfortranarray(X)
    for array in (X, y, new):
        array.flags.writeable = False
    assert np.array_equal(answers(fitted(name, X, y), new), expected)
    for frame in (
        lambda rows: pd.DataFrame(rows, columns=list("abcd")),
        lambda rows: pl.from_numpy(rows, list("abcd")),
    ):
        assert_close(answers(fitted(name, frame(X), y), frame(new)), expected)
    for rows in (own, X.copy()):
        model = fitted(name, rows, y)
        rows[:] = 0
        assert_close(answers(model, new), expected)
