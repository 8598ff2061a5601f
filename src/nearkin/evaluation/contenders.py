"""The methods of a comparison, by name or as estimators, and how each is given its data."""

import ast
import difflib
from collections import Counter
from collections.abc import Mapping
from typing import Any

from sklearn.base import clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils import all_estimators, get_tags

import nearkin
from nearkin.search.estimator import Estimator

BUILT_IN = {
    "auto": "AutoClassifier",
    "kaog": "KAOGClassifier",
    "knn": "KNNClassifier(n_neighbors='auto')",
    "1nn": "KNNClassifier(n_neighbors=1)",
    "weighted-knn": "KNNClassifier(n_neighbors=5, weights='distance')",
    "tree": "DecisionTreeClassifier",
    "svm": "SVC",
    "forest": "RandomForestClassifier",
    "labeler": "AutoLabeler",
    "particles": "ParticleCompetition",
}
_USUAL = ("auto", "kaog", "1nn", "weighted-knn", "tree", "svm", "forest")


def usual_methods(hidden: float) -> list[str]:
    """Compared when none are named. The labeler joins when a share of the labels is hidden."""
    return [*_USUAL, "labeler"] if hidden > 0 else list(_USUAL)


def named_methods(methods: Any) -> dict[str, Any]:
    """From a mapping or a list of names and estimators. Estimators of one class are numbered."""
    if isinstance(methods, Mapping):
        given = {str(name): method for name, method in methods.items()}
    else:
        listed = [methods] if isinstance(methods, str) or hasattr(methods, "fit") else list(methods)
        seen: Counter[str] = Counter()
        given = {}
        for method in listed:
            seen[name := method if isinstance(method, str) else type(method).__name__] += 1
            given[name if seen[name] == 1 else f"{name} {seen[name]}"] = method
    found = {name: _built(method) if isinstance(method, str) else method for name, method in given.items()}
    if not found:
        raise ValueError("There is no method to compare.")
    for name, method in found.items():
        if not _classifies(method):
            raise ValueError(f"The method {name!r} is not a classifier, or lacks the estimator that it wraps.")
    return found


def _classifies(method: Any) -> bool:
    try:
        return bool(is_classifier(method))
    except (AttributeError, TypeError):
        return False


def _built(spelling: str) -> Any:
    """A built-in name, or a class of ours or scikit-learn's with literal settings. Nothing is evaluated."""
    text = BUILT_IN.get(spelling.strip().lower(), spelling.strip())
    name = text.partition("(")[0].strip().rpartition(".")[2]
    classes = (
        {name: getattr(nearkin, name)}
        if name in nearkin.__all__ and name[0].isupper()
        else dict(all_estimators("classifier"))
    )
    if name not in classes:
        near = difflib.get_close_matches(name, [*BUILT_IN, *classes], 1)
        hint = f"did you mean {near[0]}?" if near else f"use {', '.join(BUILT_IN)}, or a scikit-learn classifier's name"
        raise ValueError(f"There is no method {spelling!r}; {hint}")
    try:
        call = ast.parse(text if "(" in text else f"{text}()", mode="eval").body
        assert isinstance(call, ast.Call)
        settings = {str(setting.arg): ast.literal_eval(setting.value) for setting in call.keywords}
        return classes[name](*map(ast.literal_eval, call.args), **settings)
    except (SyntaxError, ValueError, TypeError, AssertionError) as error:
        cause = f" ({error})" if isinstance(error, TypeError) else ""
        raise ValueError(f"Cannot make the method {spelling!r}{cause}; write it like SVC(C=10).") from None


def ready(method: Any, seed: int) -> Any:
    """A new copy on one thread, so that times compare, and seeded wherever it was not."""
    model = clone(method)
    for key, value in model.get_params().items():
        setting = key.rpartition("__")[2]
        if value is None and (setting == "random_state" or (setting == "n_jobs" and isinstance(model, Estimator))):
            model.set_params(**{key: seed if setting == "random_state" else 1})
        elif setting == "unlabeled":
            model.set_params(**{key: -1})
    return model


def takes_tables(method: Any) -> bool:
    """Ours that prepare a table themselves do, and so does a pipeline, whose steps are its owner's business."""
    return isinstance(method, Pipeline) or (isinstance(method, Estimator) and get_tags(method).input_tags.allow_nan)


def learns_from_unlabelled(method: Any) -> bool:
    last = method[-1] if isinstance(method, Pipeline) else method
    return hasattr(last, "unlabeled") or type(last).__module__.startswith("sklearn.semi_supervised")
