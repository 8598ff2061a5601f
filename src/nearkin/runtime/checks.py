"""Checks of parameters."""

from numbers import Integral, Real
from typing import Any


def checked_choice(value: Any, name: str, *choices: str) -> str:
    if not (isinstance(value, str) and value in choices):
        spelled = [f'"{choice}"' for choice in choices]
        raise ValueError(f"{name} must be {', '.join(spelled[:-1])} or {spelled[-1]}, not {value!r}.")
    return value


def checked_count(value: Any, name: str) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}.")
    return int(value)


def checked_radius(value: Any, name: str) -> float:
    if not isinstance(value, Real) or not float(value) >= 0:
        raise ValueError(f"{name} must be a number of at least 0, not {value!r}.")
    return float(value)


def checked_share(value: Any, name: str, ends: str = "[]") -> float:
    """A number from 0 to 1. ``ends`` are the brackets of that interval."""
    if isinstance(value, Real) and (
        0 < float(value) < 1 or (value == 0 and "[" in ends) or (value == 1 and "]" in ends)
    ):
        return float(value)
    low, high = "at least" if "[" in ends else "above", "at most" if "]" in ends else "below"
    raise ValueError(f"{name} must be {low} 0 and {high} 1, not {value!r}.")
