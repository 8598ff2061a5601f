import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from references import ESTIMATORS, messages
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import KNeighborsClassifier

from nearkin import (
    ENN,
    GLVQ,
    SEPCOP,
    AutoClassifier,
    AutoClusterer,
    AutoLabeler,
    AutoRegressor,
    HarmonicPropagation,
    KAOGClassifier,
    KNNClassifier,
    KNNRegressor,
    NeighborsTransformer,
    ParticleCommunities,
    ParticleCompetition,
    load,
    save,
)
from nearkin.files.models import read_model

KEPT = Path(__file__).parent / "models"
RANDOM = np.random.default_rng(0)
NUMBERS = RANDOM.normal(size=(60, 3))
TABLE = pd.DataFrame(NUMBERS, columns=list("abc")).assign(town=RANDOM.choice(["Belém", "NA", None], 60))
LABELS = np.array(["no", "yes", None], object)[np.sort(RANDOM.integers(0, 3, 60))]
WIDE = sparse.random_array((60, 140), density=0.1, format="csr", rng=RANDOM)
MODELS = [
    (KNNClassifier("auto", metric="heom", feature_weights="information_gain", class_weight={"no": 2}), TABLE, LABELS),
    (KNNClassifier("all", weights="distance", metric="mahalanobis"), NUMBERS, NUMBERS[:, 0] > 0),
    (KNNRegressor(scale="standard", feature_weights=np.arange(4), metric="cosine"), TABLE, NUMBERS[:, :2]),
    (KAOGClassifier(metric="gower", categorical=["town"]), TABLE, LABELS),
    (AutoClassifier(), TABLE.assign(note=messages(60)[0]), LABELS),
    (AutoRegressor(), WIDE, NUMBERS[:, :2]),
    (AutoRegressor(), WIDE.toarray(), NUMBERS[:, 0]),
    (KNNClassifier(metric="cosine"), WIDE, LABELS),
    (KNNClassifier(metric="edit"), messages(60)[0], LABELS),
    (KAOGClassifier(metric="precomputed"), np.abs(NUMBERS[:, :1] - NUMBERS[:, 0]), LABELS),
    (GLVQ(0.2), NUMBERS, LABELS),
    (AutoLabeler(), TABLE.assign(note=messages(60)[0]), LABELS),
    (AutoLabeler(), RANDOM.normal(size=(60, 20)), LABELS),
    (AutoLabeler(network=True), WIDE @ WIDE.T, LABELS),
    (HarmonicPropagation(metric="heom"), TABLE, LABELS),
    (ParticleCompetition(network=True), WIDE @ WIDE.T, LABELS),
    (AutoClusterer(), TABLE.assign(note=messages(60)[0]), None),
    (SEPCOP(min_cluster_size=3), NUMBERS, None),
    (ParticleCommunities(), NUMBERS, None),
    (ENN(), NUMBERS, NUMBERS[:, 0] > 0),
    (NeighborsTransformer(radius=np.inf, metric="pearson"), NUMBERS, None),
]


def answers(model, X):
    if hasattr(model, "transform"):
        return model.transform(X).toarray().tolist()
    if hasattr(model, "labels_"):
        return model.predict(X[::-1]) if hasattr(model, "predict") else model.memberships_
    if hasattr(model, "transduction_"):
        return model.predict_proba(X), model.nearest_labelled()
    if hasattr(model, "fit_resample"):
        return model.predict(X) if hasattr(model, "predict") else model.sample_indices_
    return [(found.prediction, found.rows, found.distances, found.shares) for found in model.explain(X)]


@pytest.fixture
def path(tmp_path):
    save(KNNClassifier(metric="heom").fit(TABLE, LABELS), tmp_path / "model.nearkin")
    return tmp_path / "model.nearkin"


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["manifest.json"])
    change(manifest, members)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in (members | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, data)


def as_npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


@pytest.mark.parametrize(("model", "X", "y"), MODELS)
def test_a_saved_or_pickled_model_comes_back_whole(model, X, y, tmp_path):
    save(model.fit(X, y), tmp_path / "first")
    for again in (load(tmp_path / "first"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_equal(answers(again, X), answers(model, X))
        np.testing.assert_equal(*({k: v for k, v in vars(m).items() if k[0] != "_"} for m in (again, model)))
        save(again, tmp_path / "second")
        assert (tmp_path / "second").read_bytes() == (tmp_path / "first").read_bytes()


@pytest.mark.parametrize("kept", sorted(KEPT.glob("*.nearkin")), ids=lambda kept: kept.stem)
def test_files_of_each_format_version_still_give_their_answers(kept):
    """The files hold their own questions and answers. Never write them again: add new ones."""
    model, notes = read_model(kept)
    X = pd.DataFrame(notes["X"]) if isinstance(notes["X"], dict) else notes["X"]
    found = found(X) if callable(found := getattr(model, notes["method"])) else found
    assert_allclose(found.toarray() if sparse.issparse(found) else found, notes["answers"], atol=1e-3)


def test_a_file_is_kept_of_every_estimator():
    assert {type(load(kept)).__name__ for kept in KEPT.glob("*.nearkin")} == set(ESTIMATORS)


def test_what_cannot_be_stored_is_refused_and_the_old_file_stays(path):
    before = path.read_bytes()
    for model in (KNNClassifier(weights=np.exp), KNeighborsClassifier()):
        with pytest.raises(TypeError, match="use pickle"):
            save(model.fit(NUMBERS, NUMBERS[:, 0] > 0), path)
    with pytest.raises(NotFittedError):
        save(KNNClassifier(), path)
    assert path.read_bytes() == before


def test_a_newer_file_says_to_upgrade(path):
    rewrite(path, lambda manifest, _: manifest.update(version=99, learned=None))
    with pytest.raises(ValueError, match=r"version 99.*upgrade"):
        load(path)


def test_a_cut_or_corrupted_file_is_refused_or_unharmed(path):
    whole, expected = path.read_bytes(), load(path).predict(TABLE)
    for size in range(0, len(whole), 211):
        path.write_bytes(whole[:size])
        with pytest.raises(ValueError, match="damaged"):
            load(path)
    refused = 0
    for place in range(0, len(whole), 37):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            assert_array_equal(load(path).predict(TABLE), expected)
        except ValueError:
            refused += 1
    assert refused > len(whole) / 37 / 2


@pytest.mark.parametrize("wrong", [np.zeros(1), np.full((2, 2), 99, np.int32), np.array([print], object)])
def test_any_array_out_of_place_is_refused(wrong, path):
    whole = path.read_bytes()
    for name in zipfile.ZipFile(io.BytesIO(whole)).namelist()[1:]:
        path.write_bytes(whole)
        rewrite(path, lambda _, members, name=name: members.update({name: as_npy(wrong)}))
        with pytest.raises(ValueError, match="damaged"):
            load(path)


def test_a_misshapen_array_in_an_auto_model_is_refused_or_safe_to_use(path):
    table = TABLE.assign(note=messages(60)[0])
    save(AutoClassifier().fit(table, LABELS), path)
    whole, refused = path.read_bytes(), 0
    names = zipfile.ZipFile(path).namelist()[1:]
    for name in names:
        path.write_bytes(whole)
        rewrite(
            path, lambda _, members, name=name: members.update({name: as_npy(np.load(io.BytesIO(members[name]))[:-1])})
        )
        try:
            assert_allclose(load(path).predict_proba(table).sum(axis=1), 1)
        except ValueError:
            refused += 1
    assert refused > 0.8 * len(names)


def test_only_our_own_classes_are_built_and_no_bomb_is_unpacked(path):
    rewrite(path, lambda manifest, _: manifest.update(estimator="read_table"))
    with pytest.raises(ValueError, match="unknown estimator"):
        load(path)
    rewrite(path, lambda _, members: members.update({"0.npy": bytes(20_000_000)}))
    with pytest.raises(ValueError, match="unpacks"):
        load(path)
