"""One run of the stream command: rows in, answers out, and checkpoints on the way."""

import time
import zlib
from collections import Counter, deque
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from nearkin.cli.inputs import columns_left_out, find_all, read_vectors, require_all_used, warn_of_case
from nearkin.cli.outputs import stage_beside, with_columns
from nearkin.cli.reporting import columns_in_words, counted, listed
from nearkin.columns.errors import LineError
from nearkin.evaluation.running import RunningScore
from nearkin.files.following import Follower
from nearkin.files.models import ModelFile, write_model
from nearkin.files.sheets import Sheet
from nearkin.files.writing import TableWriter, flattened, is_appendable
from nearkin.runtime.threads import chunks
from nearkin.stream.engine import Schedule

_ROWS_AT_A_TIME = 8192
_SECONDS_BETWEEN_SAVES = 1.0
_MISTAKES_KEPT = 25


class Selection(NamedTuple):
    target: str | None
    id_column: str | None
    ignore: list[str] | None
    categorical: list[str] | None
    vectors: Path | None


def _digest(sheet: Sheet, before: int) -> int:
    return zlib.crc32(flattened(sheet.cells).write_csv(include_header=False).encode(), before)


class Session:
    """A state notes how far an unfinished run got. Given the same file again, it goes on from there."""

    def __init__(
        self,
        model: Any,
        notes: dict[str, Any],
        selection: Selection,
        source: Follower,
        output: Path | None,
        state: Path | None,
    ) -> None:
        self._model, self._selection, self._source, self._output, self._state = model, selection, source, output, state
        self._notes, self._score, self._writer = notes, RunningScore(), TableWriter(output)
        self._remarks: tuple[str, ...] = ()
        self._mistakes: deque[tuple[pl.Series, pl.DataFrame]] = deque(maxlen=_MISTAKES_KEPT)
        self._rows = self._skipped = self._digest = self._written = self._saved_rows = 0
        self._saved_at = -np.inf
        self._rows_before = model._engine.n_rows if hasattr(model, "shifts_") else 0

    def run(self, should_stop: Callable[[], bool]) -> None:
        """Whatever ends it, the rows that were answered are in the output and in the state."""
        is_finished = False
        self._find_place(should_stop)
        try:
            passed = 0
            for sheet in self._source.sheets(should_stop):
                for part in chunks(sheet.cells.height, _ROWS_AT_A_TIME) if sheet else ():
                    start = part.start + min(max(self._skipped - passed, 0), part.stop - part.start)
                    passed += part.stop - part.start
                    if sheet and start < part.stop and not should_stop():
                        self._answer(sheet.part(slice(start, part.stop)))
                if self._rows > self._saved_rows and time.monotonic() > self._saved_at + _SECONDS_BETWEEN_SAVES:
                    self._save(False)
            is_finished = not should_stop()
            if is_finished:
                require_all_used(self._selection.vectors, self._rows)
        finally:
            self._writer.close()
            if self._rows:
                self._save(is_finished)

    def _find_place(self, should_stop: Callable[[], bool]) -> None:
        rows, digest, written = self._notes.get("unfinished") or (0, 0, 0)
        left, found = rows, 0
        for sheet in self._source.sheets(should_stop) if rows and self._source.path.is_file() else ():
            if sheet:
                found, left = _digest(sheet.part(slice(left)), found), max(left - sheet.cells.height, 0)
            if not left:
                break
        if rows and not left and found == digest:
            self._rows = self._skipped = self._saved_rows = rows
            self._digest = digest
            if self._output and self._output.is_file() and not is_appendable(self._output):
                raise ValueError(
                    f"{self._output}: it has the answers of the run that this one continues; give -o another name"
                )
            if self._output and self._output.is_file() and self._output.stat().st_size == written:
                self._writer, self._written = TableWriter(self._output, continued=True), written

    def _features(self, sheet: Sheet, target: str) -> Any:
        if self._selection.vectors:
            return read_vectors(self._selection.vectors, sheet, self._rows)
        if sheet.grid.sparse and not self._model.__sklearn_is_fitted__():
            self._notes["columns"] = sheet.inputs([target, *find_all(sheet, self._selection.ignore)])[1]
        if "columns" in self._notes:
            return sheet.sparse_inputs(self._notes["columns"])
        if self._model.__sklearn_is_fitted__():
            columns = self._model._learned.columns
            if columns.names is None:
                raise ValueError(
                    f"{self._state}: this state learned from an array without column names; give --vectors"
                )
            kinds = dict(zip(columns.names, columns.kinds, strict=True))
        else:
            left_out = {
                target,
                *sheet.unnamed,
                *columns_left_out(sheet, self._selection.ignore, self._selection.id_column),
            }
            codes = find_all(sheet, self._selection.categorical)
            kinds = {
                name: "category" if name in codes else None for name in sheet.cells.columns if name not in left_out
            }
        if not kinds or target in kinds:
            raise ValueError(f"{sheet.path}: no columns to learn {target!r} from; check --target and --ignore")
        open_ones = [name for name, kind in kinds.items() if kind is None]
        inferred = (column.alias(name) for name, column in zip(open_ones, sheet.features(open_ones), strict=True))
        found = {
            column.name: column
            for column in [*sheet.features_as({name: kind for name, kind in kinds.items() if kind}), *inferred]
        }
        return pl.DataFrame([found[name] for name in kinds])

    def _answer(self, sheet: Sheet) -> None:
        target = sheet.find_target(self._selection.target)
        if self._notes.setdefault("target", target) != target:
            raise ValueError(f"{self._state}: the state has learned {self._notes['target']!r}, not {target!r}")
        try:
            X = self._features(sheet, target)
        except LineError as error:
            if (sound := sheet.before(error.line)).cells.height:
                self._answer(sound)
            raise
        labels = sheet.labels(target)
        known, answers = self._model._run(X, labels.to_numpy(), Schedule())
        predicted = pl.Series([*map(str, known), None], dtype=pl.String).gather(answers.codes)
        added = {"predicted": predicted, "confidence": pl.Series(answers.confidence.round(4), nan_to_null=True)}
        self._rows += len(labels)
        self._digest = _digest(sheet, self._digest) if self._state else 0
        self._score.add(predicted, labels)
        self._writer.write(table := with_columns(sheet, added), sheet)
        self._written, self._remarks = self._writer.size, sheet.grid.remarks
        if len(wrong := (predicted != labels).arg_true().tail(_MISTAKES_KEPT)):
            self._mistakes.append((wrong.cast(pl.Int64) + (self._rows - len(labels) + 1), table[wrong]))
        stage_beside(self._output, f"Learning, {self._rows:,} rows done")

    def _save(self, is_finished: bool) -> None:
        if self._state:
            self._notes["unfinished"] = None if is_finished else (self._rows, self._digest, self._written)
            write_model(ModelFile(self._model, self._notes), self._state)
        self._saved_rows, self._saved_at = self._rows, time.monotonic()

    def summary(self) -> tuple[dict[str, Any], list[str]]:
        """For the JSON summary, and in lines of words."""
        model, score, count = self._model, self._score, self._rows - self._skipped
        summary: dict[str, Any] = {
            "rows": count,
            "skipped": self._skipped,
            "method": type(model).__name__,
            **score.figures(),
        }
        lines = [f"Went on after the {counted(self._skipped, 'row')} that the state had learned."] * (self._skipped > 0)
        kinds = Counter(getattr(model, "column_kinds_", None) or ())
        columns = columns_in_words(kinds)
        lines += self._remarks
        warn_of_case(getattr(model, "classes_", ()))
        lines.append(
            f"Answered {counted(count, 'row')} with {type(model).__name__}" + (f": {columns}." if kinds else ".")
        )
        if score.scored:
            lines.append(
                f"Accuracy: {summary['accuracy']:.1%} of {score.scored:,}, and {summary['recent']:.1%} lately; "
                f"repeating the last label gets {summary['baseline']:.1%}."
            )
        if hasattr(model, "shifts_"):
            offset = self._skipped - self._rows_before + 1
            shifts = [
                shift._replace(row=shift.row + offset) for shift in model.shifts_ if shift.row >= self._rows_before
            ]
            summary |= {"memory": model.memory_, "shifts": [shift._asdict() for shift in shifts]}
            falls = [f"{shift.row:,} (to {shift.after:,})" for shift in shifts[::-1] if shift.after < shift.before]
            lines.append(
                f"Memory: {counted(model.memory_, 'row')}"
                + (f"; last shortened at rows {listed(falls, 5)}." if falls else ".")
            )
        lines += [f"Saved the state to {self._state}."] * bool(self._state and self._rows)
        return summary | {
            "output": self._output and str(self._output),
            "state": self._state and str(self._state),
        }, lines

    def drawings(self) -> list[Any]:
        from nearkin.plots.curves import draw_curves

        (ends, right, repeats), offset = self._score.curves(), self._skipped - self._rows_before + 1
        curves = {
            type(self._model).__name__: (ends + self._skipped, right),
            "the last label": (ends + self._skipped, repeats),
        }
        shifts = [shift for shift in getattr(self._model, "shifts_", ()) if shift.row >= self._rows_before]
        falls = [shift.row + offset for shift in shifts if shift.after < shift.before]
        title = f"Accuracy over each {self._score.span:,} rows"
        return [lambda ax: draw_curves(curves, title, falls if len(falls) <= 20 else [], ax)]

    def listings(self) -> list[Any]:
        from nearkin.cli.looks import look_at

        if not self._mistakes:
            return []
        numbers, tables = zip(*self._mistakes, strict=True)
        table, names = pl.concat(tables, how="diagonal_relaxed"), pl.concat(numbers).cast(pl.String)
        first = [self._notes["target"], *tables[0].columns[-2:]]
        return [look_at("The latest mistakes", table, first, names, np.arange(len(table))[::-1], None)]
