"""Summaries. They go to standard error, which leaves standard output to results."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any

held_warnings: list[str] = []  # the library's, kept for the summary


def say(line: str) -> None:
    print(line, file=sys.stderr)


def report(summary: dict[str, Any], lines: Iterable[str], as_json: bool) -> None:
    lines = [*lines, *(f"Warning: {warning}" for warning in held_warnings)]
    say(json.dumps({**summary, "warnings": held_warnings}) if as_json else "\n".join(lines))


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Sequence[str], most: int = 8) -> str:
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest
