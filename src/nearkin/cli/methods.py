"""The estimator behind each --method, and how to name it to the user."""

from enum import StrEnum
from typing import Any

import nearkin


class Method(StrEnum):
    KNN = "knn"
    KAOG = "kaog"


class Scale(StrEnum):
    STANDARD = "standard"
    RANGE = "range"
    NONE = "none"


class Task(StrEnum):
    CLASSIFICATION = "classification"
    REGRESSION = "regression"


def make_model(
    method: Method = Method.KNN,
    task: str = "classification",
    metric: str | None = None,
    scale: Scale | None = None,
    neighbors: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Any:
    """HEOM takes any table as it is; under another metric the table is scaled and encoded first."""
    metric = (metric or ("euclidean" if scale else "heom")).lower()
    if scale is None and metric not in ("heom", "gower"):
        scale = Scale.STANDARD
    shared: dict[str, Any] = {"metric": metric, "scale": scale and scale.value, "n_jobs": jobs}
    if method == Method.KNN:
        estimator = nearkin.KNNClassifier if task == "classification" else nearkin.KNNRegressor
        return estimator(neighbors or "auto", **shared)
    if task != "classification":
        raise ValueError(
            "KAOG only classifies, and the target looks measured; use --method knn or --task classification"
        )
    if neighbors:
        raise ValueError("KAOG finds its own K; leave out --neighbors")
    return nearkin.KAOGClassifier(random_state=seed, **shared)


def describe(model: Any) -> tuple[dict[str, Any], str]:
    """A fitted model's choices, for the JSON summary and in words."""
    metric = f"{model.metric} distance" + (f", {model.scale} scaling" if model.scale not in (None, "none") else "")
    facts = {"metric": model.metric, "scale": model.scale}
    if hasattr(model, "k_"):
        count, discarded = int((model.component_purity_ > 0).sum()), int((model.component_purity_ == 0).sum())
        words = f"KAOG, {metric}: K up to {model.k_}, {count:,} components, {discarded:,} rows discarded as noise"
        return {"method": "kaog", **facts, "k": model.k_, "components": count, "discarded": discarded}, words
    chosen = " (chosen by leave-one-out)" if model.n_neighbors == "auto" else ""
    return {"method": "knn", **facts, "k": model.n_neighbors_}, f"k-NN, {metric}, k = {model.n_neighbors_}{chosen}"
