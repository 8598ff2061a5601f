"""The estimator behind each --method, and how to name it to the user."""

from enum import StrEnum
from typing import Any

import nearkin
from nearkin.cli.reporting import listed, shares_in_words


class Method(StrEnum):
    AUTO = "auto"
    KNN = "knn"
    KAOG = "kaog"


class Scale(StrEnum):
    STANDARD = "standard"
    RANGE = "range"
    NONE = "none"


class Task(StrEnum):
    CLASSIFICATION = "classification"
    REGRESSION = "regression"


def distance_settings(metric: str | None, scale: Scale | None, usual: str) -> dict[str, Any]:
    """HEOM takes any table as it is; under a metric on numbers the table is scaled and encoded first."""
    metric, embedded = (metric or ("euclidean" if scale else usual)).lower(), usual != "heom"
    if metric == "precomputed":
        raise ValueError("--metric precomputed is for Python only; name a metric on the columns")
    if scale is None and not embedded and metric not in ("heom", "gower", "edit", "levenshtein"):
        scale = Scale.STANDARD  # but an embedding's columns share one unit
    return {"metric": metric, "scale": scale and scale.value}


def make_model(
    method: Method, task: str, distance: dict[str, Any], neighbors: int | None, seed: int, jobs: int | None
) -> Any:
    classifying = task == "classification"
    if method == Method.AUTO:
        return (nearkin.AutoClassifier if classifying else nearkin.AutoRegressor)(random_state=seed, n_jobs=jobs)
    if method == Method.KNN:
        estimator = nearkin.KNNClassifier if classifying else nearkin.KNNRegressor
        return estimator(neighbors or "auto", n_jobs=jobs, **distance)
    if not classifying:
        raise ValueError(
            "KAOG only classifies, and the target looks measured; leave out --method, or give --task classification"
        )
    if neighbors:
        raise ValueError("KAOG finds its own K; leave out --neighbors")
    return nearkin.KAOGClassifier(random_state=seed, n_jobs=jobs, **distance)


def distance_words(model: Any) -> str:
    return f"{model.metric} distance" + (f", {model.scale} scaling" if model.scale not in (None, "none") else "")


def describe(model: Any, names: Any = None) -> tuple[dict[str, Any], list[str]]:
    """A fitted model's choices, for the JSON summary and in lines of words."""
    if hasattr(model, "view_weights_"):
        return _describe_blend(model, getattr(model, "feature_names_in_", names))
    metric, facts = distance_words(model), {"metric": model.metric, "scale": model.scale}
    if hasattr(model, "k_"):
        count, discarded = int((model.component_purity_ > 0).sum()), int((model.component_purity_ == 0).sum())
        words = (
            f"Model: KAOG, {metric}: K up to {model.k_}, {count:,} components, {discarded:,} rows discarded as noise."
        )
        return {"method": "kaog", **facts, "k": model.k_, "components": count, "discarded": discarded}, [words]
    chosen = " (chosen by leave-one-out)" if model.n_neighbors == "auto" else ""
    return {"method": "knn", **facts, "k": model.n_neighbors_}, [
        f"Model: k-NN, {metric}, k = {model.n_neighbors_}{chosen}."
    ]


def _describe_blend(model: Any, names: Any) -> tuple[dict[str, Any], list[str]]:
    lines, importances = [f"Model: auto, blending the views {shares_in_words(model.view_weights_)}."], {}
    if names is not None and model.feature_importances_ is not None:
        importances = dict(
            sorted(zip(names, model.feature_importances_.tolist(), strict=True), key=lambda pair: -pair[1])
        )
        if leading := [f"{name} {share:.0%}" for name, share in importances.items() if share >= 0.01]:
            lines.append(f"Columns that mattered: {listed(leading, 5)}.")
    return {"method": "auto", "views": model.view_weights_, "importances": importances}, lines
