"""Summaries. They go to standard error, which leaves standard output to results."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from nearkin.cli.progress import bar_hidden

held_warnings: list[str] = []  # the library's, kept for the summary


def say(line: str) -> None:
    with bar_hidden():
        print(line, file=sys.stderr)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Sequence[str], most: int = 8) -> str:
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def columns_in_words(kinds: Mapping[str, int]) -> str:
    return ", ".join(counted(count, f"{kind} column") for kind, count in kinds.items())


def shares_in_words(shares: dict[str, float]) -> str:
    return ", ".join(f"{name} {share:.0%}" for name, share in shares.items() if share >= 0.005)


def counts_in_words(counts: Iterable[tuple[Any, int]]) -> str:
    return listed([f"{name} {count:,}" for name, count in counts])


def expectation_lines(expected: Any) -> list[str]:
    if expected is None:
        return ["Too few rows to estimate a score."]
    title, style = ("accuracy", ".1%") if expected.measure == "accuracy" else ("R2", ".3f")
    interval = f"95% interval {expected.low:{style}} to {expected.high:{style}}"
    lines = [f"Expected {title}: {expected.score:{style}} ({interval}, on {expected.tested:,} held-out rows)."]
    if expected.recall:
        weakest = sorted(expected.recall.items(), key=lambda pair: pair[1])
        lines.append(f"Recall, lowest first: {listed([f'{label} {share:.1%}' for label, share in weakest], 30)}.")
    return lines
