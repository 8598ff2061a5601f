import numpy as np
import pytest
from numpy.testing import assert_array_equal
from references import all_distances, assert_exact
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline

from nearkin import KAOGClassifier, KNNClassifier, NeighborIndex, NeighborsTransformer

RANDOM = np.random.default_rng(0)
X, Q = RANDOM.normal(size=(90, 3)), RANDOM.normal(size=(20, 3))
OWN, ASKED = all_distances(X, X, "euclidean"), all_distances(X, Q, "euclidean")
LABELS = np.sort(RANDOM.integers(0, 3, 90))


@pytest.mark.parametrize("seed", range(3))
def test_distances_are_searched_exactly_also_if_not_symmetric(seed):
    random = np.random.default_rng(seed)
    own, asked = random.integers(0, 9, (60, 60)), random.integers(0, 9, (7, 60))
    assert_exact(NeighborIndex(own, "precomputed"), asked, asked * 1.0, own * 1.0, random)


@pytest.mark.parametrize("make", [lambda **metric: KNNClassifier("auto", **metric), KAOGClassifier])
def test_estimators_answer_as_on_coordinates_with_unlabelled_rows_and_in_folds(make):
    y = np.where(np.arange(90) % 7, LABELS, np.nan)
    assert_array_equal(make(metric="precomputed").fit(OWN, y).predict_proba(ASKED), make().fit(X, y).predict_proba(Q))
    assert_array_equal(cross_val_predict(make(metric="precomputed"), OWN, LABELS), cross_val_predict(make(), X, LABELS))


def test_a_sparse_graph_serves_as_far_as_it_reaches():
    model = make_pipeline(NeighborsTransformer(6), KNNClassifier(metric="precomputed")).fit(X, LABELS)
    assert_array_equal(model.predict_proba(Q), KNNClassifier().fit(X, LABELS).predict_proba(Q))
    index = NeighborIndex(model[0].transform(X), "precomputed")
    assert_array_equal(index.query(k=6), NeighborIndex(X).query(k=6))
    with pytest.raises(ValueError, match="store only 7"):
        index.query(k=7)


@pytest.mark.parametrize(("table", "message"), [(ASKED, "square"), (-OWN, "at least 0"), (OWN * np.nan, "finite")])
def test_what_is_no_distance_matrix_is_refused(table, message):
    with pytest.raises(ValueError, match=message):
        NeighborIndex(table, "precomputed")
