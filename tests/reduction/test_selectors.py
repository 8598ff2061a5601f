import literal_reduction as literal
import numpy as np
import pandas as pd
import polars as pl
import pytest
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import EditedNearestNeighbours
from references import all_distances, awkward_rows, edit_distance
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

from nearkin import CNN, DROP3, ENN, FCNN, Exemplars, KNNClassifier
from nearkin.reduction import drop

pytestmark = pytest.mark.filterwarnings("ignore:.*kept no row")
SELECTORS = [ENN, CNN, FCNN, DROP3, Exemplars]
LITERAL = {
    "plain": (ENN(), literal.enn),
    "repeated": (ENN(kind="repeated"), literal.repeated_enn),
    "all": (ENN(kind="all"), lambda table, y: literal.enn(table, y, every_k=True)),
    "cnn": (CNN(), literal.cnn),
    "drop3": (DROP3(), literal.drop3),
    "drop3, k=2": (DROP3(2), lambda table, y: literal.drop3(table, y, 2)),
}


def noisy(count, width, seed=0, shape="gaussian", noise=0.1):
    random = np.random.default_rng(seed)
    X = awkward_rows(shape, count, width, random)
    y = np.digitize(X[:, 0], np.quantile(X[:, 0], [0.4, 0.7]))
    return X, np.where(random.random(count) < noise, random.integers(0, 3, count), y)


def kept(selector, X, y, metric="euclidean"):
    return selector.set_params(ties="row", metric=metric).fit(X, y).sample_indices_.tolist()


@parametrize_with_checks([selector() for selector in SELECTORS])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_worked_example():
    X, y = np.c_[[0, 1, 2.5, 4.5, 5.2, 7, 9.5, 12.5, 13.4, 15.1, 17.3, 20]], [0, 0, 0, 1, 0, 0, 0, 1, 1, 1, 1, 1]
    dropped = [sorted(set(range(12)) - set(kept(ENN(kind=kind), X, y))) for kind in ("plain", "repeated", "all")]
    assert dropped == [[3, 6], [3, 6], [3, 4, 6]]
    assert [kept(selector(), X, y) for selector in (CNN, FCNN, DROP3)] == [
        [0, 2, 3, 4, 6, 7],
        [2, 3, 4, 6, 8],
        [2, 4, 5, 7, 8, 9],
    ]


@pytest.mark.parametrize("name", LITERAL)
@pytest.mark.parametrize(
    ("count", "shape", "metric"),
    [(12, "gaussian", "euclidean"), (150, "grid", "manhattan"), (150, "copies", "heom"), (300, "gaussian", "cosine")],
)
def test_selectors_equal_their_literal_versions(name, count, shape, metric):
    (X, y), (selector, reference) = noisy(count, 3, count, shape), LITERAL[name]
    assert kept(selector, X, y, metric) == reference(all_distances(X, X, metric), y)


@pytest.mark.parametrize("name", LITERAL)
def test_sparse_rows_strings_distances_and_functions_give_the_literal_result(name):
    (X, y), (selector, reference) = noisy(60, 4), LITERAL[name]
    table = all_distances(X, X, "manhattan")
    for rows, metric in (
        (sparse.csr_array(X), "manhattan"),
        (table, "precomputed"),
        (X, lambda a, b: abs(a - b).sum()),
    ):
        assert kept(selector, rows, y, metric) == reference(table, y)
    words = ["".join("abc"[digit] for digit in np.digitize(row, [-0.3, 0.5])) for row in X]
    assert kept(selector, words, y, "edit") == reference(
        np.array([[edit_distance(a, b) for b in words] for a in words], float), y
    )


@pytest.mark.parametrize("shape", ["gaussian", "grid"])
def test_condensers_on_more_rows_than_one_table_holds(shape):
    X, y = noisy(2500, 6, shape=shape)
    table = all_distances(X, X, "euclidean")
    groups = [np.flatnonzero(y == label) for label in np.unique(y)]
    central = [rows[all_distances(X[rows], X[rows].mean(axis=0)[None], "euclidean").argmin()] for rows in groups]
    assert kept(CNN(), X, y) == literal.cnn(table, y)
    assert kept(FCNN(), X, y) == literal.fcnn(table, y, central)


@pytest.mark.parametrize("width", [1, 2])
def test_drop3_is_literal_while_rows_sleep(width, monkeypatch):
    X, y = noisy(900, width, noise=0.03)
    slept, honest = [], drop._put_to_sleep
    monkeypatch.setattr(drop, "_RESERVE", 4)
    monkeypatch.setattr(
        drop, "_put_to_sleep", lambda *arguments: (honest(*arguments), slept.append(arguments[-1].any()))
    )
    assert kept(DROP3(), X, y) == literal.drop3(all_distances(X, X, "euclidean"), y)
    assert any(slept)


def test_enn_equals_imbalanced_learn():
    X, y = noisy(500, 4)
    peer = EditedNearestNeighbours(sampling_strategy="all", kind_sel="mode")
    peer.fit_resample(X, np.sign(y))
    assert kept(ENN(), X, y > 0) == sorted(peer.sample_indices_)


@pytest.mark.parametrize("metric", ["euclidean", "chebyshev", "pearson", "gower"])
@pytest.mark.parametrize("selector", [CNN, FCNN])
def test_one_nn_on_a_condensed_set_labels_every_row_rightly(selector, metric):
    X, y = noisy(1500, 10)
    X[[0, 1], 1] += [99, -99]  # they fix the ranges
    rows = np.array(kept(selector(), X, y, metric))
    assert (y[rows[all_distances(X, X, metric)[:, rows].argmin(axis=1)]] == y).all()
    assert len(rows) < 1300


def test_exemplars_keep_to_the_budget_keep_every_class_and_beat_the_full_set_under_noise():
    (X, y), (Q, truth) = noisy(3000, 3, noise=0.2), noisy(1000, 3, 1, noise=0)
    y[5] = 9
    small, labels = Exemplars(0.05).fit_resample(X, y)
    assert len(labels) <= 150 and set(labels) == {0, 1, 2, 9}
    assert KNNClassifier(1).fit(small, labels).score(Q, truth) > KNNClassifier(1).fit(X, y).score(Q, truth) + 0.07


@pytest.mark.parametrize("selector", SELECTORS)
def test_containers_survive_and_a_pipeline_runs(selector):
    X, y = noisy(200, 2)
    table = pd.DataFrame({"a": X[:, 0], "b": np.where(X[:, 1] > 0, "up", None)}, index=np.arange(200)[::-1] * 2)
    labels, model = pd.Series(y, table.index, name="kind").astype("category"), selector(metric="heom")
    small, small_labels = model.fit_resample(table, labels)
    assert small.equals(table.iloc[model.sample_indices_]) and small_labels.equals(labels.iloc[model.sample_indices_])
    frame, series = selector().fit_resample(pl.DataFrame(X), pl.Series(y))
    assert (type(frame), type(series), len(frame)) == (pl.DataFrame, pl.Series, len(series))
    matrix, listed = selector().fit_resample(sparse.coo_matrix(X), [None, *y[1:]])
    assert isinstance(matrix, sparse.coo_matrix) and None not in listed
    assert make_pipeline(model, KNNClassifier(1, metric="heom")).fit(table, labels).score(table, labels) > 0.7


@pytest.mark.parametrize("selector", SELECTORS)
@pytest.mark.parametrize("count", [1, 2, 5, 70])
def test_one_class_and_equal_rows(selector, count):
    rows = kept(selector(), np.ones((count, 2)), np.zeros(count))
    assert len(rows) == {ENN: count, DROP3: min(count, 4)}.get(selector, 1)


@pytest.mark.parametrize("selector", [ENN, DROP3])
def test_no_class_is_lost_in_silence(selector):
    with pytest.warns(UserWarning, match=r"\['rare'\]"):
        selector().fit(np.c_[:20], ["usual"] * 19 + ["rare"])
    with pytest.raises(ValueError, match="no row"):
        selector(1).fit(np.c_[:20], np.arange(20) % 2)


def test_a_file_sorted_by_class_favours_no_class():
    X, y = np.random.default_rng(0).integers(0, 3, (1200, 4)), np.repeat([0, 1], 600)
    assert 0.35 < ENN().fit_resample(X, y)[1].mean() < 0.65
