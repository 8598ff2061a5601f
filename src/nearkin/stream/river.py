"""River's face on a stream method."""

import copy
from collections.abc import Sequence
from datetime import date
from math import inf, isfinite, nan
from numbers import Real
from operator import itemgetter
from typing import Any

import numpy as np
from sklearn.base import clone

from nearkin.columns.schema import Schema
from nearkin.columns.sources import Source, is_gap
from nearkin.stream.adaptive.engine import AdaptiveEngine
from nearkin.stream.adaptive.estimator import AdaptiveKNN
from nearkin.stream.adaptive.single import OneByOne
from nearkin.stream.course import require_few_classes
from nearkin.stream.estimator import StreamClassifier
from nearkin.stream.intake import MOST_COLUMNS, Columns, category_code

try:
    from river import base
except ImportError as error:
    raise ImportError("as_river needs river: install nearkin with its extra `river`.") from error

_PLAIN = (float, int, bool)


def _schema_of(keys: dict[Any, int], kinds: list[Any]) -> Schema:
    return Columns(tuple(map(str, keys)), tuple(kinds)).schema


class RiverClassifier(base.Classifier):
    """One of nearkin's stream learners as a river classifier. It learns on a copy of ``model``.

    A key that is absent is a gap. `AdaptiveKNN` takes new keys at any time; the others keep to the first row's.
    """

    def __init__(self, model: Any = None) -> None:
        self.model = model
        self._learner = AdaptiveKNN() if model is None else copy.deepcopy(model)
        if not isinstance(self._learner, StreamClassifier):
            raise TypeError(f"as_river takes nearkin's stream learners, not a {type(model).__name__}.")
        is_fitted = self._learner.__sklearn_is_fitted__()
        self._course = self._learner._learned if is_fitted else self._learner._new_course(Columns(None, ()))
        if self._course.columns.sparse_width:
            raise ValueError("A model that has learned wide sparse rows cannot go on with dicts.")
        self._kinds: list[Any] = list(self._course.columns.kinds)
        self._keys: dict[Any, int] = {
            key: at for at, key in enumerate(self._course.columns.names or range(len(self._kinds)))
        }
        self._codes = {label: code for code, label in enumerate(self._course.labels.tolist())}
        self._desk: Any = None
        self._take: Any = None
        self._prepare()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_desk": None}  # it points into the engine's arrays

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._prepare()

    def clone(self, new_params: dict[str, Any] | None = None, include_attributes: bool = False) -> Any:
        if include_attributes:
            return copy.deepcopy(self)
        model = (new_params or {}).get("model", self.model)
        return type(self)(model and clone(model))

    @property
    def _multiclass(self) -> bool:
        return True

    @property
    def learner(self) -> Any:
        """A snapshot of what it has learned, as a nearkin estimator: for its attributes, or to `save` it."""
        course, names = copy.deepcopy(self._course), tuple(self._keys)
        course.columns = Columns(names if all(isinstance(name, str) for name in names) else None, tuple(self._kinds))
        labels = list(self._codes)
        course.labels = np.array(labels, object if any(isinstance(label, str) for label in labels) else None)
        return clone(self._learner)._adopt(course)

    def _kind(self, key: Any, value: Any) -> Any:
        if is_gap(value):
            return None
        categorical = self._learner.categorical
        if categorical is not None and key in ([categorical] if isinstance(categorical, str) else categorical):
            return "category"
        return "number" if isinstance(value, Real | np.bool_) else "date" if isinstance(value, date) else "category"

    def _cells(self, x: dict[Any, Any], keys: dict[Any, int], kinds: list[Any]) -> list[float]:
        cells = [nan] * len(kinds)
        for key, value in x.items():
            if (column := keys.get(key)) is None or (kind := kinds[column]) is None:
                continue
            if kind == "category":
                cells[column] = category_code(value)
            elif kind == "number" and type(value) in _PLAIN:
                cells[column] = value
            else:
                try:
                    cells[column] = Source(np.array([[value]], object)).numbers(0, kind)[0]
                except ValueError:
                    raise ValueError(f"x has {value!r} for {key!r}, where a {kind} is expected.") from None
        if inf in cells or -inf in cells:
            raise ValueError("x has an infinity: replace it with a number or a gap.")
        return cells

    def _with_new_keys(self, x: dict[Any, Any]) -> tuple[dict[Any, int], list[Any]]:
        keys, kinds = dict(self._keys), list(self._kinds)
        for key in sorted(x.keys() - keys.keys(), key=repr):
            if self._keys and not isinstance(self._course.engine, AdaptiveEngine):
                raise ValueError(f"{type(self._learner).__name__} keeps to the first row's keys, and {key!r} is new.")
            keys[key] = len(keys)
        if len(keys) > MOST_COLUMNS:
            raise ValueError(f"The stream has over {MOST_COLUMNS:,} keys, which is the limit.")
        kinds += [None] * (len(keys) - len(kinds))
        for key, value in x.items():
            kinds[keys[key]] = kinds[keys[key]] or self._kind(key, value)
        return keys, kinds

    def _plain_cells(self, x: dict[Any, Any]) -> Sequence[float] | None:
        """The quick way, for a row of finite numbers under the usual keys."""
        if self._take and len(x) == len(self._kinds) and type(x) is dict:
            try:
                cells = self._take(x)
                return cells if isfinite(sum(cells)) else None
            except (KeyError, TypeError):
                pass
        return None

    def _prepare(self) -> None:
        engine, self._labels = self._course.engine, list(self._codes)
        self._schema = _schema_of(self._keys, self._kinds)
        if isinstance(engine, AdaptiveEngine):
            self._desk = OneByOne(engine, len(self._codes))
            self._take = itemgetter(*self._keys) if len(self._keys) > 1 and set(self._kinds) == {"number"} else None

    def learn_one(self, x: dict[Any, Any], y: Any) -> None:
        if (cells := self._plain_cells(x)) and (code := self._codes.get(y)) is not None:
            return self._desk.learn(cells, code)
        keys, kinds, engine = self._keys, self._kinds, self._course.engine
        if None in kinds or not x.keys() <= keys.keys():
            keys, kinds = self._with_new_keys(x)
        cells, code = self._cells(x, keys, kinds), -1 if is_gap(y) else self._codes.get(y, len(self._codes))
        require_few_classes(code + 1)
        if not isinstance(engine, AdaptiveEngine):
            schema = self._schema if kinds == self._kinds else _schema_of(keys, kinds)
            engine.check(np.array([cells], np.float64), schema)
        if kinds != self._kinds or code == len(self._codes):
            self._keys, self._kinds = keys, kinds
            self._codes |= {y: code} if code >= 0 else {}
            engine.describe_columns(np.array([kind == "category" for kind in kinds], np.bool_))
            self._prepare()
        if self._desk:
            self._desk.learn(cells, code)
        else:
            engine.learn(np.array([cells], np.float64), np.array([code], np.int32))

    def predict_proba_one(self, x: dict[Any, Any], **kwargs: Any) -> dict[Any, float]:
        if not self._codes:
            return {}
        cells, engine = self._plain_cells(x) or self._cells(x, self._keys, self._kinds), self._course.engine
        if self._desk:
            chances = self._desk.probabilities(cells)
        else:
            engine.check(rows := np.array([cells], np.float64), self._schema)
            chances = engine.probabilities(rows)[0].tolist()
        total = sum(chances)
        return {label: chance / total for label, chance in zip(self._labels, chances, strict=True)}

    def predict_one(self, x: dict[Any, Any], **kwargs: Any) -> Any:
        if self._desk and self._codes:
            return self._labels[self._desk.predict(self._plain_cells(x) or self._cells(x, self._keys, self._kinds))]
        return super().predict_one(x)


def as_river(model: Any = None) -> RiverClassifier:
    """A river classifier, for its pipelines and ``progressive_val_score``; by default of an `AdaptiveKNN`.

    It learns on a copy of ``model``, of which ``.learner`` gives a snapshot.
    """
    return RiverClassifier(model)
