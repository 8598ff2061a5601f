"""An engine with the columns and labels that it has met."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nearkin.columns.targets import UNLABELLED, NoLabelError, encode_labels, renumbered
from nearkin.runtime.arrays import Array
from nearkin.stream.engine import Engine
from nearkin.stream.intake import Columns

MOST_CLASSES = 1000


def require_few_classes(count: int) -> None:
    if count > MOST_CLASSES:
        raise ValueError(
            f"The stream has over {MOST_CLASSES:,} classes, which is the limit. Is the target a measurement?"
        )


def _joined(labels: Array, more: Array) -> Array:
    if len(labels) and len(more) and isinstance(labels[0], str) != isinstance(more[0], str):
        raise ValueError(
            f"y has {more.tolist()[0]!r}, but earlier labels look like {labels.tolist()[0]!r}. Use one type."
        )
    return np.concatenate([labels, more]) if len(labels) and len(more) else labels if len(labels) else more


@dataclass
class Course:
    columns: Columns
    labels: Array  # in the order of their first rows, which is the engine's
    declared: Array  # classes that the user has announced
    engine: Engine

    def is_sound(self) -> bool:
        return self.engine.width == len(self.columns.kinds) and self.engine.n_classes == len(self.labels)

    @property
    def classes(self) -> Array:
        return np.unique(_joined(self.labels, self.declared))

    def admit(self, X: Any, y: Any, owner: str, classes: Any = None) -> tuple[Array, Array]:
        """Rows and codes for the engine, which must learn them next. Nothing changes unless all is in order."""
        rows, columns = self.columns.read(X, owner)
        self.engine.check(rows, columns.schema)
        labels, codes = self._coded(y, len(rows))
        declared = (
            self.declared
            if classes is None
            else np.unique(_joined(self.declared, encode_labels(classes, len(classes))[0]))
        )
        require_few_classes(len(labels))
        _joined(labels[:1], declared[:1])
        if columns is not self.columns or self.engine.width != rows.shape[1]:
            self.engine.describe_columns(columns.is_category)
        self.columns, self.labels, self.declared = columns, labels, declared
        return rows, codes

    def _coded(self, y: Any, count: int) -> tuple[Array, Array]:
        try:
            classes, codes = encode_labels(y, count) if count else (self.labels, np.empty(0, np.int32))
        except NoLabelError:
            return self.labels, np.full(count, UNLABELLED, np.int32)
        numbers, labels = {label: code for code, label in enumerate(self.labels.tolist())}, self.labels
        if new := [at for at, label in enumerate(classes.tolist()) if label not in numbers]:
            new = renumbered(codes[np.isin(codes, new)])[0].tolist()
            labels = _joined(labels, classes[new])
            numbers.update(zip(classes[new].tolist(), range(len(numbers), len(labels)), strict=True))
        return labels, np.array([*map(numbers.__getitem__, classes.tolist()), UNLABELLED], np.int32)[codes]
