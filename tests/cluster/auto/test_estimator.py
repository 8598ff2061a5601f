import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from references import messages
from sklearn.datasets import load_digits, make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

from nearkin import AutoClusterer

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
SHAPES = {
    "curved": make_moons(1200, noise=0.07, random_state=11),
    "nested": make_circles(1200, noise=0.05, factor=0.4, random_state=11),
    "unequal": make_blobs(
        [1500, 200, 12], centers=[[0, 0], [12, 0], [5, 14]], cluster_std=[2, 0.5, 0.2], random_state=11
    ),
    "many": make_blobs(2400, 8, centers=60, random_state=11),
    "wide": make_blobs(500, 300, centers=4, cluster_std=8, random_state=11),
    "repeated": (np.repeat([[0, 1], [5, 2], [9, 9]], 50, axis=0), np.repeat(range(3), 50)),
}


@pytest.mark.parametrize("name", SHAPES)
def test_shapes(name):
    X, y = SHAPES[name]
    model = AutoClusterer().fit(X)
    assert model.n_clusters_ == y.max() + 1 and adjusted_rand_score(y, model.labels_) > 0.93


@pytest.mark.parametrize("shape", [(1, 2), (2, 2), (100, 2), (2000, 2), (30_000, 2), (1000, 5), (500, 40)])
@pytest.mark.parametrize("law", ["normal", "uniform"])
def test_one_blob_is_one_group(shape, law):
    labels = AutoClusterer().fit_predict(getattr(np.random.default_rng(11), law)(size=shape))
    assert labels.max() == 0 and (labels == 0).mean() > 0.96


@pytest.mark.parametrize("strays", [60, 300])
def test_noise_is_marked_and_new_rows_are_labelled(strays):
    X, y = make_blobs(1800, centers=[[0, 0], [10, 0], [4, 9]], cluster_std=0.6, random_state=0)
    rows = np.vstack([X[:1500], np.random.default_rng(0).uniform(-8, 18, (strays, 2))])
    model = AutoClusterer().fit(rows)
    assert model.n_clusters_ == 3 and (model.labels_[1500:] == -1).mean() > 0.75
    assert adjusted_rand_score(y, np.append(model.labels_[:1500], model.predict(X[1500:]))) > 0.95
    assert_array_equal(model.predict(rows), model.labels_)
    assert model.predict([[100, 100]]).tolist() == [-1]


def test_digits_in_any_order():
    X, y = load_digits(return_X_y=True)
    order = np.argsort(y)
    assert (
        min(adjusted_rand_score(y[rows], AutoClusterer().fit_predict(X[rows])) for rows in (order, order[::-1])) > 0.78
    )


def test_a_mixed_table_and_texts():
    X, y = make_blobs(600, centers=[[0, 0], [9, 0], [4, 9]], random_state=0)
    table = pd.DataFrame({"id": range(600), "pay": 1e4 * X[:, 0], "age": X[:, 1], "plan": np.array([*"aab"])[y]})
    assert adjusted_rand_score(y, AutoClusterer().fit_predict(table)) > 0.93
    texts, topics = messages(400)
    labels = AutoClusterer().fit_predict(texts)
    assert pd.crosstab(labels, np.array(topics)).max(axis=1).sum() > 340
