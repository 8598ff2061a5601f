import copy

import pytest
from river import checks, evaluate, metrics, preprocessing

from nearkin import DWM, SEA, WCEA, AdaptiveKNN, KAOGInc, ParticleStream, as_river, load, prequential, save
from nearkin.datasets import make_sine

X, Y = make_sine(1200, random_state=0)
ROWS = [({"a": a, "b": b}, label) for (a, b), label in zip(X.tolist(), Y.tolist(), strict=True)]


def test_rivers_own_checks():
    checks.check_estimator(as_river(AdaptiveKNN()))


@pytest.mark.parametrize("method", [AdaptiveKNN, KAOGInc, ParticleStream, SEA, DWM, WCEA])
def test_it_scores_as_prequential_does(method):
    score = evaluate.progressive_val_score(ROWS, as_river(method()), metrics.Accuracy()).get()
    assert score == pytest.approx(prequential(method(), X, Y).accuracy)


def test_in_a_pipeline():
    pipeline = preprocessing.StandardScaler() | as_river(AdaptiveKNN())
    assert evaluate.progressive_val_score(ROWS, pipeline, metrics.Accuracy()).get() > 0.8


def test_rows_that_change_shape():
    model = as_river(AdaptiveKNN())
    assert (model.predict_proba_one({"x": 0}), model.predict_one({"x": 0})) == ({}, None)
    model.learn_one({"x": 0, "t": 1000}, "a")
    model.learn_one({"t": 990, "x": 9}, "b")
    assert model.predict_one({"x": 0}) == "a"
    model.learn_one({"x": 4, "town": "Lima"}, None)
    assert set(model.predict_proba_one({"town": "Oslo", "never": 1})) == {"a", "b"}
    with pytest.raises(ValueError, match="'big' for 'x'"):
        model.learn_one({"x": "big"}, "c")
    assert model.learner.classes_.tolist() == ["a", "b"]


def test_predictions_and_copies_change_nothing_and_the_learner_can_be_saved(tmp_path):
    plain, pestered = as_river(), as_river()
    for number, (x, label) in enumerate(ROWS[:300]):
        pestered.predict_one(ROWS[number * 7 % 300][0])
        pestered = copy.deepcopy(pestered) if number % 50 == 0 else pestered
        plain.learn_one(x, label)
        pestered.learn_one(x, label)
    save(pestered.learner, tmp_path / "state")
    for other in (pestered, as_river(load(tmp_path / "state"))):
        assert other.predict_proba_one(ROWS[400][0]) == plain.predict_proba_one(ROWS[400][0])
