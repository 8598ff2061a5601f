import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from nearkin import AutoClassifier, AutoClusterer, KNNClassifier, KNNRegressor
from nearkin.dask import predict

X = np.random.default_rng(0).normal(size=(200, 3))
Y = np.where(X[:, 0] > 0, "up", "down")


@pytest.mark.parametrize(
    ("model", "y", "method"),
    [
        (KNNClassifier(), Y, "predict"),
        (KNNClassifier(), Y, "predict_proba"),
        (KNNRegressor(), X[:, :2], "predict"),
        (AutoClusterer(), None, "predict"),
    ],
)
def test_arrays(model, y, method):
    lazy = predict(model.fit(X, y), da.from_array(X, ((0, 50, 150), (2, 1))), method=method)
    expected = getattr(model, method)(X)
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    assert np.array_equal(lazy.compute(scheduler="sync"), expected)


def test_frames_go_by_name_and_keep_their_index():
    frame = pd.DataFrame({"x": X[:, 0], "side": np.where(X[:, 1] > 0, "left", None)}, index=np.arange(200) * 2)
    model = AutoClassifier().fit(frame, Y)
    lazy = dd.from_pandas(frame.assign(extra=frame.index)[["extra", "side", "x"]], 4)
    lazy, rest = lazy[lazy["extra"] >= 100], frame[frame.index >= 100]  # which empties a partition
    answers = predict(model, lazy).compute(scheduler="sync")
    assert answers.index.equals(rest.index) and answers.tolist() == model.predict(rest).tolist()
    assert predict(model, lazy, method="predict_proba").compute(scheduler="sync").columns.tolist() == ["down", "up"]
    with pytest.raises(ValueError, match=r"lacks the model's columns \['x'\]"):
        predict(model, lazy[["side"]])
