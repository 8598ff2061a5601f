"""Labels, numeric targets and sample weights, as people pass them."""

import warnings
from collections.abc import Mapping
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from nearkin.columns.sources import is_gap, is_sparse
from nearkin.runtime.arrays import Array

UNLABELLED = -1


def _as_array(y: Any, count: int) -> Array:
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None.")
    if is_sparse(y):
        raise ValueError("y must be dense: pass y.toarray().")
    is_series = not isinstance(y, np.ndarray) and nw.dependencies.is_into_series(y)
    if is_series and (series := nw.from_native(y, series_only=True)).null_count():
        y = series.to_list()  # as an array, whole numbers beside gaps would turn into floats
    array = np.asarray(y)
    if not isinstance(y, np.ndarray) and array.dtype.kind in "USf" and array.ndim == 1:
        cells = np.asarray(y, dtype=object) if isinstance(y, list | tuple) else array
        if cells.dtype == object and len(set(map(type, cells))) > 1:  # as would NaN beside text into "nan"
            array = cells
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported.")
    if array.ndim == 0 or len(array) != count:
        raise ValueError(f"X has {count} rows, but y has {len(array) if array.ndim else 'a single value'}.")
    return array


def as_label_array(y: Any, count: int) -> Array:
    labels = _as_array(y, count)
    if labels.ndim == 2 and labels.shape[1] == 1:
        from sklearn.exceptions import DataConversionWarning

        message = "A column-vector y was passed when a 1d array was expected; use y.ravel()."
        warnings.warn(message, DataConversionWarning, stacklevel=5)
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"y should be a 1d array of labels, got an array of shape {labels.shape}.")
    return labels


class NoLabelError(ValueError):
    pass


def encode_labels(y: Any, count: int) -> tuple[Array, Array]:
    """The classes in sorted order, and each row's position among them, or `UNLABELLED` for None, NaN and ""."""
    labels = as_label_array(y, count)
    classes, codes = _encode_objects(labels) if labels.dtype == object else _encode_typed(labels)
    if not len(classes):
        raise NoLabelError("y has no label: every entry is None, NaN or empty.")
    if classes.dtype.kind == "f" and not (np.isfinite(classes) & (classes == np.round(classes))).all():
        raise ValueError("Unknown label type: continuous. Use a regressor, or turn the classes into text.")
    return classes, codes


def encode_few_labels(y: Any, count: int, unlabeled: Any, fewest_classes: int = 2) -> tuple[Array, Array]:
    """`encode_labels`, where the value ``unlabeled`` marks a row without a label too.

    "auto" stands for -1, unless that may be a class: if ``y`` has gaps, or has under ``fewest_classes`` others.
    """
    labels, automatic = as_label_array(y, count), isinstance(unlabeled, str) and unlabeled == "auto"
    if np.ndim(unlabeled):
        raise ValueError(f'unlabeled must be "auto", None or the one value that means "no label", not {unlabeled!r}.')
    marked = _equal_to(labels, -1 if automatic else unlabeled)
    if not marked.any():
        return encode_labels(labels, count)
    if marked.all():
        raise NoLabelError(f"y has no label: every entry is {labels[0]}, which means unlabelled.")
    classes, others = encode_labels(labels[~marked], count - int(marked.sum()))
    is_alike = isinstance(labels[marked.argmax()], str) == isinstance(
        classes[0], str
    )  # no number is a class among words
    if automatic and is_alike and (len(classes) < fewest_classes or others.min() == UNLABELLED):
        return encode_labels(labels, count)
    codes = np.full(count, UNLABELLED, np.int32)
    codes[~marked] = others
    return classes, codes


def _equal_to(labels: Array, mark: Any) -> Array:
    """Also as text, which is what NumPy makes of a number among words."""
    if mark is None or labels.dtype.kind == "b":
        return np.zeros(len(labels), np.bool_)
    if labels.dtype == object:
        return np.fromiter(map({mark, str(mark)}.__contains__, labels.tolist()), np.bool_, len(labels))
    return np.asarray(labels == (labels.dtype.type(str(mark)) if labels.dtype.kind in "UST" else mark))


def renumbered(codes: Array) -> tuple[Array, Array]:
    """The classes in the order of their first rows, and the codes in that numbering, which is free of spelling."""
    present, firsts, dense = np.unique(codes, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    return present[order], np.argsort(order).astype(np.int32)[dense]


def _encode_typed(labels: Array) -> tuple[Array, Array]:
    if labels.dtype.kind == "i" and 0 <= labels.min() and labels.max() < len(labels):  # no need to sort these
        present = np.bincount(labels) > 0
        return np.flatnonzero(present).astype(labels.dtype), (np.cumsum(present, dtype=np.int32) - 1)[labels]
    missing = labels == labels.dtype.type() if labels.dtype.kind in "UST" else labels != labels
    classes = np.unique(labels[~missing])
    return classes, np.where(missing, UNLABELLED, np.searchsorted(classes, labels)).astype(np.int32)


def _encode_objects(labels: Array) -> tuple[Array, Array]:
    cells = labels.tolist()
    try:
        codes = dict.fromkeys(cells, UNLABELLED)
        known = sorted(cell for cell in codes if not is_gap(cell))
    except TypeError:
        kinds = sorted({type(cell).__name__ for cell in cells if cell is not None})
        raise ValueError(f"Unknown label type: y holds {' and '.join(kinds)}. Use one type of label.") from None
    codes.update(zip(known, range(len(known)), strict=True))
    numeric = all(isinstance(cell, Real | np.bool_) for cell in known)
    classes = np.array(known) if numeric else np.fromiter(known, object, len(known))
    return classes, np.fromiter(map(codes.__getitem__, cells), np.int32, len(cells))


def numeric_targets(y: Any, count: int) -> Array:
    """A float64 copy with one or two dimensions. NaN marks a row without a target."""
    given = _as_array(y, count)
    try:
        if given.dtype.kind in "OUS":
            given = np.where(np.frompyfunc(is_gap, 1, 1)(given).astype(bool), np.nan, given.astype(object))
        targets = np.array(given, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"y must hold numbers; for classes, use a classifier ({error}).") from None
    if targets.ndim > 2 or not targets.size:
        raise ValueError(f"y must have one or more columns, not the shape {targets.shape}.")
    if np.isinf(targets).any():
        raise ValueError(f"y has an infinity in row {np.argwhere(np.isinf(targets))[0, 0]}.")
    gaps = np.isnan(targets).reshape(count, -1)
    if (partial := gaps.any(axis=1) & ~gaps.all(axis=1)).any():
        raise ValueError(f"Row {np.argmax(partial)} of y has only some of its targets: fill or drop it.")
    if gaps.all():
        raise ValueError("y has no target: every entry is None, NaN or empty.")
    return targets


def sample_weights(given: Any, count: int) -> Array:
    weights = np.array(1 if given is None else given, np.float64)
    if weights.ndim == 0:
        weights = np.full(count, weights)
    if weights.shape != (count,):
        raise ValueError(f"sample_weight must have the shape ({count},), not {weights.shape}.")
    if not np.isfinite(weights.sum()) or weights.min() < 0:
        raise ValueError("sample_weight must be finite and not negative.")
    return weights


def class_weights(given: Any, classes: Array, sizes: Array) -> Array:
    """A factor for each class, from None, "balanced" or a dict by label."""
    if given is None:
        return np.ones(len(classes))
    if isinstance(given, str) and given == "balanced":
        return sizes.sum() / np.count_nonzero(sizes) / np.where(sizes > 0, sizes, 1)
    if not isinstance(given, Mapping):
        raise ValueError(f'class_weight must be None, "balanced" or a dict, not {given!r}.')
    labels = classes.tolist()
    # A fold may lack a class; but a stranger beside a class without a weight is a misspelling.
    if (strangers := set(given) - set(labels)) and set(labels) - set(given):
        raise ValueError(f"class_weight names {list(strangers)}, but the classes are {labels[:20]}.")
    weights = np.array([given.get(label, 1) for label in labels], np.float64)
    if not (np.isfinite(weights).all() and weights.min() > 0):
        raise ValueError("class_weight must be finite and above 0; to exclude a class, leave its rows out.")
    return weights
