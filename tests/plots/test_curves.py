import numpy as np

from nearkin import AdaptiveKNN, plots, prequential


def test_a_curve_for_each_learner(ax):
    X = np.random.default_rng(0).random((400, 1))
    result = prequential(AdaptiveKNN(), X, (X[:, 0] > 0.5) ^ (np.arange(400) > 200))
    first, _ = plots.accuracy_over_time({"one": result, "two": result}, window=20, ax=ax).lines
    assert np.array_equal(first.get_ydata(), result.windowed_accuracy(20)[first.get_xdata() - 1])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["one", "two"]
