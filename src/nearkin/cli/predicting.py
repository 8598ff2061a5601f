"""One run of the predict command, a block of rows at a time."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from nearkin.cli.examples import can_explain, example_columns, model_examples
from nearkin.cli.inputs import features_for, read_vectors
from nearkin.cli.outputs import with_columns
from nearkin.cli.reporting import columns_in_words, counted, counts_in_words
from nearkin.files.sheets import Sheet
from nearkin.runtime.threads import chunks


def inputs_for(model: Any, notes: dict[str, Any], sheet: Sheet) -> Any:
    """The features as this model learned them; None if only --vectors can give them."""
    if "columns" in notes:
        return sheet.sparse_inputs(notes["columns"])
    if hasattr(model, "feature_names_in_"):
        return features_for(model._schema, sheet)
    if sparse := sheet.grid.sparse:  # A model from Python: svmlight's indices count from 1, unless one is 0.
        first = 0 if "0" in sparse.names else 1
        is_numbered = all(name.isdecimal() for name in sparse.names)
        return sparse.matched([str(first + at) for at in range(model.n_features_in_)]) if is_numbered else sparse.matrix
    is_array = all(name == f"column_{at}" for at, name in enumerate(sheet.cells.columns, start=1))
    return sheet.features_as(dict.fromkeys(sheet.cells.columns, "number")).to_numpy() if is_array else None


def answers_of(model: Any, X: Any) -> dict[str, Any]:
    if not hasattr(model, "classes_"):
        table = model.predict(X).reshape(X.shape[0], -1)
        return {"predicted" + f"_{n + 1}" * (table.shape[1] > 1): column for n, column in enumerate(table.T)}
    codes, confidence = [], []
    for part in chunks(X.shape[0], max(1, 20_000_000 // len(model.classes_))):  # bounds the table of probabilities
        probabilities = model.predict_proba(X[part])
        codes.append(probabilities.argmax(axis=1))
        confidence.append(probabilities.max(axis=1).round(4))
    names = pl.Series([str(label) for label in model.classes_])
    return {"predicted": names.gather(np.concatenate(codes)), "confidence": np.concatenate(confidence)}


class Predictor:
    def __init__(
        self, path: Path, model: Any, notes: dict[str, Any], vectors: Path | None, explains: bool, shows: bool
    ) -> None:
        self._path, self._model, self._notes, self._vectors = path, model, notes, vectors
        self._explains, self._shows = explains, shows
        self.n_rows, self._confidence, self._counts = 0, 0.0, Counter[str]()

    def answered(self, sheet: Sheet) -> pl.DataFrame:
        model = self._model
        X = read_vectors(self._vectors, sheet, self.n_rows) if self._vectors else inputs_for(model, self._notes, sheet)
        if X is None:
            raise ValueError(f"{self._path}: this model learned from an array without column names; give --vectors")
        added = answers_of(model, X)
        if not self.n_rows:
            self._remarks = sheet.grid.remarks
            self._first = (X, with_columns(sheet, added), added) if self._shows else None
        if "confidence" in added:
            self._counts.update(dict(added["predicted"].value_counts().rows()))
            self._confidence += float(added["confidence"].sum())
        self.n_rows += X.shape[0]
        examples = example_columns(model_examples(model, X), self._notes.get("ids")) if self._explains else {}
        return with_columns(sheet, added | examples)

    def summary(self, output: Path | None) -> tuple[dict[str, Any], list[str]]:
        """For the JSON summary, and in lines of words."""
        kinds = Counter(self._model.column_kinds_ or ["number"] * self._model.n_features_in_)
        del kinds["identifier"]
        summary: dict[str, Any] = {"rows": self.n_rows, "columns": kinds, "output": output and str(output)}
        lines = [f"Read {counted(self.n_rows, 'row')}: the model's {columns_in_words(kinds)}.", *self._remarks]
        lines.append(f"Predicted {counted(self.n_rows, 'row')}" + (f" into {output}." if output else "."))
        if self._counts:
            counts = sorted(self._counts.items(), key=lambda pair: (-pair[1], pair[0]))
            summary |= {"predicted": dict(counts), "mean_confidence": self._confidence / self.n_rows}
            lines += [f"Classes: {counts_in_words(counts)}.", f"Mean confidence: {summary['mean_confidence']:.1%}."]
        if self._first and len(self._first[1]) < self.n_rows:
            lines.append(f"The picture and the report are of the first {counted(len(self._first[1]), 'row')}.")
        return summary, lines

    def _worth_a_look(self) -> tuple[str, Any]:
        from nearkin.cli.looks import lowest

        assert self._first
        added = self._first[2]
        if "confidence" in added:
            return "least certain", lowest(added["confidence"], added["confidence"] < 1)
        values = next(iter(added.values()))
        return "most extreme", lowest(-np.abs(values - np.median(values)))

    def drawings(self) -> list[Any]:
        from nearkin import plots

        assert self._first
        (X, _, added), (mark, rows) = self._first, self._worth_a_look()
        is_numeric = "confidence" not in added and not hasattr(self._model, "labels_")
        answers = np.asarray(next(iter(added.values())))
        return [
            lambda ax: plots.rows(X, answers, marked=rows, mark=mark, numeric=is_numeric, title="Predictions", ax=ax)
        ]

    def listings(self) -> list[Any]:
        from nearkin.cli.looks import look_at

        assert self._first
        (X, table, added), (mark, rows), ids = self._first, self._worth_a_look(), self._notes.get("ids")
        first, names = table.columns[-len(added) :], [str(row + 1) for row in range(len(table))]

        def describe(row: int, label: Any) -> tuple[str, dict[str, Any]]:
            return f"training row {ids[row] if ids else row + 1}", {first[0]: label}

        examples = model_examples(self._model, X[rows]) if can_explain(self._model) else None
        return [look_at(f"The {mark} answers", table, first, names, rows, examples, describe)]
