import numpy as np
import pandas as pd
import pytest
from references import messages
from sklearn.datasets import load_digits, make_blobs
from sklearn.feature_extraction.text import TfidfVectorizer

from nearkin import AutoLabeler, PoissonLearning
from nearkin.datasets import add_label_noise, hide_labels, make_lithuanian

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.parametrize("wrong", [0, 0.3])
def test_on_digits_it_keeps_up_with_poisson_learning(wrong):
    X, truth = load_digits(return_X_y=True)
    draws = [add_label_noise(hide_labels(truth, 10, random_state=s), wrong, random_state=s) for s in range(3)]
    ours, theirs = (
        np.mean([(model.fit_predict(X, y) == truth)[np.equal(y, None)] for y in draws])
        for model in (AutoLabeler(), PoissonLearning())
    )
    assert ours > max(theirs - 0.005, 0.93)


def test_groups_are_found_under_many_columns_of_noise():
    random, truth = np.random.default_rng(0), np.arange(1000) % 2
    X = random.normal(size=(1000, 150)) + np.outer(truth, random.choice([-0.3, 0.3], 150))
    y = hide_labels(truth, 8, random_state=0)
    model = AutoLabeler().fit(X, y)
    assert next(iter(model.member_weights_)) == "3 components"
    assert (model.transduction_ == truth).mean() > 0.9


def test_the_supervised_blend_leads_where_few_columns_of_a_mixed_table_matter():
    random = np.random.default_rng(0)
    table = (
        pd.DataFrame(random.normal(size=(1500, 10)) * 100).add_prefix("x").assign(plan=random.choice([*"abc"], 1500))
    )
    truth = np.where((table.x0 > 0) & (table.plan != "c"), "yes", "no")
    table.loc[::17, "x3"] = np.nan
    model = AutoLabeler().fit(table[:1200], np.where(np.arange(1200) < 200, truth[:1200], None))
    assert next(iter(model.member_weights_)) == "supervised" and sum(model.member_weights_.values()) == pytest.approx(1)
    assert (model.transduction_ == truth[:1200]).mean() > 0.95
    assert model.score(table[1200:], truth[1200:]) > 0.95


@pytest.mark.parametrize("as_matrix", [False, True])
def test_texts(as_matrix):
    texts, truth = messages(600)
    X = TfidfVectorizer().fit_transform(texts) if as_matrix else texts
    assert (AutoLabeler().fit_predict(X, hide_labels(truth, 10, random_state=0)) == truth).mean() > 0.9


def test_confidence_means_what_it_says():
    X, truth = make_lithuanian(3000, noise=1.8, random_state=0)
    model = AutoLabeler().fit(X, np.where(np.arange(3000) < 200, truth, -1))
    confidence, right = model.label_distributions_.max(axis=1)[200:], (model.transduction_ == truth)[200:]
    assert right[confidence > 0.9].mean() > 0.9 and (confidence > 0.9).mean() > 0.2
    assert abs(confidence.mean() - right.mean()) < 0.06


def test_many_labels_and_many_classes():
    X, truth = make_blobs(6000, 5, centers=70, cluster_std=0.4, random_state=0)
    assert (AutoLabeler().fit_predict(X, np.where(np.arange(6000) < 5000, truth, -1)) == truth).mean() > 0.99
