"""Options that come as a group, so that each is declared once and a command takes them as one value."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple, get_args


class Group(NamedTuple):
    """In an annotation: the parameter stands for those of ``build``, and gets what that makes of them."""

    build: Callable[..., Any]


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command with the signature that Typer is to read."""
    own = inspect.signature(command).parameters.values()
    builders = {p.name: mark.build for p in own for mark in get_args(p.annotation) if isinstance(mark, Group)}
    members = {name: inspect.signature(build).parameters for name, build in builders.items()}

    @wraps(command)
    def call(**options: Any) -> None:
        groups = {name: build(**{key: options.pop(key) for key in members[name]}) for name, build in builders.items()}
        command(**options, **groups)

    flat = [*(p for p in own if p.name not in builders), *(p for group in members.values() for p in group.values())]
    call.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])  # type: ignore[attr-defined]
    call.__annotations__ = {p.name: p.annotation for p in flat}
    return call
