"""Python values as JSON beside plain arrays, and back. Only the listed records are ever rebuilt."""

import dataclasses
import datetime
import math
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
from scipy import sparse

import nearkin
from nearkin.runtime.arrays import Array

# These names, and the records' field names, are part of the file format.
_RECORDS = {
    name: module
    for module, names in {
        "cluster.auto.estimator": "Grouping",
        "cluster.communities": "Communities",
        "cluster.sepcop": "Cut",
        "columns.bags": "Vocabulary",
        "columns.intake": "Intake",
        "columns.levels": "Leveling",
        "columns.scaling": "Scaling",
        "columns.schema": "Schema",
        "graph.optimal": "OptimalGraph",
        "reduction.prototypes": "Codebook",
        "reduction.selectors": "Selection",
        "search.metrics": "Metric",
        "search.spaces.dense": "DenseSpace",
        "search.spaces.given": "GivenSpace",
        "search.spaces.objects": "EditSpace",
        "search.spaces.sparse": "SparseSpace",
        "search.transformer": "Indexed",
        "semi.auto.estimator": "Consensus",
        "semi.auto.vantages": "Vantage",
        "semi.labeler": "Labelling",
        "semi.published": "Spread",
        "stream.adaptive.engine": "AdaptiveEngine",
        "stream.committees": "Member MajorityEngine QualityEngine WeightedEngine",
        "stream.course": "Course",
        "stream.intake": "Columns",
        "stream.kaog": "PartsEngine",
        "stream.particles": "ParticleEngine",
        "supervised.auto.learning": "Blend",
        "supervised.auto.panel": "Seat",
        "supervised.auto.views": "Bag Effects Plain Projected Ranked Stretched Summed Topics",
        "supervised.kaog": "Components",
        "supervised.knn": "Neighborhood",
        "supervised.voter": "Examples",
    }.items()
    for name in names.split()
}


_ESTIMATORS = [name for name in nearkin.__all__ if name[0].isupper() and name != "NeighborIndex"]


def is_ours(model: Any) -> bool:
    return (name := type(model).__name__) in _ESTIMATORS and type(model) is getattr(nearkin, name)


def rebuilt(name: str, parameters: dict[str, Any], learned: Any) -> Any:
    if name not in _ESTIMATORS:
        raise ValueError(f"it names the unknown estimator {name!r}")
    model = getattr(nearkin, name)(**parameters)
    return model if learned is None else model._adopt(learned)


def pack(value: Any, keep: Callable[[Array], str]) -> Any:
    """``value`` as JSON data. ``keep`` stores an array and returns its name. A TypeError names what cannot go."""
    if isinstance(value, np.bool_ | np.integer | np.floating | np.str_):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(value)}
    if value is None or type(value) in (bool, int, float, str):
        return value
    if type(value) in (datetime.date, datetime.datetime):
        return {type(value).__name__: value.isoformat()}
    if isinstance(value, list):
        return [pack(item, keep) for item in value]
    if isinstance(value, tuple | range):
        return {"tuple": pack(list(value), keep)}
    if isinstance(value, dict):
        return {"dict": [pack(list(pair), keep) for pair in value.items()]}
    if dataclasses.is_dataclass(value) and type(value).__module__ == f"nearkin.{_RECORDS.get(type(value).__name__)}":
        fields = {field.name: pack(getattr(value, field.name), keep) for field in dataclasses.fields(value)}
        return {"record": [type(value).__name__, fields]}
    if is_ours(value):
        parts = type(value).__name__, value.get_params(deep=False), getattr(value, "_learned", None)
        return {"estimator": pack(list(parts), keep)}
    if isinstance(value, sparse.csr_array):
        return {"sparse": pack([value.data, value.indices, value.indptr, value.shape], keep)}
    if hasattr(value, "__array__") and (array := np.asarray(value)).ndim:
        return {"objects": pack(array.tolist(), keep)} if array.dtype.kind in "OT" else {"array": keep(array)}
    raise TypeError("a function" if callable(value) else f"a {type(value).__name__}")


def _as_sparse(parts: list[Any]) -> Any:
    matrix = sparse.csr_array(tuple(parts[:3]), shape=parts[3])
    matrix.check_format(full_check=True)
    return matrix


def unpack(data: Any, fetch: Callable[[str], Array]) -> Any:
    """The reverse of `pack`. Kernels check no bounds, so each record must first show that it is consistent."""
    if isinstance(data, list):
        return [unpack(item, fetch) for item in data]
    if not isinstance(data, dict):
        return data
    ((tag, content),) = data.items()
    if tag == "record":
        name, fields = content
        record_type = getattr(import_module(f"nearkin.{_RECORDS[name]}"), name)
        record = record_type(**{field: unpack(value, fetch) for field, value in fields.items()})
        if not record.is_sound():
            raise ValueError(f"its {name} is inconsistent")
        return record
    readers: dict[str, Callable[[Any], Any]] = {
        "array": fetch,
        "date": datetime.date.fromisoformat,
        "datetime": datetime.datetime.fromisoformat,
        "dict": dict,
        "estimator": lambda parts: rebuilt(*parts),
        "float": float,
        "objects": lambda items: np.fromiter(items, object, len(items)),
        "sparse": _as_sparse,
        "tuple": tuple,
    }
    return readers[tag](unpack(content, fetch))
