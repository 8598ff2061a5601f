import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from nearkin import KNNClassifier
from nearkin.runtime import threads
from nearkin.runtime.threads import map_threads, thread_count

X = np.random.default_rng(0).normal(size=(9000, 3))


def fit_and_predict():
    return KNNClassifier(n_jobs=2).fit(X, X[:, 0] > 0).predict_proba(X + 0.1)


def test_thread_count_respects_limits(monkeypatch):
    monkeypatch.setattr(threads, "_usable_cores", lambda affinity: 8)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert [thread_count(n_jobs) for n_jobs in (None, 3, -1, -2, -99)] == [8, 3, 8, 7, 1]
    for limit in (1, 2):
        with joblib.parallel_config(n_jobs=limit):
            assert thread_count(None) == limit
    monkeypatch.setenv("OMP_NUM_THREADS", "3,1")
    assert (thread_count(None), thread_count(5)) == (3, 5)


def test_results_keep_their_order_and_errors_arrive():
    together = threading.Barrier(2, timeout=30)
    assert map_threads(lambda item: (together.wait(), -item)[1], range(6), 2) == [0, -1, -2, -3, -4, -5]
    with pytest.raises(ZeroDivisionError):
        map_threads(lambda item: 1 / (item - 3), range(9), 3)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_fit_then_fork_then_fit():
    expected = fit_and_predict()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(fit_and_predict).get(timeout=120), expected)


def test_one_model_serves_several_threads():
    model = KNNClassifier(n_jobs=2).fit(X, X[:, 0] > 0)
    with ThreadPoolExecutor(3) as pool:
        for result in pool.map(model.predict_proba, [X + 0.1] * 3):
            assert_array_equal(result, fit_and_predict())
