"""What holds for every stream learner."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks

from nearkin import DWM, SEA, WCEA, AdaptiveKNN, KAOGInc, KNNClassifier, ParticleStream, load, prequential, save
from nearkin.datasets import make_sine

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
OURS = [AdaptiveKNN(256), KAOGInc(metric="heom", max_rows=300), ParticleStream(200, metric="heom")]
ENSEMBLES = [SEA(n_members=3), DWM(n_members=3, window=200), WCEA(n_members=3)]


@pytest.fixture(params=OURS + ENSEMBLES, ids=lambda model: type(model).__name__)
def model(request):
    return clone(request.param)


def orders(count, seed=0):
    random = np.random.default_rng(seed)
    kind = random.integers(0, 2, count)
    table = pd.DataFrame(
        {
            "size": np.where(random.random(count) < 0.1, np.nan, random.normal(5 * kind)),
            "town": np.where(random.random(count) < 0.1, None, np.array(["Lima", "Oslo"])[kind]),
            "day": np.datetime64("2020-01-01") + random.integers(0, 900, count),
        }
    )
    return table, np.array(["small", "large"], object)[kind]


@parametrize_with_checks([AdaptiveKNN(), KAOGInc(), ParticleStream(), SEA(), DWM(), WCEA()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_it_answers_from_its_first_label(model):
    with pytest.raises(NotFittedError):
        model.predict([[0.0]])
    with pytest.raises(NotFittedError):
        model.partial_fit([[3.0]], [None]).predict([[0.0]])
    assert model.partial_fit([[0.0]], ["a"]).predict([[5.0]]).tolist() == ["a"]
    assert model.partial_fit([[9.0]], ["b"], classes=["c"]).classes_.tolist() == ["a", "b", "c"]
    assert model.predict_proba([[8.0]]).sum() == pytest.approx(1)


def test_categories_gaps_dates_and_missing_labels(model):
    table, y = orders(1200)
    table.loc[0, "town"] = None  # so that the first row does not show the column's kind
    model.partial_fit(table[:1], y[:1])
    assert prequential(model, table[1:], y[1:], hidden=0.3).windowed_accuracy(500)[-1] > 0.93
    assert model.column_kinds_ == ("number", "category", "date")
    assert_array_equal(model.predict(table[["day", "town", "size"]]), model.predict(table))


def test_a_class_that_comes_late(model):
    random = np.random.default_rng(0)
    for n_classes in [2] * 5 + [11] * 8:
        y = random.integers(0, n_classes, 200)
        model.partial_fit(random.normal(10 * y)[:, None], -y)
    assert model.predict([[0], [50], [100]]).tolist() == [0, -5, -10]


def test_predicting_changes_nothing_and_neither_does_a_refused_batch(model):
    table, y = orders(450)
    before = pickle.dumps(model.partial_fit(table, y))
    model.predict(orders(50, 1)[0].assign(town="Rome"))
    for X, labels in (
        (table.assign(size=np.inf), ["new"] * 450),
        (table, range(450)),
        (table[:5], y),
        (table[["size"]], y),
    ):
        with pytest.raises(ValueError, match=r"X|y"):
            model.partial_fit(X, labels)
    assert_array_equal(
        pickle.loads(before).partial_fit(table, y).predict_proba(table),
        model.partial_fit(table, y).predict_proba(table),
    )
    assert model.classes_.tolist() == ["large", "small"]


def test_memory_is_bounded(model):
    (X, y), sizes = make_sine(4000, noise=0.2, random_state=0), []
    for _ in range(3):
        model.partial_fit(X, y)
        getattr(model, "pop_labels", list)()
        sizes.append(len(pickle.dumps(model)))
    assert sizes[2] < 1.3 * sizes[0]


@pytest.mark.parametrize("batch_size", [1, 7, 50])
def test_prequential_is_the_plain_loop(model, batch_size):
    (X, y), by_hand, twin = make_sine(430, noise=0.1, random_state=0), [], clone(model)
    for start in range(0, len(y), batch_size):
        part = slice(start, start + batch_size)
        by_hand += twin.predict(X[part]).tolist() if start else [None] * batch_size
        twin.partial_fit(X[part], y[part])
    assert prequential(model, X, y, batch_size).predictions.tolist() == by_hand
    assert_allclose(model.predict_proba(X), twin.predict_proba(X))


@pytest.mark.parametrize(("batch_size", "delay"), [(1, 0), (1, 30), (40, 15)])
def test_nothing_leaks_from_the_future(model, batch_size, delay):
    """Other rows after the 520th, and other labels from the first that has not arrived by then, change nothing."""
    X, y = make_sine(800, random_state=0)
    other_X, other_y = X.copy(), y.copy()
    other_X[520:] *= [1e6, -3]
    other_y[520 - batch_size - delay :] = np.arange(280 + batch_size + delay) % 5 - 9
    one, other = (prequential(clone(model), *data, batch_size, delay=delay) for data in ((X, y), (other_X, other_y)))
    assert_array_equal(one.predictions[:520], other.predictions[:520])
    assert (one.predictions[520:] != other.predictions[520:]).any()


@pytest.mark.parametrize("model", [*OURS, *(clone(own).set_params(estimator=KNNClassifier(1)) for own in ENSEMBLES)])
@pytest.mark.parametrize("cut", [3, 333])
def test_a_saved_state_goes_on_as_if_unbroken(model, cut, tmp_path):
    (table, y), first = orders(700), clone(model)
    y[::3] = np.roll(y, 1)[::3]
    whole = prequential(clone(model), table, y).predictions
    prequential(first, table[:cut], y[:cut])
    save(first, tmp_path / "state")
    for again in (load(tmp_path / "state"), pickle.loads(pickle.dumps(first))):
        assert_array_equal(prequential(again, table[cut:], y[cut:]).predictions, whole[cut:])


@pytest.mark.parametrize("method", [KAOGInc, ParticleStream])
def test_a_metric_on_numbers_names_the_column_it_cannot_take(method):
    table, y = orders(50)
    for column in ("town", "size"):
        with pytest.raises(ValueError, match=f"'{column}'.*heom"):
            method().partial_fit(table[[column]], y)
    assert method(scale="standard").fit(table, y).score(table, y) > 0.9
