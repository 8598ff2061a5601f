import numpy as np
import pytest
from sklearn.datasets import load_digits

from nearkin import ParticleCompetition
from nearkin.datasets import add_label_noise, hide_labels, make_banana

X, Y = load_digits(return_X_y=True)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"distance_tables": "team", "n_runs": 3},
        {"delta_v": 0.1, "stopping": "published", "output": "domination", "smoothing": 0},
    ],
)
def test_ten_labels_a_class_label_the_digits(settings):
    assert (ParticleCompetition(**settings).fit_predict(X, hide_labels(Y, 10, random_state=0)) == Y).mean() > 0.95


def test_the_wrong_label_form_corrects_labels_and_the_plain_one_keeps_them():
    y = add_label_noise(hide_labels(Y, 10, random_state=0), 0.3, random_state=0)
    given, (plain, robust) = np.not_equal(y, None), (ParticleCompetition(relabel=on).fit_predict(X, y) for on in (0, 1))
    assert (plain == y)[given].all()
    assert (robust == Y)[given].mean() > 0.88
    assert (robust == Y).mean() > max(0.9, (plain == Y).mean())


def test_overlap_is_high_where_the_labelling_errs():
    points, truth = make_banana(1500, noise=1.4, random_state=0)
    model = ParticleCompetition().fit(points, hide_labels(truth, 25, random_state=0))
    wrong = model.transduction_ != truth
    assert model.overlap_[wrong].mean() > 3 * model.overlap_[~wrong].mean()


def test_runs_depend_on_the_seed_and_not_on_the_threads():
    y = hide_labels(Y, 2, random_state=0)
    one, two, other = (
        ParticleCompetition(n_runs=3, n_jobs=jobs, random_state=seed).fit(X, y).label_distributions_
        for jobs, seed in ((1, 0), (2, 0), (2, 1))
    )
    assert np.array_equal(one, two) and not np.array_equal(one, other)


@pytest.mark.parametrize(
    "setting", [{"p_greedy": 2}, {"delta_v": 0}, {"stopping": "soon"}, {"n_runs": 0}, {"smoothing": -1}]
)
def test_bad_settings_are_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        ParticleCompetition(**setting).fit(X[:50], Y[:50])
