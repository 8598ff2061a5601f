"""One run of the stream command: rows in, answers out, and checkpoints on the way."""

import shutil
import time
import zlib
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import polars as pl

from nearkin.cli.inputs import columns_left_out, find_all, open_vectors, with_columns
from nearkin.cli.reporting import counted, listed
from nearkin.columns.errors import LineError
from nearkin.evaluation.running import RunningScore
from nearkin.files.atomic import replacing
from nearkin.files.following import Follower
from nearkin.files.models import ModelFile, write_model
from nearkin.files.tables import Sheet, as_bytes, print_utf8
from nearkin.runtime.threads import chunks
from nearkin.stream.engine import Schedule

_ROWS_AT_A_TIME = 8192
_SECONDS_BETWEEN_SAVES = 1.0


class Selection(NamedTuple):
    target: str
    id_column: str | None
    ignore: list[str] | None
    categorical: list[str] | None
    vectors: Path | None


def _digest(sheet: Sheet, before: int) -> int:
    return zlib.crc32(sheet.cells.write_csv(include_header=False).encode(), before)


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
        self._vectors = open_vectors(selection.vectors) if selection.vectors else None
        self._notes, self._score, self._files = notes, RunningScore(), ExitStack()
        self._file: BinaryIO | None = None
        self._columns: list[str] = []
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
            if is_finished and self._vectors is not None and len(self._vectors) > self._rows:
                raise ValueError(
                    f"{self._selection.vectors}: it has {len(self._vectors):,} rows, but the table {self._rows:,}"
                )
        finally:
            self._files.close()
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
            if self._output and self._output.is_file() and self._output.stat().st_size == written:
                self._written = written

    def _features(self, sheet: Sheet, target: str) -> Any:
        if self._vectors is not None:
            if self._rows + sheet.cells.height > len(self._vectors):
                line = sheet.line(len(self._vectors) - self._rows)
                raise LineError(sheet.path, line, f": {self._selection.vectors} has no row for this one")
            return np.asarray(self._vectors[self._rows : self._rows + sheet.cells.height])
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
        target = sheet.find(self._selection.target)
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
        self._write(with_columns(sheet, added))

    def _write(self, table: pl.DataFrame) -> None:
        is_first, self._columns = not self._columns, self._columns or table.columns
        if set(table.columns) - set(self._columns):
            raise ValueError(f"{self._source.path}: a column without a name has cells; name it in the header")
        table = pl.DataFrame(
            [table.get_column(name, default=pl.Series(name, [None] * len(table))) for name in self._columns]
        )
        if self._output is None:
            return print_utf8(table.write_csv(include_header=is_first))
        if self._file is None:
            self._file = self._files.enter_context(replacing(self._output))
            if self._written:  # the answers of the run that this one continues
                with open(self._output, "rb") as earlier:
                    shutil.copyfileobj(earlier, self._file)
        self._written += self._file.write(as_bytes(table, self._output, not self._written))
        self._file.flush()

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
        columns = ", ".join(counted(number, f"{kind} column") for kind, number in kinds.items())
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
